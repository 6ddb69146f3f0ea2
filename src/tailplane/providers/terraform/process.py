"""One running plugin: its start, its calls, and what happens when it crashes or hangs."""

import asyncio
import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from grpclib.client import Channel, UnaryStreamMethod, UnaryUnaryMethod
from grpclib.const import Status
from grpclib.exceptions import GRPCError, ProtocolError, StreamTerminatedError
from h2.connection import H2Connection

from tailplane.api.errors import Retry
from tailplane.embedded.children import spawn_async
from tailplane.providers.terraform.lanes import Lanes
from tailplane.providers.terraform.wire import MESSAGES, route

START_SECONDS = 120.0
CALL_SECONDS = 120.0
PULSE_SECONDS = 30.0
"""A busy plugin is asked this often whether it lives, and has twice as long to answer."""

# Each connection remembers so many ended calls, for their late frames. The default costs 7 MB.
H2Connection.MAX_CLOSED_STREAMS = 1024

_NOTHING = MESSAGES["Nothing"]
_BROKEN = (OSError, StreamTerminatedError, ProtocolError)
_GREETING = re.compile(r"1\|([56])\|unix\|([^|]+)\|grpc\b")
_LAST_WORDS = re.compile(rb"^(?:panic|fatal error): .{0,300}(?=.*\n)", re.MULTILINE)
_ENVIRONMENT = {
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": "5,6",
    "PATH": os.defpath,
    "CHECKPOINT_DISABLE": "1",
    "TF_LOG_SDK": "off",
    "TF_LOG_SDK_PROTO": "off",
    "TF_LOG_SDK_FRAMEWORK": "off",
    "TF_LOG_SDK_HELPER_SCHEMA": "off",
    "TF_LOG_SDK_MUX": "off",
}


class Process:
    """Listens on a socket in a folder that only this user can enter, which is also its HOME."""

    def __init__(self, name: str, child: asyncio.subprocess.Process, home: Path) -> None:
        self.name = name
        self.home = home
        self.protocol = 0
        self._child = child
        self._channel: Channel | None = None
        self._cause = ""
        self._last_words = ""
        self._calls = 0
        self._lanes = Lanes()
        self._ended = asyncio.create_task(self._follow())
        self._chores: list[asyncio.Task[None]] = []

    @classmethod
    async def start(cls, binary: Path, environment: Mapping[str, str] = {}) -> Self:
        """The plugin sees `environment` and nothing of ours."""
        home = Path(tempfile.mkdtemp(prefix="tailplane-"))
        private = dict.fromkeys(("HOME", "TMPDIR", "PLUGIN_UNIX_SOCKET_DIR"), str(home))
        short_name = binary.name.removeprefix("terraform-provider-").partition("_")[0]
        quiet = {f"TF_LOG_PROVIDER_{short_name.upper().replace('-', '_')}": "off"}
        try:
            child = await spawn_async(
                [binary],
                env={**_ENVIRONMENT, **quiet, **private, **environment},
                cwd=home,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            shutil.rmtree(home)
            raise Retry(f"cannot start {binary.name}: {error}", reason="PluginFailed") from error
        process = cls(binary.name, child, home)
        try:
            await process._greet()
        except BaseException:
            await process.stop()
            raise
        return process

    @property
    def alive(self) -> bool:
        return self._child.returncode is None and not self._cause

    async def call(self, name: str, /, *, patient: bool = False, **fields: Any) -> Any:
        """Make one of the calls in `wire`. A patient call has no time limit.

        Nor does it wait for a lane: an apply is recorded as begun, and the plans before it pace it.
        """
        path, request, reply = route(name, self.protocol)
        seconds = None if patient else CALL_SECONDS
        self._calls += 1
        try:
            async with contextlib.nullcontext() if patient else self._lanes.one():
                return await self._unary(path, request(**fields), reply, seconds)
        except TimeoutError:
            raise self._late(name) from None
        except GRPCError as error:
            if error.status is Status.DEADLINE_EXCEEDED:
                raise self._late(name) from None
            detail = error.message or error.status.name
            raise Retry(f"{self.name} could not {name}: {detail}", reason="PluginFailed") from None
        except _BROKEN:
            raise await self._crash() from None
        finally:
            self._calls -= 1

    async def stop(self) -> None:
        self._kill("it was stopped")
        await asyncio.shield(self._ended)

    async def _unary(self, path: str, request: Any, reply: Any, seconds: float | None) -> Any:
        if self._channel is None or not self.alive:
            raise ConnectionError
        method: Any = UnaryUnaryMethod(self._channel, path, type(request), reply)
        return await method(request, timeout=seconds)

    async def _greet(self) -> None:
        assert self._child.stdout
        try:
            line = await asyncio.wait_for(self._child.stdout.readline(), START_SECONDS)
        except TimeoutError:
            raise self._late("start", START_SECONDS) from None
        if not line:
            raise await self._crash()
        greeting = _GREETING.match(line.decode(errors="replace"))
        if not greeting:
            message = f"{self.name} does not speak version 5 or 6 of the Terraform plugin protocol"
            raise Retry(message, reason="PluginFailed")
        self.protocol = int(greeting[1])
        self._channel = Channel(path=greeting[2])
        self._chores = [
            asyncio.create_task(chore) for chore in (self._drain(self._channel), self._pulse())
        ]

    async def _follow(self) -> None:
        """Throws the plugin's log away, since it may hold secrets, but for why it crashed."""
        assert self._child.stderr
        recent = b""
        while chunk := await self._child.stderr.read(1 << 16):
            recent = recent[-4096:] + chunk
            if not self._last_words and (words := _LAST_WORDS.search(recent)):
                self._last_words = words[0].decode(errors="replace")
        status = await self._child.wait()
        ending = f"killed by signal {-status}" if status < 0 else f"exit status {status}"
        self._cause = self._cause or self._last_words or ending
        for chore in self._chores:
            chore.cancel()
        if self._channel:
            self._channel.close()
        shutil.rmtree(self.home, ignore_errors=True)

    async def _drain(self, channel: Channel) -> None:
        """A plugin that prints blocks until someone reads this stream."""
        path = "/plugin.GRPCStdio/StreamStdio"
        method: Any = UnaryStreamMethod(channel, path, _NOTHING, _NOTHING)
        with contextlib.suppress(GRPCError, *_BROKEN):
            async with method.open() as stream:
                await stream.send_message(_NOTHING(), end=True)
                async for _ in stream:
                    pass

    async def _pulse(self) -> None:
        """Tells a frozen plugin from a slow cloud: only the first fails to answer at all."""
        while True:
            await asyncio.sleep(PULSE_SECONDS)
            if not self._calls:
                continue
            try:
                check = "/grpc.health.v1.Health/Check"
                await self._unary(check, _NOTHING(), _NOTHING, 2 * PULSE_SECONDS)
            except TimeoutError:
                self._kill("it stopped answering")
            except (GRPCError, *_BROKEN):
                continue

    def _kill(self, cause: str) -> None:
        self._cause = self._cause or cause
        if self._child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                self._child.kill()

    async def _crash(self) -> Retry:
        await asyncio.wait([self._ended], timeout=2)
        self._kill("its connection broke")
        return Retry(f"{self.name} crashed: {self._cause}", reason="PluginCrashed")

    def _late(self, action: str, seconds: float | None = None) -> Retry:
        message = f"{self.name} did not {action} within {seconds or CALL_SECONDS:g} s"
        return Retry(message, reason="PluginTimeout")

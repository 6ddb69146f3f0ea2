"""Runs the managed loop in the test's own process, against a real API server."""

import asyncio
import contextlib
import json
import time
import uuid

from tailplane.api import conditions, names
from tailplane.api.objects import SECRET, annotations, ref_of
from tailplane.api.secrets import encode_data, secret_data
from tailplane.controllers.crds import install_crd
from tailplane.controllers.managed.loop import ManagedLoop
from tailplane.controllers.runtime import Runtime
from tailplane.controllers.settings import Settings
from tailplane.kube.client import Client
from tailplane.kube.connection import Connection
from tailplane.kube.errors import NotFound
from tailplane.schema.core import core_crds

POLL = 0.2


async def eventually(check, timeout=60):
    """The first true result of `check`, which may be a coroutine function."""
    deadline = time.monotonic() + timeout
    while True:
        result = check()
        if result := await result if asyncio.iscoroutine(result) else result:
            return result
        assert time.monotonic() < deadline, f"still {result!r} after {timeout} s"
        await asyncio.sleep(0.02)


class Plane:
    """The loop, which a test can stop and start, and a user with a namespace of their own."""

    def __init__(self, kubeconfig, provider):
        self.provider = provider
        self.namespace = f"team-{uuid.uuid4().hex[:8]}"
        self.user = Client(Connection.load(kubeconfig))
        self.writes = []
        """The kind of each object that the loop has written, Events apart."""
        self.skew = 0.0
        """Seconds by which the loop's clock runs ahead."""
        self._kubeconfig = kubeconfig
        self._running = contextlib.AsyncExitStack()
        self._applied = {}

    async def __aenter__(self):
        for name in (names.SYSTEM_NAMESPACE, self.namespace):
            await self.user.apply(
                {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}
            )
        return self

    async def __aexit__(self, *_):
        await self.stop()
        for ref in self._applied:  # The next test's loop must not find them.
            if ref.kind != "Secret" and (obj := await self.user.get(ref)):
                await self.user.delete(obj)
                with contextlib.suppress(NotFound):
                    await self.edit(obj, {"metadata": {"finalizers": None}})
        await self.user.__aexit__()

    async def start(self, poll=POLL, control_plane="here", serve=lambda offer: True):
        client = await self._running.enter_async_context(Client(Connection.load(self._kubeconfig)))
        client.write_listeners.append(self._note_write)
        self.runtime = await self._running.enter_async_context(
            Runtime(
                client,
                Settings(poll_interval=poll),
                webhooks=None,
                control_plane=control_plane,
                clock=lambda: time.time() + self.skew,
            )
        )
        own = (crd for crd in core_crds() if crd["spec"]["group"] == "tailplane.io")
        await asyncio.gather(*(install_crd(self.runtime, crd) for crd in own))
        self.loop = ManagedLoop(self.runtime)
        for crd in await self.provider.config_crds():
            await install_crd(self.runtime, crd)
        for offer in filter(serve, await self.provider.offers()):
            await install_crd(self.runtime, await self.provider.crd(offer))
            await self.loop.serve(self.provider, offer)

    async def stop(self):
        await self._running.aclose()

    async def kill(self):
        """Ends the loop with no drain and no further write, as the death of its process would."""
        self.runtime.client.transport.send = lambda *_: asyncio.Event().wait()
        for served in self.loop._kinds.values():
            for task, _ in served.passes.running.values():
                task.cancel()
        await self.stop()

    async def apply(self, obj):
        stored = await self.user.apply(obj, "user")
        self._applied[ref_of(stored)] = None
        return stored

    async def edit(self, obj, patch):
        return await self.user.patch(obj, patch, "user", conditional=False)

    async def annotate(self, obj, key, value):
        return await self.edit(obj, {"metadata": {"annotations": {key: value}}})

    async def get(self, obj):
        return await self.user.get(ref_of(obj))

    async def external_name(self, obj):
        return annotations(await self.get(obj)).get(names.EXTERNAL_NAME)

    async def put_secret(self, name, data, **metadata):
        metadata = {"name": name, "namespace": self.namespace, **metadata}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}
        return await self.apply({**secret, "data": encode_data(data)})

    async def secret(self, name):
        return await self.user.get(SECRET.ref(name, self.namespace))

    async def secret_data(self, name):
        return secret_data(await self.secret(name))

    async def until(self, obj, check):
        """The object, once it exists and passes `check`."""

        async def passes():
            return (current := await self.get(obj)) and check(current) and current

        return await eventually(passes)

    async def condition(self, obj, name, status, saying=""):
        """The object, once it has the condition for its present generation."""
        latest = {}

        async def check():
            current = await self.get(obj)
            found = conditions.find(current, name) or {}
            latest.update(current.get("status") or {})
            return (
                found.get("status") == status
                and saying in found.get("message", "")
                and found["observedGeneration"] == current["metadata"]["generation"]
                and current
            )

        try:
            return await eventually(check)
        except AssertionError:
            raise AssertionError(
                f"{ref_of(obj)} has no {name}={status} {saying!r}: {latest}"
            ) from None

    async def ready(self, obj):
        """The object, once it is ready and the loop has heard the answer to that write."""
        await self.condition(obj, "Synced", "True")
        stored = await self.condition(obj, "Ready", "True")
        await self.pass_ends(obj)
        return stored

    async def pass_ends(self, obj):
        for served in list(self.loop._kinds.values()):
            if running := served.passes.running.get(ref_of(obj)):
                await asyncio.wait([running[0]])

    async def fails(self, obj, saying):
        return await self.condition(obj, "Synced", "False", saying)

    async def gone(self, obj):
        async def check():
            return await self.get(obj) is None

        await eventually(check)

    async def remove(self, obj):
        await self.user.delete(obj)
        await self.gone(obj)

    def _note_write(self, kind, raw):
        """The loop also frees the state Secrets of earlier tests, once they are collected."""
        namespace = json.loads(raw)["metadata"].get("namespace", "")
        is_others = namespace.startswith("team-") and namespace != self.namespace
        if kind.kind != "Event" and not is_others:
            self.writes.append(kind.kind)

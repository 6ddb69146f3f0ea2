"""Running plugins, one for each set of credentials. One that is in use is never stopped."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from tailplane.providers.terraform.plugin import Plugin

IDLE_SECONDS = 900.0
"""Longer than the usual poll intervals, so that polling alone starts no process."""
FAILURE_SECONDS = 5.0
"""A failed start is the answer for this long, so a thousand resources do not each try."""
CROWDED_SECONDS = 10.0
"""Beside processes that stay busy for this long, one more may run: applies can take an hour.

Only a single use that lasts so long makes room beyond that one. A stream of short ones does not.
"""


class Session(NamedTuple):
    plugin: Plugin
    account: str = ""


Start = Callable[[], Awaitable[Session]]


@dataclass(eq=False)
class _Entry:
    started: "asyncio.Task[Session]"
    expires: float
    users: dict[object, float] = field(default_factory=dict)
    """Since when each has been here, the oldest first."""
    busy_since: float = 0.0
    idle_timer: asyncio.TimerHandle | None = None

    @property
    def session(self) -> Session | None:
        task = self.started
        failed = not task.done() or task.cancelled() or task.exception()
        return None if failed else task.result()


class Pool:
    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: dict[Hashable, _Entry] = {}
        self._slots: dict[_Entry, None] = {}  # Those with a process, least recently used first.
        self._door = asyncio.Lock()
        self._freed = asyncio.Event()
        self._stopping: set[asyncio.Task[None]] = set()

    @contextlib.asynccontextmanager
    async def lease(
        self, key: Hashable, start: Start, lifetime: float = math.inf
    ) -> AsyncIterator[Session]:
        """The session for `key`. After `lifetime` seconds, new users get a new process."""
        entry = self._entry(key, start, lifetime)
        user, now = object(), asyncio.get_running_loop().time()
        if not entry.users:
            entry.busy_since = now
        entry.users[user] = now
        if entry.idle_timer:
            entry.idle_timer.cancel()
        try:
            yield await asyncio.shield(entry.started)
        finally:
            del entry.users[user]
            if not entry.users:
                self._rest(key, entry)

    def starting(self, key: Hashable) -> "asyncio.Future[Session] | None":
        """The start of the key's process, while that is under way or waits for room."""
        entry = self._entries.get(key)
        return entry.started if entry and not entry.started.done() else None

    async def close(self) -> None:
        entries = {*self._entries.values(), *self._slots}
        for entry in entries:
            self._evict(entry)
        starts = [entry.started for entry in entries]
        await asyncio.gather(*starts, *self._stopping, return_exceptions=True)

    def _entry(self, key: Hashable, start: Start, lifetime: float) -> _Entry:
        now = asyncio.get_running_loop().time()
        if old := self._entries.get(key):
            if now < old.expires and (not old.session or old.session.plugin.process.alive):
                return old
            if not old.users:
                self._evict(old)

        async def run() -> Session:
            try:
                await self._admit(entry)
                return await start()
            except Exception:
                entry.expires = asyncio.get_running_loop().time() + FAILURE_SECONDS
                self._slots.pop(entry, None)
                self._freed.set()
                raise

        entry = self._entries[key] = _Entry(asyncio.create_task(run()), now + lifetime)
        return entry

    async def _admit(self, entry: _Entry) -> None:
        async with self._door:
            while not self._shrink(self._room() - 1):
                self._freed.clear()
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._freed.wait(), CROWDED_SECONDS / 10)
            entry.busy_since = asyncio.get_running_loop().time()
            self._slots[entry] = None

    def _room(self) -> int:
        long_ago = asyncio.get_running_loop().time() - CROWDED_SECONDS
        busy = [entry for entry in self._slots if entry.users and entry.busy_since <= long_ago]
        held = sum(next(iter(entry.users.values())) <= long_ago for entry in busy)
        return max(self._size, min(len(busy), self._size) + 1, held + 1)

    def _rest(self, key: Hashable, entry: _Entry) -> None:
        if self._entries.get(key) is not entry:
            self._evict(entry)
            return
        entry.idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._evict, entry)
        if entry in self._slots:
            self._slots[entry] = self._slots.pop(entry)
        self._shrink(self._room())
        self._freed.set()

    def _shrink(self, size: int) -> bool:
        idle = [entry for entry in self._slots if not entry.users]
        for entry in idle[: max(len(self._slots) - size, 0)]:
            self._evict(entry)
        return len(self._slots) <= size

    def _evict(self, entry: _Entry) -> None:
        self._entries = {key: each for key, each in self._entries.items() if each is not entry}
        self._slots.pop(entry, None)
        self._freed.set()
        if entry.idle_timer:
            entry.idle_timer.cancel()
        entry.started.cancel()
        if session := entry.session:
            stopping = asyncio.create_task(session.plugin.process.stop())
            self._stopping.add(stopping)
            stopping.add_done_callback(self._stopping.discard)

"""What every controller shares."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import AsyncExitStack
from typing import Any, Protocol

from tailplane.api.conditions import Condition, status_with
from tailplane.api.names import SYSTEM_NAMESPACE
from tailplane.api.objects import Obj, ref_of
from tailplane.controllers.approvals.desk import Approvals
from tailplane.controllers.ghosts import Ghosts
from tailplane.controllers.settings import Settings
from tailplane.engine.freeze import Freezes
from tailplane.engine.gate import Gate
from tailplane.engine.references import ReferenceIndex
from tailplane.engine.rollout.stage import Stage
from tailplane.kube.apply import apply, remove_finalizer
from tailplane.kube.cache import Cache
from tailplane.kube.client import MANAGER, Client
from tailplane.kube.events import Recorder
from tailplane.kube.wakes import Wakes

log = logging.getLogger(__name__)

COMPOSER = f"system:serviceaccount:{SYSTEM_NAMESPACE}:crossplane"


class Webhooks(Protocol):
    def route(self, path: str, handler: Callable[[Obj], Awaitable[Obj]]) -> None:
        """Answers each review that is posted to `path` with what the handler returns."""

    def client_config(self, path: str) -> Obj | None:
        """How the API server calls `path`, or None if it has no way to reach this process."""


class Stoppable(Protocol):
    async def stop(self) -> None: ...


class Runtime:
    def __init__(
        self,
        client: Client,
        settings: Settings,
        webhooks: Webhooks,
        control_plane: str,
        may_act: Callable[[], bool] = lambda: True,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.client = client
        self.composer = client.acting_as(COMPOSER)
        """Writes what pipelines return, with no more rights than Crossplane would have."""
        self.settings = settings
        self.webhooks = webhooks
        self.control_plane = control_plane
        """Names this control plane in the ownership tags of what it creates."""
        self.now = clock
        # Sites bind roles straight to the composer, and what it may compose must be watched.
        self.cache = Cache(client, None if settings.only else self.composer)
        self.wakes = Wakes(self.cache)
        self.ghosts = Ghosts(client, self.cache, clock, self.spawn)
        self.events = Recorder(client)
        self.cache.on_too_deep = lambda obj, why: self.events.record(obj, "Warning", "TooDeep", why)
        self.references = ReferenceIndex()
        self.approvals = Approvals(client, self.cache, clock)
        self.gate = Gate(self.references, may_act, self.approvals, clock, Freezes(self.cache))
        self.stages: dict[str, Stage] = {}
        """How far each Rollout has come. XRs read it here, so that its status wakes none."""
        self.reserved: set[str] = set()
        """The uids of managed resources that a former leader is still changing."""
        self.loops: set[Stoppable] = set()
        self.on_exit = AsyncExitStack()
        """Unwound after the loops have stopped, while the client and the cache still work."""
        self._tasks: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> "Runtime":
        self.spawn(self.events.run())
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            while self.loops:
                await asyncio.gather(*(loop.stop() for loop in self.loops))
            await self.on_exit.aclose()
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            await self.cache.close()

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Runs `work` in the background until it ends or the runtime does."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    async def ensure(self, obj: Obj, manager: str = MANAGER) -> Obj:
        """Applies the object unless it is as intended already."""
        return await apply(self.client, obj, await self.cache.get(ref_of(obj)), manager)

    async def let_go(self, obj: Obj, finalizer: str) -> None:
        if self.ghosts.is_ghost(obj):
            await self.ghosts.release(obj)
        else:
            await remove_finalizer(self.client, obj, finalizer)

    async def report(self, obj: Obj, conditions: Iterable[Condition], **fields: Any) -> Obj:
        """Settles conditions and sets other status fields, if that changes anything."""
        if self.ghosts.is_ghost(obj):
            return obj
        status = {**status_with(obj, conditions, self.now()), **fields}
        present = {key: value for key, value in status.items() if value not in (None, [])}
        return await self.client.update_status(obj, present)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A background task failed", exc_info=error)

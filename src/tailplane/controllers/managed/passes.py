"""The passes of one kind that are under way. They run outside the queue's workers."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable

from tailplane.api.conditions import is_true
from tailplane.api.errors import Failure
from tailplane.api.objects import Obj, Ref
from tailplane.api.types.removed import migration_steps
from tailplane.controllers.loop import Loop
from tailplane.controllers.managed.lifecycle import Accounts, run_pass
from tailplane.controllers.managed.memory import Memory
from tailplane.controllers.managed.schedule import can_rest, is_backlogged, signature_of
from tailplane.controllers.managed.visit import Visit
from tailplane.controllers.runtime import Runtime
from tailplane.engine.managed.drift import CONFLICT
from tailplane.engine.managed.failures import backoff
from tailplane.kube.errors import Conflict
from tailplane.kube.queue import LONGEST_BACKOFF
from tailplane.providers.base import Provider
from tailplane.telemetry import traces

log = logging.getLogger(__name__)

TRUCE = 10.0
"""Before a watched resource that is in conflict is looked at again. Repairs would never pause."""


class Passes:
    def __init__(
        self, runtime: Runtime, loop: Loop, accounts: Accounts, index: Callable[[Obj], None]
    ) -> None:
        self.running: dict[Ref, tuple[asyncio.Task[None], Visit]] = {}
        self.halted = False
        self._runtime = runtime
        self._loop = loop
        self._accounts = accounts
        self._index = index
        self._watches: dict[Ref, asyncio.Task[None]] = {}

    async def start(self, ref: Ref, visit: Visit, provider: Provider) -> None:
        """Only the first to need a plugin waits for it as a pass. The rest hold nothing meanwhile,
        and then come together, so that one start serves them all."""
        queue, config = self._loop.queue, visit.inputs.config
        if starting := provider.starting(config):
            is_poll = not visit.urgent
            starting.add_done_callback(lambda _: queue.add(ref, background=is_poll))
            return
        if is_backlogged(visit, (each for _, each in self.running.values())):
            queue.add_after(
                ref, min(visit.poll, LONGEST_BACKOFF) * random.random(), background=True
            )
            return
        for step in migration_steps(visit.obj):
            visit.subject.event("Warning", "RemovedField", step)
        task = asyncio.create_task(self._run(ref, visit, provider))
        self.running[ref] = task, visit
        await asyncio.sleep(0)  # The pass gets as far as connecting.
        if not provider.starting(config):
            await visit.pace.follow(task)

    async def halt(self) -> None:
        """Stops all but the passes that are changing the cloud."""
        self.halted = True
        for task, visit in self.running.values():
            if not visit.changing:
                task.cancel()
        await self._loop.stop(grace=0)

    async def drain(self, patience: float) -> None:
        """Halts, and gives those passes so many seconds to come to their end."""
        tasks = [task for task, _ in self.running.values()]
        try:
            await self.halt()
            if tasks:
                await asyncio.wait(tasks, timeout=patience)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            for ref in list(self._watches):
                self.unwatch(ref)

    def unwatch(self, ref: Ref) -> None:
        """Ends the wait for news of the resource that its last pass left behind."""
        if watch := self._watches.pop(ref, None):
            watch.cancel()

    async def _run(self, ref: Ref, visit: Visit, provider: Provider) -> None:
        memory, loop = visit.memory, self._loop
        memory.signature = None
        self.unwatch(ref)
        try:
            with traces.span(f"sync {ref.kind}", loop.meter.describe(ref)):
                delay = await run_pass(visit, provider, self._accounts)
            memory.signature = None if visit.subject.overtaken else signature_of(visit)
            wait = 0.0
            if await can_rest(visit):
                self._index(visit.obj)
                wait = delay
        except Exception as failure:
            level = logging.DEBUG if isinstance(failure, Failure) else logging.ERROR
            fields = {"fields": loop.meter.describe(ref)}
            log.log(level, "%s: %s", ref, visit.redact(repr(failure)), extra=fields)
            memory.attempts += 1
            delay = wait = backoff(memory.attempts) / (50 if isinstance(failure, Conflict) else 1)
        finally:
            del self.running[ref]
        memory.due = self._runtime.now() + delay
        loop.queue.add_after(ref, wait, background=bool(memory.signature))
        if visit.seen and visit.seen.changed:
            pause = TRUCE if is_true(visit.obj, CONFLICT) else 0
            self._watches[ref] = self._runtime.spawn(
                self._watch(ref, memory, pause, visit.seen.changed)
            )

    async def _watch(
        self, ref: Ref, memory: Memory, pause: float, changed: Callable[[], Awaitable[bool]]
    ) -> None:
        await asyncio.sleep(pause)
        if await changed():
            memory.due = self._runtime.now()
            self._loop.queue.add(ref)

"""Creates the Operations of each CronOperation when they are due."""

from tailplane.api import conditions
from tailplane.api.conditions import Condition
from tailplane.api.errors import Failure, Stop
from tailplane.api.objects import Obj, is_deleting, ref_of
from tailplane.controllers.loop import Loop
from tailplane.controllers.operations.repeating import Offspring
from tailplane.controllers.runtime import Runtime
from tailplane.engine.operations import history, templates
from tailplane.kube.wakes import WakingReader

# Timers stand still while the machine sleeps, and know nothing of a clock that is set.
LONGEST_REST = 60.0
_ACTIVE = Condition("Scheduling", "True", "ScheduleActive")
_PAUSED = Condition(_ACTIVE.type, "False", "SchedulePaused")


class CronOperations:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._loop = Loop(runtime, templates.CRON_OPERATION, self._reconcile)

    async def _reconcile(self, cron: Obj, reader: WakingReader) -> None:
        if is_deleting(cron):
            return
        if conditions.has_pause_annotation(cron):
            await self._runtime.report(cron, [_PAUSED, conditions.RECONCILE_PAUSED])
            return
        offspring = Offspring(self._runtime, cron, reader)
        try:
            await self._schedule(cron, offspring)
        except Failure as failure:
            invalid = Condition(_ACTIVE.type, "False", "ScheduleInvalid", str(failure))
            await offspring.report(invalid if isinstance(failure, Stop) else _ACTIVE, failure)
            raise
        await offspring.report(_ACTIVE, None)

    async def _schedule(self, cron: Obj, offspring: Offspring) -> None:
        """However many times were missed, one Operation makes up for them."""
        from tailplane.engine.operations.schedule import next_run

        spec, now = cron["spec"], self._runtime.now()
        last = history.last_scheduled(cron, await offspring.records())
        due = next_run(spec["schedule"], last, now, spec.get("startingDeadlineSeconds"))
        if due <= now:
            if await offspring.make_way():
                await offspring.create(templates.scheduled(cron, due))
            due = next_run(spec["schedule"], int(now), now)
        self._loop.queue.add_after(ref_of(cron), min(due - now, LONGEST_REST))

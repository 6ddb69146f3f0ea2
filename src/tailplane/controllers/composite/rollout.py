"""Opens a Rollout's waves one by one, and keeps `runtime.stages` as the Rollouts say."""

import asyncio
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from tailplane.api import names
from tailplane.api.clock import parse_timestamp
from tailplane.api.conditions import READY, Condition, find, status_with
from tailplane.api.errors import Failure, Wait
from tailplane.api.objects import Obj, Ref, dig
from tailplane.api.types.base import parse
from tailplane.api.types.rollout import ROLLOUT, Rollout, Status
from tailplane.controllers.loop import Loop
from tailplane.controllers.runtime import Runtime
from tailplane.engine.composite.definition import composite_type, defined_type
from tailplane.engine.composite.revisions import Summary, revisions_of, summary
from tailplane.engine.managed.policy import open_request
from tailplane.engine.rollout import progress
from tailplane.engine.rollout.health import Trouble, trouble_in
from tailplane.engine.rollout.members import Member, concerned, due_to_move, member_of
from tailplane.engine.rollout.stage import admits, stage_of
from tailplane.kube.errors import Conflict, NotFound
from tailplane.kube.informer import Entry
from tailplane.kube.wakes import WakingReader

# XRs and their children change too often to wake a Rollout, so it looks at them on a timer.
PACE = 0.5
XRS_PER_SECOND = 500
RESTING_PACE = 10.0


class Rollouts:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._started = runtime.now()

    async def start(self) -> None:
        """No XR may be composed before this returns."""
        informer = self._runtime.cache.informer(ROLLOUT)
        informer.listeners.append(self._changed)
        await informer.synced()
        for entry in informer.entries.values():
            self._changed(None, entry)
        Loop(self._runtime, ROLLOUT, self._reconcile, on_gone=self._gone)

    def _changed(self, old: Entry | None, new: Entry | None) -> None:
        if new:
            self._runtime.stages[new.ref.name] = stage_of(parse(new.decode(), Rollout))
        elif old:
            self._runtime.stages.pop(old.ref.name, None)

    def _gone(self, ref: Ref) -> None:
        async def release() -> None:
            with suppress(Failure):
                self._wake({each.ref for each in await self._members(ref.name)}, ref)

        self._runtime.spawn(release())

    async def _reconcile(self, obj: Obj, reader: WakingReader) -> float | None:
        rollout, name = parse(obj, Rollout), obj["metadata"]["name"]
        try:
            if not (revisions := await revisions_of(name, reader)):
                raise Wait(f'Composition "{name}" has no revision')
            members = await self._members(name)
            status = progress.aimed_at(revisions[-1], rollout.status or Status(), members)
            status = progress.steered(rollout, status, open_request(obj), self._runtime.now())
            status = await self._advance(replace(rollout, status=status), revisions, members)
        except (Conflict, NotFound):
            raise
        except Failure as failure:
            await self._runtime.report(obj, [Condition(READY, "False", "Waiting", str(failure))])
            raise
        updated = sum(each.revision == status.target for each in members)
        status = replace(status, total=len(members), updated=updated)
        await self._store(obj, status)
        stage = stage_of(replace(rollout, status=status))
        self._wake(due_to_move(members, revisions, stage), ROLLOUT.ref(name))
        if status.phase in ("Progressing", "Undoing"):
            return max(PACE, len(members) / XRS_PER_SECOND)
        return RESTING_PACE if status.phase in ("Paused", "Halted") else None

    async def _advance(
        self, rollout: Rollout, revisions: list[Summary], members: list[Member]
    ) -> Status:
        spec, status, now = rollout.spec, rollout.status or Status(), self._runtime.now()
        moving = due_to_move(members, revisions, stage_of(rollout))
        if status.phase == "Undoing" and not moving:
            return replace(status, phase="Undone")
        if status.phase != "Progressing":
            return status
        members = concerned(members, revisions, status.previous)
        if status.admitted:
            health = await self._health(status, members, moving)
            if unfinished := progress.judged(spec, status, health, now, self._started):
                return unfinished
        elif members and (problem := await self._problem_of(revisions[-1])):
            return replace(status, message=f"The first wave waits for the revision: {problem}")
        return progress.next_wave(spec, status, members, now)

    async def _health(
        self, status: Status, members: list[Member], moving: set[Ref]
    ) -> list[Trouble | None]:
        """An XR made since the wave opened counts from the next, or new ones could stall it."""
        cache, opened = self._runtime.cache, parse_timestamp(status.opened_at or "")
        types = await cache.views(names.XRD, {}, composite_type)
        composites = {each.kind.identity for each in types}
        health: list[Trouble | None] = []
        for each in members:
            if each.created <= opened and admits(status.admitted, each.ref, each.labels):
                await asyncio.sleep(0)  # Reads from the cache never yield.
                if each.ref in moving:
                    health.append(Trouble(f"{each.ref} has not moved yet"))
                else:
                    health.append(await trouble_in(each.ref, opened, composites, cache))
        return health

    async def _problem_of(self, revision: Summary) -> str | None:
        stored = await self._runtime.cache.get(names.COMPOSITION_REVISION.ref(revision.name))
        valid = find(stored or {}, "ValidPipeline")
        if dig(valid, "status") == "True":
            return None
        return dig(valid, "message") or "it has not been checked yet"

    async def _members(self, name: str) -> list[Member]:
        cache = self._runtime.cache
        composition = await cache.view(names.COMPOSITION.ref(name), summary)
        if not composition or not (of := await defined_type(composition.composes, cache)):
            raise Wait(f'no XRD defines what Composition "{name}" composes')
        found = await cache.views(of.kind, {}, member_of)
        return [each for each in found if each and each.composition == name]

    def _wake(self, xrs: set[Ref], rollout: Ref) -> None:
        for loop in self._runtime.loops if xrs else ():
            if isinstance(loop, Loop):
                for ref in sorted(each for each in xrs if each.type == loop.kind):
                    loop.wake_in_bulk(ref, rollout)

    async def _store(self, obj: Obj, status: Status) -> None:
        phase, message = status.phase or "", status.message or ""
        ready = Condition(READY, str(phase == "Complete"), phase, message)
        settled = status_with(obj, [ready], self._runtime.now())["conditions"]
        await self._runtime.client.update_status(
            obj, msgspec.to_builtins(status) | {"conditions": settled}
        )
        before = obj.get("status") or {}
        waves = len(before.get("admitted", ()))
        if (before.get("phase"), waves) != (phase, len(status.admitted)):
            failed = phase in ("Halted", "Undoing")
            text = f"Revision {status.target_number}: {message or phase}"
            self._runtime.events.record(obj, "Warning" if failed else "Normal", phase, text)

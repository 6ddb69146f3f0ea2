"""Runs each Operation until it succeeds or reaches its limit of failures, and never after."""

from collections.abc import Mapping
from contextlib import suppress

from tailplane.api.conditions import reconcile_error
from tailplane.api.errors import Failure, Stop, Wait
from tailplane.api.objects import Obj, Ref, is_deleting, kind_of, ref_of
from tailplane.controllers.composite.composite import Activate
from tailplane.controllers.loop import Loop
from tailplane.controllers.operations.reader import LiveReader
from tailplane.controllers.runtime import Runtime
from tailplane.engine.composite.status import reportable, result_message
from tailplane.engine.freeze import FROZEN
from tailplane.engine.gate import Action
from tailplane.engine.operations import attempt
from tailplane.engine.pipeline import Run
from tailplane.kube.errors import Forbidden, UnknownKind
from tailplane.kube.events import Severity
from tailplane.kube.queue import LONGEST_BACKOFF
from tailplane.kube.wakes import WakingReader
from tailplane.runners.runner import Functions

WORKERS = 8


class Operations:
    def __init__(self, runtime: Runtime, functions: Functions, activate: Activate) -> None:
        self._runtime = runtime
        self._reader = LiveReader(runtime)
        self._runner = functions.runner(self._reader)
        self._activate = activate
        self._unwritten: dict[Ref, tuple[str, Obj]] = {}
        """The uid and status of attempts that are over. A refused write must not run them again."""
        self._held_by: dict[Ref, Ref] = {}
        """The frozen target of each Operation that waits. Its pipeline rests meanwhile."""
        Loop(
            runtime,
            attempt.OPERATION,
            self._reconcile,
            workers=WORKERS,
            # Every attempt counts against the limit, so only an edit cuts the back-off short.
            wakes_on=lambda old, new: (old.uid, old.generation) != (new.uid, new.generation),
            on_gone=self._forget,
        )

    def _forget(self, ref: Ref) -> None:
        self._unwritten.pop(ref, None)
        self._held_by.pop(ref, None)

    async def _reconcile(self, operation: Obj, reader: WakingReader) -> float | None:
        ref, uid = ref_of(operation), operation["metadata"]["uid"]
        if is_deleting(operation) or attempt.is_finished(operation):
            self._forget(ref)
            return None
        if ref not in self._unwritten or self._unwritten[ref][0] != uid:
            final = attempt.giving_up(operation, attempt.failures(operation))
            try:
                await self._admit(operation, reader)
                if target := self._held_by.get(ref):
                    await self._admit_change(ref, target, reader)
                operation = await self._runtime.report(operation, final or [attempt.RUNNING])
                if final:
                    return None
                self._unwritten[ref] = uid, await self._attempt(operation, reader)
            except Wait as held:
                await self._runtime.report(operation, [attempt.RUNNING, reconcile_error(held)])
                raise
        operation = await self._runtime.client.update_status(operation, self._unwritten[ref][1])
        self._forget(ref)
        if attempt.is_finished(operation):
            return None
        return min(2.0 ** min(attempt.failures(operation) - 1, 10), LONGEST_BACKOFF)

    async def _attempt(self, operation: Obj, reader: WakingReader) -> Obj:
        """Returns the Operation's new status. Raises what a freeze holds, which is no failure."""
        runtime, run = self._runtime, Run()
        applied: list[Ref] = []
        failure = None
        try:
            desired = await attempt.desired_by(
                operation, run, self._reader, self._runner, runtime.now()
            )
            await self._apply(operation, desired, applied, reader)
        except Failure as caught:
            if caught.reason == FROZEN and not applied:
                raise
            failure = caught
        for step, result in run.results:
            severity: Severity = "Normal" if result.severity == "Normal" else "Warning"
            message = result_message(step, result, run)
            runtime.events.record(operation, severity, attempt.RESULT_REASON, message)
        if failure:
            message = reportable(str(failure), run)
            runtime.events.record(operation, "Warning", failure.reason, message)
        return attempt.status_after(operation, run, applied, failure, runtime.now())

    async def _apply(
        self, operation: Obj, desired: Mapping[str, Obj], applied: list[Ref], reader: WakingReader
    ) -> None:
        uid = operation["metadata"]["uid"]
        for resource in desired.values():  # All first, so that a freeze splits no Operation.
            await self._admit_change(ref_of(operation), ref_of(resource), reader)
        for name, resource in desired.items():
            try:
                await self._serve(resource, reader)
                entry = await self._runtime.cache.entry(ref_of(operation))
                if not entry or entry.uid != uid or entry.deleting:
                    raise Stop("the Operation was deleted")
                await self._admit(operation, reader)
                manager = f"ops.crossplane.io/operation/{uid}"
                applied.append(ref_of(await self._runtime.composer.apply(resource, manager)))
            except Failure as failure:
                raise failure.within(f'cannot apply desired resource "{name}"') from None

    async def _admit_change(self, operation: Ref, target: Ref, reader: WakingReader) -> None:
        """Freezes are read from what is stored, since a pipeline returns only a part of that."""
        stored = target.stub()
        with suppress(UnknownKind, Forbidden):  # The apply will say so.
            stored = await self._reader.get(target) or stored
        self._held_by[operation] = target
        await self._admit(stored, reader)
        del self._held_by[operation]

    async def _admit(self, obj: Obj, reader: WakingReader) -> None:
        try:
            await self._runtime.gate.admit(Action.UPDATE, obj, reader)
        except Wait:
            with suppress(UnknownKind):
                await reader.follow(ref_of(obj))  # The freeze may be its own.
            raise

    async def _serve(self, resource: Obj, reader: WakingReader) -> None:
        """Activates a managed kind, as a Composition does."""
        try:
            await self._reader.is_namespaced(kind_of(resource))
        except UnknownKind as unknown:
            try:
                await self._activate(unknown.kind, reader)
            finally:
                reader.close()

"""Keeps the XRs of one kind composed."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from tailplane.api import conditions, names
from tailplane.api.clock import timestamp
from tailplane.api.conditions import Condition, conditions_of, status_with
from tailplane.api.errors import Failure, Wait
from tailplane.api.merge import merged
from tailplane.api.objects import Kind, Obj, Ref, finalizers, finalizers_with, is_deleting, ref_of
from tailplane.api.secrets import connection_secret
from tailplane.api.types.removed import migration_steps
from tailplane.controllers.composite.children import ChildWriter, Outcome
from tailplane.controllers.composite.deletion import owned_children, release
from tailplane.controllers.composite.pacing import COOL_DOWN, Pacer
from tailplane.controllers.composite.results import ResultEvents
from tailplane.controllers.loop import Loop
from tailplane.controllers.runtime import Runtime
from tailplane.controllers.secrets import republish
from tailplane.engine.composite import status
from tailplane.engine.composite.cause import with_cause
from tailplane.engine.composite.checks import MissingKinds
from tailplane.engine.composite.compose import (
    Decision,
    choose_program,
    compose,
    configured,
    spec_patch,
)
from tailplane.engine.composite.definition import CompositeType
from tailplane.engine.managed.connection import controls
from tailplane.engine.managed.policy import open_request, poll_interval
from tailplane.engine.managed.secrets import keys_read_from
from tailplane.engine.pipeline import Run
from tailplane.kube.errors import ApiError, Conflict, Invalid, NotFound
from tailplane.kube.informer import Entry
from tailplane.kube.wakes import WakingReader
from tailplane.runners.runner import Functions

WORKERS = 24
"""Enough to fill the request slots: a change reaches all children ahead of their reports on it."""

Activate = Callable[[Kind, WakingReader], Awaitable[object]]


class Composites:
    def __init__(
        self, runtime: Runtime, of: CompositeType, functions: Functions, activate: Activate
    ) -> None:
        self.type = of
        self._runtime = runtime
        self._functions = functions
        self._activate = activate
        self._children = ChildWriter(runtime)
        self._pacer = Pacer(runtime.now, lambda: runtime.client.transport.unanswered)
        self._results = ResultEvents(runtime)
        self.loop = Loop(
            runtime,
            of.kind,
            self._reconcile,
            name=f"composite/{of.name}",
            workers=WORKERS,
            wakes_on=self._wakes_on,
            wake_delay=self._pacer.delay,
            on_gone=self._forget,
        )

    def _wakes_on(self, old: Entry, new: Entry) -> bool:
        """Pipelines may read what we write to the XR, but that is no edit, and must be paced."""
        before, after = _observable(old, self.type), _observable(new, self.type)
        if before.get("spec") != after.get("spec"):
            self._pacer.calm(new.ref)
            return True
        if before["metadata"] != after["metadata"]:
            return True
        if before != after or old.generation != new.generation:
            self.loop.queue.add_after(new.ref, self._pacer.delay(new.ref, new.ref))
        return False

    def _forget(self, ref: Ref) -> None:
        self._pacer.forget(ref)
        self._results.forget(ref)

    async def _reconcile(self, xr: Obj, reader: WakingReader) -> float | None:
        responsive = self._pacer.condition(ref_of(xr))
        if conditions.has_pause_annotation(xr):
            await self._write(
                xr, status_with(xr, [responsive, conditions.RECONCILE_PAUSED], self._runtime.now())
            )
            return None
        if is_deleting(xr):
            await self._delete(xr, reader)
            return None
        run = Run()
        await self._compose(xr, run, responsive, reader)
        polls = (poll_interval(xr, 0), run.ttl, responsive != status.RESPONSIVE and COOL_DOWN)
        return min(filter(None, polls), default=None)

    async def _compose(
        self, xr: Obj, run: Run, responsive: Condition, reader: WakingReader
    ) -> None:
        runtime, of = self._runtime, self.type
        held = finalizers_with(xr, names.COMPOSITE_FINALIZER)
        wanted = merged(xr, {"metadata": {"finalizers": held}})
        try:
            wanted, program = await choose_program(wanted, of, reader, runtime.stages)
            wanted = configured(wanted, of, program)
            runner = self._functions.runner(reader)
            try:
                decision = await compose(wanted, of, program, run, reader, runner, runtime.now())
            except MissingKinds as missing:
                await self._activate_all(missing, reader)
                self.loop.queue.add(ref_of(xr))
                return
            self._pacer.note_children(ref_of(xr), len(decision.children))
            # References first: a child that exists is never one that the XR does not list.
            xr = wanted = await self._store(xr, decision.xr)
            outcome = await self._children.carry_out(xr, decision, reader)
            extra = await self._publish(xr, run, reader)
            await self._report(xr, run, decision, outcome, responsive, extra)
        except (Conflict, NotFound):
            raise
        except Failure as failure:
            with suppress(ApiError):  # This refusal may be the very failure that is to be told.
                xr = await self._store(xr, wanted)
            await self._fail(xr, run, str(failure), responsive)
            failure.args = (status.reportable(str(failure), run),)  # The loop logs it.
            raise
        except Exception as error:
            await self._fail(xr, run, f"internal error: {error!r}", responsive)
            raise
        if outcome.problems:
            raise Wait("some children are not as decided")

    async def _activate_all(self, missing: MissingKinds, reader: WakingReader) -> None:
        asked = (self._activate(kind, reader) for kind in missing.kinds)
        answers = await asyncio.gather(*asked, return_exceptions=True)
        for name, answer in zip(missing.kinds.values(), answers, strict=True):
            if isinstance(answer, Failure):
                raise answer.within(f'composed resource "{name}"')
            if isinstance(answer, BaseException):
                raise answer

    async def _store(self, xr: Obj, wanted: Obj) -> Obj:
        if patch := spec_patch(xr, wanted):
            return await self._runtime.client.patch(xr, patch, status.MANAGER)
        return xr

    async def _publish(self, xr: Obj, run: Run, reader: WakingReader) -> Obj:
        """The status fields that record it."""
        if not self.type.legacy or not (secret := connection_secret(xr)):
            return {}
        keys, details = self.type.connection_keys, run.desired.composite.connection_details
        allowed = {key: value for key, value in details.items() if not keys or key in keys}
        before, sources = await reader.get(secret), set[str]()
        if not (before and controls(xr, before)):
            children = run.desired.resources.values()
            sources = {key for each in children for key in keys_read_from(secret, each.resource)}
        if before is None and sources:
            if not sources & allowed.keys():
                return {}  # Whoever brings those keys must be able to make the Secret.
            sources.clear()
        if await republish(self._runtime, xr, secret, allowed, reader, sources):
            return {"connectionDetails": {"lastPublishedTime": timestamp(self._runtime.now())}}
        return {}

    async def _report(
        self,
        xr: Obj,
        run: Run,
        decision: Decision,
        outcome: Outcome,
        responsive: Condition,
        extra: Obj,
    ) -> None:
        if outcome.created and not (outcome.problems or extra or conditions_of(xr)):
            return  # The new children wake it at once, and that pass has more to say.
        ours = [responsive, conditions.RECONCILE_SUCCESS]
        if outcome.problems:
            ours[1] = conditions.reconcile_error(status.unsynced(outcome.problems))
            self._results.warn(xr, run, ours[1].message)
        if not outcome.held_back:
            present = (child.current for child in decision.children.values() if child.current)
            ours.append(with_cause(status.readiness(decision, run, explain=True), present))
        new = status.composed_status(xr, self.type, run, ours, self._runtime.now()) | extra
        try:
            changed = await self._write(xr, new)
        except Invalid as refusal:
            raise refusal.within("the status that the pipeline returned is invalid") from None
        self._results.record(xr, run, self.type.claim, changed=changed or outcome.wrote)
        for step in migration_steps(xr) if changed else ():
            self._runtime.events.record(xr, "Warning", "RemovedField", step)

    async def _fail(self, xr: Obj, run: Run, message: str, responsive: Condition) -> None:
        ours = [responsive, conditions.reconcile_error(message)]
        if await self._write(
            xr, status.failed_status(xr, self.type, run, ours, self._runtime.now())
        ):
            self._results.warn(xr, run, message)
            self._results.record(xr, run, self.type.claim, changed=True)

    async def _delete(self, xr: Obj, reader: WakingReader) -> None:
        held: Failure | None = None
        if names.COMPOSITE_FINALIZER in finalizers(xr):
            try:
                await release(self._runtime, xr, self.type.name, reader)
            except (Conflict, NotFound):
                raise
            except Failure as failure:
                held = failure
            else:
                return
        synced = conditions.reconcile_error(held) if held else conditions.RECONCILE_SUCCESS
        deleting = with_cause(conditions.DELETING, await owned_children(xr, reader))
        await self._write(xr, status_with(xr, [synced, deleting], self._runtime.now()))
        if held and not isinstance(held, Wait):
            raise held

    async def _write(self, xr: Obj, new: Obj) -> bool:
        """Whether the status changed."""
        if token := open_request(xr):
            self._runtime.events.record(
                xr, "Normal", "ReconcileRequestHandled", f"Handling {token}"
            )
            if self.type.acknowledges_requests:
                new = {**new, "lastHandledReconcileAt": token}
        stored = await self._runtime.client.update_status(xr, new, status.MANAGER)
        return bool(stored["metadata"]["resourceVersion"] != xr["metadata"]["resourceVersion"])


def _observable(entry: Entry, of: CompositeType) -> Obj:
    """The XR without its references, what each write changes, and the wording of conditions."""
    xr = entry.decode()
    for key in ("resourceVersion", "generation", "managedFields"):
        xr["metadata"].pop(key, None)
    for key in ("compositionRevisionRef", "resourceRefs"):
        of.fields(xr).pop(key, None)
    for condition in conditions_of(xr):
        condition.pop("message", None)
    return xr

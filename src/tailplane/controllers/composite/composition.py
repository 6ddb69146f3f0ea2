"""Keeps a revision of each Composition, and says on each revision whether it can run."""

from tailplane.api import conditions, names
from tailplane.api.conditions import Condition
from tailplane.api.errors import Failure, Retry, Stop
from tailplane.api.objects import Obj, is_controlled_by, is_deleting, ref_of
from tailplane.api.types.removed import migration_steps
from tailplane.api.types.rollout import ROLLOUT
from tailplane.controllers.loop import Loop
from tailplane.controllers.runtime import Runtime
from tailplane.engine.capabilities import MISSING, check_capability
from tailplane.engine.composite.program import compile_program
from tailplane.engine.composite.revisions import revision_of, same_content
from tailplane.kube.errors import Invalid
from tailplane.kube.wakes import WakingReader
from tailplane.runners.runner import Functions


class Compositions:
    def __init__(self, runtime: Runtime, functions: Functions) -> None:
        self._runtime = runtime
        self._functions = functions
        self.loops = [
            Loop(runtime, names.COMPOSITION, self._revise),
            Loop(runtime, names.COMPOSITION_REVISION, self._check),
        ]

    async def _revise(self, composition: Obj, reader: WakingReader) -> None:
        if is_deleting(composition):
            return
        client, name = self._runtime.client, composition["metadata"]["name"]
        found = await reader.select(names.COMPOSITION_REVISION, {names.COMPOSITION_NAME: name})
        found.sort(key=lambda revision: -revision["spec"]["revision"])
        latest = found[0]["spec"]["revision"] if found else 0
        wanted = revision_of(composition, latest + 1)
        owners = wanted["metadata"]["ownerReferences"]
        # A restore strips owners. The newest comes first, so that no XR falls back to an older one.
        for index, revision in enumerate(found):
            if not is_controlled_by(revision, composition):
                found[index] = await client.patch(
                    revision, {"metadata": {"ownerReferences": owners}}
                )
        same = next((revision for revision in found if same_content(revision, wanted)), None)
        if found and same is not found[0]:
            # A Rollout that was applied a moment earlier must count, although its watch may lag.
            await self._runtime.cache.confirm(ROLLOUT.ref(name))
        if not found or same is not found[0]:
            # A restore writes the revisions just before, and their watch may lag.
            stored = await client.select(names.COMPOSITION_REVISION, {names.COMPOSITION_NAME: name})
            if len(stored) > len(found):
                raise Retry("not all of its revisions have been seen yet")
        if same is None:
            await self._create(composition, wanted)
        elif same["spec"]["revision"] != latest:
            await client.patch(same, {"spec": {"revision": latest + 1}})

    async def _create(self, composition: Obj, revision: Obj) -> None:
        record = self._runtime.events.record
        try:
            await self._runtime.client.apply(revision)
        except Invalid as refusal:
            record(composition, "Warning", "CreateRevision", str(refusal))
            raise
        number = revision["spec"]["revision"]
        record(composition, "Normal", "CreateRevision", f"Created new revision {number}")
        for step in migration_steps(composition):
            record(composition, "Warning", "RemovedField", step)

    async def _check(self, revision: Obj, reader: WakingReader) -> None:
        if is_deleting(revision):
            return
        valid = Condition("ValidPipeline", "True", "ValidPipeline")
        try:
            await self._prepare(revision, reader)
        except Failure as failure:
            reason = "InvalidPipeline" if isinstance(failure, Stop) else MISSING
            valid = Condition(valid.type, "False", reason, str(failure))
        await self._runtime.report(revision, [conditions.RECONCILE_SUCCESS, valid])

    async def _prepare(self, revision: Obj, reader: WakingReader) -> None:
        runner = self._functions.runner(reader)
        program = await reader.view(ref_of(revision), compile_program)
        steps = program.steps if program else ()
        await check_capability(steps, "composition", reader)
        for step in steps:
            try:
                if isinstance(step.function, str):
                    await runner.prepare(step.function, step.input)
            except Failure as failure:
                raise failure.within(f'pipeline step "{step.name}"') from failure

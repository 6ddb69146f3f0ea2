"""Keeps each claim of one kind bound to an XR, and the two in step."""

from tailplane.api import conditions, names
from tailplane.api.clock import timestamp
from tailplane.api.errors import Failure, Stop, Wait
from tailplane.api.merge import changes, merged
from tailplane.api.objects import (
    Kind,
    Obj,
    dig,
    finalizers,
    finalizers_with,
    is_controlled_by,
    is_deleting,
    ref_of,
)
from tailplane.api.secrets import connection_secret, secret_data
from tailplane.api.types.removed import migration_steps
from tailplane.controllers.composite.deletion import guard_cascade
from tailplane.controllers.loop import Loop
from tailplane.controllers.runtime import Runtime
from tailplane.controllers.secrets import republish
from tailplane.engine.composite import claim as binding
from tailplane.engine.composite.cause import with_cause
from tailplane.engine.composite.definition import CompositeType
from tailplane.engine.composite.deletion_policy import kept_by
from tailplane.kube.apply import apply
from tailplane.kube.errors import Conflict, NotFound
from tailplane.kube.wakes import WakingReader

WORKERS = 8


class Claims:
    def __init__(self, runtime: Runtime, kind: Kind, of: CompositeType) -> None:
        self.type = of
        self._runtime = runtime
        self.loop = Loop(runtime, kind, self._reconcile, name=f"claim/{of.name}", workers=WORKERS)
        runtime.ghosts.resume(kind, self.loop.queue.add)

    async def _reconcile(self, claim: Obj, reader: WakingReader) -> None:
        if conditions.has_pause_annotation(claim):
            await self._runtime.report(claim, [conditions.RECONCILE_PAUSED])
            return
        try:
            if is_deleting(claim):
                await self._delete(claim, reader)
                return
            name, xr = await self._composite(claim, reader)
            if xr is None:
                self._runtime.ghosts.watch(claim)
            claim = await self._bind(claim, name, xr)
            if xr and not dig(xr, "spec", "claimRef"):  # Of two claims at once, one gets it.
                patch = {"spec": {"claimRef": binding.claim_reference(claim)}}
                xr = await self._runtime.client.patch(xr, patch, binding.MANAGER)
            intent = binding.composite_for(claim, xr, self.type)
            xr = await apply(self._runtime.client, intent, xr, binding.MANAGER)
            await self._report(claim, xr, reader)
        except (Conflict, NotFound):
            raise
        except Failure as failure:
            if self._runtime.ghosts.is_ghost(claim):
                await self._runtime.ghosts.failed(claim, str(failure))
            elif (
                await self._runtime.report(claim, [conditions.reconcile_error(failure)])
                is not claim
            ):
                self._runtime.events.record(claim, "Warning", "BindCompositeResource", str(failure))
            raise

    async def _composite(self, claim: Obj, reader: WakingReader) -> tuple[str, Obj | None]:
        """Its name, and the XR if it exists. Claims of one name may well generate the same."""
        chosen, attempt = dig(claim, "spec", "resourceRef", "name"), 0
        while True:
            ref = self.type.kind.ref(binding.composite_name(claim, attempt))
            xr = await reader.get(ref)
            if xr is None and chosen:
                xr = await reader.confirm(ref)
            if xr is None and "status" in claim and (former := await self._bound_to(claim, reader)):
                if chosen:
                    raise Stop(f"{ref} does not exist, and the claim is bound to {ref_of(former)}")
                return ref_of(former).name, former
            if not (xr and (taken := binding.bound_elsewhere(xr, claim))):
                return ref.name, xr
            if chosen:
                raise Stop(f"refusing to operate on {ref}, which is {taken}")
            attempt += 1

    async def _bound_to(self, claim: Obj, reader: WakingReader) -> Obj | None:
        """The XR that names the claim, whose own reference `kubectl replace` may have taken."""
        labelled = await reader.select(self.type.kind, binding.labels_for(claim))
        bound = (xr for xr in labelled if dig(xr, "spec", "claimRef") and not is_deleting(xr))
        return next((xr for xr in bound if not binding.bound_elsewhere(xr, claim)), None)

    async def _bind(self, claim: Obj, name: str, xr: Obj | None) -> Obj:
        """Before the XR exists, so that a claim which goes at any moment takes its XR along."""
        held = finalizers_with(claim, names.CLAIM_FINALIZER)
        wanted = merged(
            binding.claim_patch(claim, name, xr, self.type), {"metadata": {"finalizers": held}}
        )
        patch = changes(claim, wanted)
        return await self._runtime.client.patch(claim, patch) if patch else claim

    async def _report(self, claim: Obj, xr: Obj, reader: WakingReader) -> None:
        if conditions.is_behind(xr):
            return  # An earlier Ready is no answer to this spec. The XR's next status wakes us.
        fields, updates = binding.claim_status(claim, xr)
        if conditions.is_true(xr, conditions.READY) and await self._propagate(claim, xr, reader):
            fields["connectionDetails"] = {"lastPublishedTime": timestamp(self._runtime.now())}
        updates.insert(0, conditions.RECONCILE_SUCCESS)
        status = conditions.status_with({**claim, "status": fields}, updates, self._runtime.now())
        if await self._runtime.client.update_status(claim, status) is not claim:
            for step in migration_steps(claim):
                self._runtime.events.record(claim, "Warning", "RemovedField", step)

    async def _propagate(self, claim: Obj, xr: Obj, reader: WakingReader) -> bool:
        source, target = connection_secret(xr), connection_secret(claim)
        if not source or not target:
            return False
        secret = await reader.get(source)
        # An XR can name any Secret. Only one that it wrote may be copied to a tenant.
        if secret is None or not is_controlled_by(secret, xr):
            raise Wait(f"{source} is not yet the connection secret of {ref_of(xr)}")
        return await republish(self._runtime, claim, target, secret_data(secret), reader)

    async def _delete(self, claim: Obj, reader: WakingReader) -> None:
        runtime = self._runtime
        if names.CLAIM_FINALIZER not in finalizers(claim):
            await runtime.report(claim, [conditions.DELETING])
            return
        await runtime.gate.freezes.check(claim, reader)
        xr = await reader.confirm(self.type.kind.ref(binding.composite_name(claim)))
        if xr and not binding.bound_elsewhere(xr, claim):
            plural = (await runtime.client.discovery.resource(self.loop.kind)).plural
            await guard_cascade(
                runtime, self.type.name, f"{plural}.{self.loop.kind.group}", xr, reader
            )
            if not is_deleting(xr):
                # A deletion policy that was set a moment ago must reach the XR first.
                xr = await self._pass_on_policy(claim, xr)
                await runtime.client.delete(xr, _delete_policy(claim))
            if _delete_policy(claim) == "Foreground" and not runtime.ghosts.is_ghost(claim):
                await runtime.report(claim, [with_cause(conditions.DELETING, [xr])])
                return
        await runtime.let_go(claim, names.CLAIM_FINALIZER)

    async def _pass_on_policy(self, claim: Obj, xr: Obj) -> Obj:
        if (policy := kept_by(claim)) and policy != kept_by(xr):
            patch = {"metadata": {"annotations": {names.DELETION_POLICY: policy}}}
            return await self._runtime.client.patch(xr, patch, conditional=False)
        return xr


def _delete_policy(claim: Obj) -> str:
    return dig(claim, "spec", "compositeDeletePolicy") or "Background"

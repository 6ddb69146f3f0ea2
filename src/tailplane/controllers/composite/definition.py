"""Turns each XRD into CRDs, and runs the loops for its XRs and claims."""

import asyncio
from contextlib import nullcontext

from msgspec.structs import replace

from tailplane.api import names
from tailplane.api.conditions import Condition, find
from tailplane.api.errors import Failure, Stop, Wait
from tailplane.api.objects import (
    Obj,
    Ref,
    controller_of,
    dig,
    finalizers,
    is_controlled_by,
    is_deleting,
    ref_of,
)
from tailplane.controllers.composite.claim import Claims
from tailplane.controllers.composite.composite import Activate, Composites
from tailplane.controllers.crds import install_crd, remove_crd
from tailplane.controllers.loop import Loop
from tailplane.controllers.runtime import Runtime
from tailplane.engine.composite.definition import CompositeType, composite_type
from tailplane.engine.composite.schemas import crds_for, lost_fields
from tailplane.engine.gate import Permit
from tailplane.kube.errors import Conflict, NotFound
from tailplane.kube.wakes import WakingReader
from tailplane.runners.runner import Functions
from tailplane.schema.openapi import stored_kind

DEFINED = "defined.apiextensions.crossplane.io"
OFFERED = "offered.apiextensions.crossplane.io"
_NO_LONGER_OFFERED = Condition(
    "Offered", "False", "ReconcileError", "spec.claimNames was removed, so claims are not served"
)


class Definitions:
    def __init__(self, runtime: Runtime, functions: Functions, activate: Activate) -> None:
        self._runtime = runtime
        self._functions = functions
        self._activate = activate
        self._running: dict[str, list[Composites | Claims]] = {}
        self.loop = Loop(runtime, names.XRD, self._reconcile, on_gone=self._gone)

    async def _reconcile(self, xrd: Obj, reader: WakingReader) -> None:
        of = composite_type(xrd)
        try:
            if is_deleting(xrd):
                await self._delete(xrd, of, reader)
                return
            crds = await crds_for(xrd, reader)
            xrd = await self._hold(xrd, [DEFINED, OFFERED] if of.claim else [DEFINED])
            permit = await self._check_losses(xrd, of, crds, reader)
            async with self._runtime.approvals.carrying_out(permit) if permit else nullcontext():
                await asyncio.gather(*(self._install(xrd, crd, reader) for crd in crds))
            await self._run(of)
        except (Conflict, NotFound):
            raise
        except Failure as failure:
            terminating = is_deleting(xrd)
            await self._report(xrd, of, "False", "Terminating" if terminating else "", str(failure))
            raise
        await self._report(xrd, of, "True", "Watching")

    async def _hold(self, xrd: Obj, ours: list[str]) -> Obj:
        wanted = [each for each in finalizers(xrd) if each not in (DEFINED, OFFERED)] + ours
        if set(wanted) == set(finalizers(xrd)):
            return xrd
        return await self._runtime.client.patch(xrd, {"metadata": {"finalizers": wanted}})

    async def _check_losses(
        self, xrd: Obj, of: CompositeType, crds: list[Obj], reader: WakingReader
    ) -> Permit | None:
        """While the new schema waits, the XRs are served under the one that is installed."""
        runtime, losses = self._runtime, []
        installed = [await runtime.cache.get(ref_of(crd)) for crd in crds]
        for stored, crd in zip(installed, crds, strict=True):
            if stored and dig(controller_of(stored), "name") in (None, of.name):
                losses += await lost_fields(stored, crd, reader)
        if not losses:
            await runtime.approvals.call_off(xrd)
            return None
        try:
            return await runtime.gate.check_schema(xrd, losses, reader)
        except Wait:
            kinds = [stored and stored_kind(stored) for stored in installed]
            claim = kinds[1] if len(kinds) > 1 else None
            await self._run(replace(of, kind=kinds[0] or of.kind, claim=claim or None))
            raise

    async def _install(self, xrd: Obj, crd: Obj, reader: WakingReader) -> None:
        owner = await reader.view(ref_of(crd), controller_of)
        if owner and (owner["kind"], owner["name"]) != (xrd["kind"], xrd["metadata"]["name"]):
            raise Stop(f'{ref_of(crd)} is controlled by {owner["kind"]} "{owner["name"]}"')
        await install_crd(self._runtime, crd)

    async def _run(self, of: CompositeType) -> None:
        """Returns only once the kinds are being watched."""
        running = self._running.get(of.name, [])
        if [each.loop.kind for each in running] != [*filter(None, (of.kind, of.claim))]:
            await self._stop(of.name)
            running = [Composites(self._runtime, of, self._functions, self._activate)]
            running += [Claims(self._runtime, of.claim, of)] if of.claim else []
            self._running[of.name] = running
        for each in running:
            if each.type != of:
                each.type = of
                each.loop.wake_all()
            await each.loop.synced()

    async def _stop(self, name: str) -> None:
        for each in self._running.pop(name, ()):
            await each.loop.stop()

    def _gone(self, ref: Ref) -> None:
        for each in self._running.pop(ref.name, ()):
            self._runtime.spawn(each.loop.stop())

    async def _delete(self, xrd: Obj, of: CompositeType, reader: WakingReader) -> None:
        """Claims go first, since they would make their XRs again; then XRs, then the CRDs."""
        served = {
            kind: crd
            for kind, key in ((of.claim, "claimNames"), (of.kind, "names"))
            if kind and (crd := await _own_crd(xrd, key, reader))
        }
        # An orphaning delete leaves the CRDs, and so their objects, in place.
        if "orphan" in finalizers(xrd):
            served = {}
        if of.kind in served:
            await self._run(of if of.claim in served else replace(of, claim=None))
            await self._runtime.gate.check_cascade(xrd, await reader.select(of.kind, {}), reader)
        for kind in served:
            instances = await reader.select(kind, {}) or await self._runtime.client.select(kind)
            if instances:
                going = (each for each in instances if not is_deleting(each))
                await asyncio.gather(*map(self._runtime.client.delete, going))
                raise Wait(f"waiting for every {kind.kind} to be deleted")
        await self._stop(of.name)
        await asyncio.gather(*(remove_crd(self._runtime, crd) for crd in served.values()))
        await self._hold(xrd, [])

    async def _report(
        self, xrd: Obj, of: CompositeType, status: str, verb: str, message: str = ""
    ) -> None:
        subjects = {"Established": "CompositeResource"}
        types = {"compositeResourceType": of.kind.as_fields()}
        if of.claim:
            subjects["Offered"] = "CompositeResourceClaim"
            types["compositeResourceClaimType"] = of.claim.as_fields()
        updates = [
            Condition(condition, status, f"{verb}{subject}" if verb else "ReconcileError", message)
            for condition, subject in subjects.items()
        ]
        if not of.claim and find(xrd, "Offered"):
            updates.append(_NO_LONGER_OFFERED)
        fields = {"controllers": types} if status == "True" else {}
        await self._runtime.report(xrd, updates, **fields)


async def _own_crd(xrd: Obj, names_field: str, reader: WakingReader) -> Obj | None:
    spec = xrd["spec"]
    crd = await reader.confirm(names.CRD.ref(f"{spec[names_field]['plural']}.{spec['group']}"))
    return crd if crd and is_controlled_by(crd, xrd) else None

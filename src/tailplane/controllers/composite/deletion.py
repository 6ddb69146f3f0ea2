"""Lets a deleted XR go, and its children with it."""

import asyncio
from contextlib import suppress

from tailplane.api import names
from tailplane.api.composite import composed_refs
from tailplane.api.errors import Failure, Wait
from tailplane.api.objects import (
    Obj,
    finalizers,
    is_controlled_by,
    is_deleting,
    labels,
    ref_of,
)
from tailplane.controllers.runtime import Runtime
from tailplane.engine.composite.deletion_policy import kept_by, late_policy_patch
from tailplane.engine.protocols import Reader
from tailplane.kube.apply import remove_finalizer
from tailplane.kube.errors import Conflict, UnknownKind
from tailplane.kube.wakes import WakingReader

# With either, the garbage collector is at work on the children already.
_COLLECTOR_FINALIZERS = {"orphan", "foregroundDeletion"}


async def release(runtime: Runtime, xr: Obj, xrd: str, reader: WakingReader) -> None:
    await runtime.gate.freezes.check(xr, reader)  # Once it is gone, its children have no freeze.
    await guard_cascade(runtime, xrd, xrd, xr, reader)
    children = await owned_children(xr, reader)
    if policy := kept_by(xr):
        children = await _store_policy(runtime, xr, children, policy, reader)
    if not _COLLECTOR_FINALIZERS.intersection(finalizers(xr)):
        # The garbage collector would do this, but it takes up to 30 s to notice a new kind.
        going = (_delete(runtime, xr, child) for child in children if _goes_with_owner(child))
        await asyncio.gather(*going)
    await remove_finalizer(runtime.client, xr, names.COMPOSITE_FINALIZER)


async def guard_cascade(
    runtime: Runtime, xrd: str, crd: str, xr: Obj, reader: WakingReader
) -> None:
    """Holds an XR that is going only because the definition of its kind is."""
    for ref in (names.XRD.ref(xrd), names.CRD.ref(crd)):
        await reader.follow(ref)
        entry = await runtime.cache.entry(ref)
        if entry and entry.deleting and (definition := await reader.get(ref)):
            # The API server deletes a CRD's objects without asking any webhook.
            if labels(xr).get(names.IN_USE) == "true":
                raise Wait(f"a Usage protects {ref_of(xr)}", reason="DeletionBlocked")
            await runtime.gate.check_cascade(definition, [xr], reader)
            return


async def owned_children(xr: Obj, reader: Reader) -> list[Obj]:
    children = []
    for ref in composed_refs(xr):
        with suppress(UnknownKind):
            if (child := await reader.get(ref)) and is_controlled_by(child, xr):
                children.append(child)
    return children


async def _store_policy(
    runtime: Runtime, xr: Obj, children: list[Obj], policy: str, reader: Reader
) -> list[Obj]:
    """The policy may have been set a moment ago, and the pipeline has not passed it on."""
    stored = []
    for child in children:
        if patch := await late_policy_patch(xr, child, policy, reader):
            child = await runtime.composer.patch(child, patch, conditional=False)
        stored.append(child)
    return stored


async def _delete(runtime: Runtime, xr: Obj, child: Obj) -> None:
    """Conditional, since it may just have been orphaned. A failure leaves it to the collector."""
    with suppress(Failure):
        try:
            await runtime.composer.delete(child, conditional=True)
        except Conflict:
            fresh = await runtime.cache.confirm(ref_of(child))
            if fresh and fresh != child and is_controlled_by(fresh, xr):
                await runtime.composer.delete(fresh, conditional=True)


def _goes_with_owner(child: Obj) -> bool:
    """A child with a second owner, as a Usage has in its user, lasts as long as that does."""
    return not is_deleting(child) and len(child["metadata"]["ownerReferences"]) == 1

"""What deleting an object would take with it."""

from tailplane.api import names
from tailplane.api.clock import timestamp
from tailplane.api.composite import composed_refs
from tailplane.api.conditions import has_pause_annotation
from tailplane.api.errors import Failure
from tailplane.api.merge import merged
from tailplane.api.objects import (
    Kind,
    Obj,
    annotations,
    is_controlled_by,
    is_deleting,
    kind_of,
    labels,
    ref_of,
)
from tailplane.engine.composite.claim import bound_elsewhere, composite_name
from tailplane.engine.composite.definition import CompositeType, composite_type
from tailplane.engine.composite.deletion_policy import kept_by, late_policy_patch
from tailplane.engine.external import ManagedKind
from tailplane.engine.gate import Action
from tailplane.engine.managed.inputs import gather, look
from tailplane.engine.managed.ownership import other_owner
from tailplane.engine.managed.policy import is_paused, policy_of
from tailplane.engine.managed.record import may_exist
from tailplane.engine.plan.surroundings import Elsewhere
from tailplane.engine.plan.world import Finding, Node, World
from tailplane.schema.openapi import stored_kind


async def plan_deletion(world: World, obj: Obj, approval: str = "") -> None:
    """`approval` says why the deletion would wait, as does all that follows from it."""
    node, kind = world.node(ref_of(obj)), kind_of(obj)
    if (node.removal and not node.written) or (is_deleting(obj) and not node.source):
        return
    was_only_planned = node.is_new
    node.written, node.edits, node.is_new, node.finding = b"", [], False, Finding()
    removal = Finding("delete", approval=approval)
    if labels(obj).get(names.IN_USE) == "true":
        removal.notes.append("it waits until no Usage protects it")
    if has_pause_annotation(obj) if world.type_of(kind) else is_paused(obj):
        removal.notes.append("it waits while it is paused")
    if not was_only_planned:
        node.removal = removal
    world.remove(obj)
    if of := world.type_of(kind):
        await (_release if kind.kind == of.kind.kind else _unbind)(world, node, obj, of, approval)
    elif not was_only_planned and (managed := await world.around.managed(kind)):
        await _external(
            world, removal, await world.around.convert(obj, managed.kind.api_version), managed
        )
    elif instances := await _instances(world, obj):
        gate = world.around.gate
        if kind.kind != "Namespace" and await gate.data_in(instances, world.reader):
            removal.approval = approval or await gate.why_ask(Action.CASCADE, obj, world.reader)
        for instance in instances:
            if current := await world.reader.get(ref_of(instance)):
                await plan_deletion(world, current, removal.approval)


async def _release(world: World, node: Node, xr: Obj, of: CompositeType, approval: str) -> None:
    policy = kept_by(xr)
    for ref in composed_refs(xr, of.fields(xr)):
        child = await world.reader.get(ref)
        if child and is_controlled_by(child, xr):
            below = world.node(ref)
            below.owner = node.ref
            below.resource = annotations(child).get(names.COMPOSITION_RESOURCE_NAME, "")
            patch = await late_policy_patch(xr, child, policy, world.reader) if policy else {}
            await plan_deletion(world, merged(child, patch), approval)


async def _unbind(world: World, node: Node, claim: Obj, of: CompositeType, approval: str) -> None:
    xr = await world.reader.get(of.kind.ref(composite_name(claim)))
    if xr and not bound_elsewhere(xr, claim):
        world.node(ref_of(xr)).owner = node.ref
        notes = {names.DELETION_POLICY: policy} if (policy := kept_by(claim)) else {}
        await plan_deletion(world, merged(xr, {"metadata": {"annotations": notes}}), approval)


async def _external(world: World, removal: Finding, obj: Obj, kind: ManagedKind) -> None:
    around = world.around
    if not may_exist(obj) or not kind.config_api_version:
        return
    removal.external = True
    try:
        if not policy_of(obj).delete:
            removal.action = "orphan"
            return
        going = merged(obj, {"metadata": {"deletionTimestamp": timestamp(around.now)}})
        inputs = await gather(going, kind, around.live, around.trusted_namespaces)
        world.node(ref_of(obj)).secrets += inputs.secret_values()
        async with around.connect(kind, inputs.config, inputs.resource) as external:
            seen = await look(external, kind, inputs.resource, around.control_plane)
    except Elsewhere as why:
        removal.notes.append(str(why))
    except Failure as failure:
        removal.notes.append(f"it would wait: {failure}")
    else:
        removal.external = seen is not None
        if owner := seen and other_owner(obj, around.control_plane, seen.tags):
            removal.action = "orphan"
            removal.notes.append(f"the external resource belongs to {owner}")
    if removal.action == "delete":
        asked = await around.gate.why_ask(Action.DELETE, obj, world.reader)
        removal.approval = removal.approval or asked


async def _instances(world: World, obj: Obj) -> list[Obj]:
    """The claims, XRs and managed resources that go with a definition or a namespace."""
    kind, namespace = kind_of(obj), None
    kinds: list[Kind | None] = []
    if kind.identity == names.XRD.identity:
        kinds = [composite_type(obj).claim, composite_type(obj).kind]
    elif kind == names.CRD:
        kinds = [stored_kind(obj)]
    elif kind == names.NAMESPACE:
        namespace = obj["metadata"]["name"]
        kinds = [*world.composite_kinds(), *world.around.managed_kinds()]
    return [
        instance
        for each in filter(None, kinds)
        if await _is_served(world, each)
        for instance in await world.reader.select(each, {}, namespace)
        if namespace in (None, ref_of(instance).namespace)
    ]


async def _is_served(world: World, kind: Kind) -> bool:
    try:
        await world.reader.is_namespaced(kind)
    except Failure:
        return False
    return True

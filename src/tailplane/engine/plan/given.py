"""Takes in the requester's manifests. Each is tried as the requester, so it needs their rights."""

from collections.abc import Iterable

import msgspec

from tailplane.api import names
from tailplane.api.errors import Failure, Stop, Wait
from tailplane.api.merge import merged, patch_between
from tailplane.api.objects import Kind, Obj, Ref, annotations, dig, ref_of
from tailplane.api.secrets import secrets_in
from tailplane.engine.plan import definitions
from tailplane.engine.plan.applying import applied_locally, as_created, check_locally
from tailplane.engine.plan.deletion import plan_deletion
from tailplane.engine.plan.fields import object_fields
from tailplane.engine.plan.report import Given, Request
from tailplane.engine.plan.surroundings import Absent
from tailplane.engine.plan.world import Node, World
from tailplane.schema.plugin.singletons import as_served

_DEFINITION = Kind("apiextensions.crossplane.io/v1alpha1", "ManagedResourceDefinition")
_USUAL_MANAGER = "kubectl"
_NOT_PEOPLE = "apiextensions.crossplane.io/"


async def take_applied(world: World, request: Request, given: Given) -> None:
    if ref := await _place_of(world, request, given):
        try:
            await _apply(world, Given(_placed(as_served(given.obj), ref), given.source), request)
        except Failure as failure:
            world.unplanned.append(Node(ref, given.source, refusal=str(failure)))


async def take_deleted(world: World, request: Request, given: Given) -> None:
    ref = await _place_of(world, request, given)
    if ref is None or world.node(ref).given or ref.type in world.overlay.unserved:
        return
    try:
        await world.around.try_delete(ref)
        if obj := await world.around.live.confirm(ref):
            world.node(ref).source = given.source
            await plan_deletion(world, obj)
    except Absent:
        world.unplanned.append(Node(ref, given.source, remarks=["it does not exist"]))
    except Failure as failure:
        world.unplanned.append(Node(ref, given.source, refusal=str(failure)))


async def _place_of(world: World, request: Request, given: Given) -> Ref | None:
    """None if its kind is not served, which is then on record."""
    ref = ref_of(given.obj)
    try:
        namespaced = await world.reader.is_namespaced(ref.type)
    except Failure as problem:
        node = Node(ref, given.source, refusal=str(problem))
        if isinstance(problem, Wait) and world.installs_packages:
            note = "its kind may come with a package of this plan, so it is not checked"
            node = Node(ref, given.source, is_new=True, remarks=[note])
        world.unplanned.append(node)
        return None
    return ref._replace(namespace=(ref.namespace or request.namespace) if namespaced else "")


def _placed(obj: Obj, ref: Ref) -> Obj:
    return merged(obj, {"metadata": {"namespace": ref.namespace or None}})


async def _apply(world: World, given: Given, request: Request) -> None:
    obj, node = given.obj, world.node(ref_of(given.obj))
    world.secrets += secrets_in([obj])
    is_served = node.ref.type not in world.overlay.unserved
    live = await world.around.live.confirm(node.ref) if is_served else None
    stored = await _tried(world, obj, live, request.field_manager)
    world.secrets += secrets_in([live or {}])
    node.source = given.source
    node.given = stored = stored if live else as_created(world, stored)
    node.is_new, node.edits = live is None, object_fields(live, stored)
    world.wake(node.ref)
    if node.is_new or node.edits:
        world.write(node, stored, live)
        await definitions.follow_up(world, node, stored, live)


async def _tried(world: World, obj: Obj, live: Obj | None, asked: str | None) -> Obj:
    """What the API server would store. It is asked wherever it can know."""
    around, ref = world.around, ref_of(obj)
    manager = asked or next(iter(_appliers(live)), None)
    last = None if manager else _last_applied(live)
    manager = manager or _USUAL_MANAGER
    if ref.type in world.overlay.schemas:
        if not await around.may("patch", ref.type, ref.namespace, ref.name):
            raise Stop("you may not apply it")
        if ref.type in world.overlay.offered and not await around.may("patch", _DEFINITION, ""):
            raise Stop(f"the kind {ref.type} is not active, and you may not activate it")
    else:
        try:
            if live and last:
                return await around.try_patch(live, _client_side_patch(last, obj))
            return await around.try_apply(obj, manager, as_requester=True)
        except Absent:
            if not await world.reader.confirm(names.NAMESPACE.ref(ref.namespace)):
                raise
    await check_locally(world, obj)
    base = live and last and merged(live, _client_side_patch(last, obj))
    return await applied_locally(world, base or live, obj, manager)


def _appliers(live: Obj | None) -> Iterable[str]:
    """Who applies the object now, the one with most of it first. Their removed fields would go."""
    entries = [
        entry
        for entry in dig(live, "metadata", "managedFields") or ()
        if entry["operation"] == "Apply"
        and not entry.get("subresource")
        and not entry["manager"].startswith(_NOT_PEOPLE)
    ]
    entries.sort(key=lambda entry: -len(str(entry.get("fieldsV1"))))
    return (entry["manager"] for entry in entries)


def _last_applied(live: Obj | None) -> Obj | None:
    try:
        return msgspec.json.decode(annotations(live or {}).get(names.LAST_APPLIED, ""), type=Obj)
    except msgspec.DecodeError:
        return None


def _client_side_patch(last: Obj, obj: Obj) -> Obj:
    """As `kubectl apply` and Argo CD send it: the manifest, and a null for what has left it."""

    def with_nulls(wanted: Obj, patch: Obj) -> Obj:
        inner = {
            key: with_nulls(wanted[key], value)
            for key, value in patch.items()
            if isinstance(value, dict) and isinstance(wanted.get(key), dict)
        }
        return patch | wanted | inner

    # Otherwise a manifest without these would take everyone's away.
    marks: Obj = {"metadata": {"labels": {}, "annotations": {}}}
    wanted = merged(marks, obj)
    return with_nulls(wanted, patch_between(last, wanted))

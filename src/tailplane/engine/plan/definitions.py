"""What follows from applying a Composition, an XRD, a CRD or a package."""

from tailplane.api import names
from tailplane.api.merge import merged
from tailplane.api.objects import Kind, Obj, Ref, controller_of, dig, kind_of, ref_of
from tailplane.engine.composite.definition import composite_type
from tailplane.engine.composite.program import compile_program, composed_type
from tailplane.engine.composite.revisions import revision_of, same_content
from tailplane.engine.composite.schemas import crds_for, lost_fields
from tailplane.engine.gate import Action, loss_lines
from tailplane.engine.plan.world import Finding, Node, World

_LINES_SHOWN = 20


async def follow_up(world: World, node: Node, stored: Obj, live: Obj | None) -> None:
    kind = kind_of(stored)
    if kind == names.COMPOSITION:
        await _revise(world, stored)
    elif kind.identity == names.XRD.identity:
        await _define(world, node, stored)
    elif kind == names.CRD:
        await world.overlay.define(stored)
    elif kind.group == names.PROVIDER.group and kind.kind in ("Provider", "Configuration"):
        world.installs_packages = True
        if live is None or any(each.path == "spec.package" for each in node.edits):
            node.remarks.append("what the package brings or changes is not planned")
    await _note_owner(world, node, stored)


async def _revise(world: World, composition: Obj) -> None:
    compile_program(composition)
    name = composition["metadata"]["name"]
    found = await world.reader.select(names.COMPOSITION_REVISION, {names.COMPOSITION_NAME: name})
    number = max((each["spec"]["revision"] for each in found), default=0) + 1
    revision = revision_of(composition, number)
    if same := next((each for each in found if same_content(each, revision)), None):
        revision = merged(revision, {"metadata": {"name": same["metadata"]["name"]}})
    world.stages.pop(name, None)
    world.put(revision)
    await _wake_all(world, composed_type(composition), name)


async def _define(world: World, node: Node, xrd: Obj) -> None:
    lost = []
    for crd in await crds_for(xrd, world.reader):
        if stored := await world.around.live.get(ref_of(crd)):
            lost += await lost_fields(stored, crd, world.around.live)
        await world.overlay.define(crd)
    if lost:
        reason = await world.around.gate.why_ask(Action.DROP_FIELDS, xrd, world.reader)
        node.finding = Finding(approval=reason, notes=loss_lines(lost)[:_LINES_SHOWN])
    await world.learn_types()
    await _wake_all(world, composite_type(xrd).kind)


async def _wake_all(world: World, kind: Kind, composition: str = "") -> None:
    """The XRs of a kind, but none that has chosen another Composition."""
    if of := world.type_of(kind):
        for xr in await world.reader.select(of.kind, {}):
            chosen = dig(of.fields(xr), "compositionRef", "name")
            if not composition or chosen in (None, composition) or of.enforced_composition:
                world.wake(ref_of(xr))


async def _note_owner(world: World, node: Node, stored: Obj) -> None:
    """An XR would undo an edit to what it composes."""
    if (owner := controller_of(stored)) and world.type_of(kind := kind_of(owner)):
        namespace = node.ref.namespace if await world.reader.is_namespaced(kind) else ""
        node.owner = Ref(*kind, namespace, owner["name"])
        world.wake(node.owner)

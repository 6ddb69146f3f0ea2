"""Applies a request to the overlay, and lets each controller react until nothing moves."""

from functools import partial

from tailplane.api.conditions import has_pause_annotation
from tailplane.api.errors import Failure, Stop
from tailplane.api.objects import Ref, is_deleting
from tailplane.engine.managed.policy import is_paused
from tailplane.engine.plan.composite import Composer
from tailplane.engine.plan.given import take_applied, take_deleted
from tailplane.engine.plan.managed import plan_managed
from tailplane.engine.plan.report import VERSION, Report, Request
from tailplane.engine.plan.summary import summarise
from tailplane.engine.plan.surroundings import Surroundings
from tailplane.engine.plan.world import Finding, World

MAX_VISITS = 50
MAX_OBJECTS = 50_000


async def plan(request: Request, around: Surroundings) -> Report:
    if request.version != VERSION:
        raise Stop("the command and the control plane are of releases that plan differently")
    world = World(around)
    await world.learn_types()
    for stage in request.apply:
        await around.each(stage, partial(take_applied, world, request))
    await around.each(request.delete, partial(take_deleted, world, request))
    return await _settle(world)


async def plan_stored(refs: list[Ref], around: Surroundings) -> Report:
    """What the controllers would do about these objects as they are."""
    world = World(around)
    await world.learn_types()
    for ref in refs:
        world.node(ref).inputs = b"unseen"  # Or a managed resource would count as untouched.
        world.wake(ref)
    return await _settle(world)


async def _settle(world: World) -> Report:
    around, visit = world.around, partial(_visit, world, Composer(world))
    while world.due:
        if len(world.nodes) > MAX_OBJECTS:
            raise Stop(f"the plan reaches more than {MAX_OBJECTS} objects; plan fewer at a time")
        # Managed resources come first, so that an XR takes in all their news at once.
        batch = [ref for ref in world.due.values() if not world.type_of(ref.type)]
        await around.each(batch or list(world.due.values()), visit)
    return await summarise(world)


async def _visit(world: World, composer: Composer, ref: Ref) -> None:
    del world.due[ref.identity]
    of = world.type_of(ref.type)
    node = world.node(ref)
    try:
        kind = None if of else await world.around.managed(ref.type)
        if not (of or kind) or node.refusal or (obj := await world.reader.get(ref)) is None:
            return
        node.visits += 1
        if is_deleting(obj):
            node.finding = Finding(notes=["it is being deleted"] if node.written else [])
        elif has_pause_annotation(obj) if of else is_paused(obj):
            node.finding = Finding(notes=["it is paused, so nothing follows until it resumes"])
        elif node.visits > MAX_VISITS:
            node.finding.error = f"it has not settled after {MAX_VISITS} rounds"
        elif kind:
            written = node.stored() or await world.around.live.get(ref) or obj
            written = await world.around.convert(written, kind.kind.api_version)
            await plan_managed(world, node, written, kind)
        elif of and ref.kind == of.kind.kind:
            await composer.plan_xr(node, of)
        elif of:
            await composer.plan_claim(node, obj, of)
    except Failure as failure:
        node.finding = Finding(error=str(failure))

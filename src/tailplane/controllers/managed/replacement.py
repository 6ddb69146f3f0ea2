"""Deletes a resource and creates it anew, for a change that no update can make."""

from tailplane.api import conditions
from tailplane.api.errors import Failure
from tailplane.api.objects import ref_of
from tailplane.api.text import some_of
from tailplane.controllers.managed.approval import permitted
from tailplane.controllers.managed.budget import Paced
from tailplane.controllers.managed.creation import IN_PLACE, create, plan_creation
from tailplane.controllers.managed.visit import Visit
from tailplane.engine.external import Change, Observation
from tailplane.engine.gate import Action
from tailplane.engine.managed import status
from tailplane.engine.managed.failures import backoff, explained
from tailplane.engine.managed.inputs import Inputs


async def replace_resource(
    visit: Visit, cloud: Paced, seen: Observation, change: Change, fresh: Inputs
) -> None:
    """`fresh` is free of what was observed of the old resource."""
    try:
        await plan_creation(visit, cloud, fresh.for_creation())
    except Failure as error:
        context = "the resource is not replaced, because its successor could not be created"
        raise explained(error, context, "CannotReplaceExternalResource") from None
    referrers = visit.runtime.references.referrers(ref_of(visit.obj))
    near = [each for each in referrers if each.namespace == ref_of(visit.obj).namespace]
    notes = [f"{some_of(near, 10)} refer to it"] if near else []
    await cloud.turn()
    async with permitted(visit, Action.REPLACE, change, *notes):
        await visit.subject.fence([status.REPLACING, conditions.UNAVAILABLE])
        visit.changing, visit.seen = True, None
        await cloud.delete(visit.inputs.resource, seen)
    if await cloud.observe(visit.inputs.resource):
        visit.memory.attempts += 1
        visit.again_in = backoff(visit.memory.attempts)
        return
    visit.inputs = fresh
    await create(visit, cloud, IN_PLACE)

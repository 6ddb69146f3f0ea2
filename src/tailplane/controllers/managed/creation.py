"""Creates a resource that is not there, and never two."""

from msgspec.structs import replace

from tailplane.api import conditions, names
from tailplane.api.errors import Retry, Wait
from tailplane.api.objects import annotations, ref_of
from tailplane.controllers.managed.approval import permitted
from tailplane.controllers.managed.budget import Paced
from tailplane.controllers.managed.drift import DriftWatch
from tailplane.controllers.managed.visit import Visit
from tailplane.engine.external import Change, Naming, Outcome, Resource
from tailplane.engine.gate import Action
from tailplane.engine.managed import record, status
from tailplane.engine.managed.absence import Misses, Vanishings
from tailplane.engine.managed.failures import explained
from tailplane.engine.managed.inputs import reborn
from tailplane.engine.managed.ownership import creation_tags
from tailplane.engine.managed.policy import open_request
from tailplane.kube.errors import Unreachable

IN_PLACE = " in the place of the old one"


async def on_absence(visit: Visit, cloud: Paced, vanishings: Vanishings) -> None:
    obj, now = visit.obj, visit.runtime.now()
    vanished = record.has_existed(obj) and visit.policy.create
    replacing = vanished and await visit.runtime.gate.under_way(Action.REPLACE, obj, visit.reader)
    suspect = vanished and not (visit.kind.consistent or replacing)
    if suspect:
        vanishings.add(ref_of(obj), now)
    if doubt := visit.doubt():
        visit.again_in = doubt
        return
    if not visit.policy.create:
        visit.conditions += [conditions.UNAVAILABLE] if record.has_existed(obj) else []
        absent = Retry if visit.kind.consistent else Wait  # Cheap reads need not wait for a poll.
        raise absent("external resource does not exist", reason="CannotObserveExternalResource")
    halted = status.ready_reason(obj) == status.VANISHED.reason
    if suspect and (halted or vanishings.are_many(now, visit.poll)) and not open_request(obj):
        visit.conditions.append(status.VANISHED)
        raise Wait(
            "the external resource is gone, and so are many others of its account; check the "
            f"ProviderConfig, then set the annotation {names.RECONCILE_REQUESTED_AT} to a new "
            "value to create it again",
            reason="ManyResourcesVanished",
        )
    if replacing or not vanished:
        await create(visit, cloud, IN_PLACE if replacing else "")
        return
    async with DriftWatch(visit).recreating():
        await create(visit, cloud, " again, because it was gone")


async def withdraw_unsent(visit: Visit) -> None:
    """Closes a create whose pending mark was stored, although the answer to that write was lost."""
    pending = annotations(visit.obj).get(names.EXTERNAL_CREATE_PENDING)
    if pending and pending == visit.memory.unsent_create:
        await visit.subject.store({names.EXTERNAL_CREATE_FAILED: pending}, {})
    visit.memory.unsent_create = None


async def create(visit: Visit, cloud: Paced, remark: str) -> None:
    visit.conditions.append(conditions.CREATING)
    stamp, planned, change = await plan_creation(visit, cloud, visit.inputs.for_creation())
    await cloud.turn()
    async with permitted(visit, Action.CREATE, change):
        visit.runtime.ghosts.watch(visit.obj)
        if change.secrets:
            await visit.subject.store({}, {})  # The state Secret is removed with the finalizer.
            await visit.save_secrets(change.secrets)
        await _mark_pending(visit, stamp, planned.external_name)
        resource = reborn(visit.inputs.resource, planned.external_name)
        await _send(visit, cloud, replace(resource, obj=visit.obj, tags=planned.tags), change)
    if remark:  # The annotations tell of a first create, and an Event is one more write.
        visit.subject.event("Normal", "CreatedExternalResource", f"Created the resource{remark}")
    visit.conditions.append(conditions.RECONCILE_SUCCESS)


async def plan_creation(
    visit: Visit, cloud: Paced, wanted: Resource
) -> tuple[str, Resource, Change]:
    """The stamp for this attempt, the resource with the tags that follow from it, and its plan."""
    name = wanted.external_name if visit.kind.naming is not Naming.CLOUD else ""
    stamp = record.pending_stamp(visit.obj, visit.runtime.now())
    marked = {**annotations(visit.obj), names.EXTERNAL_CREATE_PENDING: stamp}
    obj = {**visit.obj, "metadata": {**visit.obj["metadata"], "annotations": marked}}
    tags = creation_tags(obj, visit.runtime.control_plane) if visit.kind.taggable else {}
    resource = replace(reborn(wanted, name), tags=tags)
    return stamp, resource, await cloud.plan(resource, None)


async def _mark_pending(visit: Visit, stamp: str, name: str) -> None:
    """Of two processes that both believe that they lead, only one gets past this write."""
    owner = record.record_of(visit.obj).control_plane or visit.runtime.control_plane
    notes = {names.EXTERNAL_CREATE_PENDING: stamp, **visit.recorded(control_plane=owner)}
    if name:
        notes[names.EXTERNAL_NAME] = name
    visit.changing = True
    try:
        await visit.subject.store(notes, visit.inputs.resolution.writes)
    except Unreachable:
        visit.memory.unsent_create = stamp
        raise


async def _send(visit: Visit, cloud: Paced, resource: Resource, change: Change) -> None:
    async with visit.showing_if_slow(conditions.CREATING, status.CREATING):
        outcome = await cloud.apply(resource, change)
    if outcome.seen is None and outcome.error is None:
        outcome = Outcome(error=Retry("the provider gave no answer"))
    if outcome.seen:
        visit.memory.misses = Misses()
        await visit.keep(outcome.seen, applied=True, whole=outcome.error is None)
    elif outcome.refused:
        stamp = record.answer_stamp(visit.obj, visit.runtime.now())
        await visit.subject.store_surely({names.EXTERNAL_CREATE_FAILED: stamp}, {})
    if outcome.error:
        failure = explained(outcome.error, "create failed", "CannotCreateExternalResource")
        visit.memory.create_error = visit.redact(str(failure))
        raise failure

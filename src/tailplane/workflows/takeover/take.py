"""Stops Crossplane, and leaves its objects so that removing it takes nothing along."""

import time

from tailplane.api.clock import timestamp
from tailplane.api.objects import Ref, ref_of
from tailplane.controllers.packages.names import DEFINITION
from tailplane.daemon.crossplane import CROSSPLANES_LEASE, TAKEN_OVER, WITNESS, is_held
from tailplane.kube.client import Client
from tailplane.kube.lease import LEASE
from tailplane.packages.contents import WEBHOOKS
from tailplane.packages.workload import DEPLOYMENT
from tailplane.workflows.inventory import defined_kinds, is_being_created, objects_of
from tailplane.workflows.takeover import workloads
from tailplane.workflows.takeover.survey import Survey


async def take_over(client: Client, found: Survey, timeout: float) -> None:
    """Every step can be repeated. The mark that lets `tailplane run` start comes last."""
    revisions = {each["metadata"]["uid"] for each in found.replaced}

    async def leading() -> list[Ref]:
        leases = await client.select(LEASE)
        return [ref_of(e) for e in leases if ref_of(e).name == CROSSPLANES_LEASE and is_held(e)]

    async def creating() -> list[Ref]:
        resources = await objects_of(client, (each.kind for each in found.managed))
        return [ref_of(each) for each in resources if is_being_created(each)]

    # The core goes first, since it would start its providers again.
    core = list(filter(workloads.is_core, await client.select(DEPLOYMENT)))
    await workloads.stop(client, core, timeout)
    await workloads.until_none(leading, "Crossplane still holds", timeout)
    await workloads.until_none(creating, "still being created", timeout)
    deployments = await client.select(DEPLOYMENT)
    replaced = [each for each in deployments if workloads.is_owned_by(each, revisions)]
    await workloads.stop(client, replaced, timeout)

    for webhook in await objects_of(client, WEBHOOKS):
        if workloads.is_owned_by(webhook, revisions):  # With no pod, it would refuse every write.
            await client.delete(webhook)
    await _disown(client, revisions)
    mark = {"metadata": {"annotations": {TAKEN_OVER: timestamp(time.time())}}}
    await client.patch(WITNESS.stub(), mark)


async def _disown(client: Client, revisions: set[str]) -> None:
    """Or deleting a Provider would have the garbage collector delete all of its resources."""
    defined = await defined_kinds(client)
    has_definitions = any(each.kind.kind == DEFINITION.kind for each in defined)
    definitions = await client.select(DEFINITION) if has_definitions else []
    owned = [each for each in definitions if workloads.is_owned_by(each, revisions)]
    owners = revisions | {each["metadata"]["uid"] for each in owned}
    crds = [each.crd for each in defined if workloads.is_owned_by(each.crd, owners)]
    for obj in (*crds, *owned):
        await client.patch(obj, {"metadata": {"ownerReferences": None}}, conditional=False)

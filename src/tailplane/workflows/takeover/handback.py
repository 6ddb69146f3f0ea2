"""Gives a cluster back to Crossplane."""

from collections.abc import Iterator

from msgspec.structs import replace

from tailplane.api import names
from tailplane.api.objects import (
    SECRET,
    Kind,
    Obj,
    Ref,
    annotations,
    dig,
    finalizers,
    labels,
    ref_of,
)
from tailplane.api.text import some_of
from tailplane.controllers.packages.certificates import AUTHORITY, HOSTS
from tailplane.controllers.packages.names import DEFINITION, PACKAGE_KINDS, POLICY, SERVED_BY
from tailplane.controllers.packages.requests import is_active
from tailplane.daemon.crossplane import TAKEN_OVER, WITNESS, is_held
from tailplane.engine.composite.program import in_resources_mode
from tailplane.engine.managed import record
from tailplane.engine.managed.policy import deletes_external, is_paused
from tailplane.engine.managed.secrets import STATE_TYPE, is_lasting
from tailplane.kube.client import Client
from tailplane.kube.lease import LEASE
from tailplane.packages.contents import WEBHOOKS
from tailplane.packages.workload import DEPLOYMENT
from tailplane.workflows.drift import settings_of
from tailplane.workflows.inventory import defined_kinds, objects_of, resources_in
from tailplane.workflows.takeover import workloads
from tailplane.workflows.takeover.survey import Findings

_POLICIES = [
    Kind("admissionregistration.k8s.io/v1", f"ValidatingAdmissionPolicy{each}")
    for each in ("", "Binding")
]
_GUARDS = ("ApprovalPolicy", "PendingChange", "Rollout")
_PLUGIN_REGISTRIES = ("registry.opentofu.org/", "registry.terraform.io/")


async def obstacles(client: Client) -> Findings:
    """What Crossplane cannot run, and what it would do that tailplane is holding back."""
    found, resources = Findings(), await resources_in(client)
    leases = await client.select(LEASE, None, names.SYSTEM_NAMESPACE)
    ours = [e.kind for e in await defined_kinds(client) if e.kind.group == "tailplane.io"]
    guards = await objects_of(client, (kind for kind in ours if kind.kind in _GUARDS))
    states = [each for each in await client.select(SECRET) if each.get("type") == STATE_TYPE]
    spaces, packages = await client.select(names.NAMESPACE), await client.select(names.PROVIDER)
    deployments = filter(workloads.is_core, await client.select(DEPLOYMENT))
    images = [c["image"] for d in deployments for c in d["spec"]["template"]["spec"]["containers"]]
    compositions = (
        [] if any(":v1." in i for i in images) else await client.select(names.COMPOSITION)
    )
    cases = {
        "tailplane is running, so stop it first": [
            each for each in leases if ref_of(each).name.startswith("tailplane") and is_held(each)
        ],
        "Crossplane v2 has no Resources mode": list(filter(in_resources_mode, compositions)),
        "Crossplane cannot run a Terraform plugin": [
            each for each in packages if each["spec"]["package"].startswith(_PLUGIN_REGISTRIES)
        ],
        "Crossplane cannot read a Workspace's state here": [
            each for each in states if is_lasting(each.get("data") or {})
        ],
        "Crossplane knows no freeze; use crossplane.io/paused": [
            each for each in (*spaces, *resources) if any(settings_of(each))
        ],
        "Crossplane would make the changes that these hold back": guards,
        "Crossplane would delete what these keep; use deletionPolicy or managementPolicies": [
            each for each in resources if _is_kept_by_annotation_only(each)
        ],
        "a create has no known result": [
            each for each in resources if record.create_is_open(each) and not is_paused(each)
        ],
    }
    found.blockers += _listed(cases)
    found.notes += _listed({"Crossplane does not read the values kept in": states})
    return found


async def hand_back(client: Client) -> list[Ref]:
    """Returns Crossplane's own Deployments that were started again."""
    for obj in await objects_of(client, [*WEBHOOKS, *_POLICIES]):
        is_ours = ref_of(obj).name.startswith("tailplane-") and _was_applied(obj)
        if is_ours or (ref_of(obj).name == "crossplane-no-usages" and _was_applied(obj)):
            await client.delete(obj)
    await _return_definitions(client)
    await _drop_stale_certificates(client)
    for obj in await objects_of(client, [SECRET, *PACKAGE_KINDS.values()]):
        kept = [each for each in finalizers(obj) if "tailplane.io/" not in each]
        if kept != finalizers(obj):
            await client.patch(obj, {"metadata": {"finalizers": kept}})
    for obj in await resources_in(client):
        if (stored := record.record_of(obj)).existed:
            note = {record.RECORD: record.encode(replace(stored, plugin=record.CROSSPLANE))}
            await client.patch(obj, {"metadata": {"annotations": note}}, conditional=False)
    if witness := await client.get(WITNESS):
        unmarked = dict.fromkeys((TAKEN_OVER, names.INTENT_DIGEST))
        await client.patch(witness, {"metadata": {"annotations": unmarked}})
    return await workloads.start_again(client)


async def _return_definitions(client: Client) -> None:
    """Those of built-in providers have no schema. Their packages bring the real ones."""
    served = [each for each in await client.select(DEFINITION) if SERVED_BY in labels(each)]
    empty = [each for each in served if not each["spec"].get("versions")]
    if active := sorted(ref_of(each).name for each in empty if is_active(each)):
        await client.apply(POLICY.ref("handed-back").stub() | {"spec": {"activate": active}})
    for each in empty:
        await client.delete(each)


async def _drop_stale_certificates(client: Client) -> None:
    """Crossplane issues only those that are missing.

    Its authority goes with its chart, and it cannot read the key of the one that we then make.
    """
    authority = await client.get(AUTHORITY)
    if authority and HOSTS in annotations(authority):
        await client.delete(authority)
        authority = None
    for secret in await client.select(SECRET, None, names.SYSTEM_NAMESPACE):
        owners = secret["metadata"].get("ownerReferences") or ()
        is_issued = HOSTS in annotations(secret) or any(
            each["apiVersion"].startswith("pkg.crossplane.io/") for each in owners
        )
        is_stale = dig(secret, "data", "ca.crt") not in (None, dig(authority, "data", "tls.crt"))
        if is_issued and is_stale and ref_of(secret).name.endswith(("-tls-server", "-tls-client")):
            await client.delete(secret)


def _was_applied(obj: Obj) -> bool:
    return names.INTENT_DIGEST in annotations(obj)


def _is_kept_by_annotation_only(obj: Obj) -> bool:
    if annotations(obj).get(names.DELETION_POLICY, "Delete") == "Delete":
        return False
    is_managed = dig(obj, "spec", "forProvider") is not None
    return not is_managed or deletes_external({"metadata": {}, "spec": obj["spec"]})


def _listed(cases: dict[str, list[Obj]]) -> Iterator[str]:
    return (f"{why}: {some_of(map(ref_of, some), 10)}" for why, some in cases.items() if some)

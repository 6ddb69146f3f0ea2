"""What an XRD or a pipeline may ask for, seen working on a running control plane."""

import base64
import contextlib
import json
import re
import time

import pytest

from support.cluster import kubectl
from support.composing import OPEN, child, obj, template_step
from support.plugins import Mock
from support.serving import loopback_tls
from support.waiting import until
from tailplane.api import conditions, names, yamltext
from tailplane.api.objects import Kind, dig, finalizers, ref_of
from tailplane.kube.errors import Forbidden, Invalid

CLAIM_NAMES = {"kind": "App", "plural": "apps"}
NUMBER = {"type": "integer"}


def version(name="v1", spec=OPEN, status=OPEN, referenceable=True, **fields):
    schema = {"type": "object", "properties": {"spec": spec, "status": status}}
    served = {"name": name, "served": True, "referenceable": referenceable}
    return {**served, "schema": {"openAPIV3Schema": schema}, **fields}


def record(**properties):
    return {"type": "object", "properties": properties}


def data_of(platform, xr):
    return dig(platform.children(xr), "a", "data") or {}


def test_every_public_xrd_and_composition_passes_admission(plane, shared):
    objects = [
        each
        for path in sorted((shared / "corpus/configurations").rglob("*.y*ml"))
        for each in yamltext.load_all(path.read_text())
        if each and each.get("kind") in (names.XRD.kind, names.COMPOSITION.kind)
    ]
    assert len(objects) == 110
    for each in objects:
        plane.call(plane.client.apply(each, dry_run=True))

    # The webhook does see a dry run.
    broken = next(each for each in objects if dig(each, "spec", "resources"))
    broken["spec"]["resources"][0]["base"]["spec"] = {"v": "${resource.ghost.id}"}
    with pytest.raises(Invalid, match="ghost"):
        plane.call(plane.client.apply(broken, dry_run=True))


def test_defaults_rules_columns_and_scale_reach_the_pipeline(plane, platform):
    rules = [{"rule": "self.replicas <= 5", "message": "five at most"}]
    spec = record(replicas=NUMBER | {"default": 2}) | {"x-kubernetes-validations": rules}
    scale = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
    column = {"name": "WANTED", "type": "integer", "jsonPath": ".spec.replicas"}
    extras = {"subresources": {"scale": scale}, "additionalPrinterColumns": [column]}
    platform.define(scope="Cluster", versions=[version(spec=spec, **extras)])
    data = "data: {size: '{{ $xr.spec.replicas }}'}"
    platform.compose(child("a", data, metadata=f"namespace: {platform.namespace}"))

    xr = plane.ready(platform.create())
    assert data_of(platform, xr) == {"size": "2"}
    with pytest.raises(Invalid, match="five at most"):
        platform.create(replicas=6)
    name = f"apps.{platform.group}/one"
    kubectl(plane.kubeconfig, "scale", name, "--replicas=4")
    until(lambda: data_of(platform, xr) == {"size": "4"})
    table = kubectl(plane.kubeconfig, "get", name).stdout
    assert re.match(r"NAME +WANTED +SYNCED +READY .*\none +4 +True +True", table)


def convert(call):
    """`spec.gigabytes` in v1 is `spec.size` in v0."""
    review = json.loads(call.body)
    request = review.pop("request")
    wanted = request["desiredAPIVersion"]
    old, new = ("gigabytes", "size") if wanted.endswith("v0") else ("size", "gigabytes")
    for each in request["objects"]:
        each["apiVersion"] = wanted
        if old in each.get("spec", ()):
            each["spec"][new] = each["spec"].pop(old)
    result = {"result": {"status": "Success"}, "convertedObjects": request["objects"]}
    return 200, review | {"response": {"uid": request["uid"], **result}}


@contextlib.contextmanager
def conversion_webhook():
    authority, tls = loopback_tls()
    with Mock(convert, tls) as server:
        config = {"url": server.url, "caBundle": base64.b64encode(authority).decode()}
        webhook = {"clientConfig": config, "conversionReviewVersions": ["v1"]}
        yield {"strategy": "Webhook", "webhook": webhook}


def test_an_xr_of_an_older_version_is_converted_by_the_xrds_webhook(plane, platform):
    versions = [
        version("v0", record(size=NUMBER), referenceable=False),
        version("v1", record(gigabytes=NUMBER)),
    ]
    with conversion_webhook() as conversion:
        xrd = platform.define(versions=versions, conversion=conversion)
        platform.compose(child("a", "data: {gb: '{{ $xr.spec.gigabytes }}'}"))
        older = obj(f"{platform.group}/v0", "App", "one", platform.namespace, spec={"size": 7})
        assert plane.ready(plane.apply(older))["spec"]["size"] == 7
        assert data_of(platform, older) == {"gb": "7"}
        platform.remove()
        plane.gone(xrd)


def test_a_step_gets_required_schemas_and_the_environment_of_an_earlier_step(plane, platform):
    def environment(region):
        kind = Kind("apiextensions.crossplane.io/v1beta1", "EnvironmentConfig")
        plane.apply(obj(*kind, platform.namespace, data={"region": region}))

    sources = [{"type": "Reference", "ref": {"name": platform.namespace}}]
    load = {
        "step": "environment",
        "functionRef": {"name": "function-environment-configs"},
        "input": {"apiVersion": "fn/v1", "kind": "Input", "spec": {"environmentConfigs": sources}},
    }
    data = """data:
  region: {{ (index .context "apiextensions.crossplane.io/environment").region }}
  own: {{ .requiredSchemas.own.openapiV3.properties.status.properties.count.type }}
  core: {{ .requiredSchemas.core.openapiV3.properties.immutable.type }}"""
    schemas = [
        {"requirementName": "own", "apiVersion": platform.api_version, "kind": "App"},
        {"requirementName": "core", "apiVersion": "v1", "kind": "ConfigMap"},
    ]
    environment("north")
    platform.define(status={"count": NUMBER})
    step = template_step(child("a", data)) | {"requirements": {"requiredSchemas": schemas}}
    platform.compose(load, step)
    xr = plane.ready(platform.create())
    assert data_of(platform, xr) == {"region": "north", "own": "integer", "core": "boolean"}
    environment("south")
    until(lambda: data_of(platform, xr)["region"] == "south")


def test_a_ttl_or_a_poll_interval_runs_the_pipeline_again(plane, platform):
    platform.define()
    platform.compose(child("a", "data: {second: '{{ now.Unix }}'}"))
    xrs = [
        plane.ready(platform.create(name, metadata={"annotations": {note: "1s"}}))
        for name, note in (("a", "gotemplating.fn.crossplane.io/ttl"), ("b", names.POLL_INTERVAL))
    ]
    later = time.time() + 1
    for xr in xrs:
        # Without the annotation, a template that reads the clock runs again after a minute.
        until(lambda xr=xr: int(data_of(platform, xr)["second"]) > later, 40)


def test_a_reconcile_request_is_acknowledged(plane, platform):
    platform.define(status={"lastHandledReconcileAt": {"type": "string"}})
    platform.compose(child("a"))
    xr = plane.ready(platform.create())
    plane.annotate(xr, {names.RECONCILE_REQUESTED_AT: "ticket-7"})
    until(lambda: any("ticket-7" in event for event in plane.events(xr)))
    plane.wait(xr, lambda each: each["status"].get("lastHandledReconcileAt") == "ticket-7")


def claim(plane, platform, **spec):
    return plane.apply(obj(platform.api_version, "App", "one", platform.namespace, spec=spec))


def composite_of(plane, platform, claimed):
    return plane.get(Kind(platform.api_version, "XApp").ref(claimed["spec"]["resourceRef"]["name"]))


def test_an_xrds_default_policies_hold_the_claim_and_its_revision(plane, platform):
    policies = {
        "defaultCompositeDeletePolicy": "Foreground",
        "defaultCompositionUpdatePolicy": "Manual",
    }
    platform.define("XApp", "LegacyCluster", claimNames=CLAIM_NAMES, **policies)
    platform.compose(child("a", metadata=f"namespace: {platform.namespace}"), kind="XApp")
    claimed = plane.ready(claim(plane, platform))
    xr = composite_of(plane, platform, claimed)
    assert xr["spec"]["compositionUpdatePolicy"] == "Manual"

    plane.patch(xr, {"metadata": {"finalizers": [*finalizers(xr), "example.org/slow"]}})
    plane.delete(claimed)
    plane.wait(claimed, lambda each: conditions.find(each, "Ready")["reason"] == "Deleting")
    plane.wait(xr, lambda each: names.COMPOSITE_FINALIZER not in finalizers(each))
    plane.patch(xr, {"metadata": {"finalizers": None}})
    plane.gone(claimed)


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ("fatal", 'step "script" returned a fatal result: no quota'),
        ("slow", 'step "script"'),
        ("invalid", '"a": .*data'),
    ],
)
def test_trouble_is_named_on_the_xr_and_its_claim(plane, platform, trouble, cause):
    script = f"""
import time
from crossplane.function import response
def compose(req, rsp):
    trouble = req.observed.composite.resource["spec"]["trouble"]
    data = {{"bad key" if trouble == "invalid" else "trouble": trouble}}
    made = {{"apiVersion": "v1", "kind": "ConfigMap", "data": data}}
    rsp.desired.resources["a"].resource.update(made)
    rsp.desired.resources["a"].resource["metadata"] = {{"namespace": "{platform.namespace}"}}
    rsp.desired.resources["a"].ready = 1
    if trouble == "fatal":
        response.fatal(rsp, "no quota")
    time.sleep(60 if trouble == "slow" else 0)
"""
    image = "xpkg.crossplane.io/crossplane-contrib/function-python:v0.4.0"
    function = plane.apply(obj(*names.FUNCTION, platform.namespace, spec={"package": image}))
    step = {"step": "script", "functionRef": {"name": platform.namespace}}
    platform.define("XApp", "LegacyCluster", claimNames=CLAIM_NAMES)
    given = {"apiVersion": "python.fn.crossplane.io/v1beta1", "kind": "Script", "script": script}
    platform.compose(step | {"input": given}, kind="XApp")
    xr = composite_of(plane, platform, plane.ready(claim(plane, platform, trouble="none")))
    before = platform.children(xr)

    if trouble == "slow":
        plane.annotate(function, {"tailplane.io/timeout": "300ms"})
    claimed = claim(plane, platform, trouble=trouble)
    for each in (xr, claimed):
        plane.wait(
            each, lambda found: re.search(cause, json.dumps(found["status"]).replace("\\", ""))
        )
    assert platform.children(xr) == before


def test_a_function_must_be_fit_for_composition(plane, platform):
    name, image = platform.namespace, "127.0.0.1:9/team/function-backup:v1"
    marks = {"labels": {"pkg.crossplane.io/package": name}}
    spec = {"image": image, "desiredState": "Active", "revision": 1}
    revision = plane.apply(obj(*names.FUNCTION_REVISION, name, metadata=marks, spec=spec))
    plane.patch(revision, {"metadata": {"annotations": {names.PAUSED: "true"}}})
    plane.call(plane.client.update_status(plane.get(revision), {"capabilities": ["Operation"]}))
    platform.define()
    platform.compose({"step": "backup", "functionRef": {"name": name}})
    xr = plane.condition(platform.create(), "Synced", "False", 'lacks the capability "composition"')
    chosen = names.COMPOSITION_REVISION.ref(
        xr["spec"]["crossplane"]["compositionRevisionRef"]["name"]
    )
    plane.condition(chosen, "ValidPipeline", "False", "lacks the capability")
    plane.delete(revision)


def test_a_removed_field_is_kept_and_reported_with_its_migration_step(plane, platform):
    base = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": platform.namespace}}
    templates = [{"name": "a", "base": base, "readinessChecks": [{"type": "None"}]}]
    store = {"publishConnectionDetailsWithStoreConfigRef": {"name": "vault"}}
    composition = platform.compose(resources=templates, **store)
    platform.define(scope="LegacyCluster")
    xr = plane.ready(platform.create(publishConnectionDetailsTo={"name": "a"}))
    assert xr["spec"]["publishConnectionDetailsTo"]["name"] == "a"
    for each in (composition, xr):
        until(lambda each=each: any("publishConnectionDetails" in e for e in plane.events(each)))


def test_a_team_with_one_cluster_role_can_create_its_xr_and_nothing_else(plane, platform):
    rbac, team = "rbac.authorization.k8s.io", platform.namespace
    read = ["get", "list", "watch"]
    rules = [
        {
            "apiGroups": [platform.group],
            "resources": ["apps"],
            "verbs": ["create", "delete", *read],
        },
        {"apiGroups": [names.COMPOSITION.group], "resources": ["compositions"], "verbs": read},
    ]
    binding = {
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": team},
        "subjects": [{"kind": "User", "name": team}],
    }
    plane.apply(
        obj(f"{rbac}/v1", "ClusterRole", team, rules=rules),
        obj(f"{rbac}/v1", "ClusterRoleBinding", team, **binding),
    )
    platform.define(scope="LegacyCluster")
    composition = platform.compose(child("a", metadata=f"namespace: {team}"))
    client = plane.client.acting_as(team)

    xr = plane.ready(plane.call(client.create(obj(platform.api_version, "App", "one", spec={}))))
    made = platform.children(xr)["a"]
    for forbidden in (
        client.get(ref_of(made)),
        client.create(obj("v1", "ConfigMap", "direct", team)),
        client.patch(composition, {"metadata": {"labels": {"a": "b"}}}),
        client.select(Kind("v1", "Secret"), namespace=names.SYSTEM_NAMESPACE),
    ):
        with pytest.raises(Forbidden):
            plane.call(forbidden)
    plane.call(client.delete(xr))
    plane.gone(made)

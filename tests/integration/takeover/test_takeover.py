"""`made_by_crossplane.json` holds what Crossplane v2 made of this suite's own manifests."""

import json
import subprocess
from pathlib import Path

from support.approving import approve, waiting
from support.cluster import cluster_servers
from support.composing import obj
from support.emulator import aws_client, aws_emulator
from support.estate import PACKAGE, creates_and_deletes
from support.plane import OFFLINE, TAILPLANE, Daemon, Plane
from support.plugins import aws_config, offline_settings
from support.proxy import Proxy
from support.registry import oci_registry
from support.waiting import until
from support.xpkg import Shelf
from tailplane.api import names
from tailplane.api.conditions import is_true
from tailplane.api.merge import merged
from tailplane.api.objects import (
    SECRET,
    Kind,
    annotations,
    controller_reference,
    finalizers,
    ref_of,
)
from tailplane.api.secrets import encode_data
from tailplane.controllers.packages.catalog import Catalog
from tailplane.controllers.packages.revisions import Source
from tailplane.controllers.rbac import roles
from tailplane.embedded import children
from tailplane.engine.freeze import SYSTEM
from tailplane.kube.lease import LEASE, renewal
from tailplane.packages.workload import DEPLOYMENT
from tailplane.providers.base import Host
from tailplane.schema.core import core_crds
from tailplane.schema.xrd import claim_crd, composite_crd
from tailplane.workflows.backup.archive import Backup, Item
from tailplane.workflows.backup.freezing import end_pauses
from tailplane.workflows.backup.restore import Restore

MADE = json.loads(Path(__file__).with_name("made_by_crossplane.json").read_text())
S3 = PACKAGE.format("s3")
BUCKET = Kind("s3.aws.upbound.io/v1beta1", "Bucket")
SYSTEM_NAME = names.SYSTEM_NAMESPACE


def made(kind):
    return next(each for each in MADE if each["kind"] == kind)


def deployment(name, owners=()):
    selected = {"app": name}
    pod = {"metadata": {"labels": selected}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    spec = {"replicas": 1, "selector": {"matchLabels": selected}, "template": pod}
    return obj(*DEPLOYMENT, name, SYSTEM_NAME, metadata={"ownerReferences": owners}, spec=spec)


async def crds_of(image, kind):
    host = Host(offline_settings())
    async with host.cleanup:
        loaded = await Catalog(host).find(Source(image))
        return await loaded.provider.crd(loaded.offer_of(kind)), loaded.config_crds


def install_as_crossplane(plane):
    """Our CRDs stand in for Crossplane's, without the mark that we would have given them."""
    nop = ref_of(made("NopResource")).type
    crds = [each for each in core_crds() if each["spec"]["group"] != "tailplane.io"]
    crds.append(plane.call(crds_of(made("Provider")["spec"]["package"], nop))[0])
    for xrd in (each for each in MADE if each["kind"] == names.XRD.kind):
        crds += [composite_crd(xrd), *([claim_crd(xrd)] if "claimNames" in xrd["spec"] else [])]
    plane.apply(*(merged(each, {"metadata": {"ownerReferences": None}}) for each in crds))
    until(lambda: plane.serves(names.XRD))
    plane.call(Restore(plane.client, Backup(1, "", "", [*map(Item, MADE)]), 60).run())
    plane.call(end_pauses(plane.client))
    plane.annotate(SYSTEM, {"tailplane.io/freeze-all": None})
    everything = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]
    role = obj("rbac.authorization.k8s.io/v1", "ClusterRole", "theirs", rules=everything)
    plane.apply(role, roles.binding("theirs", roles.COMPOSER), deployment("crossplane"))


def install_upjet(plane, endpoint):
    """A Provider whose CRD stores the older version, and converts it in a pod."""
    provider = plane.apply(obj(*names.PROVIDER, "s3", spec={"package": S3}))
    metadata = {
        "labels": {"pkg.crossplane.io/package": "s3"},
        "ownerReferences": [controller_reference(provider)],
    }
    spec = {"image": S3, "revision": 1, "desiredState": "Active"}
    revision = obj(provider["apiVersion"], "ProviderRevision", "s3-0123", spec=spec)
    revision = plane.apply(merged(revision, {"metadata": metadata}))
    owners = [controller_reference(revision)]
    crd, configs = plane.call(crds_of(S3, BUCKET))
    older = next(each for each in crd["spec"]["versions"] if each["name"] == "v1beta1")
    older["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["later"] = {
        "type": "string"
    }
    pod = {"service": {"namespace": SYSTEM_NAME, "name": "s3"}}
    webhook = {"conversionReviewVersions": ["v1"], "clientConfig": pod}
    theirs = {
        "versions": [older | {"storage": True}],
        "conversion": {"strategy": "Webhook", "webhook": webhook},
    }
    crd = merged(crd, {"metadata": {"ownerReferences": owners}, "spec": theirs})
    plane.apply(crd, *configs, deployment("s3-0123", owners))
    installed = [{"apiVersion": crd["apiVersion"], "kind": crd["kind"], "name": ref_of(crd).name}]
    plane.call(plane.client.update_status(plane.get(revision), {"objectRefs": installed}))
    config, where = aws_config(endpoint), {"namespace": SYSTEM_NAME}
    keys = encode_data(config.secrets["credentials.secretRef"])
    patch = {"apiVersion": "aws.upbound.io/v1beta1", "spec": {"credentials": {"secretRef": where}}}
    plane.apply(obj(*SECRET, "creds", SYSTEM_NAME, data=keys), merged(config.obj, patch))
    policy = "apiextensions.crossplane.io/v1alpha1", "ManagedResourceActivationPolicy"
    plane.apply(obj(*policy, "default", spec={"activate": [ref_of(crd).name]}))
    return crd


def stored_bucket(plane, s3, name, team):
    s3.create_bucket(Bucket=name)
    s3.put_bucket_tagging(Bucket=name, Tagging={"TagSet": [{"Key": "team", "Value": team}]})
    notes = {names.EXTERNAL_NAME: name, names.EXTERNAL_CREATE_SUCCEEDED: "2026-01-01T00:00:00Z"}
    metadata = {"annotations": notes, "finalizers": [names.MANAGED_FINALIZER]}
    spec = {"forProvider": {"region": "us-east-1", "tags": {"team": "blue"}}}
    return plane.apply(obj(*BUCKET, name, metadata=metadata, spec=spec))


def read_only(plane, tmp_path):
    command = [TAILPLANE, "run", "--read-only", f"--kubeconfig={plane.kubeconfig}"]
    environment = {**plane.daemon._environment, **OFFLINE}
    with (said := tmp_path / "said").open("w") as out:
        process = children.spawn(command, stdout=out, stderr=subprocess.STDOUT, env=environment)
    try:
        until(lambda: "Plan:" in said.read_text() or process.poll() is not None, 120)
    finally:
        children.stop(process)
    return said.read_text()


def test_a_cluster_is_compared_taken_over_and_handed_back(command, tmp_path):
    with (
        aws_emulator() as endpoint,
        Proxy(endpoint) as proxy,
        oci_registry() as registry,
        cluster_servers() as cluster,
        Plane(cluster, Daemon(cluster.kubeconfig)) as plane,
    ):
        s3, here = aws_client(endpoint, "s3"), ("--kubeconfig", cluster.kubeconfig)
        install_as_crossplane(plane)
        crd = install_upjet(plane, proxy.url)
        calm = stored_bucket(plane, s3, "calm", "blue")
        differs = stored_bucket(plane, s3, "differs", "red")
        uids = {ref_of(each): plane.get(each)["metadata"]["uid"] for each in MADE}
        lease = obj(*LEASE, "crossplane-leader-election-core", SYSTEM_NAME)
        plane.apply(lease | {"spec": renewal("them") | {"leaseDurationSeconds": 3600}})
        assert "Crossplane is running" in refusal(plane)

        before, leases = plane.settle(), plane.select(LEASE, None, SYSTEM_NAME)
        said = read_only(plane, tmp_path)
        assert "differs" in said and "tags.team" in said and "calm" not in said, said
        assert "the first since the takeover" in said, said
        assert "orders" not in said and "shop" not in said, said
        assert {ref_of(each): plane.get(each)["metadata"]["uid"] for each in MADE} == uids
        assert not [name for name in plane.writes() - before if "bucket" in name]
        assert plane.select(LEASE, None, SYSTEM_NAME) == leases

        plane.patch(calm, {"spec": {"later": "yes"}})
        assert "spec.later of Bucket calm is unknown" in command("takeover", *here).out
        assert plane.get(deployment("crossplane"))["spec"]["replicas"] == 1
        plane.patch(calm, {"spec": {"later": None}})
        assert "Crossplane still holds" in command("takeover", "--timeout=1ms", *here).err
        plane.delete(lease)
        assert "its providers may be running" in refusal(plane)
        assert command("takeover", *here).status == 0
        assert [each["spec"]["replicas"] for each in plane.select(DEPLOYMENT)] == [0, 0]
        assert "ownerReferences" not in plane.get(crd)["metadata"]

        plane.daemon.start()
        try:
            carry_on(plane, s3, calm, differs)
            assert {ref: plane.get(ref)["metadata"]["uid"] for ref in uids} == uids
            assert len(plane.select(names.COMPOSITION_REVISION)) == 2
            assert creates_and_deletes(proxy) == 0
            issued = certificates_for_a_pulled_function(plane, registry)
            assert "tailplane is running" in command("takeover", "--hand-back", *here).out
        finally:
            plane.daemon.stop()
        assert "Traceback" not in plane.daemon.log

        assert command("freeze", "--all", *here).status == 0
        assert "knows no freeze" in command("takeover", "--hand-back", *here).out
        assert command("unfreeze", "--all", *here).status == 0
        stale = obj(*SECRET, "s3-tls-server", SYSTEM_NAME, stringData={"ca.crt": "gone"})
        stale["metadata"]["ownerReferences"] = [controller_reference(plane.get(made("Provider")))]
        plane.apply(stale)
        assert "Crossplane is starting" in command("takeover", "--hand-back", *here).out
        assert not any(map(plane.get, (stale, *issued)))
        assert [each["spec"]["replicas"] for each in plane.select(DEPLOYMENT)] == [1, 1, 1]
        held = [*plane.select(SECRET), *plane.select(names.PROVIDER)]
        assert not [each for some in held for each in finalizers(some) if "tailplane" in each]
        assert "Crossplane is installed" in refusal(plane)


def certificates_for_a_pulled_function(plane, registry):
    """Crossplane cannot start with these."""
    shelf = Shelf(plane, registry)
    shelf.publish("tool", "v1", kind="Function")
    shelf.install("tool", "v1")
    until(lambda: len(plane.select(DEPLOYMENT)) == 3)
    issued = "crossplane-root-ca", "crossplane-tls-client", f"{shelf.ref('tool').name}-tls-server"
    return [plane.wait(SECRET.ref(name, SYSTEM_NAME)) for name in issued]


def refusal(plane):
    command = [TAILPLANE, "run", f"--kubeconfig={plane.kubeconfig}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 1
    return done.stderr


def carry_on(plane, s3, calm, differs):
    def team(name):
        return {t["Key"]: t["Value"] for t in s3.get_bucket_tagging(Bucket=name)["TagSet"]}["team"]

    # As `helm uninstall crossplane` would.
    plane.delete(roles.binding("theirs", roles.COMPOSER))
    plane.delete(roles.binding("crossplane", roles.COMPOSER))
    for claim_or_xr in (made("Store"), made("Site")):
        plane.ready(plane.patch(claim_or_xr, {"spec": {"size": "large"}}))
    plane.wait(made("ConfigMap"), lambda found: found["data"] == {"size": "large"})
    disk = {"size": "large"}
    plane.wait(made("NopResource"), lambda found: found["spec"]["forProvider"]["fields"] == disk)

    until(lambda: plane.serves(Kind("s3.aws.upbound.io/v1beta2", "Bucket")), 120)
    assert "takeover from Crossplane" in waiting(plane, differs).spec.reason
    assert team("differs") == "red"
    approve(plane, differs)
    until(lambda: team("differs") == "blue")

    plane.wait(calm, lambda found: is_true(found, "Synced") and is_true(found, "Ready"))
    s3.put_bucket_tagging(Bucket="calm", Tagging={"TagSet": [{"Key": "team", "Value": "red"}]})
    plane.annotate(calm, {names.RECONCILE_REQUESTED_AT: "1"})
    until(lambda: team("calm") == "blue")

    # As if another plugin had last found it in order.
    plane.wait(calm, lambda found: found["status"].get("lastHandledReconcileAt") == "1")
    record = json.loads(annotations(plane.get(calm))["tailplane.io/record"]) | {"plugin": "older"}
    s3.put_bucket_tagging(Bucket="calm", Tagging={"TagSet": [{"Key": "team", "Value": "red"}]})
    notes = {"tailplane.io/record": json.dumps(record), names.RECONCILE_REQUESTED_AT: "2"}
    plane.annotate(calm, notes)
    assert "its plugin changed" in waiting(plane, calm).spec.reason
    approve(plane, calm)
    until(lambda: team("calm") == "blue")
    for bucket in (calm, differs):
        plane.condition(bucket, "Synced")

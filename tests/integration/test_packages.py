"""Providers, Functions and the activation of kinds, on a real API server."""

import asyncio
import uuid

import pytest

from support.cluster import bare_cluster
from support.managed import eventually
from support.packages import Daemon, Made
from tailplane.api import conditions
from tailplane.api.errors import Retry, Wait
from tailplane.api.names import COMPOSITION, CRD, FUNCTION, FUNCTION_REVISION, PROVIDER, XRD
from tailplane.api.objects import Kind, controller_reference, dig, is_deleting
from tailplane.controllers.packages import catalog, offers
from tailplane.controllers.packages.names import (
    CONFIGURATION,
    DEFINITION,
    PACKAGE,
    PLUGIN,
    POLICY,
    PROVIDER_REVISION,
)
from tailplane.controllers.packages.requests import request_kind
from tailplane.kube.transport import Transport

CONTRIB = "xpkg.crossplane.io/crossplane-contrib"
PACKAGES = {}
PINS = []


@pytest.fixture(scope="module")
def kubeconfig():
    with bare_cluster() as path:
        yield path


@pytest.fixture
async def plane(kubeconfig, monkeypatch):
    real = catalog.find_provider

    def find_provider(image, host, pin):
        PINS.append((image, pin))
        if image in PACKAGES:
            PACKAGES[image].pinned = pin
        return PACKAGES.get(image) or real(image, host, pin)

    monkeypatch.setattr(catalog, "find_provider", find_provider)
    async with Daemon(kubeconfig) as daemon:
        yield daemon


@pytest.fixture
def group():
    return f"g{uuid.uuid4().hex[:8]}.example.org"


async def install(plane, made, tag="v1", name=None, **spec):
    image = f"example.org/made/{made.group}:{tag}"
    PACKAGES[image] = made
    return await plane.apply(PROVIDER, name or made.group, package=image, **spec)


async def running(plane, made):
    """An installed, healthy Provider, and a Ready resource of its first kind."""
    await plane.activate(made.group)
    provider = await install(plane, made)
    await plane.condition(provider, "Healthy")
    return provider, await ready_resource(plane, made, "one")


async def ready_resource(plane, made, name):
    resource = await plane.apply(made.kind(made.kinds[0]), name, forProvider={"size": "small"})
    await plane.condition(resource, "Ready")
    return resource


async def revisions(plane, package, kind=PROVIDER_REVISION):
    found = await plane.user.select(kind, {PACKAGE: package.name})
    return {
        each["spec"]["image"].rpartition(":")[2]: each for each in found if not is_deleting(each)
    }


def states(found):
    return {tag: (r["spec"]["revision"], r["spec"]["desiredState"]) for tag, r in found.items()}


async def test_a_built_in_function_is_healthy_under_any_name_and_registry(plane):
    image = "mirror.example.org:5000/cache/crossplane-contrib/function-auto-ready:v0.2.1"
    function = await plane.apply(FUNCTION, "any.name", package=image)
    await plane.condition(function, "Installed", saying="Built in; follows function-auto-ready v")
    stored = await plane.condition(function, "Healthy")
    revision = (await revisions(plane, function, FUNCTION_REVISION))["v0.2.1"]
    assert stored["status"]["currentRevision"] == revision["metadata"]["name"]
    assert revision["status"]["capabilities"] == ["composition"]
    assert conditions.is_true(revision, "RevisionHealthy")
    assert conditions.is_true(revision, "RuntimeHealthy")


@pytest.mark.parametrize("kind", [PROVIDER, FUNCTION, CONFIGURATION], ids=lambda kind: kind.kind)
async def test_a_package_that_cannot_be_pulled_says_why_and_can_be_deleted(plane, kind):
    package = await plane.apply(kind, "other", package="127.0.0.1:9/acme/other:v1")
    await plane.condition(package, "Installed", "False", "acme/other:v1: cannot reach 127.0.0.1:9")
    await plane.condition(package, "Healthy", "False")
    await plane.delete(package)
    await plane.gone(package)


async def test_a_provider_with_a_malformed_image_says_so_and_can_be_deleted(plane):
    provider = await plane.apply(PROVIDER, "malformed", package="Not An Image")
    await plane.condition(provider, "Installed", "False", "is not a package reference")
    await plane.delete(provider)
    await plane.gone(provider)


async def test_a_function_that_runs_elsewhere_is_healthy_once_it_can_be_called(plane):
    notes = {"tailplane.io/endpoint": "127.0.0.1:9443", "tailplane.io/tls-secret": "default/tls"}
    function = await plane.apply(FUNCTION, "mine", notes, package="example.org/acme/mine:v1")
    await plane.condition(function, "Healthy", "False", "Secret default/tls")
    data = dict.fromkeys(("ca.crt", "tls.crt", "tls.key"), "pem")
    metadata = {"name": "tls", "namespace": "default"}
    await plane.user.apply(
        {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}
    )
    await plane.condition(function, "Installed", saying="Runs at 127.0.0.1:9443")


async def test_a_kind_is_installed_only_when_a_policy_names_it(plane, group):
    made = Made(group, "Disk", "Queue")
    provider = await install(plane, made, controllerConfigRef={"name": "old"})
    await plane.condition(provider, "Installed", saying=f"Built in; follows {group} v1.2.3")
    await plane.condition(provider, "Installed", saying="to a DeploymentRuntimeConfig")
    await plane.condition(made.mrd_ref("Disk"), "Established", "False")
    assert await plane.user.get(made.crd_ref("ProviderConfig"))
    assert await plane.user.get(made.crd_ref("Disk")) is None

    policy = await plane.apply(POLICY, group, activate=[f"d*.{group}"])
    await plane.condition(made.mrd_ref("Disk"), "Established")
    await ready_resource(plane, made, "one")
    assert (await plane.condition(policy, "Healthy"))["status"]["activated"] == [f"disks.{group}"]
    assert made.generated == ["Disk"]


async def test_a_requested_kind_does_not_wait_for_the_others(plane, group):
    made, release = Made(group, "Alpha", "Beta", "Wanted"), asyncio.Event()
    made.before_crd = lambda offer: asyncio.sleep(0) if offer.kind == "Wanted" else release.wait()
    assert await request_kind(plane.user, made.kind("Wanted")) is None
    await plane.activate(group)
    provider = await install(plane, made)
    await plane.condition(provider, "Installed")
    assert await request_kind(plane.user, made.kind("Wanted")) == f"installing wanteds.{group}"
    await plane.condition(made.mrd_ref("Wanted"), "Established")
    assert made.generated == ["Wanted"]
    await plane.condition(provider, "Healthy", "False", "being installed")
    release.set()
    await plane.condition(provider, "Healthy")
    assert sorted(made.generated) == ["Alpha", "Beta", "Wanted"]


async def test_a_composition_activates_what_it_produces_once_the_provider_arrives(plane, group):
    made = Made(group, "Disk", "Queue")
    version = {"name": "v1", "served": True, "referenceable": True}
    xrd = await plane.apply(
        XRD,
        f"apps.{group}",
        group=group,
        names={"kind": "App", "plural": "apps"},
        versions=[version | {"schema": {"openAPIV3Schema": {"type": "object"}}}],
    )
    base = {"apiVersion": f"{group}/v1", "kind": "Disk", "spec": {"forProvider": {"size": "s"}}}
    await plane.apply(
        COMPOSITION,
        group,
        compositeTypeRef={"apiVersion": f"{group}/v1", "kind": "App"},
        resources=[{"name": "disk", "base": base}],
    )
    await plane.condition(xrd, "Established")
    app = await plane.apply(made.kind("App"), "app")
    await plane.condition(app, "Synced", "False", "no installed Provider offers it")
    await install(plane, made)
    await plane.condition(app, "Ready")
    assert made.generated == ["Disk"]


async def test_a_kind_that_cannot_be_installed_is_named_and_recovers(plane, group):
    async def fail(offer):
        if offer.kind == "Queue":
            raise Retry("the plugin cannot be downloaded")

    made = Made(group, "Disk", "Queue")
    made.before_crd = fail
    await plane.activate(group)
    provider = await install(plane, made)
    cause = f"queues.{group} cannot be installed: the plugin cannot be downloaded"
    await plane.condition(provider, "Healthy", "False", cause)
    with pytest.raises(Wait, match=cause):
        await request_kind(plane.user, made.kind("Queue"))
    await plane.condition(made.mrd_ref("Disk"), "Established")
    made.before_crd = None
    await plane.condition(provider, "Healthy")


async def test_two_versions_are_converted_and_a_restart_writes_nothing(plane, group, monkeypatch):
    made = Made(group, "Disk", versions=("v0", "v1"), plugin="1.0 sha256:abc")
    provider, _ = await running(plane, made)
    old = await plane.apply(made.kind("Disk", "v0"), "old", forProvider={"size": ["large"]})
    await plane.condition(old, "Ready")
    assert made.cloud.things["old"].values["size"] == "large"
    assert (await plane.user.get(old))["spec"]["forProvider"]["size"] == ["large"]
    revision = (await revisions(plane, provider))["v1"]
    assert revision["metadata"]["annotations"][PLUGIN] == "1.0 sha256:abc"
    await plane.until(POLICY.ref(group), lambda policy: dig(policy, "status", "activated"))
    await plane.stop()

    writes, send = [], Transport.send

    def noting(self, method, path, *rest):
        if method != "GET" and not any(part in path for part in ("/leases", "/events")):
            writes.append(path)
        return send(self, method, path, *rest)

    monkeypatch.setattr(Transport, "send", noting)
    made.plugin, made.generated, made.cloud.calls, PINS[:] = "2.0 sha256:def", [], [], []
    await plane.start()
    await eventually(lambda: made.generated and made.cloud.count("observe") >= 2)
    await plane.stop()
    assert not writes, "\n".join(writes)
    assert [pin for image, pin in PINS if group in image] == ["1.0 sha256:abc"]


@pytest.mark.parametrize("propagation", ["Background", "Foreground"])
async def test_removing_a_provider_waits_for_its_resources(plane, group, propagation):
    made = Made(group, "Disk", "Queue")
    provider, resource = await running(plane, made)
    await plane.delete(provider, propagation)
    await plane.condition(provider, "Installed", "False", "resources are deleted: Disk one")
    await plane.stop()
    await plane.start()
    second = await ready_resource(plane, made, "two")
    await plane.condition(provider, "Installed", "False", "Disk one, Disk two")
    assert made.cloud.count("delete") == 0

    await plane.delete(resource)
    await plane.delete(second)
    for ref in (provider, made.mrd_ref("Disk"), made.crd_ref("Disk"), made.crd_ref("Queue")):
        await plane.gone(ref)
    assert made.cloud.things == {}


async def test_a_provider_can_be_replaced_by_one_of_another_name(plane, group):
    made = Made(group, "Disk")
    first, _ = await running(plane, made)
    second = await install(plane, made, name=f"new-{group}")
    await plane.condition(second, "Installed", saying=f"shares with Provider {group}")
    await plane.delete(first)
    await plane.gone(first)
    await ready_resource(plane, made, "two")
    assert sorted(made.cloud.things) == ["one", "two"]


async def test_an_upgrade_keeps_fields_and_versions_and_can_be_rolled_back(plane, group):
    first = Made(group, "Disk", "Unused", versions=("v0", "v1"))
    provider, resource = await running(plane, first)
    second = Made(group, "Disk", fields=("speed",))
    second.cloud = first.cloud
    await install(plane, second, "v2")
    await plane.gone(first.crd_ref("Unused"))
    crd = await plane.until(first.crd_ref("Disk"), lambda crd: "speed" in str(crd))
    assert [version["name"] for version in crd["spec"]["versions"]] == ["v1", "v0"]
    assert (await plane.user.get(resource))["spec"]["forProvider"]["size"] == "small"
    assert states(await revisions(plane, provider)) == {"v1": (1, "Inactive"), "v2": (2, "Active")}

    await install(plane, first, "v1")
    await plane.condition(provider, "Installed")
    assert states(await revisions(plane, provider)) == {"v1": (3, "Active"), "v2": (2, "Inactive")}
    await install(plane, first, "v3")
    await plane.condition(provider, "Installed")
    assert states(await revisions(plane, provider)) == {"v1": (3, "Inactive"), "v3": (4, "Active")}
    assert first.cloud.count("delete") == 0


async def test_an_upgrade_that_would_strand_resources_waits(plane, group):
    made = Made(group, "Disk")
    provider, resource = await running(plane, made)
    await install(plane, Made(group, "Volume"), "v2")
    await plane.condition(provider, "Installed", "False", "lacks kinds that are in use")
    assert states(await revisions(plane, provider)) == {"v1": (1, "Active")}
    await plane.delete(resource)
    await plane.condition(provider, "Installed")
    await plane.condition(made.mrd_ref("Volume"), "Established")
    assert made.cloud.things == {}


async def test_a_manual_revision_runs_once_it_is_activated_and_a_pause_holds_it(plane, group):
    made = Made(group, "Disk")
    provider, _ = await running(plane, made)
    await install(plane, made, "v2", revisionActivationPolicy="Manual")
    await plane.condition(provider, "Installed", "False", "not active")
    found = await revisions(plane, provider)
    assert states(found) == {"v1": (1, "Active"), "v2": (2, "Inactive")}
    await plane.user.patch(found["v2"], {"spec": {"desiredState": "Active"}})
    await plane.condition(provider, "Installed")
    assert states(await revisions(plane, provider)) == {"v1": (1, "Inactive"), "v2": (2, "Active")}

    await plane.apply(
        PROVIDER, group, {"crossplane.io/paused": "true"}, package="127.0.0.1:9/b/c:v3"
    )
    await plane.condition(provider, "Synced", "False", "paused")
    await ready_resource(plane, made, "two")
    await install(plane, made, "v2")
    await plane.until(provider, lambda obj: conditions.find(obj, "Synced") is None)


async def test_an_adopted_crd_outlives_the_revision_that_owned_it(plane, group):
    made = Made(group, "Disk")
    former = await plane.user.get(
        await plane.apply(PROVIDER_REVISION, "former", image="a", revision=1, desiredState="Active")
    )
    crd = await made.crd((await made.offers())[0])
    crd["metadata"]["ownerReferences"] = [controller_reference(former)]
    await plane.user.apply(crd, "crossplane")
    provider = await install(plane, made)
    await plane.condition(provider, "Healthy")
    resource = await ready_resource(plane, made, "one")
    assert "ownerReferences" not in (await plane.user.get(made.crd_ref("Disk")))["metadata"]

    revision = (await revisions(plane, provider))["v1"]
    await plane.user.delete(revision)
    await plane.until(
        PROVIDER_REVISION.ref(revision["metadata"]["name"]),
        lambda new: new and new["metadata"]["uid"] != revision["metadata"]["uid"],
    )
    await ready_resource(plane, made, "two")
    assert not is_deleting(await plane.user.get(resource))


async def test_a_deleted_crd_or_definition_comes_back(plane, group):
    made = Made(group, "Disk", "Queue")
    await running(plane, made)
    for ref in (made.crd_ref("Queue"), made.mrd_ref("Disk")):
        uid = (await plane.user.get(ref))["metadata"]["uid"]
        await plane.delete(ref)
        await plane.until(ref, lambda new, uid=uid: new and new["metadata"]["uid"] != uid)
        await plane.condition(ref, "Established")
    await plane.condition(await plane.apply(made.kind("Queue"), "q", forProvider={}), "Ready")
    assert made.cloud.count("delete") == 0


async def test_resources_are_still_served_when_their_crd_cannot_be_updated(plane, group):
    async def fail(offer):
        raise Retry("no schema")

    made = Made(group, "Disk")
    await running(plane, made)
    made.before_crd = fail
    for _ in range(2):  # The second start finds the failure recorded.
        await plane.stop()
        await plane.start()
        await plane.condition(made.mrd_ref("Disk"), "Established", "False", "no schema")
    await ready_resource(plane, made, "two")
    made.before_crd = None


async def test_a_users_own_definition_gets_its_crd_when_active(plane, group):
    schema = {"type": "object", "properties": {"spec": {"type": "object"}}}
    version = {"name": "v1", "served": True, "storage": True}
    spec = {"group": group, "names": {"kind": "Own", "plural": "owns"}}
    mrd = await plane.apply(DEFINITION, f"owns.{group}", versions=[version], **spec)
    await plane.condition(mrd, "Established", "False")
    await plane.activate(group)
    await plane.condition(mrd, "Established", "False", "openAPIV3Schema")
    versions = [version | {"schema": {"openAPIV3Schema": schema}}]
    await plane.apply(DEFINITION, mrd.name, versions=versions, **spec)
    stored = await plane.condition(mrd, "Established")
    crd = await plane.user.get(CRD.ref(mrd.name))
    assert (crd["spec"]["scope"], crd["spec"]["versions"]) == ("Namespaced", versions)
    assert crd["metadata"]["ownerReferences"][0]["uid"] == stored["metadata"]["uid"]


async def test_the_default_policy_covers_provider_nop_but_no_whole_cloud(plane, group, monkeypatch):
    monkeypatch.setattr(offers, "MOST_KINDS_FOR_WILDCARD", 2)
    await plane.stop()
    await plane.start(activations=("*",))
    cloud = Made(group, "Disk", "Queue", "Topic")
    await plane.condition(await install(plane, cloud), "Installed", saying="on demand")
    nop = await plane.apply(PROVIDER, "nop", package=f"{CONTRIB}/provider-nop:v0.4.0")
    await plane.condition(nop, "Healthy")
    name = "nopresources.nop.crossplane.io"
    policy = await plane.until(POLICY.ref("default"), lambda obj: name in str(obj.get("status")))
    assert group not in str(policy["status"])
    assert cloud.generated == []

    # The next release has a namespaced kind under the same name.
    await plane.apply(PROVIDER, "nop", package=f"{CONTRIB}/provider-nop:v0.5.0")
    await plane.until(CRD.ref(name), lambda crd: dig(crd, "spec", "scope") == "Namespaced")
    await plane.condition(DEFINITION.ref(name), "Established")
    kind = Kind("nop.crossplane.io/v1alpha1", "NopResource")
    metadata = {"name": "n", "namespace": "default"}
    obj = {"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata}
    await plane.user.apply(obj | {"spec": {"forProvider": {}}})
    await plane.condition(kind.ref("n", "default"), "Synced")
    await plane.user.delete(policy)


async def test_another_runtime_config_is_another_revision_of_the_same_plugin(plane, group):
    made = Made(group, "Disk", plugin="1.0 sha256:abc")
    before = await plane.condition(provider := await install(plane, made), "Installed")
    made.plugin = "2.0 sha256:def"
    await install(plane, made, runtimeConfigRef={"name": "other"})
    name = (await plane.condition(provider, "Installed"))["status"]["currentRevision"]
    assert name != before["status"]["currentRevision"]
    revision = await plane.user.get(PROVIDER_REVISION.ref(name))
    assert revision["metadata"]["annotations"][PLUGIN] == "1.0 sha256:abc"

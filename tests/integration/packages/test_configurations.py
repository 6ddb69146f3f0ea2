"""Configurations: their objects, their dependencies and their removal."""

import pytest

from support.approving import approve
from support.composing import child, obj, template_step
from support.overtaking import overtaking_delete
from support.registry import Front
from support.waiting import until
from tailplane.api.names import PAUSED
from tailplane.api.objects import controller_reference, dig, is_deleting, labels, ref_of
from tailplane.controllers.packages.names import DIGEST, LOCK, PACKAGE

VOLUME = """
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
"""


def locked(plane, shelf):
    entries = plane.get(LOCK.ref("lock")).get("packages", [])
    return {e["source"].rpartition("/")[2]: e for e in entries if shelf.owner in e["source"]}


def test_dependencies_get_the_highest_version_that_all_allow(plane, shelf):
    for tag in ("v1.0.0", "v1.2.0", "v1.3.0", "v1.4.0-rc.1", "v2.0.0", "latest"):
        shelf.publish("base", tag)
    digest = shelf.publish("middle", "v1.0.0", needs={"base": "<v1.3.0"})
    shelf.publish("app", "v1", needs={"base": "^1.0.0", "middle": digest})
    shelf.healthy("app", "v1")
    assert (shelf.active("base"), shelf.active("middle")) == (["v1.2.0"], [digest])
    assert len(shelf.revisions("base")) == 1

    until(lambda: len(locked(plane, shelf)) == 3)
    entry = locked(plane, shelf)["app"]
    assert (entry["kind"], entry["version"]) == ("Configuration", "v1")
    assert [each["constraints"] for each in entry["dependencies"]] == ["^1.0.0", digest]
    uid = plane.get(shelf.ref("base"))["metadata"]["uid"]
    plane.delete(shelf.ref("base"))
    plane.wait(shelf.ref("base"), lambda new: new["metadata"]["uid"] != uid)


def test_a_built_in_dependency_needs_no_registry_and_says_when_it_is_older(plane, shelf):
    with Front(shelf.host) as other:
        source = f"{other.host}/kcllang/function-sequencer"
        shelf.publish("app", "v1", needs={source: ">=v99.1.0"})
        shelf.healthy("app", "v1")
        assert other.calls == []
    plane.condition(shelf.ref("app"), "Installed", saying="and the built-in one follows v0.")
    function = shelf.ref("app")._replace(kind="Function", name="kcllang-function-sequencer")
    plane.condition(function, "Installed", saying="older than the v99.1.0 asked for")
    plane.delete(shelf.ref("app"))
    plane.delete(function)


def test_a_conflict_names_every_constraint_and_the_working_revisions_stay(plane, shelf):
    shelf.publish("base", "v1.0.0")
    shelf.publish("app", "v1", needs={"base": "v1.0.0"})
    shelf.healthy("app", "v1")
    shelf.publish("base", "v2.0.0")
    shelf.publish("app", "v2", needs={"base": ">=v2.0.0"})
    base, app = shelf.source("base"), shelf.source("app")
    shelf.refused("base", "v2.0.0", f"does not suit what is installed: {app}:v1 needs v1.0.0")
    shelf.healthy("base", "v1.0.0")
    shelf.refused("app", "v2", f"{base} is installed at v1.0.0, but {app}:v2 needs >=v2.0.0")
    plane.condition(LOCK.ref("lock"), "Resolved", "False", f"{app}:v2 needs >=v2.0.0")

    # Neither can move alone, but they can together.
    shelf.healthy("base", "v2.0.0")
    plane.condition(shelf.ref("app"), "Healthy")
    assert shelf.active("app") == ["v2"]


def test_a_cycle_is_refused_before_anything_is_installed(plane, shelf):
    shelf.publish("other", "v1.0.0", needs={"app": "*"})
    shelf.publish("app", "v1.0.0")
    shelf.publish("app", "v2.0.0", needs={"other": "*"})
    shelf.healthy("app", "v1.0.0")
    app, other = shelf.source("app"), shelf.source("other")
    shelf.refused("app", "v2.0.0", f"cycle: {app} -> {other} -> {app}")
    assert plane.get(shelf.ref("other")) is None
    shelf.healthy("app", "v2.0.0", skipDependencyResolution=True)


def test_one_bad_object_keeps_the_whole_version_out(plane, shelf):
    first, second = shelf.composition(), shelf.composition(name="second")
    shelf.publish("app", "v1", first)
    shelf.healthy("app", "v1", commonLabels={"team": "a"})
    assert labels(before := plane.get(first))["team"] == "a"
    changed = shelf.composition(template_step(child("other")))
    second["spec"]["pipelines"] = []
    shelf.publish("app", "v2", changed, second)
    shelf.refused("app", "v2", f"Composition second.{shelf.group} of", commonLabels={"team": "a"})
    assert plane.get(first) == before

    shelf.publish("thief", "v1", changed)
    shelf.refused("thief", "v1", f"{ref_of(first)} belongs to {shelf.ref('app')}")


def test_what_an_upgrade_drops_stays_only_while_it_is_in_use(plane, shelf):
    xrd, used, unused = shelf.xrd(), shelf.composition(), shelf.composition(name="unused")
    shelf.publish("app", "v1", xrd, used, unused)
    shelf.publish("app", "v2")
    shelf.healthy("app", "v1")
    chosen = {"compositionRef": {"name": used["metadata"]["name"]}}
    xr = plane.ready(shelf.create("App", shelf.owner, "default", crossplane=chosen))
    shelf.healthy("app", "v2")
    plane.condition(shelf.ref("app"), "Installed", saying="stays while it is in use")
    plane.gone(unused)
    assert not any(is_deleting(plane.get(each)) for each in (xrd, used, xr))
    plane.delete(xr)
    plane.gone(xrd)
    plane.gone(used)


def test_an_object_that_was_there_is_taken_over_whole_and_kept_as_packaged(plane, shelf):
    steps = [template_step(child("a"), "first"), template_step(child("b"), "second")]
    owner = plane.apply(obj("rbac.authorization.k8s.io/v1", "ClusterRole", shelf.owner))
    earlier = shelf.composition(*steps)
    earlier["metadata"]["ownerReferences"] = [controller_reference(owner)]
    plane.call(plane.client.create(earlier, "crossplane"))
    shelf.publish("app", "v1", shelf.composition(steps[0]))
    shelf.healthy("app", "v1")
    stored = plane.get(earlier)
    assert stored["spec"]["pipeline"] == steps[:1]
    assert "ownerReferences" not in stored["metadata"]

    plane.patch(earlier, {"spec": {"pipeline": steps}})
    plane.wait(earlier, lambda now: now["spec"]["pipeline"] == steps[:1])
    plane.annotate(shelf.ref("app"), {"crossplane.io/paused": "true"})
    plane.condition(shelf.ref("app"), "Synced", "False")
    plane.patch(earlier, {"spec": {"pipeline": steps}})
    plane.settle(0.2)
    assert plane.get(earlier)["spec"]["pipeline"] == steps
    plane.annotate(shelf.ref("app"), {"crossplane.io/paused": None})
    plane.wait(earlier, lambda now: now["spec"]["pipeline"] == steps[:1])


def test_a_manual_revision_installs_nothing_until_it_is_activated(plane, shelf):
    shelf.publish("base", "v1.0.0")
    shelf.publish("app", "v1", shelf.composition(), needs={"base": "*"})
    app = shelf.install("app", "v1", revisionActivationPolicy="Manual")
    plane.condition(app, "Installed", "False", "not active")
    assert plane.get(shelf.composition()) is plane.get(shelf.ref("base")) is None
    plane.patch(shelf.revisions("app")[0], {"spec": {"desiredState": "Active"}})
    plane.condition(app, "Installed")
    assert plane.get(shelf.composition()) and shelf.active("base") == ["v1.0.0"]


@pytest.mark.parametrize("propagation", ["Background", "Foreground"])
def test_removal_waits_for_approval_while_it_would_destroy_data(plane, shelf, propagation):
    rule = {"apiGroups": [""], "resources": ["persistentvolumeclaims"], "verbs": ["*"]}
    rbac = "rbac.authorization.k8s.io"
    marks = {"labels": {"rbac.crossplane.io/aggregate-to-crossplane": "true"}}
    role = plane.apply(obj(f"{rbac}/v1", "ClusterRole", shelf.owner, metadata=marks, rules=[rule]))
    composition = shelf.composition(template_step(child("data", VOLUME, "PersistentVolumeClaim")))
    shelf.publish("app", "v1", shelf.xrd(), composition)
    app = shelf.healthy("app", "v1")
    xr = plane.ready(shelf.create("App", shelf.owner, "default"))
    plane.delete(app, propagation)
    plane.condition(app, "Installed", "False", "would destroy PersistentVolumeClaim default/")
    assert not any(is_deleting(plane.get(each)) for each in (xr, composition))
    approve(plane, shelf.xrd())
    for each in (xr, shelf.xrd(), composition):
        plane.gone(each)
    shelf.released("app")
    plane.delete(role)


def test_an_orphaning_delete_leaves_the_objects(plane, shelf):
    shelf.publish("app", "v1", shelf.composition())
    plane.delete(shelf.healthy("app", "v1"), "Orphan")
    shelf.released("app")
    assert not dig(plane.get(shelf.composition()), "metadata", "labels")
    plane.delete(shelf.composition())


def test_a_revision_that_crossplane_made_is_adopted(plane, shelf):
    digest = shelf.publish("app", "v1")
    app = shelf.ref("app")
    marks = {"labels": {PACKAGE: app.name}, "finalizers": ["revision.pkg.crossplane.io"]}
    spec = {"image": f"{shelf.source('app')}:v1", "desiredState": "Active", "revision": 4}
    made = obj(app.api_version, "ConfigurationRevision", shelf.owner, metadata=marks, spec=spec)
    plane.apply(made, manager="crossplane")
    assert shelf.healthy("app", "v1")["status"]["currentRevision"] == shelf.owner
    (metadata,) = (each["metadata"] for each in shelf.revisions("app"))
    assert metadata["annotations"][DIGEST] == digest and "finalizers" not in metadata


def test_what_was_installed_goes_although_the_delete_overtook_the_finalizer(plane, shelf):
    shelf.publish("app", "v1", xrd := shelf.xrd(), composition := shelf.composition())
    package = plane.condition(shelf.install("app", "v1", {PAUSED: "true"}), "Synced", "False")
    with overtaking_delete(plane, package):
        plane.annotate(package, {PAUSED: None})
        plane.condition(package, "Healthy")
    plane.gone(xrd)
    plane.gone(composition)

"""Claims, with Crossplane v1's Resources mode behind them."""

import random
import threading
import time

import pytest

from support.composing import CONFIG_MAP, obj
from support.overtaking import overtaking_delete
from support.waiting import until
from tailplane.api import conditions
from tailplane.api.names import XRD
from tailplane.api.objects import SECRET, Kind, controller_reference
from tailplane.api.secrets import secret_data
from tailplane.engine.composite.claim import composite_name
from tailplane.kube.errors import Forbidden


@pytest.fixture
def claim(plane, platform):
    """Defines the API, and returns a function that applies a claim of it."""
    platform.define(
        "XApp",
        "LegacyCluster",
        status={"size": {"type": "string"}},
        claimNames={"kind": "App", "plural": "apps"},
        connectionSecretKeys=["size"],
    )
    base = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": platform.namespace}}
    template = {
        "name": "a",
        "base": base,
        "readinessChecks": [{"type": "None"}],
        "patches": [
            {
                "fromFieldPath": "spec.size",
                "toFieldPath": "data.size",
                "policy": {"fromFieldPath": "Required"},
            },
            {
                "type": "ToCompositeFieldPath",
                "fromFieldPath": "data.size",
                "toFieldPath": "status.size",
            },
        ],
        "connectionDetails": [
            {"type": "FromFieldPath", "name": "size", "fromFieldPath": "data.size"},
            {"type": "FromValue", "name": "unlisted", "value": "x"},
        ],
    }
    platform.compose(kind="XApp", resources=[template], writeConnectionSecretsToNamespace="default")

    def apply(name="one", metadata=None, user=None, **spec):
        made = obj(
            platform.api_version,
            "App",
            name,
            platform.namespace,
            metadata=metadata or {},
            spec=spec,
        )
        return plane.apply(made, user=user)

    return apply


def xr_of(plane, claim):
    bound = plane.wait(claim, lambda each: "resourceRef" in each["spec"])["spec"]["resourceRef"]
    return plane.wait(Kind(bound["apiVersion"], bound["kind"]).ref(bound["name"]))


def test_spec_goes_down_and_status_and_secrets_come_up(plane, platform, claim):
    marks = {
        "labels": {
            "team": "blue",
            "app.kubernetes.io/instance": "argo",
            "kapp.k14s.io/app": "argo",
        },
        "annotations": {"argocd.argoproj.io/tracking-id": "argo", "note": "kept"},
    }
    made = plane.ready(
        claim(metadata=marks, size="small", writeConnectionSecretToRef={"name": "conn"})
    )
    xr = xr_of(plane, made)
    assert xr["metadata"]["labels"]["team"] == "blue"
    assert xr["metadata"]["annotations"]["note"] == "kept"
    assert "argo" not in str([xr["metadata"]["labels"], xr["metadata"]["annotations"]])
    assert made["spec"]["compositionRef"] == xr["spec"]["compositionRef"]

    plane.patch(made, {"spec": {"size": "large"}})
    plane.wait(made, lambda each: each["status"]["size"] == "large")
    secret = SECRET.ref("conn", platform.namespace)
    plane.wait(secret, lambda each: secret_data(each) == {"size": b"large"})

    composed = platform.children(xr)["a"]
    plane.delete(made)
    for each in (made, xr, composed):
        plane.gone(each)


def test_a_waiting_claim_names_the_cause(plane, claim):
    made = plane.condition(claim(), "Ready", "False", "spec.size")
    assert conditions.find(made, "Ready")["reason"] == "Waiting"


def test_a_secret_of_someone_else_is_left_untouched(plane, platform, claim):
    mine = plane.apply(obj("v1", "Secret", "mine", platform.namespace, stringData={"size": "x"}))
    plane.condition(
        claim("a", size="s", writeConnectionSecretToRef={"name": "mine"}),
        "Synced",
        "False",
        "mine already exists and has no owner",
    )
    assert plane.get(mine) == mine

    plane.ready(claim("b", size="first", writeConnectionSecretToRef={"name": "conn"}))
    second = claim("c", size="second", writeConnectionSecretToRef={"name": "conn"})
    plane.condition(second, "Synced", "False", "conn already exists and belongs to App b")
    plane.delete(second)
    plane.gone(second)
    plane.wait(
        SECRET.ref("conn", platform.namespace), lambda each: secret_data(each) == {"size": b"first"}
    )


def test_renamed_connection_secrets_move_and_a_new_key_needs_no_restart(plane, platform, claim):
    made = plane.ready(claim(size="s", writeConnectionSecretToRef={"name": "old"}))
    xr = xr_of(plane, made)
    source = SECRET.ref(xr["spec"]["writeConnectionSecretToRef"]["name"], "default")
    composed = platform.children(xr)["a"]
    plane.patch(made, {"spec": {"writeConnectionSecretToRef": {"name": "new"}}})
    plane.patch(xr, {"spec": {"writeConnectionSecretToRef": {"name": platform.namespace}}})
    plane.gone(SECRET.ref("old", platform.namespace))
    plane.gone(source)
    renamed = SECRET.ref("new", platform.namespace)
    assert secret_data(plane.get(renamed)) == {"size": b"s"}

    keys = {"connectionSecretKeys": ["size", "unlisted"]}
    plane.patch(XRD.ref(f"xapps.{platform.group}"), {"spec": keys})
    plane.wait(renamed, lambda each: secret_data(each) == {"size": b"s", "unlisted": b"x"})
    for each in (xr, composed):
        assert plane.get(each)["metadata"]["uid"] == each["metadata"]["uid"]


def test_of_claims_that_name_one_free_xr_at_once_the_first_keeps_it(plane, platform, claim):
    xr = plane.ready(platform.create("free", "XApp", size="none"))
    wanted = {"apiVersion": xr["apiVersion"], "kind": "XApp", "name": "free"}
    with plane.stopped():
        rivals = [claim(name, size=name, resourceRef=wanted) for name in "abcd"]
    first = plane.wait(xr, lambda each: "claimRef" in each["spec"])["spec"]["claimRef"]["name"]
    for each in rivals:
        if each["metadata"]["name"] != first:
            plane.condition(each, "Synced", "False", f"{platform.namespace}/{first}")
    plane.wait(xr, lambda each: each["spec"]["size"] == first)


def test_a_claim_cannot_take_the_xr_of_another(plane, claim):
    first = plane.ready(claim(size="s"))
    thief = claim("thief", size="l", resourceRef=first["spec"]["resourceRef"])
    plane.condition(thief, "Synced", "False", "bound to another claim")
    plane.delete(thief)
    plane.gone(thief)
    assert xr_of(plane, first)["spec"]["size"] == "s"


def test_claims_deleted_at_once_leave_nothing_behind(plane, platform, claim):
    chance, timers = random.Random(5), []
    for index in range(100):
        made = claim(f"brief-{index}", size="s")
        timers.append(threading.Timer(chance.uniform(0, 0.2), plane.delete, [made]))
        timers[-1].start()
        time.sleep(0.02)
    for timer in timers:
        timer.join()
    for kind in ("App", "XApp"):
        until(lambda kind=kind: not plane.select(Kind(platform.api_version, kind)))
    ours = {"crossplane.io/claim-namespace": platform.namespace}
    until(lambda: not plane.select(CONFIG_MAP, ours))


def test_a_claim_whose_delete_overtakes_its_finalizer_takes_its_xr_along(plane, platform, claim):
    paused = {"crossplane.io/paused": "true"}
    made = claim(metadata={"annotations": paused}, size="s")
    with overtaking_delete(plane, made):
        xr = xr_of(plane, plane.annotate(made, dict.fromkeys(paused)))
    plane.gone(xr)


def test_a_team_with_one_rule_can_claim_and_do_nothing_else(plane, platform, claim):
    rbac, user = "rbac.authorization.k8s.io/v1", platform.namespace
    rule = {"apiGroups": [platform.group], "resources": ["apps"], "verbs": ["create", "patch"]}
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": user}
    plane.apply(
        obj(rbac, "ClusterRole", user, rules=[rule]),
        obj(
            rbac,
            "ClusterRoleBinding",
            user,
            roleRef=role,
            subjects=[{"kind": "User", "name": user}],
        ),
    )
    plane.settle()
    plane.ready(claim(size="s", user=user))
    with pytest.raises(Forbidden):
        plane.apply(obj("v1", "ConfigMap", "direct", platform.namespace), user=user)


def test_resources_mode_leaves_out_fields_that_a_kind_lacks(plane, platform):
    platform.define()
    base = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"k": "v"}, "spec": {"region": "x"}}
    platform.compose(resources=[{"name": "a", "base": base, "readinessChecks": [{"type": "None"}]}])
    xr = plane.ready(platform.create())
    assert platform.children(xr)["a"]["data"] == {"k": "v"}
    until(lambda: any("ConfigMap lacks: spec" in event for event in plane.events(xr)))


def test_a_claim_whose_generated_name_is_taken_gets_another(plane, claim):
    paused = {"crossplane.io/paused": "true"}
    second = claim("second", metadata={"annotations": paused}, size="l")
    taken = {"apiVersion": second["apiVersion"], "kind": "XApp", "name": composite_name(second)}
    first = plane.ready(claim("first", size="s", resourceRef=taken))
    second = plane.ready(plane.annotate(second, dict.fromkeys(paused)))
    assert [xr_of(plane, each)["spec"]["size"] for each in (first, second)] == ["s", "l"]


def test_an_xr_cannot_send_events_to_another_namespace_by_a_claim_ref(plane, platform):
    platform.define()
    required = {"fromFieldPath": "spec.size", "policy": {"fromFieldPath": "Required"}}
    base = {"apiVersion": "v1", "kind": "ConfigMap"}
    platform.compose(resources=[{"name": "a", "base": base, "patches": [required]}])
    paused = {"annotations": {"crossplane.io/paused": "true"}}
    other = plane.apply(obj(platform.api_version, "App", "b", "default", metadata=paused, spec={}))
    plane.condition(other, "Synced", "False")
    xr = platform.create(claimRef={"kind": "App", "namespace": "default", "name": "b"})
    until(lambda: any("spec.size" in event for event in plane.events(xr)))
    plane.settle()
    events = plane.events(other)
    plane.annotate(other, {"crossplane.io/paused": None})
    assert events == []


def test_a_claim_cannot_take_an_xr_that_is_taken_as_part_of_another(plane, platform, claim):
    parent = xr_of(plane, claim(size="s"))
    owned = {"ownerReferences": [controller_reference(parent)]}
    nested = plane.ready(platform.create("nested", "XApp", owned, size="s"))
    wanted = {"apiVersion": nested["apiVersion"], "kind": "XApp", "name": "nested"}
    thief = claim("thief", size="l", resourceRef=wanted)
    plane.condition(thief, "Synced", "False", parent["metadata"]["name"])
    plane.delete(thief)
    plane.gone(thief)
    assert plane.get(nested) == nested


def test_a_claim_that_loses_or_changes_its_reference_makes_no_second_xr(plane, platform, claim):
    kind = Kind(platform.api_version, "XApp")
    made = plane.ready(claim(size="s", resourceRef=kind.ref("named-elsewhere").as_reference()))

    plane.patch(made, {"spec": {"resourceRef": {"name": "mistyped"}}})
    plane.condition(made, "Synced", "False", "the claim is bound to XApp named-elsewhere")
    plane.patch(made, {"spec": {"resourceRef": None}})
    assert xr_of(plane, made)["metadata"]["name"] == "named-elsewhere"
    assert len(plane.select(kind)) == 1


def test_an_xrd_that_no_longer_serves_its_claims_says_so(plane, platform, claim):
    xrd = platform.define("XApp", "LegacyCluster")
    plane.condition(xrd, "Offered", "False", "spec.claimNames was removed")

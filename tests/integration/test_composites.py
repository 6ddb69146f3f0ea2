"""XRs on a real API server: composing, updating, dropping and deleting."""

from support.composing import AUTO_READY, CONFIG_MAP, child, obj, template_step
from support.waiting import until
from tailplane.api import conditions, names
from tailplane.api.composite import composed_refs
from tailplane.api.objects import controller_of, finalizers, ref_of

SIZED = "data: {size: '{{ $xr.spec.size }}'}"
TWO = child("a", SIZED) + child("b", SIZED)
VOLUME = child(
    "volume",
    "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}",
    kind="PersistentVolumeClaim",
)


def message(xr, name="Synced"):
    return conditions.find(xr, name).get("message", "")


def versions(children):
    return {name: each["metadata"]["resourceVersion"] for name, each in children.items()}


def started(platform, *steps, **spec):
    platform.define()
    platform.compose(*steps)
    return platform.plane.ready(platform.create(**{"size": 1, **spec}))


def test_children_are_owned_labelled_and_follow_the_xr(plane, platform):
    xr = started(platform, TWO)
    children = platform.children(xr)
    assert set(children) == {"a", "b"}
    assert controller_of(children["a"])["uid"] == xr["metadata"]["uid"]
    assert children["a"]["metadata"]["labels"] == {"crossplane.io/composite": "one"}

    plane.ready(plane.patch(xr, {"spec": {"size": 2}}))
    assert [each["data"] for each in platform.children(xr).values()] == [{"size": "2"}] * 2

    plane.delete(xr)
    plane.gone(xr)
    assert not any(map(plane.get, children.values()))


def test_drift_in_a_child_is_repaired_and_other_fields_are_left(plane, platform):
    xr = started(platform, TWO)
    a, b = platform.children(xr).values()
    plane.patch(a, {"data": {"size": "9", "theirs": "x"}})
    plane.wait(a, lambda each: each["data"] == {"size": "1", "theirs": "x"})
    plane.patch(a, {"data": {"size": None}})
    plane.wait(a, lambda each: each["data"].get("size") == "1")
    plane.delete(b)
    plane.wait(b, lambda each: each["metadata"]["uid"] != b["metadata"]["uid"])


def test_what_the_pipeline_stops_returning_is_removed(plane, platform):
    status = f"\n---\napiVersion: {platform.api_version}\nkind: App\nstatus: {{extra: here}}"
    platform.define(status={"extra": {"type": "string"}})
    platform.compose(child("a", "data: {x: '1', z: '2'}") + child("b") + status)
    xr = plane.ready(platform.create())
    assert xr["status"]["extra"] == "here"
    children = platform.children(xr)

    platform.compose(child("a", "data: {x: '1'}"))
    plane.gone(children["b"])
    xr = plane.wait(xr, lambda each: len(composed_refs(each)) == 1)
    plane.wait(xr, lambda each: "extra" not in each["status"])
    assert plane.get(children["a"])["data"] == {"x": "1"}
    until(lambda: any("no longer composed" in event for event in plane.events(xr)))


def test_a_dropped_child_that_may_hold_data_is_kept_until_it_is_deleted(plane, platform):
    rule = {"apiGroups": [""], "resources": ["persistentvolumeclaims"], "verbs": ["*"]}
    labels = {"rbac.crossplane.io/aggregate-to-crossplane": "true"}
    role = obj(
        "rbac.authorization.k8s.io/v1",
        "ClusterRole",
        "volumes",
        rules=[rule],
        metadata={"labels": labels},
    )
    plane.apply(role)
    xr = started(platform, child("a") + "{{ if $xr.spec.size }}" + VOLUME + "{{ end }}")
    volume = platform.children(xr)["volume"]

    plane.patch(xr, {"spec": {"size": 0}})
    xr = plane.condition(xr, "Synced", "False", "may hold data")
    assert ref_of(volume) in composed_refs(xr)
    plane.condition(plane.patch(xr, {"spec": {"size": 1}}), "Synced")
    assert "deletionTimestamp" not in plane.get(volume)["metadata"]

    plane.condition(plane.patch(xr, {"spec": {"size": 0}}), "Synced", "False")
    plane.delete(volume)
    assert len(composed_refs(plane.condition(xr, "Synced"))) == 1


def test_a_failing_pipeline_names_its_step_and_changes_nothing(plane, platform):
    xr = started(platform, TWO, '{{ if eq (int $xr.spec.size) 2 }}{{ fail "too big" }}{{ end }}')
    before = versions(platform.children(xr))
    failed = plane.condition(plane.patch(xr, {"spec": {"size": 2}}), "Synced", "False", "too big")
    assert '"step-1"' in message(failed)
    assert versions(platform.children(xr)) == before
    plane.condition(plane.patch(xr, {"spec": {"size": 3}}), "Synced")


def test_an_invalid_child_is_named_and_leaves_the_others_as_they_are(plane, platform):
    keyed = child("c", "data: {'{{ $xr.spec.key }}': x}")
    dropped = "{{ if eq (int $xr.spec.size) 1 }}" + child("d") + "{{ end }}"
    xr = started(platform, TWO + keyed + dropped, key="fine")
    before = versions(platform.children(xr))
    failed = plane.condition(
        plane.patch(xr, {"spec": {"size": 2, "key": "not fine"}}), "Synced", "False"
    )
    assert '"c"' in message(failed)
    assert "data[not fine]" in message(failed)
    assert versions(platform.children(xr)) == before


def test_a_missing_function_or_kind_is_named_and_awaited(plane, platform):
    platform.define()
    step = template_step(child("a", kind="Late", api_version=platform.api_version, body="spec: {}"))
    platform.compose(step | {"functionRef": {"name": platform.namespace}})
    xr = platform.create()
    plane.condition(xr, "Synced", "False", f'Function "{platform.namespace}" is not installed')
    package = {"package": "example.org/crossplane-contrib/function-go-templating:v0.1.0"}
    plane.apply(obj("pkg.crossplane.io/v1", "Function", platform.namespace, spec=package))
    assert "Late" in message(plane.condition(xr, "Synced", "False", '"a"'))
    platform.define("Late")
    plane.condition(xr, "Synced")


def test_a_namespaced_xr_stays_in_its_namespace(plane, platform):
    xr = started(platform, child("a", metadata="namespace: kube-system"))
    assert platform.children(xr)["a"]["metadata"]["namespace"] == platform.namespace
    assert plane.select(CONFIG_MAP, {"crossplane.io/composite": "one"}, "kube-system") == []
    platform.compose(child("a") + child("n", kind="Namespace"))
    plane.condition(xr, "Synced", "False", "cluster-scoped")


def test_composition_has_only_the_rights_of_its_service_account(plane, platform):
    platform.define()
    binding = """
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: User, name: someone}]"""
    platform.compose(child("r", binding, "RoleBinding", "rbac.authorization.k8s.io/v1"))
    xr = plane.condition(platform.create(), "Synced", "False", "crossplane-system:crossplane")
    assert platform.children(xr) == {}


def test_the_second_xr_to_want_a_name_reports_the_owner(plane, platform):
    first = started(platform, child("a", SIZED, metadata="name: fixed"))
    second = platform.create("two", size=2)
    plane.condition(second, "Synced", "False", 'controlled by App "one"')
    plane.delete(second)
    plane.gone(second)
    assert platform.children(first)["a"]["data"] == {"size": "1"}


def test_an_orphaning_delete_leaves_the_children(plane, platform):
    platform.define()
    platform.compose(TWO)
    xr = plane.ready(platform.create(size=1))
    children = platform.children(xr)
    plane.delete(xr, "Orphan")
    until(lambda: set(finalizers(plane.get(xr) or {})) <= {"orphan"})
    plane.settle()
    assert all(map(plane.get, children.values()))


def test_a_paused_xr_is_left_alone(plane, platform):
    xr = started(platform, TWO)
    plane.annotate(xr, {"crossplane.io/paused": "true"})
    plane.condition(plane.patch(xr, {"spec": {"size": 2}}), "Synced", "False", "paused")
    assert platform.children(xr)["a"]["data"] == {"size": "1"}
    plane.condition(plane.annotate(xr, {"crossplane.io/paused": None}), "Synced")
    assert platform.children(xr)["a"]["data"] == {"size": "2"}


def test_an_xr_wakes_when_a_required_resource_changes(plane, platform):
    source = obj("v1", "ConfigMap", "source", platform.namespace, data={"v": "1"})
    copy = (
        '{{ range (index .requiredResources "s").items }}'
        + child("a", "data: {{ toJson .resource.data }}")
        + "{{ end }}"
    )
    wanted = {"requirementName": "s", "apiVersion": "v1", "kind": "ConfigMap", "name": "source"}
    required = {"requiredResources": [wanted | {"namespace": platform.namespace}]}
    xr = started(platform, template_step(copy) | {"requirements": required})
    plane.apply(source)
    copied = until(lambda: platform.children(xr))["a"]
    plane.patch(source, {"data": {"v": "2"}})
    plane.wait(copied, lambda each: each["data"] == {"v": "2"})


def test_credentials_never_reach_status_events_or_logs(plane, platform):
    plane.apply(obj("v1", "Secret", "key", platform.namespace, stringData={"k": "s3cr3t-value"}))
    credential = {
        "name": "c",
        "source": "Secret",
        "secretRef": {"name": "key", "namespace": platform.namespace},
    }
    leak = '{{ fail (printf "bad key %s" (getCredentialData . "c").k) }}'
    platform.define()
    platform.compose(template_step(leak) | {"credentials": [credential]})
    xr = plane.condition(platform.create(), "Synced", "False", "bad key")
    events = until(lambda: "bad key" in (said := str(plane.events(xr))) and said)
    assert "s3cr3t" not in f"{xr}{events}{plane.daemon.log}"


def test_conditions_settle_and_those_of_others_stay(plane, platform):
    text = """
---
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: ClaimConditions
conditions: [{type: Custom, status: "True", reason: Fine, message: "{{ $xr.spec.note }}"}]
"""
    fails = '{{ if $xr.spec.broken }}{{ fail "broken" }}{{ end }}'
    xr = started(platform, fails, text, note="hello")
    since = conditions.find(xr, "Custom")["lastTransitionTime"]
    xr = plane.ready(plane.patch(xr, {"spec": {"note": ""}}))
    assert (message(xr, "Custom"), conditions.find(xr, "Custom")["lastTransitionTime"]) == (
        "",
        since,
    )

    foreign = {"type": "Theirs", "status": "True", "reason": "Mine", "lastTransitionTime": since}
    status = {"conditions": [*xr["status"]["conditions"], foreign]}
    plane.call(plane.client.update_status(xr, status, "someone"))
    xr = plane.condition(plane.patch(xr, {"spec": {"broken": True}}), "Custom", "Unknown")
    assert conditions.find(xr, "Theirs") == foreign
    plane.settle()


def test_the_cause_of_a_stall_travels_up_through_nested_xrs(plane, platform):
    platform.define()
    platform.define("Inner")
    platform.compose(
        child("inner", "spec: {}", "Inner", platform.api_version, ready=None), AUTO_READY
    )
    platform.compose('{{ fail "no capacity" }}', kind="Inner")
    xr = plane.condition(platform.create(), "Ready", "False", "no capacity")
    assert f"Cause: Inner {platform.namespace}/one-" in message(xr, "Ready")
    platform.compose(child("leaf"), kind="Inner")
    assert message(plane.ready(xr), "Ready") == ""


def test_a_child_that_keeps_changing_is_paced_and_real_changes_get_through(plane, platform):
    xr = started(platform, TWO)
    noisy, quiet = platform.children(xr).values()
    for count in range(60):
        plane.patch(noisy, {"data": {"count": str(count)}})
    assert noisy["metadata"]["name"] in message(
        plane.condition(xr, "Responsive", "False"), "Responsive"
    )
    plane.patch(quiet, {"data": {"size": "9"}})
    plane.wait(quiet, lambda each: each["data"]["size"] == "1")


def test_restored_objects_regain_their_owners_and_nothing_is_made_twice(plane, platform):
    xr = started(platform, child("a", "data: {x: '1', z: '2'}") + child("b"))
    children = platform.children(xr)
    of_it = {names.COMPOSITION_NAME: f"app.{platform.group}"}
    with plane.stopped():
        plane.patch(xr, {"metadata": {"finalizers": None}})
        for each in (*children.values(), xr):
            if plane.get(each):
                plane.delete(each)
            plane.gone(each)
        for each in (*children.values(), xr):
            kept = {
                k: v
                for k, v in each["metadata"].items()
                if k in ("name", "namespace", "labels", "annotations")
            }
            plane.call(plane.client.create(each | {"metadata": kept}, "restore"))
        platform.compose(child("a", "data: {x: '1', z: '2'}"))
        (revision,) = plane.select(names.COMPOSITION_REVISION, of_it)
        plane.patch(revision, {"metadata": {"ownerReferences": None}})
        # Under the former revision it would adopt both, and then be free to delete one.
        plane.annotate(xr, {names.PAUSED: "true"})
    until(lambda: len(plane.select(names.COMPOSITION_REVISION, of_it)) == 2)
    plane.wait(revision, controller_of)
    plane.annotate(xr, {names.PAUSED: None})
    xr = plane.condition(xr, "Synced", "False", "has no owner")
    assert controller_of(plane.get(children["a"]))["uid"] == xr["metadata"]["uid"]
    assert set(composed_refs(xr)) == set(map(ref_of, children.values()))
    assert (
        len(plane.select(CONFIG_MAP, {"crossplane.io/composite": "one"}, platform.namespace)) == 2
    )

    platform.compose(child("a", "data: {x: '1'}"))
    plane.delete(children["b"])
    plane.wait(children["a"], lambda each: each["data"] == {"x": "1"})


def test_an_xr_that_cannot_be_stored_says_why(plane, platform):
    rule = {"rule": "self == oldSelf", "message": "the spec is immutable"}
    schema = {"properties": {"spec": {"type": "object", "x-kubernetes-validations": [rule]}}}
    version = {"name": "v1", "served": True, "referenceable": True}
    platform.define(versions=[version | {"schema": {"openAPIV3Schema": schema}}])
    platform.compose(child("a"))
    plane.condition(platform.create(), "Synced", "False", "the spec is immutable")


def test_an_xr_whose_deletion_fails_says_why(plane, platform):
    platform.define()
    platform.compose(child("a"))
    xr = plane.ready(platform.create())
    plane.annotate(xr, {"tailplane.io/deletion-policy": "orphan"})
    plane.delete(xr)
    stuck = plane.condition(xr, "Ready", "False")
    assert "must be Delete, Orphan or Retain" in message(stuck)
    plane.annotate(xr, {"tailplane.io/deletion-policy": None})
    plane.gone(xr)

import json

import pytest

from support.clusters import (
    HOURLY,
    OBJECT,
    OFTEN,
    TEAM_OBJECT,
    config_map,
    failing,
    look_again,
    make,
    namespace,
    secret,
    synced,
    texts,
    wrapped,
)
from support.teams import accept_examples
from support.waiting import until
from tailplane.api.objects import finalizers, is_deleting, ref_of

OLD_OBJECT = ("kubernetes.crossplane.io/v1alpha1", "Object")


def deployment(name, **container):
    labels = {"app": name}
    pod = {"containers": [{"name": "app", "image": "app:1", **container}]}
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"replicas": 2, "selector": {"matchLabels": labels}, "template": template}
    return make(("apps/v1", "Deployment"), name, "default", spec=spec)


def patch_from(source, path, to):
    named = dict(zip(("apiVersion", "kind", "namespace", "name"), ref_of(source), strict=True))
    return {"patchesFrom": {**named, "fieldPath": path}, "toFieldPath": to}


def set_status(api, what, status):
    api.call(api.client.update_status(api.get(what), status))


@pytest.mark.parametrize("home", [None, "default"])
def test_create_update_drift_and_delete(hub, target, home):
    text = "--a 'b' \"c\"; $(d)"
    manifest = config_map(f"life-{home}".lower(), kept=text, dropped="1")
    obj = hub.apply(wrapped("life", manifest, home, OFTEN))
    seen = synced(hub, obj)["status"]["atProvider"]["manifest"]
    assert seen["data"] == target.get(manifest)["data"] == manifest["data"]
    assert hub.get(manifest) is None

    manifest["data"] = {"kept": "new"}
    synced(hub, hub.apply(wrapped("life", manifest, home, OFTEN)))
    assert target.get(manifest)["data"] == {"kept": "new"}

    target.patch(manifest, {"data": {"kept": "drifted", "theirs": "stays"}})
    target.wait(manifest, lambda found: found["data"] == {"kept": "new", "theirs": "stays"})
    until(lambda: "Updated spec.forProvider.manifest.data.kept" in hub.events(obj))
    target.delete(manifest)
    target.wait(manifest, lambda found: found["data"] == {"kept": "new"})

    hub.remove(obj)
    assert target.get(manifest) is None


def test_nothing_is_written_once_converged_even_after_a_restart(hub, target):
    source = hub.apply(secret("calm", password="calm-password"))
    rewritten = deployment(
        "calm", resources={"limits": {"cpu": 0.5}}, ports=[{"containerPort": 80}]
    )
    part = make(("apps/v1", "Deployment"), "calm", "default", {"second": "owner"})
    reference = patch_from(source, "data.password", "data.password")
    objects = [
        synced(hub, hub.apply(each))
        for each in (
            wrapped("calm", rewritten),
            wrapped("calm-part", part),
            wrapped("calm-secret", secret("calm", user="admin"), references=[reference]),
            wrapped("calm-namespace", namespace("calm"), deletionPolicy="Orphan"),
        )
    ]
    look_again(hub, objects[0], "shows the second owner")
    before = target.settle(), hub.settle()

    hub.restart()
    for each in objects:
        look_again(hub, each, "now")

    assert target.writes() == before[0]
    written = {key: n for key, n in (hub.writes() - before[1]).items() if key.startswith("objects")}
    asked = dict.fromkeys(
        ("objects.kubernetes.crossplane.io", "objects.kubernetes.crossplane.io/status"), 4
    )
    assert written == asked
    target.patch(rewritten, {"spec": {"replicas": 5}})
    look_again(hub, objects[0], "later")
    assert target.get(rewritten)["spec"]["replicas"] == 2
    hub.remove(*objects)
    assert not is_deleting(target.get(namespace("calm")))


def test_references_wait_patch_follow_and_order_deletion(hub, target):
    source = config_map("naming", name="named-by-patch", colour="red")
    first = hub.apply(wrapped("first", config_map("first")))
    references = [
        {"dependsOn": {"name": "first"}},
        patch_from(source, "data.name", "metadata.name"),
        patch_from(source, "data.colour", "data.colour"),
    ]
    second = hub.apply(
        wrapped("second", config_map("unpatched"), notes=HOURLY, references=references)
    )
    failing(hub, second, "spec.references[1]: ConfigMap default/naming does not exist")

    hub.apply(source)
    synced(hub, second)
    result = config_map("named-by-patch")
    assert target.get(result)["data"] == {"colour": "red"}
    held = f"kubernetes.crossplane.io/referred-by-object-{second['metadata']['uid']}"
    hub.patch(source, {"data": {"colour": "blue"}})
    target.wait(result, lambda found: found["data"] == {"colour": "blue"})

    hub.delete(synced(hub, first))
    failing(hub, first, "waits for what refers to it: Object second")
    assert target.get(config_map("first"))
    hub.patch(source, {"metadata": {"finalizers": [held]}, "data": {"name": None}})
    failing(hub, second, "data.name: no such field")
    hub.remove(second)
    hub.gone(first)
    assert (target.get(result), finalizers(hub.get(source))) == (None, [])


def test_secrets_reach_the_target_and_the_connection_secret_but_never_status(hub, target):
    source = hub.apply(secret("origin", token="patched-token"))
    copied = patch_from(source, "data.token", "data.token")
    inner = {"apiVersion": "v1", "kind": "Secret", "name": "hush", "namespace": "default"}
    details = [
        {**inner, "fieldPath": "data.password", "toConnectionSecretKey": "password"},
        {**inner, "fieldPath": "metadata.name", "toConnectionSecretKey": "name"},
    ]
    hush = wrapped(
        "hush",
        secret("hush", password="inline-password"),
        connectionDetails=details,
        writeConnectionSecretToRef={"name": "hush-out", "namespace": "default"},
    )
    plain = wrapped("plain", config_map("plain"), references=[copied])
    for each in (hush, plain):
        hub.apply(each)
    shown = json.dumps([synced(hub, each)["status"] for each in (hush, plain)])

    assert texts(hub, secret("hush-out")) == {"password": "inline-password", "name": "hush"}
    assert target.get(config_map("plain"))["data"] == source["data"]
    for value in (
        "inline-password",
        *source["data"].values(),
        *target.get(secret("hush"))["data"].values(),
    ):
        assert value not in shown + hub.daemon.log

    details[1]["fieldPath"] = "data.later"
    hub.condition(
        hub.apply(hush), "Ready", "False", "spec.connectionDetails[1]: data.later: no such"
    )
    hub.remove(hush, plain)


@pytest.mark.parametrize(
    ("readiness", "condition"),
    [
        ({"policy": "DeriveFromObject"}, "Ready"),
        ({"policy": "AllTrue"}, "Available"),
        ({"policy": "DeriveFromCelQuery", "celQuery": "object.status.replicas == 2"}, "Any"),
    ],
)
def test_readiness_follows_the_object_without_a_poll(hub, target, readiness, condition):
    manifest = deployment(f"ready-{condition.lower()}")
    obj = hub.apply(wrapped("ready", manifest, notes=HOURLY, readiness=readiness, watch=True))
    hub.condition(obj, "Synced")
    hub.condition(obj, "Ready", "False")

    set_status(
        target, manifest, {"replicas": 2, "conditions": [{"type": condition, "status": "True"}]}
    )
    hub.ready(obj)
    set_status(
        target, manifest, {"replicas": 1, "conditions": [{"type": condition, "status": "False"}]}
    )
    hub.condition(obj, "Ready", "False")
    hub.remove(obj)


def test_a_watched_object_is_put_back_at_once(hub, target):
    manifest = config_map("watched", a="1")
    obj = synced(hub, hub.apply(wrapped("watched", manifest, notes=HOURLY, watch=True)))
    target.patch(manifest, {"data": {"a": "2"}})
    target.wait(manifest, lambda found: found["data"] == {"a": "1"})
    target.delete(manifest)
    target.wait(manifest)
    hub.remove(obj)


def test_the_older_version_converts_both_ways(hub, target):
    manifest = target.apply(config_map("theirs", a="1"))
    spec = {"forProvider": {"manifest": config_map("theirs", a="2")}, "managementPolicy": "Observe"}
    old = hub.apply(make(OLD_OBJECT, "old", spec=spec))
    new = synced(hub, OBJECT.ref("old"))
    assert new["spec"]["managementPolicies"] == ["Observe"]
    assert hub.get(old)["status"]["atProvider"]["manifest"]["data"] == {"a": "1"}

    hub.apply(make(OLD_OBJECT, "old", spec=spec | {"managementPolicy": "ObserveCreateUpdate"}))
    target.wait(manifest, lambda found: found["data"] == {"a": "2"})
    hub.remove(old)
    assert target.get(manifest)


def test_fields_written_before_server_side_apply_are_taken_over(hub, target):
    manifest = config_map("legacy", kept="1", dropped="1")
    target.call(target.client.create(manifest, "crossplane-kubernetes-provider"))
    obj = synced(hub, hub.apply(wrapped("legacy", config_map("legacy", kept="1"))))

    assert target.get(manifest)["data"] == {"kept": "1"}
    hub.remove(obj)


def test_bad_manifests_are_named_and_can_be_deleted(hub, target):
    broken = {
        "does not serve the kind Gadget": make(("example.org/v1", "Gadget"), "a"),
        "needs metadata.namespace": config_map("homeless", None),
        'namespaces "nowhere" not found': config_map("a", "nowhere"),
        "field not declared in schema": config_map("a") | {"dta": {}},
        "a lowercase RFC 1123 subdomain": config_map("-a;'b\"?c=d"),
    }
    objects = [hub.apply(wrapped(f"bad-{n}", each)) for n, each in enumerate(broken.values())]
    for obj, cause in zip(objects, broken, strict=True):
        failing(hub, obj, cause)

    frozen = config_map("frozen", a="1") | {"immutable": True}
    synced(hub, hub.apply(wrapped("frozen", frozen)))
    objects.append(hub.apply(wrapped("frozen", frozen | {"data": {"a": "2"}})))
    failing(hub, objects[-1], "field is immutable")
    assert target.get(frozen)["data"] == {"a": "1"}
    hub.remove(*objects)


@pytest.mark.parametrize("home", [None, "default"])
def test_a_collection_has_a_member_for_each_match(hub, target, home):
    group = f"group-{home}".lower()
    sources = [config_map(f"{group}-{n}", n=str(n)) for n in range(3)]
    for n, each in enumerate(sources):
        each["metadata"]["labels"] = {"group": group, "n": str(n)}
        target.apply(each)
    not_first = {"key": "n", "operator": "NotIn", "values": ["0"]}
    selector = {"matchLabels": {"group": group}, "matchExpressions": [not_first]}
    spec = {
        "observeObjects": {"apiVersion": "v1", "kind": "ConfigMap", "selector": selector},
        "objectTemplate": {"metadata": {"labels": {"from": "template"}}},
    }
    api_version = (TEAM_OBJECT if home else OLD_OBJECT)[0]
    collection = hub.apply(make((api_version, "ObservedObjectCollection"), group, home, spec=spec))
    label = synced(hub, collection)["status"]["membershipLabel"] | {"from": "template"}

    def members():
        return hub.select(TEAM_OBJECT if home else OBJECT, label)

    seen = [hub.ready(each)["status"]["atProvider"]["manifest"]["data"]["n"] for each in members()]
    assert sorted(seen) == ["1", "2"]
    target.delete(sources[2])
    look_again(hub, collection, "now")
    until(lambda: len(members()) == 1)
    hub.remove(collection)
    until(lambda: not members())
    assert target.get(sources[1])


def test_upstreams_examples_are_accepted(hub, shared):
    folders = (shared / f"corpus/resources/provider-{name}" for name in ("kubernetes", "helm"))
    assert sum(accept_examples(hub, each, ("kubernetes.", "helm.")) for each in folders) > 80

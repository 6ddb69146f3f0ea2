import json

import pytest

from support.charts import Repository, helm, push_chart
from support.clusters import (
    HOURLY,
    OFTEN,
    RELEASE,
    TEAM_RELEASE,
    config_map,
    failing,
    look_again,
    make,
    secret,
    synced,
    texts,
)
from support.registry import PASSWORD, USERNAME, Front, oci_registry
from support.teams import killed
from support.waiting import until
from tailplane.api import names
from tailplane.api.objects import SECRET, Kind, labels

JOB = Kind("batch/v1", "Job")
INVALID = {"labels": {"a": "not a label"}}


@pytest.fixture(scope="module")
def repository():
    with Repository() as server:
        yield server.url


@pytest.fixture
def release(repository):
    def release(name, home=None, notes=None, spec=None, **parameters):
        chart = {"repository": repository, "name": "demo", "version": "1.0.0"}
        parameters = {"chart": chart, **({} if home else {"namespace": "default"}), **parameters}
        spec = {"forProvider": parameters, **(spec or {})}
        return make(TEAM_RELEASE if home else RELEASE, name, home, notes, spec=spec)

    return release


def history(target, name):
    found = map(labels, target.select(SECRET, {"owner": "helm", "name": name}))
    return [each["status"] for each in sorted(found, key=lambda each: int(each["version"]))]


def values(target, name, namespace="default"):
    return json.loads(target.get(config_map(name, namespace))["data"]["values"])


def selector(kind, name, **more):
    return {f"{kind}KeyRef": {"name": name, "namespace": "default", **more}}


def test_install_upgrade_drift_and_uninstall(hub, target, release, repository):
    latest = {"repository": repository, "name": "demo"}
    wanted = release("life", notes=OFTEN, namespace="made", chart=latest, values={"a": 1})
    obj = synced(hub, hub.apply(wanted))
    assert obj["spec"]["forProvider"]["chart"]["version"] == "1.1.0"
    assert obj["status"]["atProvider"]["state"] == "deployed"
    assert values(target, "life", "made")["a"] == 1

    wanted = release("life", notes=OFTEN, namespace="made", values={"b": 2, "colour": None})
    synced(hub, hub.apply(wanted))
    assert target.get(config_map("life", "made"))["data"]["chart"] == "1.0.0"
    assert values(target, "life", "made").keys() & {"a", "b", "colour"} == {"b"}
    assert history(target, "life") == ["superseded", "deployed"]

    helm(target.kubeconfig, "rollback", "life", "--namespace=made")
    until(lambda: history(target, "life")[3:] == ["deployed"])
    assert values(target, "life", "made")["b"] == 2
    helm(target.kubeconfig, "uninstall", "life", "--namespace=made")
    until(lambda: history(target, "life") == ["deployed"])

    hub.patch(obj, {"spec": {"forProvider": {"namespace": "default"}}})
    failing(hub, obj, "spec.forProvider.namespace cannot change")
    hub.remove(obj)
    assert (history(target, "life"), target.get(config_map("life", "made"))) == ([], None)


def test_values_patches_and_connection_details(hub, target, release):
    password, text = "0123,x={y}\\z", "--a 'b' \"c\"; $(d), e=f"
    patch = {
        "target": {"kind": "ConfigMap"},
        "patch": "- {op: add, path: /data/patched, value: ok}",
    }
    hub.apply(
        config_map(
            "inputs",
            **{
                "values.yaml": "db: {host: a, port: 1}",
                "patch.yaml": json.dumps({"patches": [patch]}),
            },
        ),
        secret("inputs", value=password, more="db: {user: from-secret, host: b}"),
    )
    detail = {"apiVersion": "v1", "kind": "Secret", "name": "mixed", "fieldPath": "data.password"}
    obj = release(
        "mixed",
        notes=HOURLY,
        spec={
            "connectionDetails": [detail | {"toConnectionSecretKey": "password"}],
            "writeConnectionSecretToRef": {"name": "mixed-out", "namespace": "default"},
        },
        valuesFrom=[
            selector("configMap", "inputs"),
            selector("secret", "inputs", key="more"),
            selector("secret", "absent", optional=True),
        ],
        values={"db": {"port": 2}, "ratio": 0.5},
        set=[
            {"name": "count", "value": "12000000"},
            {"name": r"list[0].a\.b", "value": text},
            {"name": "password", "valueFrom": selector("secret", "inputs")},
        ],
        patchesFrom=[selector("configMap", "inputs")],
    )
    synced(hub, hub.apply(obj))

    got, data = values(target, "mixed"), target.get(config_map("mixed"))["data"]
    assert got["db"] == {"host": "b", "port": 2, "user": "from-secret"}
    assert (got["list"], data["count"], data["patched"]) == ([{"a.b": text}], "12000000", "ok")
    assert texts(hub, secret("mixed-out")) == {"password": password}
    assert history(target, "mixed") == ["deployed"]

    hub.patch(secret("inputs"), {"stringData": {"value": "rotated"}})
    until(lambda: texts(hub, secret("mixed-out")) == {"password": "rotated"})
    hub.patch(config_map("inputs"), {"data": {"patch.yaml": ""}})
    target.wait(config_map("mixed"), lambda found: "patched" not in found["data"])

    hub.patch(secret("inputs"), {"stringData": {"more": "labels: {a: s3 cr}"}})
    status = failing(hub, obj, "Invalid value")["status"]
    assert "s3 cr" not in json.dumps(status) + hub.daemon.log + str(hub.events(obj))
    hub.remove(secret("inputs"), obj)


def test_retries_stop_at_the_limit_across_a_restart(hub, target, release):
    limited = {"rollbackLimit": 1}
    calm = synced(hub, hub.apply(release("calm", "default", OFTEN)))
    synced(hub, hub.apply(release("limit", notes=OFTEN, spec=limited)))
    obj = hub.apply(release("limit", notes=OFTEN, spec=limited, values=INVALID))
    first = hub.apply(release("first", notes=OFTEN, spec=limited, values=INVALID))
    for each in (obj, first):
        assert failing(hub, each, "allows no more retries")["status"]["failed"] == 1
    hub.condition(obj, "Ready", "False")
    assert history(target, "limit") == ["superseded", "failed", "deployed", "failed"]
    assert history(target, "first") == ["failed", "failed"]
    before = target.settle()

    hub.restart()
    look_again(hub, calm, "now")
    lists = target.writes({"LIST"})["secrets"]
    until(lambda: target.writes({"LIST"})["secrets"] > lists + 6)
    assert target.writes() == before
    failing(hub, obj, "Invalid value")

    for name in ("limit", "first"):
        fixed = hub.apply(release(name, spec=limited, values={"labels": {"a": "b"}}))
        assert synced(hub, fixed)["status"]["failed"] == 0
    hub.remove(obj, first, calm)


def test_an_interrupted_install_is_finished(hub, target, release):
    obj = hub.apply(release("cut", values={"hook": True}))
    hook = target.wait(JOB.ref("cut", "default"))
    assert history(target, "cut") == ["pending-install"]
    with killed(hub):
        pass

    hook = target.wait(hook, lambda found: found["metadata"]["uid"] != hook["metadata"]["uid"])
    moment = hook["metadata"]["creationTimestamp"]
    done = [{"type": each, "status": "True"} for each in ("SuccessCriteriaMet", "Complete")]
    status = {"conditions": done, "startTime": moment, "completionTime": moment}
    target.call(target.client.update_status(hook, status))
    synced(hub, obj)
    assert history(target, "cut") == ["failed", "deployed"]
    hub.remove(obj)


def test_private_repositories_urls_and_oci(hub, target, release, repository):
    hub.apply(secret("pull", username=USERNAME, password=PASSWORD))
    login = {"pullSecretRef": {"name": "pull", "namespace": "default"}}
    with oci_registry() as host, Front(host, "Basic") as front:
        digest = push_chart(host, "1.0.0")
        push_chart(host, "1.1.0")
        oci = {"repository": f"oci://{front.host}/charts", "name": "demo"}
        charts = {
            "1.0.0": [
                {"repository": f"{repository}/private", "name": "demo", "version": "~1.0"},
                oci | {"digest": digest},
            ],
            "1.1.0": [
                {"url": f"{repository}/private/demo-1.1.0.tgz"},
                {"url": f"oci://{front.host}/charts/demo:1.1.0"},
            ],
        }
        locked = hub.apply(release("from-0", chart=charts["1.0.0"][0]))
        failing(hub, locked, "401")
        for revision, (version, pair) in enumerate(charts.items(), 1):
            objects = [
                hub.apply(release(f"from-{n}", chart=chart | login, plainHTTP=True))
                for n, chart in enumerate(pair)
            ]
            seen = [synced(hub, each)["status"]["atProvider"] for each in objects]
            assert [(each["version"], each["revision"]) for each in seen] == [
                (version, revision)
            ] * 2
            assert seen[1].get("digest") == pair[1].get("digest")
    hub.remove(*objects)


def test_a_release_is_adopted_as_it_is_and_has_one_owner(hub, target, release, repository):
    helm(target.kubeconfig, "install", "by-hand", f"{repository}/demo-1.0.0.tgz", "--set=a=1")
    named = {names.EXTERNAL_NAME: "by-hand"}
    adopted = synced(hub, hub.apply(release("adopted", notes=named, values={"a": 1})))
    second = hub.apply(release("second", notes=named))
    failing(hub, second, "adopted")
    hub.remove(second)
    assert history(target, "by-hand") == ["deployed"]

    owner = synced(hub, hub.apply(release("owned", notes={names.DELETION_POLICY: "Retain"})))
    rival = hub.apply(release("rival", notes={names.EXTERNAL_NAME: "owned"}))
    failing(hub, rival, "belongs to release owned")
    hub.remove(owner)
    look_again(hub, rival, "now")
    synced(hub, rival)
    assert history(target, "owned") == ["deployed"]
    hub.remove(adopted, rival)


def test_bad_input_is_named_and_stays_text(hub, target, release, repository):
    hub.apply(
        config_map("bad", **{"patch.yaml": "patches: [{path: ../kubeconfig}]", "values.yaml": "[a"})
    )
    chart = {"repository": repository, "name": "demo"}
    broken = {
        'chart "--help" not found': {"chart": chart | {"name": "--help"}},
        'version "--devel; x" not found': {"chart": chart | {"version": "--devel; x"}},
        "chart.url must start with": {"chart": {"url": "/etc/chart.tgz"}},
        "chart.repository must start with": {"chart": chart | {"repository": "file:///etc"}},
        "is not the name of a namespace": {"namespace": "--all"},
        "cannot name a release": {"notes": {names.EXTERNAL_NAME: "--all,owner=helm"}},
        "takes only patch, target and options": {"patchesFrom": [selector("configMap", "bad")]},
        "valuesFrom[0] is not valid YAML": {"valuesFrom": [selector("configMap", "bad")]},
        "Secret default/none does not exist": {"valuesFrom": [selector("secret", "none")]},
        "waitTimeout: '1 m' is not a duration": {"waitTimeout": "1 m"},
    }
    objects = [hub.apply(release(f"bad-{n}", **each)) for n, each in enumerate(broken.values())]
    for obj, cause in zip(objects, broken, strict=True):
        failing(hub, obj, cause)
    hub.remove(*objects)

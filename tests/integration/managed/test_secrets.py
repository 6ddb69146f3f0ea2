"""Connection Secrets, the state Secret, Secrets as inputs, and ProviderConfigs."""

import base64

from support.cloud import CLUSTER
from support.managed import eventually
from tailplane.api import names
from tailplane.api.errors import Retry
from tailplane.api.objects import SECRET, Kind, controller_of, controller_reference, ref_of
from tailplane.engine.managed.secrets import state_ref

HOURLY = {names.POLL_INTERVAL: "1h"}
CONN = {"writeConnectionSecretToRef": {"name": "conn"}}


async def holds(plane, name, data):
    async def check():
        return await plane.secret_data(name) == data

    await eventually(check)


async def test_a_value_shown_once_outlives_a_restart_and_a_deleted_secret(plane):
    store = await plane.add_ready("Store", "data", {"keyed": True}, notes=HOURLY, **CONN)
    details = {"endpoint": b"data", "key": b"key-of-data"}
    assert await plane.secret_data("conn") == details
    await plane.stop()
    await plane.user.delete(await plane.secret("conn"))
    await plane.start()
    await holds(plane, "conn", details)
    await plane.user.delete(await plane.secret("conn"))
    await holds(plane, "conn", details)

    await plane.remove(store)
    assert await plane.secret("conn") is None
    assert await plane.user.get(state_ref(ref_of(store))) is None


async def test_the_state_secret_goes_when_a_user_forces_the_object_away(plane):
    store = await plane.add_ready("Store", "data", {"keyed": True})
    state = await plane.user.get(state_ref(ref_of(store)))
    await plane.annotate(store, names.PAUSED, "true")
    await plane.fails(store, "paused")
    await plane.edit(store, {"metadata": {"finalizers": None}})
    await plane.remove(store)

    await plane.gone(state)


async def test_a_state_secret_is_held_for_its_object_but_not_once_that_was_forced_away_unseen(
    plane,
):
    stores = [await plane.add_ready("Store", name, {"keyed": True}) for name in ("kept", "forced")]
    states = [await plane.user.get(state_ref(ref_of(each))) for each in stores]
    await plane.stop()
    await plane.edit(stores[1], {"metadata": {"finalizers": None}})
    await plane.remove(stores[1])
    for each in states:  # As the garbage collector does, or the deletion of their namespace.
        await plane.user.delete(each)
    await plane.start()

    await plane.gone(states[1])
    await plane.polls(stores[0], 2)
    assert (await plane.get(states[0]))["data"] == states[0]["data"]


async def test_a_secret_of_someone_else_is_left_alone(plane):
    await plane.add_ready("Store", "first", **CONN)
    await plane.put_secret("mine", {"note": b"by hand"})
    second = await plane.add("Store", "second", **CONN)
    third = await plane.add("Store", "third", writeConnectionSecretToRef={"name": "mine"})

    await plane.fails(second, "already exists and belongs to Store first")
    await plane.fails(third, "already exists and has no owner")
    await plane.remove(second)
    await plane.remove(third)
    assert await plane.secret_data("conn") == {"endpoint": b"first"}
    assert await plane.secret_data("mine") == {"note": b"by hand"}


async def test_a_renamed_secret_has_every_key_and_the_old_one_goes(plane):
    store = await plane.add_ready("Store", "data", **CONN)
    await plane.edit(await plane.secret("conn"), {"stringData": {"earlier": "value"}})
    await plane.edit(store, {"spec": {"writeConnectionSecretToRef": {"name": "renamed"}}})

    await plane.ready(store)
    assert await plane.secret_data("renamed") == {"endpoint": b"data", "earlier": b"value"}
    assert await plane.secret("conn") is None
    await plane.assert_quiet(store)


async def test_a_new_password_reaches_the_cloud_and_then_the_connection_secret(plane, cloud):
    source = {"passwordSecretRef": {"name": "source", "key": "word"}}
    store = await plane.add("Store", "data", source, notes=HOURLY, **CONN)
    await plane.fails(store, f"passwordSecretRef: Secret {plane.namespace}/source does not exist")
    await plane.put_secret("source", {"word": b"first-word"})
    await plane.ready(store)

    gate = cloud.hold("update")
    await plane.put_secret("source", {"word": b"second-word"})
    await eventually(lambda: cloud.count("update"))
    assert (await plane.secret_data("conn"))["password"] == b"first-word"
    gate.set()
    await holds(plane, "conn", {"endpoint": b"data", "password": b"second-word"})
    assert cloud.things["data"].password == b"second-word"


async def test_a_secret_that_is_also_the_source_is_shared_and_never_taken_over(plane, cloud):
    owners = [controller_reference(plane.config)]
    await plane.put_secret("conn", {"password": b"first-word"}, ownerReferences=owners)
    source = {"passwordSecretRef": {"name": "conn", "key": "password"}}
    store = await plane.add_ready("Store", "data", source, **CONN)
    await plane.put_secret("conn", {"password": b"second-word"}, ownerReferences=owners)

    await eventually(lambda: cloud.things["data"].password == b"second-word")
    await plane.assert_quiet(store)
    await plane.remove(store)
    assert await plane.secret_data("conn") == {"endpoint": b"data", "password": b"second-word"}
    assert controller_of(await plane.secret("conn")) == owners[0]


async def test_a_password_is_generated_once_and_only_where_there_is_none(plane, cloud):
    await plane.put_secret("mine", {"given": b"by-hand"})
    for name, key in [("new", "word"), ("mine", "word"), ("mine", "given")]:
        parameters = {"autoGeneratePassword": True, "passwordSecretRef": {"name": name, "key": key}}
        store = await plane.add_ready("Store", f"{name}-{key}", parameters)
        assert cloud.things[f"{name}-{key}"].password == (await plane.secret_data(name))[key]

    assert sorted(len(each.password) for each in cloud.things.values()) == [7, 27, 27]
    assert "ownerReferences" not in (await plane.secret("mine"))["metadata"]
    await plane.assert_quiet(store)


async def test_secrets_reach_no_status_event_or_log(plane, cloud, caplog):
    await plane.put_secret("source", {"word": b"hunter2-hunter2"})
    encoded = base64.b64encode(b"hunter2-hunter2").decode()
    text = f"bad password hunter2-hunter2 ({encoded}) for account-one"
    cloud.fail("create", Retry(text))
    cloud.fail("observe", RuntimeError(text))
    source = {"passwordSecretRef": {"name": "source", "key": "word"}}
    store = await plane.add("Store", "data", source)
    reported = [await plane.fails(store, "internal error")]
    del cloud.hooks["observe"]
    reported.append(await plane.fails(store, "create failed: bad password (redacted)"))

    async def events():
        found = await plane.user.select(Kind("v1", "Event"), None, plane.namespace)
        return any("create failed" in each["message"] for each in found) and found

    everything = repr([reported[0]["status"], reported[1]["status"], await eventually(events)])
    assert "RuntimeError" in caplog.text
    # The toy cloud's credential is also its account's id, which the audit log rightly shows.
    for secret in ("hunter2", encoded[:12], "for account-one"):
        assert secret not in everything + caplog.text


async def test_a_missing_provider_config_is_named_and_awaited(plane):
    config = {"kind": "ProviderConfig", "name": "later"}
    store = await plane.add("Store", "data", providerConfigRef=config, notes=HOURLY)
    await plane.fails(store, f"ProviderConfig not found: ProviderConfig {plane.namespace}/later")
    await plane.configure("later")

    await plane.ready(store)


async def test_a_tenant_gets_no_ambient_identity_and_no_foreign_secret(plane, cloud):
    await plane.put_secret("admin", {"account": b"root"}, namespace=names.SYSTEM_NAMESPACE)
    await plane.runtime.cache.confirm(ref_of(await plane.configure(source="IRSA")))
    store = await plane.add("Store", "data")
    await plane.fails(store, "spec.credentials.source IRSA would borrow")

    await plane.configure(secretRef={"name": "admin", "namespace": names.SYSTEM_NAMESPACE})
    await plane.fails(store, f"Secret {plane.namespace}/admin, which ProviderConfig")
    assert not cloud.calls


async def test_a_cluster_scoped_resource_uses_the_namespaces_that_it_names(plane, cloud):
    def cluster(kind, name, spec):
        return {"apiVersion": CLUSTER, "kind": kind, "metadata": {"name": name}, "spec": spec}

    await plane.apply(cluster("ProviderConfig", "default", {"credentials": {"source": "IRSA"}}))
    target = {"name": "conn", "namespace": plane.namespace}
    spec = {"forProvider": {}, "writeConnectionSecretToRef": target, "deletionPolicy": "Orphan"}
    store = await plane.ready(await plane.apply(cluster("Store", "wide", spec)))

    assert await plane.secret_data("conn") == {"endpoint": b"wide"}
    await plane.edit(store, {"spec": {"writeConnectionSecretToRef": {"namespace": "nowhere"}}})
    await plane.fails(store, "cannot publish connection details to Secret nowhere/conn")
    await plane.remove(store)
    assert "wide" in cloud.things


async def test_a_secret_of_init_provider_is_needed_only_to_create(plane, cloud):
    initial = {"initProvider": {"passwordSecretRef": {"name": "first", "key": "word"}}}
    secrets = plane.runtime.cache.informer(SECRET)
    store = await plane.add("Store", "data", **initial)
    await plane.fails(store, "spec.initProvider.passwordSecretRef: Secret")
    secret = await plane.put_secret("first", {"word": b"the-first"})
    await plane.ready(store)

    await plane.remove(secret)
    await eventually(lambda: (plane.namespace, "first") not in secrets.entries)
    await plane.ready(await plane.add("Store", "data", {"size": 2}, **initial))
    assert (cloud.things["data"].values["size"], cloud.things["data"].password) == (2, b"the-first")

    cloud.things.clear()
    plane.skew = 3600
    await plane.fails(store, "spec.initProvider.passwordSecretRef: Secret")
    assert not cloud.things


async def test_no_second_password_is_generated_for_init_provider(plane):
    initial = {"initProvider": {"passwordSecretRef": {"name": "first", "key": "word"}}}
    store = await plane.add_ready("Store", "data", {"autoGeneratePassword": True}, **initial)
    await plane.remove(await plane.secret("first"))

    await plane.polls(store, 2)
    assert await plane.secret("first") is None

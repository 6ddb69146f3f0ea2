"""Deletion finishes unaided, in order, and only when the cloud says so."""

import pytest

from support.managed import eventually
from tailplane.api import names
from tailplane.api.errors import Retry
from tailplane.api.objects import Kind, finalizers

KEEP = ["Observe", "Create", "Update", "LateInitialize"]


async def held(plane, configs=1):
    async def check():
        return len(finalizers(await plane.secret("credentials"))) == configs

    await eventually(check)


async def released(plane):
    async def check():
        return not finalizers(await plane.secret("credentials"))

    await eventually(check)


@pytest.mark.parametrize("restart", [False, True])
async def test_a_namespace_goes_with_its_config_and_credentials(plane, cloud, restart):
    stores = [await plane.add("Store", f"data-{n}", {"keyed": True}) for n in range(5)]
    for store in stores:
        await plane.ready(store)
    namespace = await plane.user.get(Kind("v1", "Namespace").ref(plane.namespace))
    if restart:
        await plane.stop()
    await plane.user.delete(namespace)
    if restart:

        async def all_are_going():
            objects = [await plane.get(plane.config), await plane.secret("credentials")]
            return all("deletionTimestamp" in each["metadata"] for each in objects)

        await eventually(all_are_going)
        await plane.start()

    await plane.gone(namespace)
    assert not cloud.things


async def test_a_config_waits_for_its_users_even_those_of_a_kind_not_yet_served(plane, cloud):
    store = await plane.add_ready("Store", "data")
    await plane.user.delete(plane.config)
    config = await plane.condition(plane.config, "Terminating", "True")
    assert config["status"]["users"] == 1
    await plane.stop()
    await plane.start(serve=lambda offer: offer.kind == "Network")
    other = await plane.configure("other")
    await held(plane, configs=2)  # Else its delete may overtake its finalizer.
    await plane.remove(other)
    assert await plane.get(plane.config)
    await plane.stop()
    await plane.start()

    await plane.remove(store)
    await plane.gone(plane.config)
    assert not cloud.things
    await released(plane)


async def test_credentials_are_released_by_a_config_that_went_without_its_finalizer(plane):
    await plane.add_ready("Store", "data")
    await plane.user.delete(plane.config)
    await plane.edit(plane.config, {"metadata": {"finalizers": None}})

    await released(plane)


async def test_credentials_without_users_can_be_deleted_or_swapped(plane):
    await plane.remove(await plane.secret("credentials"))
    await plane.configure()
    await held(plane)
    await plane.configure(secretRef={"name": "another"})
    await released(plane)


async def test_the_object_stays_until_the_cloud_confirms(plane, cloud):
    store = await plane.add_ready("Store", "data")
    cloud.fail("observe", Retry("connection refused"))
    cloud.fail("delete", Retry("403 Forbidden"))
    await plane.user.delete(store)
    await plane.fails(store, "observe failed: connection refused")
    del cloud.hooks["observe"]
    await plane.fails(store, "delete failed: 403 Forbidden")
    cloud.false_misses = 1
    cloud.hooks.clear()

    await plane.gone(store)
    assert not cloud.things


async def test_missing_inputs_do_not_hold_up_deletion(plane, cloud):
    source = await plane.put_secret("source", {"word": b"some-word"})
    store = await plane.add_ready(
        "Store", "a", {"passwordSecretRef": {"name": "source", "key": "word"}}
    )
    waiting = await plane.add("Store", "b", {"networkIdRef": {"name": "never"}})
    await plane.fails(waiting, "never does not exist")
    await plane.edit(waiting, {"metadata": {"finalizers": [names.MANAGED_FINALIZER]}})
    await plane.remove(source)

    await plane.remove(store)
    await plane.remove(waiting)
    assert not cloud.things


async def test_orphan_keeps_the_tags_and_retain_removes_only_them(plane, cloud):
    notes = {names.DELETION_POLICY: "Retain", names.POLL_INTERVAL: "1h"}
    orphan = await plane.add_ready("Store", "orphan", managementPolicies=KEEP)
    retained = await plane.add_ready(
        "Store", "kept", {"size": 1}, managementPolicies=KEEP, notes=notes
    )
    cloud.things["kept"].values["size"] = 9
    await plane.remove(orphan)
    await plane.remove(retained)

    assert cloud.things["orphan"].tags["tailplane-name"] == "orphan"
    assert (cloud.things["kept"].tags, cloud.things["kept"].values["size"]) == ({}, 9)
    await plane.add_ready("Store", "heir", notes={names.EXTERNAL_NAME: "kept"})


async def test_the_resource_outlives_the_finalizers_of_others(plane, cloud):
    store = await plane.add_ready("Store", "data")
    await plane.edit(
        store, {"metadata": {"finalizers": [*finalizers(store), "example.org/backup"]}}
    )
    await plane.user.delete(store)
    await plane.fails(store, "finalizers of others: example.org/backup")
    assert cloud.things

    await plane.edit(store, {"metadata": {"finalizers": finalizers(store)}})
    await plane.gone(store)
    assert not cloud.things

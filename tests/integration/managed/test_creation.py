"""No duplicate and no leak, whatever happens during a create."""

import asyncio

import pytest

from support.cloud import Thing
from support.managed import eventually
from tailplane.api import names
from tailplane.api.errors import Retry
from tailplane.api.objects import annotations, finalizers
from tailplane.engine.external import Observation, Outcome
from tailplane.engine.managed import absence

UNKNOWN = "cannot determine creation result"


async def test_a_create_costs_three_writes_and_is_then_quiet_across_a_restart(plane, cloud):
    network = await plane.add_ready("Network", "main", {"size": 1})

    assert plane.writes.count("Network") == 3
    assert annotations(network)[names.EXTERNAL_NAME] == "net-1"
    assert finalizers(network) == [names.MANAGED_FINALIZER]
    assert network["status"]["atProvider"]["size"] == 1
    tags = cloud.things["net-1"].tags
    assert (tags["tailplane-name"], tags["tailplane-namespace"]) == ("main", plane.namespace)
    await plane.assert_quiet(network)
    await plane.stop()
    plane.writes.clear()
    await plane.start()
    await plane.polls(network)
    assert "Network" not in plane.writes


@pytest.mark.parametrize("kind", ["Network", "Store"])
async def test_killed_after_the_cloud_acted_recovers_unaided(plane, cloud, kind):
    cloud.hold("created")
    obj = await plane.add(kind, "main")
    await eventually(lambda: cloud.things)
    await plane.kill()
    await plane.start()

    await plane.ready(obj)
    assert list(cloud.things) == [await plane.external_name(obj)]
    assert cloud.count("create") == 1


async def test_an_unknown_create_is_closed_before_retain_removes_its_token(plane, cloud):
    async def lose_the_answer(_):
        cloud.things["net-1"].tags = {}
        return Outcome(error=Retry("the connection broke"))

    cloud.hold("created")
    obj = await plane.add("Network", "main", notes={names.DELETION_POLICY: "Retain"})
    await eventually(lambda: cloud.things)
    await plane.kill()
    await plane.user.delete(obj)
    cloud.hooks["update"] = lose_the_answer
    await plane.start()

    await plane.gone(obj)
    assert cloud.things["net-1"].tags == {}


async def test_a_create_that_was_cut_off_before_its_tags_gets_them(plane, cloud):
    cloud.hold("created")
    store = await plane.add("Store", "data")
    await eventually(lambda: cloud.things)
    await plane.kill()
    cloud.things["data"].tags = {}
    await plane.start()

    await plane.ready(store)
    assert cloud.things["data"].tags["tailplane-name"] == "data"


async def test_killed_before_the_cloud_acted_repeats_only_a_named_create(plane, cloud):
    cloud.hold("create")
    network, store = await plane.add("Network", "main"), await plane.add("Store", "data")
    await eventually(lambda: cloud.count("create") == 2)
    await plane.kill()
    cloud.hooks.clear()
    await plane.start()

    await plane.ready(store)
    await plane.fails(network, UNKNOWN)
    assert list(cloud.things) == ["data"]
    await plane.annotate(network, names.EXTERNAL_CREATE_PENDING, None)
    await plane.ready(network)
    assert len(cloud.things) == 2


async def test_a_create_without_an_answer_stops_with_its_cause_and_holds_the_object(plane, cloud):
    cloud.fail("create", Retry("connection reset"))
    network = await plane.add("Network", "main")

    await plane.fails(network, "safe to proceed (create failed: connection reset)")
    await plane.user.delete(network)
    await plane.condition(network, "Ready", "False")
    await plane.fails(network, UNKNOWN)
    assert cloud.count("create") == 1


async def test_a_refused_create_is_retried(plane, cloud):
    async def refuse(_):
        return Outcome(error=Retry("quota exceeded"), refused=True)

    cloud.hooks["create"] = refuse
    network = await plane.add("Network", "main")
    await plane.fails(network, "create failed: quota exceeded")
    cloud.hooks.clear()

    await plane.ready(network)
    assert len(cloud.things) == 1


async def test_a_create_that_fails_halfway_is_finished_by_an_update(plane, cloud):
    async def halfway(resource):
        cloud.things["net-half"] = Thing({}, resource.tags)
        return Outcome(Observation("net-half"), Retry("cannot set the size"))

    cloud.hooks["create"] = halfway
    await plane.add_ready("Network", "main", {"size": 3})

    assert {name: each.values["size"] for name, each in cloud.things.items()} == {"net-half": 3}


async def test_an_edit_during_a_create_loses_neither_the_id_nor_the_edit(plane, cloud):
    gate = cloud.hold("created")
    network = await plane.add("Network", "main", {"size": 1})
    await eventually(lambda: cloud.things)
    await plane.edit(network, {"spec": {"forProvider": {"size": 2, "tier": "gold"}}})
    gate.set()

    await plane.ready(network)
    assert [(each.values["size"], each.values["tier"]) for each in cloud.things.values()] == [
        (2, "gold")
    ]


async def test_a_deletion_during_a_create_leaks_nothing(plane, cloud):
    gate = cloud.hold("created")
    network = await plane.add("Network", "main")
    await eventually(lambda: cloud.things)
    await plane.user.delete(network)
    gate.set()

    await plane.gone(network)
    assert not cloud.things


async def test_a_shutdown_waits_for_a_create(plane, cloud):
    gate = cloud.hold("created")
    network = await plane.add("Network", "main")
    await plane.condition(network, "Synced", "Unknown")
    stopping = asyncio.create_task(plane.stop())
    await eventually(lambda: not plane.runtime.loops)
    gate.set()
    await stopping

    assert await plane.external_name(network) == "net-1"


async def test_slow_creates_hold_up_nobody(plane, cloud):
    gate = asyncio.Event()

    async def slow(resource):
        if resource.external_name != "quick":
            await gate.wait()

    cloud.hooks["create"] = slow
    for number in range(40):
        await plane.add("Store", f"slow-{number}")

    await plane.add_ready("Store", "quick")
    assert list(cloud.things) == ["quick"]
    gate.set()


async def test_a_restored_object_keeps_its_resource_in_another_control_plane(plane, cloud):
    policies = ["Observe", "Create", "Update", "Delete"]
    backup = await plane.add_ready("Network", "main", {"size": 1}, managementPolicies=policies)
    await plane.stop()
    await plane.edit(backup, {"metadata": {"finalizers": None}})
    await plane.remove(backup)
    restored = await plane.add(
        "Network", "main", {"size": 2}, notes=annotations(backup), managementPolicies=policies
    )
    await plane.start(control_plane="elsewhere")

    await plane.ready(restored)
    assert [each.values["size"] for each in cloud.things.values()] == [2]


async def test_one_false_not_found_creates_nothing(plane, cloud):
    store = await plane.add_ready("Store", "data")
    cloud.false_misses = 1
    for number in range(5):
        await plane.annotate(store, "example.org/touched", str(number))
    await plane.polls(store)

    assert (cloud.count("create"), cloud.count("delete")) == (1, 0)


async def test_one_false_not_found_does_not_turn_an_adoption_into_a_create(plane, cloud):
    cloud.things["net-old"], cloud.false_misses = Thing({}), 1
    network = await plane.add_ready("Network", "main", notes={names.EXTERNAL_NAME: "net-old"})

    assert (annotations(network)[names.EXTERNAL_NAME], cloud.count("create")) == ("net-old", 0)


@pytest.mark.parametrize(
    "lost",
    [{"annotations": {names.EXTERNAL_NAME: ""}}, {"annotations": None, "finalizers": None}],
    ids=["blanked", "replaced"],
)
async def test_an_id_that_is_taken_off_its_object_comes_back(plane, cloud, lost):
    network = await plane.add_ready("Network", "main")
    plane.skew = absence.GRACE
    await plane.edit(network, {"metadata": lost})

    await plane.until(network, lambda each: annotations(each).get(names.EXTERNAL_NAME))
    assert list(cloud.things) == ["net-1"]


async def test_a_resource_that_is_gone_comes_back_but_an_id_only_after_the_grace(plane, cloud):
    network, store = await plane.add_ready("Network", "main"), await plane.add("Store", "data")
    await plane.ready(store)
    cloud.things.clear()

    await eventually(lambda: "data" in cloud.things)
    assert list(cloud.things) == ["data"]
    plane.skew = absence.GRACE
    await plane.annotate(network, "example.org/touched", "1")
    await eventually(lambda: "net-2" in cloud.things)

    async def renamed():
        return await plane.external_name(network) == "net-2"

    await eventually(renamed)
    await plane.annotate(network, names.EXTERNAL_NAME, "net-1")
    await plane.fails(network, "set it to net-2")


async def test_many_vanishing_together_halts_until_asked_even_across_a_restart(plane, cloud):
    stores = [await plane.add("Store", f"data-{number}") for number in range(absence.MANY)]
    for store in stores:
        await plane.ready(store)
    cloud.things.clear()
    for store in stores:
        await plane.fails(store, "so are many others")
    await plane.stop()
    await plane.start()

    await plane.annotate(stores[0], names.RECONCILE_REQUESTED_AT, "now")
    assert (await plane.ready(stores[0]))["status"]["lastHandledReconcileAt"] == "now"
    assert list(cloud.things) == ["data-0"]


async def test_another_account_behind_the_secret_stops_the_resource(plane, cloud):
    store = await plane.add_ready("Store", "data")
    await plane.put_secret("credentials", {"account": b"two"})
    await plane.fails(store, "now lead to account two")
    things, cloud.things = cloud.things, {}
    await plane.user.delete(store)
    await plane.condition(store, "Ready", "False")
    assert cloud.count("create") == 1

    cloud.things = things
    await plane.put_secret("credentials", {"account": b"account-one"})
    await plane.gone(store)
    assert not cloud.things


@pytest.mark.parametrize("kind", ["Network", "Store"])
async def test_an_edited_external_name_leaves_no_resource_behind_unless_asked(plane, cloud, kind):
    obj = await plane.add_ready(kind, "main")
    (former,) = cloud.things
    plane.skew = 3600  # Past the grace after a create.
    await plane.annotate(obj, names.EXTERNAL_NAME, "mistyped")
    await plane.fails(obj, f"{former} would be left behind")
    await plane.user.delete(obj)
    await plane.fails(obj, f"{former} would be left behind")
    assert list(cloud.things) == [former]

    await plane.annotate(obj, names.EXTERNAL_NAME, former)
    await plane.gone(obj)
    assert not cloud.things

    obj = await plane.add_ready(kind, "other")
    plane.skew = 7200
    notes = {names.EXTERNAL_NAME: "renamed", names.RECONCILE_REQUESTED_AT: "now"}
    await plane.edit(obj, {"metadata": {"annotations": notes}})
    await eventually(lambda: len(cloud.things) == 2)

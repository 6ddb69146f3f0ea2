"""Drift records, conflicts, report-only mode and freezes, on the managed loop alone."""

import asyncio

import pytest
from msgspec.structs import replace
from prometheus_client import REGISTRY

import support.cloud
from support.cloud import NAMESPACED
from support.managed import eventually
from tailplane.api import conditions, names
from tailplane.api.names import NAMESPACE
from tailplane.api.objects import Kind, annotations
from tailplane.controllers.managed import passes
from tailplane.engine.freeze import EVERYWHERE, FREEZE, REPORT_ONLY, SYSTEM
from tailplane.engine.managed.drift import DRIFT, REPAIRS, WINDOW
from tailplane.engine.managed.policy import open_request
from tailplane.workflows.drift import differences, objects_in, refreshed
from tailplane.workflows.lookup import Lookup

HOURLY = {names.POLL_INTERVAL: "1h"}


async def repairs(plane):
    async def recorded():
        found = await plane.user.select(Kind("v1", "Event"), None, plane.namespace)
        return [each["message"] for each in found if each["reason"] == "RepairedDrift"]

    return await eventually(recorded)


async def drift(plane, cloud, store, **values):
    """Returns once it has been repaired."""
    thing = cloud.things[store["metadata"]["name"]]
    before = dict(thing.values)
    thing.values |= values
    await eventually(lambda: thing.values == before)
    await plane.polls(store, 1)


async def test_a_repair_is_recorded_and_an_edit_is_not(plane, cloud, monkeypatch):
    monkeypatch.setattr("tailplane.telemetry.metrics.enabled", True)
    series = {"gvk": f"{NAMESPACED}, Kind=Store", "field": "size", "outcome": "repaired"}
    before = REGISTRY.get_sample_value("tailplane_drift_total", series) or 0
    await plane.add_ready("Store", "data", {"size": 1})
    store = await plane.add_ready("Store", "data", {"size": 2})
    await drift(plane, cloud, store, size=9)

    (message,) = await repairs(plane)
    assert message.startswith("Repaired drift at 20")
    assert message.endswith("Z: spec.forProvider.size")
    assert REGISTRY.get_sample_value("tailplane_drift_total", series) == before + 1
    assert DRIFT not in annotations(await plane.get(store))


async def test_a_new_password_is_no_drift_even_across_a_restart(plane, cloud):
    await plane.put_secret("login", {"password": b"first-one"})
    selector = {"passwordSecretRef": {"name": "login", "key": "password"}}
    store = await plane.add_ready("Store", "data", selector, notes={REPORT_ONLY: "true"})
    await plane.stop()
    await plane.put_secret("login", {"password": b"second-one"})
    await plane.start()
    await eventually(lambda: cloud.things["data"].password == b"second-one")

    await plane.polls(store, 1)
    cloud.things["data"].password = b"by-hand"
    store = await plane.condition(store, "Drifted", "True", "passwordSecretRef")
    assert '"passwordSecretRef":""' in annotations(store)[DRIFT]
    await plane.put_secret("login", {"password": b"third-one"})
    await eventually(lambda: cloud.things["data"].password == b"third-one")


async def test_a_field_that_keeps_changing_back_is_a_conflict(plane, cloud):
    store = await plane.add_ready("Store", "data", {"size": 1, "colour": "red"})
    await drift(plane, cloud, store, size=9, colour="blue")
    await drift(plane, cloud, store, size=9)
    assert conditions.find(await plane.get(store), "Conflict") is None
    await drift(plane, cloud, store, size=9)

    store = await plane.condition(store, "Conflict", "True", "changing spec.forProvider.size:")
    assert [(each.type, each.field) for each in differences(store)] == [("Conflict", "size")]
    await plane.stop()
    await plane.start()
    await plane.assert_quiet(store)
    assert conditions.is_true(await plane.get(store), "Conflict")

    plane.skew += WINDOW
    await plane.polls(store, 2)
    store = await plane.get(store)
    assert conditions.find(store, "Conflict") is None
    assert DRIFT not in annotations(store)


async def test_report_only_keeps_drift_through_edits_and_restarts(plane, cloud):
    notes, wanted = {REPORT_ONLY: "true"}, {"size": 1, "colour": "red", "shape": "round"}
    store = await plane.add_ready("Store", "data", wanted, notes=notes)
    values = cloud.things["data"].values
    values["size"] = 9
    del values["shape"]
    store = await plane.condition(store, "Drifted", "True", "shape, spec.forProvider.size")
    found = [(each.field, each.wanted, each.actual, each.reason) for each in differences(store)]
    assert found == [("shape", "round", None, "ReportOnly"), ("size", 1, 9, "ReportOnly")]
    await plane.assert_quiet(store)

    await plane.stop()
    wanted["colour"] = "green"
    await plane.add("Store", "data", wanted, notes=notes)
    await plane.start()
    await plane.ready(store)
    assert (values["colour"], values["size"], values.get("shape")) == ("green", 9, None)

    await plane.add_ready("Store", "data", wanted | {"size": 3}, notes=notes)
    assert (values["size"], values.get("shape")) == (3, None)
    await plane.annotate(store, REPORT_ONLY, None)
    await eventually(lambda: values.get("shape") == "round")
    await plane.polls(store, 1)
    assert conditions.find(await plane.get(store), "Drifted") is None


async def test_report_only_does_not_bring_back_what_was_deleted(plane, cloud, monkeypatch):
    monkeypatch.setattr("tailplane.engine.managed.absence.READ_SPACING", 0.05)
    store = await plane.add_ready("Store", "data", notes={REPORT_ONLY: "true"})
    del cloud.things["data"]
    store = await plane.condition(store, "Drifted", "True", "Deleted outside")
    assert [each.type for each in differences(store)] == ["Deleted"]
    assert cloud.count("create") == 1

    await plane.annotate(store, REPORT_ONLY, None)
    assert DRIFT not in annotations(await plane.ready(store))
    assert "the resource was gone" in (await repairs(plane))[0]


@pytest.mark.parametrize("everything", [False, True])
async def test_a_freeze_holds_every_change_and_ends_without_a_poll(plane, cloud, everything):
    edited, drifted, deleted = [
        await plane.add_ready("Store", name, {"size": 1}, notes=HOURLY) for name in "abc"
    ]
    scope = await plane.user.get(SYSTEM if everything else NAMESPACE.ref(plane.namespace))
    key, name = FREEZE + EVERYWHERE * everything, "everything" if everything else "Namespace team-"
    await plane.annotate(scope, key, "incident 7")
    try:
        await plane.runtime.cache.confirm(NAMESPACE.ref(scope["metadata"]["name"]))
        cloud.calls.clear()
        cloud.things["b"].values["size"] = 9
        await plane.annotate(drifted, names.RECONCILE_REQUESTED_AT, "now")
        await plane.add("Store", "a", {"size": 2}, notes=HOURLY)
        await plane.user.delete(deleted)
        new = await plane.add("Store", "d", notes=HOURLY)
        held = [
            await plane.fails(each, f"freeze on {name}") for each in (edited, drifted, deleted, new)
        ]
        assert "(incident 7)" in conditions.find(held[0], "Synced")["message"]
        assert cloud.count("create", "update", "delete") == 0
        types = [[each.type for each in differences(obj)] for obj in held]
        assert types == [["Edited"], ["Changed"], ["Held"], ["Held"]]
    finally:
        await plane.annotate(scope, key, None)
    for each in (edited, drifted, new):
        await plane.ready(each)
    await plane.gone(deleted)
    assert {name: thing.values.get("size") for name, thing in cloud.things.items()} == {
        "a": 2,
        "b": 1,
        "d": None,
    }


async def test_a_deletion_that_follows_a_freeze_drops_the_update_that_it_held(plane, cloud):
    notes = {names.DELETION_POLICY: "Orphan", names.POLL_INTERVAL: "1h"}
    obj = await plane.add_ready("Store", "main", {"size": 1}, notes=notes)
    frozen = {"annotations": {FREEZE: "true"}}
    await plane.edit(obj, {"metadata": frozen, "spec": {"forProvider": {"size": 2}}})
    await plane.fails(obj, "held by the freeze")
    gate, reads = cloud.hold("observe"), cloud.count("observe")
    await plane.annotate(obj, FREEZE, None)
    await eventually(lambda: cloud.count("observe") > reads)
    await plane.user.delete(obj)
    gate.set()

    await plane.gone(obj)
    assert cloud.things["main"].values["size"] == 1


async def test_a_watched_resource_in_conflict_is_not_repaired_without_pause(
    plane, cloud, monkeypatch
):
    async def changed_back():
        cloud.things["data"].values["size"] = 2
        return True

    def watching(*args):
        return replace(seen(*args), changed=changed_back)

    seen = support.cloud._Session._seen
    monkeypatch.setattr(support.cloud._Session, "_seen", watching)
    monkeypatch.setattr(passes, "TRUCE", 3600)
    store = await plane.add("Store", "data", {"size": 1}, notes={names.POLL_INTERVAL: "1h"})

    await plane.condition(store, "Conflict", "True")
    await asyncio.sleep(0.5)
    assert cloud.count("update") == REPAIRS


async def test_a_refresh_outlasts_resources_that_go_or_are_paused_meanwhile(plane, monkeypatch):
    going, paused, _ = [await plane.add_ready("Store", each) for each in ("a", "b", "c")]

    async def outdated_list(*arguments):
        monkeypatch.setattr("tailplane.workflows.drift.objects_in", objects_in)
        listed = await objects_in(*arguments)
        await plane.remove(going)
        await plane.annotate(paused, names.PAUSED, "true")
        await plane.fails(paused, "paused")
        return listed

    monkeypatch.setattr("tailplane.workflows.drift.objects_in", outdated_list)
    found = await refreshed(await Lookup.of(plane.user), plane.namespace, 60)
    answered = {each["metadata"]["name"]: not open_request(each) for each in found}
    assert all(names.RECONCILE_REQUESTED_AT in annotations(each) for each in found)
    assert answered == {"b": False, "c": True}

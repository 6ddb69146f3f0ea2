"""Plans for Objects and Releases, which must leave the other cluster alone."""

from support.charts import Repository
from support.clusters import RELEASE, config_map, make, secret, synced, wrapped
from support.planning import fields, only, plan


def test_an_object_is_planned_also_in_a_freeze(hub, target):
    before, after = (wrapped("planned", config_map("planned", v=v)) for v in ("1", "2"))
    created = only(plan(hub, before), "Object")
    assert (created.action, created.external) == ("create", True)
    assert target.get(config_map("planned")) is None

    stored = synced(hub, hub.apply(before))
    assert not plan(hub, before).has_changes
    hub.annotate(stored, {"tailplane.io/freeze": "incident"})
    for report in (plan(hub, delete=[before]), plan(hub, after)):
        change = only(report, "Object")
        assert change.notes == ["it would be held by the freeze on Object planned (incident)"]
    assert fields(change) == {"spec.forProvider.manifest.data.v": ("1", "2")}
    assert target.get(config_map("planned"))["data"] == {"v": "1"}
    hub.annotate(stored, {"tailplane.io/freeze": None})
    hub.remove(stored)


def test_the_plan_of_a_wrapped_secret_shows_no_value(hub):
    before, after = (wrapped("hush", secret("hush", "default", p=f"hunter{n}")) for n in (1, 2))
    reports = [plan(hub, before)]
    stored = synced(hub, hub.apply(before))
    reports.append(plan(hub, after))
    assert [only(each, "Object").action for each in reports] == ["create", "update"]
    assert "hunter" not in repr(reports) and "aHVudGVy" not in repr(reports)
    hub.remove(stored)


def test_a_release_is_planned(hub, target):
    with Repository() as server:
        chart = {"repository": server.url, "name": "demo", "version": "1.0.0"}
        place = {"chart": chart, "namespace": "default"}
        before, after = (
            make(RELEASE, "foreseen", spec={"forProvider": place | {"values": {"a": n}}})
            for n in (1, 2)
        )
        assert only(plan(hub, before), "Release").action == "create"
        assert target.get(config_map("foreseen")) is None
        stored = synced(hub, hub.apply(before))
        installed = target.get(config_map("foreseen"))
        assert fields(only(plan(hub, after), "Release")) == {"spec.forProvider.values.a": (1, 2)}
        assert target.get(config_map("foreseen")) == installed
        hub.remove(stored)

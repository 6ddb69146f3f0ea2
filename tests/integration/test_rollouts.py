"""Staged rollouts, steered by the `rollout` command."""

import json

import pytest

from support.composing import CONFIG_MAP, child, obj
from support.waiting import until
from tailplane.api.objects import dig, ref_of
from tailplane.api.types.rollout import ROLLOUT
from tailplane.engine.rollout.stage import rank
from tailplane.kube.errors import Invalid


def settings(version, ready='"True"'):
    return child("settings", f"data: {{version: {version}}}", ready=ready)


class Fleet:
    def __init__(self, platform, command):
        self.platform, self.plane, self._command = platform, platform.plane, command
        self.name = f"app.{platform.group}"
        self.ref = ROLLOUT.ref(self.name)
        platform.define()

    def policy(self, *waves, **spec):
        spec = {"waves": list(waves), "soak": "0s", **spec}
        return self.plane.apply(obj(*ROLLOUT, self.name, spec=spec))

    def start(self, count, *waves, template=None, **spec):
        """The first two XRs are canaries."""
        self.platform.compose(template or settings("one"))
        labels = [{"ring": "canary" if n < 2 else "rest"} for n in range(count)]
        xrs = [self.platform.create(f"x{n}", metadata={"labels": labels[n]}) for n in range(count)]
        for xr in xrs:
            self.plane.ready(xr)
        self.plane.ready(self.policy(*waves, **spec))
        return xrs

    def versions(self):
        """The XRs by the version in their ConfigMaps."""
        found = {}
        for each in self.plane.select(CONFIG_MAP, None, self.platform.namespace):
            if version := dig(each, "data", "version"):
                found.setdefault(version, set()).add(each["metadata"]["ownerReferences"][0]["name"])
        return found

    def counts(self):
        return {version: len(names) for version, names in self.versions().items()}

    def says(self, text):
        return self.plane.condition(self.ref, "Ready", "False", text)

    def time_out(self):
        """A short timeout from the start would race with the XRs."""
        self.plane.patch(self.ref, {"spec": {"timeout": "1s"}})

    def run(self, verb, *more):
        return self._command("rollout", verb, self.name, *more)


@pytest.fixture
def fleet(platform, command, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(platform.plane.kubeconfig))
    made = Fleet(platform, command)
    yield made
    if made.plane.get(made.ref):
        made.plane.delete(made.ref)


def test_a_bad_composition_for_100_xrs_stops_in_the_first_wave_and_is_undone(fleet):
    xrs = fleet.start(100, {"percent": 5}, {"percent": 50})
    fleet.platform.compose(settings("bad", ready='"False"'))
    until(lambda: fleet.counts() == {"one": 95, "bad": 5})
    fleet.time_out()
    watched = fleet.run("status", "--wait")
    assert watched.status == 1
    assert "Wave 1 failed: 5 of 5 XRs are not healthy" in watched.out
    assert fleet.counts() == {"one": 95, "bad": 5}

    with fleet.plane.stopped():
        late = fleet.platform.create("late")
    fleet.plane.ready(late)
    fleet.plane.settle()
    assert fleet.counts() == {"one": 96, "bad": 5}

    assert fleet.run("undo").status == 0
    for xr in xrs:
        fleet.plane.ready(xr)
    assert fleet.counts() == {"one": 101}
    (shown,) = json.loads(fleet.run("status", "-o", "json").out)
    assert (shown["phase"], shown["updated"], shown["total"]) == ("Undone", 0, 101)


def test_waves_follow_labels_then_shares_and_wait_for_soak_and_pause(fleet):
    canaries = {"matchLabels": {"ring": "canary"}, "soak": "1h"}
    xrs = fleet.start(8, canaries, {"percent": 75, "soak": "1h"})
    pinned = fleet.platform.create("pinned", crossplane={"compositionUpdatePolicy": "Manual"})
    fleet.plane.ready(pinned)
    fleet.platform.compose(settings("two"))
    fleet.says("Wave 1 is healthy, and soaks for 1h")
    assert fleet.versions()["two"] == {"x0", "x1"}

    assert fleet.run("pause").status == 0
    fleet.policy(canaries | {"soak": "0s"}, {"percent": 75, "soak": "1h"})
    assert fleet.plane.condition(fleet.ref, "Ready", "False")["status"]["phase"] == "Paused"
    assert fleet.counts()["two"] == 2
    assert fleet.run("resume").status == 0
    fleet.says("Wave 2 is healthy")
    by_rank = sorted(map(ref_of, xrs), key=rank)
    assert fleet.versions()["two"] == {"x0", "x1", *(each.name for each in by_rank[:6])}

    fleet.policy(canaries, {"percent": 75})
    assert fleet.run("status", "--wait").status == 0
    assert fleet.versions()["one"] == {"pinned"}
    assert fleet.run("undo").status == 0
    until(lambda: fleet.counts() == {"one": 9})
    fleet.plane.delete(fleet.ref)
    until(lambda: fleet.counts() == {"one": 1, "two": 8})


def test_a_ready_left_over_from_the_old_revision_does_not_pass_a_wave(fleet):
    """The XR stays Ready and Synced. Only the nested XR's failure to follow shows the fault."""
    platform = fleet.platform
    platform.define("Part")
    platform.compose('{{ if $xr.spec.broken }}{{ fail "cannot" }}{{ end }}', kind="Part")

    def parts(version, broken):
        part = child("part", f"spec: {{broken: {broken}}}", "Part", platform.api_version)
        return settings(version) + part

    fleet.start(3, {"percent": 1}, template=parts("one", "false"), onFailure="Undo")
    platform.compose(parts("bad", "true"))
    fleet.says("cannot")
    fleet.time_out()
    rollout = fleet.plane.wait(fleet.ref, lambda each: each["status"]["phase"] == "Undone")
    assert "Wave 1 failed: 1 of 1 XRs are not healthy. Part team-" in rollout["status"]["message"]
    until(lambda: fleet.counts() == {"one": 3})

    fleet.plane.patch(fleet.ref, {"spec": {"timeout": "1h"}})
    platform.compose(parts("fixed", "false"))
    assert fleet.run("status", "--wait").status == 0
    assert fleet.counts() == {"fixed": 3}


def test_a_wave_whose_labels_match_nothing_halts_and_a_revert_needs_no_waves(fleet):
    fleet.start(2, {"matchLabels": {"ring": "misspelt"}}, {"percent": 50, "soak": "1h"})
    assert "has no revision to return to" in fleet.run("undo").err
    fleet.platform.compose(settings("two"))
    fleet.says("Wave 1 has no XR with its labels")
    assert fleet.counts() == {"one": 2}
    fleet.run("resume")
    fleet.says("Wave 2 is healthy")

    fleet.platform.compose(settings("one"))
    assert fleet.run("status", "--wait").status == 0
    until(lambda: fleet.counts() == {"one": 2})


def test_bad_input_is_named(fleet):
    assert "has no Rollout" in fleet.run("pause").err
    for wrong in ({"soak": "soon"}, {"maxUnhealthy": "most"}, {"maxUnhealthy": -1}):
        with pytest.raises(Invalid, match=f"spec.{next(iter(wrong))}"):
            fleet.policy({"percent": 10}, **wrong)
    fleet.policy({"percent": 10}, maxUnhealthy="5%")
    assert f'Composition "{fleet.name}" does not exist' in fleet.run("status", "--wait").err

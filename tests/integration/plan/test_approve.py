"""`tailplane approve`, and the approvals of XRs and XRDs."""

import io
import json
import sys

import pytest

from support.api import Api
from support.approving import approve, pending_for, waiting
from support.composing import child, obj
from support.planning import bind, user_kubeconfig
from support.waiting import until
from tailplane.api.objects import dig, is_deleting
from tailplane.api.types.approval import APPROVAL, PENDING_CHANGE
from tailplane.kube.errors import ApiError


def with_database(platform):
    xrd = platform.define()
    platform.define("Database")
    database = child("db", "spec: {forProvider: {}}", "Database", platform.api_version)
    platform.compose("{{ if $xr.spec.db }}" + database + "{{ end }}")
    xr = platform.plane.ready(platform.create(db=True))
    return xrd, xr, platform.children(xr)["db"]


def test_only_an_approver_lets_a_dropped_database_go(plane, platform, command, monkeypatch):
    here = platform.namespace
    bind(plane, here, "planners", "tailplane-plan")
    bind(plane, here, "approvers", "tailplane-approve")
    planner, approver = (
        user_kubeconfig(plane, "pat", "planners"),
        user_kubeconfig(plane, "ada", "approvers"),
    )
    _, xr, database = with_database(platform)

    def run(kubeconfig, *arguments):
        return command("approve", "--kubeconfig", kubeconfig, "-n", here, *arguments)

    plane.patch(xr, {"spec": {"db": False}})
    waiting(plane, xr)
    plane.patch(xr, {"spec": {"db": True}})
    until(lambda: "No change waits" in run(planner).out)

    plane.patch(xr, {"spec": {"db": False}})
    pending = waiting(plane, xr)
    name, digest = pending.metadata["name"], pending.spec.digest
    assert f"tailplane approve -n {here} {name}" in run(approver).out
    (listed,) = json.loads(run(approver, "-o", "json").out)
    assert (listed["name"], listed["digest"]) == (name, digest)
    shown = run(approver, "app/one")
    assert shown.status == 1 and f"- Database {here}/" in shown.out and digest in shown.err
    assert "another digest" in run(approver, name, "--digest", "0" * 32).err
    assert "forbidden" in run(planner, name, "--digest", digest).err
    spec = {"subject": plane.get(PENDING_CHANGE.ref(name, here))["spec"]["change"]["subject"]}
    forged = obj(*APPROVAL, name, here, spec=spec | {"digest": digest, "approver": "the-boss"})
    with Api(approver) as ada, pytest.raises(ApiError, match=r"spec\.approver must be"):
        ada.apply(forged)
    assert not is_deleting(plane.get(database))

    for answer, status in (("y\n", 1), ("yes\n", 0)):
        terminal = io.StringIO(answer)
        terminal.isatty = lambda: True
        monkeypatch.setattr(sys, "stdin", terminal)
        assert run(approver, name).status == status
    plane.gone(database)
    plane.condition(xr, "Synced")
    until(lambda: not plane.select(APPROVAL, {}, here))
    assert '"approver":"ada"' in plane.daemon.log


def test_a_plan_that_was_edited_cannot_be_approved(plane, platform, command):
    _, xr, _ = with_database(platform)
    plane.patch(xr, {"spec": {"db": False}})
    pending = waiting(plane, xr)
    ref = PENDING_CHANGE.ref(pending.metadata["name"], platform.namespace)
    plane.condition(
        plane.annotate(xr, {"crossplane.io/paused": "true"}), "Synced", "False", "paused"
    )
    plane.patch(ref, {"spec": {"change": {"plan": ["nothing much"]}}})
    arguments = ("-n", ref.namespace, ref.name, "--digest", pending.spec.digest)
    assert "was altered" in command("approve", "--kubeconfig", plane.kubeconfig, *arguments).err

    plane.annotate(xr, {"crossplane.io/paused": None})
    plane.delete(xr)
    plane.gone(ref)


def test_deleting_an_xrd_asks_again_when_more_would_go(plane, platform):
    xrd, _, database = with_database(platform)
    plane.delete(xrd)
    first = waiting(plane, xrd)
    with plane.stopped():
        approve(plane, xrd)
        late = obj(
            platform.api_version, "Database", "late", platform.namespace, spec={"forProvider": {}}
        )
        plane.apply(late)
        listed = {
            "resourceRefs": [{"apiVersion": late["apiVersion"], "kind": "Database", "name": "late"}]
        }
        platform.create(
            "two", metadata={"annotations": {"crossplane.io/paused": "true"}}, crossplane=listed
        )
    until(lambda: len(waiting(plane, xrd).spec.change.plan) == len(first.spec.change.plan) + 1)
    assert not is_deleting(plane.get(database))
    approve(plane, xrd)
    plane.gone(database)


def test_a_schema_that_would_drop_stored_fields_waits(plane, platform):
    def declaring(*names):
        version = xrd["spec"]["versions"][0]
        spec = {"type": "object", "properties": {name: {"type": "integer"} for name in names}}
        version["schema"]["openAPIV3Schema"]["properties"]["spec"] = spec
        return plane.patch(xrd, {"spec": {"versions": [version]}})

    xrd = platform.define()
    platform.compose(child("a", "data: {size: '{{ $xr.spec.size }}'}"))
    xr = plane.ready(platform.create(size=1, old=2))
    plane.condition(declaring("size", "old", "unused"), "Established")
    plane.condition(declaring("size", "old"), "Established")

    plane.condition(declaring("size"), "Established", "False", "would drop spec.old from App")
    plane.restart()
    plane.patch(xr, {"spec": {"size": 5}})
    until(lambda: platform.children(xr)["a"]["data"] == {"size": "5"})
    assert plane.get(xr)["spec"]["old"] == 2
    plane.condition(declaring("size", "old"), "Established")
    until(lambda: plane.call(pending_for(plane.client, xrd)) is None)

    declaring("size")
    approve(plane, xrd)
    plane.condition(xrd, "Established")
    until(lambda: dig(plane.get(xr), "spec", "old") is None)

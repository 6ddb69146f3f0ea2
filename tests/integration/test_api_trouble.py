"""XRs while the API server fails requests, or its watches lag."""

import itertools
import signal

import pytest

from support.api_proxy import ApiProxy
from support.cluster import cluster_servers
from support.composing import child, obj, template_step
from support.plane import Daemon, Plane
from support.waiting import until
from tailplane.api import conditions
from tailplane.api.composite import composed_refs
from tailplane.api.objects import ref_of

CUSTOM = """
---
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: ClaimConditions
conditions: [{type: Custom, status: "True", reason: Fine, message: "{{ $xr.spec.note }}"}]
"""
ENVIRONMENT = ("apiextensions.crossplane.io/v1beta1", "EnvironmentConfig")


@pytest.fixture(scope="module")
def plane():
    with cluster_servers() as cluster, Plane(cluster, None) as plane:
        plane.proxy = ApiProxy(cluster.kubeconfig)
        plane.call(plane.proxy.start())
        plane.daemon = Daemon(plane.proxy.kubeconfig)
        plane.daemon.start()
        yield plane
        plane.daemon.stop(signal.SIGKILL)
        plane.call(plane.proxy.stop())
        assert "Traceback" not in plane.daemon.log


@pytest.fixture
def proxy(plane, platform):
    yield plane.proxy
    plane.proxy.fails, plane.proxy.failed, plane.proxy.watch_delay = lambda _: False, [], 0


def test_status_settles_and_never_goes_back_while_watches_lag(plane, platform, proxy):
    platform.define()
    fails = '{{ if $xr.spec.broken }}{{ fail "broken" }}{{ end }}'
    platform.compose(fails, CUSTOM + child("a", "data: {note: '{{ $xr.spec.note }}'}"))
    first = plane.ready(platform.create(note="hello"))
    proxy.watch_delay = 1

    xr = plane.ready(plane.patch(first, {"spec": {"note": ""}}))
    assert "message" not in conditions.find(xr, "Custom")
    plane.settle(quiet=1.5)
    since = conditions.find(first, "Custom")["lastTransitionTime"]
    assert conditions.find(plane.get(xr), "Custom")["lastTransitionTime"] == since

    foreign = {"type": "Theirs", "status": "True", "reason": "Mine", "lastTransitionTime": since}
    status = {"conditions": [*xr["status"]["conditions"], foreign]}
    plane.call(plane.client.update_status(plane.get(xr), status, "someone"))
    plane.condition(plane.patch(xr, {"spec": {"broken": True}}), "Synced", "False")
    plane.settle(quiet=1.5)
    assert conditions.find(plane.get(xr), "Theirs") == foreign

    synced = [conditions.find(each, "Synced") for each in [first, *plane.history(first)]]
    for before, after in itertools.pairwise(synced):
        assert before["observedGeneration"] <= after["observedGeneration"]
        if before["status"] == after["status"]:
            assert before["lastTransitionTime"] == after["lastTransitionTime"]


def test_a_failed_look_up_is_an_error_and_not_an_empty_list(plane, platform, proxy):
    plane.apply(obj(*ENVIRONMENT, platform.namespace, data={}))
    wanted = dict(zip(("apiVersion", "kind"), ENVIRONMENT, strict=True))
    wanted |= {"requirementName": "e", "name": platform.namespace}
    text = '{{ if (index .requiredResources "e").items }}' + child("database") + "{{ end }}"
    platform.define()
    platform.compose(template_step(text) | {"requirements": {"requiredResources": [wanted]}})
    xr = plane.ready(platform.create())
    database = platform.children(xr)["database"]

    proxy.fails = lambda request: request.path.endswith("/environmentconfigs")
    plane.restart()  # Until then it has the answer in its cache.
    failed = plane.condition(xr, "Synced", "False", "failed by the test")
    assert composed_refs(failed) == [ref_of(database)]
    proxy.fails = lambda _: False
    plane.condition(xr, "Synced")
    assert plane.get(database) == database


def test_an_xrd_says_that_it_watches_only_once_it_does(plane, platform, proxy):
    def is_of_xrs(request):
        return request.path == f"/apis/{platform.api_version}/apps"

    proxy.fails = is_of_xrs
    xrd = plane.apply(platform.definition())
    plane.condition(xrd, "Established", "False", "failed by the test")
    proxy.fails = lambda request: is_of_xrs(request) and "watch" in request.query
    until(lambda: "watch" in proxy.failed)
    proxy.fails = lambda _: False

    watching = plane.condition(xrd, "Established")
    assert conditions.find(watching, "Established")["reason"] == "WatchingCompositeResource"
    platform.compose(child("a"))
    plane.ready(platform.create())


def test_a_claim_reports_on_an_edit_only_after_its_xr_has(plane, platform, proxy):
    platform.define("XApp", "LegacyCluster", claimNames={"kind": "App", "plural": "apps"})
    platform.compose('{{ if $xr.spec.broken }}{{ fail "broken" }}{{ end }}', kind="XApp")
    claim = obj(platform.api_version, "App", "a", platform.namespace, spec={})
    plane.ready(plane.apply(claim))

    proxy.fails = lambda request: "/xapps/" in request.path and request.path.endswith("/status")
    edited = plane.patch(claim, {"spec": {"broken": True}})
    until(lambda: len(proxy.failed) > 2)
    ready = conditions.find(plane.get(claim), "Ready")
    assert ready["observedGeneration"] < edited["metadata"]["generation"]
    proxy.fails = lambda _: False
    plane.condition(claim, "Ready", "True", "broken")

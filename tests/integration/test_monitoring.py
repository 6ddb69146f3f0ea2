"""Metrics, traces and logs of a control plane that makes a bucket with the real AWS plugin."""

import json
import re
import shutil
import subprocess

import pytest

from support.aws import SECRET_KEY, use_aws
from support.composing import AUTO_READY, Platform, child, obj
from support.emulator import aws_emulator
from support.plane import Daemon, control_plane
from support.proxy import Proxy, fail
from support.shared import CHECKOUT
from support.telemetry import Collector, fetch, free_ports, prometheus
from support.waiting import until

FILES = CHECKOUT / "charts" / "tailplane" / "files"
BUCKET = 'gvk="s3.aws.m.upbound.io/v1beta1, Kind=Bucket"'
TEMPLATE = child(
    "bucket",
    "spec: {forProvider: {region: eu-west-1}}",
    "Bucket",
    "s3.aws.m.upbound.io/v1beta1",
    metadata="name: {{ $xr.spec.bucket }}\n  namespace: default",
    ready=None,
)


@pytest.fixture(scope="module")
def collector():
    with Collector("grpc") as running:
        yield running


@pytest.fixture(scope="module")
def address():
    return f"127.0.0.1:{free_ports(1)[0]}"


@pytest.fixture(scope="module")
def server(address, tmp_path_factory):
    with prometheus(tmp_path_factory.mktemp("prometheus"), address, FILES / "alerts.yaml") as it:
        yield it


@pytest.fixture(scope="module")
def platform(collector, address, server):
    """Has a claim that is ready, and one whose bucket the cloud refuses, quoting a secret."""
    arguments = f"--metrics-address={address}", "--log-format=json"
    with (
        aws_emulator() as endpoint,
        Proxy(endpoint) as proxy,
        control_plane(*arguments, environment=collector.environment) as plane,
    ):
        use_aws(plane, proxy.url, "s3", "buckets")
        made = Platform(plane)
        made.define("XApp", "LegacyCluster", claimNames={"kind": "App", "plural": "apps"})
        made.compose(TEMPLATE, AUTO_READY, kind="XApp")
        proxy.on("PUT /refused", fail("AccessDenied", 403, f"who is {SECRET_KEY}?"))
        plane.condition(claim(made, "refused"), "Ready", "False", saying="AccessDenied")
        plane.ready(claim(made, "photos"))
        yield made


def claim(platform, name):
    wanted = obj(platform.api_version, "App", name, platform.namespace, spec={"bucket": name})
    return platform.plane.apply(wanted)


def attributes(span):
    return {each.key: each.value.string_value for each in span.attributes}


def test_prometheus_gets_the_state_of_every_kind(platform, server):
    expected = {
        f"crossplane_managed_resource_exists{{{BUCKET}}}": [2],
        f"crossplane_managed_resource_ready{{{BUCKET}}}": [1],
        f"crossplane_managed_resource_synced{{{BUCKET}}}": [1],
        f'crossplane_managed_resource_status{{{BUCKET}, ready="False", synced="False"}}': [1],
        f"crossplane_managed_resource_first_time_to_readiness_seconds_count{{{BUCKET}}}": [1],
        'crossplane_resource_claims_total{ready="True"}': [1],
        "sum(crossplane_resource_claims_total)": [2],
        "sum(tailplane_composite_resource_status)": [2],
        'tailplane_provider_calls_total{operation="create", result="success"}': [1],
        'leader_election_master_status{name="tailplane"}': [1],
        f'count(workqueue_depth{{controller="composite/xapps.{platform.group}"}})': [1],
        'count(ALERTS{alertname="TailplaneResourcesNotSynced", alertstate="pending"})': [1],
    }
    for query, values in expected.items():
        until(lambda query=query, values=values: server.values(query) == values)
    (group,) = server.api("rules")["groups"]
    assert {rule["health"] for rule in group["rules"]} == {"ok"}


def test_every_panel_has_data_and_every_alert_reads_metrics_that_exist(platform, server):
    for panel in json.loads((FILES / "dashboard.json").read_text())["panels"]:
        query = panel["targets"][0]["expr"].replace("$job", "tailplane")
        until(lambda query=query: server.values(query.replace("$__rate_interval", "1m")))

    rules = (FILES / "alerts.yaml").read_text()
    named = set(re.findall(r"\b(?:crossplane|tailplane|workqueue|controller|leader)_\w+", rules))
    named.remove("controller_runtime_reconcile_errors_total")  # It appears with the first error.
    assert named <= set(server.api("label/__name__/values"))


def test_one_trace_leads_from_the_claim_through_the_function_to_the_cloud(platform, collector):
    chain = until(lambda: collector.ancestry("provider create", lambda span: not span.status.code))
    assert [span.name for span in chain] == [
        "reconcile App",
        "reconcile XApp",
        "reconcile Bucket",
        "sync Bucket",
        "provider create",
    ]
    assert attributes(chain[-2])["object.name"] == "photos"
    assert len({span.trace_id for span in chain}) == 1
    below_xr = [span.name for span in collector.spans() if span.parent_span_id == chain[-4].span_id]
    assert {"function function-go-templating", "function function-auto-ready", "PATCH"} <= {
        *below_xr
    }


def test_a_failure_shows_everywhere_and_the_secret_in_it_nowhere(platform, collector, address):
    failed = until(lambda: collector.ancestry("provider create", lambda span: span.status.code))
    assert attributes(failed[-2])["object.name"] == "refused"
    metrics = fetch(f"http://{address}/metrics")[1]
    assert 'operation="create",result="error"' in metrics

    log = platform.plane.daemon.log
    assert SECRET_KEY not in log + metrics
    assert not any(SECRET_KEY.encode() in batch for batch in collector.batches)


def test_log_lines_are_json_and_name_their_object_and_span(platform, collector):
    plane = platform.plane
    plane.apply(obj(platform.api_version, "XApp", "lost", spec={"compositionRef": {"name": "no"}}))

    def about_it():
        lines = map(json.loads, plane.daemon.log.splitlines())
        return next((line for line in lines if line.get("object.name") == "lost"), None)

    line = until(about_it)
    assert line["controller"] == f"composite/xapps.{platform.group}"
    until(lambda: line["span_id"] in (span.span_id.hex() for span in collector.spans()))


def test_spans_also_go_over_http(platform):
    plane = platform.plane
    plane.daemon.stop()
    with Collector("http/protobuf") as collector:
        plane.daemon = Daemon(plane.kubeconfig, environment=collector.environment)
        plane.daemon.start()
        try:
            chain = until(lambda: collector.ancestry("function function-go-templating"))
        finally:
            plane.daemon.stop()
    assert chain[-2].name == "reconcile XApp"


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
def test_alerts_fire_when_they_should_and_only_then():
    cases = CHECKOUT / "tests" / "integration" / "alert_cases.yaml"
    done = subprocess.run(["promtool", "test", "rules", cases], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

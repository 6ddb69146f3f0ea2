"""The released chart on a real API server, with its pods run as their own ServiceAccounts."""

import base64
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from support.api import Api
from support.approving import approve
from support.cluster import cluster_servers
from support.composing import AUTO_READY, CONFIG_MAP, child, obj
from support.planning import only, plan
from support.plugins import Mock
from support.pods import Pod, helm, may, route_to_loopback
from support.registry import oci_registry
from support.shared import CHECKOUT
from support.steps import kcl, python
from support.telemetry import fetch, free_ports
from support.waiting import until
from support.xpkg import Shelf
from tailplane.api import yamltext
from tailplane.api.names import FUNCTION, PROVIDER, SYSTEM_NAMESPACE
from tailplane.api.objects import SECRET, Kind
from tailplane.api.secrets import secret_data
from tailplane.api.types.approval import APPROVAL_POLICY
from tailplane.controllers.rbac.roles import COMPOSER, binding
from tailplane.daemon.authority import AUTHORITY
from tailplane.kube.errors import Forbidden
from tailplane.packages.workload import DEPLOYMENT, SERVICE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs the address 127.0.0.2")

CONTRIB = "registry.invalid/crossplane-contrib"
WEBHOOKS = Kind("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration")
NOP = Kind("nop.crossplane.io/v1alpha1", "NopResource")
RANDOM = "registry.opentofu.org/hashicorp/random:3"
PET = Kind("random.m.tailplane.io/v1alpha1", "Pet")
PETS = {"apiGroup": PET.group, "kind": PET.kind}
READY_AT_ONCE = {
    "conditionAfter": [{"conditionType": "Ready", "conditionStatus": "True", "time": "0s"}],
    "connectionDetails": [{"name": "password", "value": "hunter2"}],
}


def chart_values():
    webhooks, health, metrics = free_ports(3)
    return {
        "webhooks": {"port": webhooks},
        "readiness": {"port": health},
        "metrics": {"port": metrics, "dashboard": {"enabled": True}},
        "provider": {
            "packages": [f"{CONTRIB}/provider-nop:v0.5.0", f"{CONTRIB}/provider-kubernetes:v1.0.0"]
        },
        "function": {
            "packages": [f"{CONTRIB}/function-{name}:v1.0.0" for name in ("kcl", "python")]
        },
        "parts": {"nop": {"providers": ["provider-no*", "random"]}},
    }


def install_release(api, folder):
    release = [sys.executable, CHECKOUT / "tools" / "release_chart.py", folder / "charts"]
    subprocess.run(release, check=True, capture_output=True)
    with Mock(lambda call: (200, (folder / "charts" / call.path[1:]).read_bytes())) as web:
        assert helm(folder, "repo", "add", "stable", web.url).returncode == 0
        done = helm(
            folder,
            *("upgrade", "--install", "crossplane", "stable/tailplane"),
            *("--namespace", SYSTEM_NAMESPACE, "--create-namespace"),
            *("--set", "replicaCount=3", "--set", "args={--debug,--leader-election}"),
            values=chart_values(),
            kubeconfig=api.kubeconfig,
        )
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def plane():
    # A short path, since a Unix socket's is limited.
    with tempfile.TemporaryDirectory() as path, cluster_servers() as cluster:
        folder = Path(path)
        with Api(cluster.kubeconfig) as api:
            install_release(api, folder)
            level = {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
            api.apply(obj("v1", "Namespace", SYSTEM_NAMESPACE, metadata=level))
            route_to_loopback(api, "tailplane-webhooks")
            with (
                Pod(api, "tailplane", folder / "main", "127.0.0.1") as api.main,
                Pod(api, "tailplane-nop", folder / "part", "127.0.0.2") as api.part,
            ):
                until(lambda: "Running against" in api.main.log)
                yield api
            for pod in (api.main, api.part):
                assert [each.returncode for each in pod.processes.values()] == [0] * len(
                    pod.processes
                )
                assert "Traceback" not in pod.log


def test_the_values_of_crossplanes_guides_take_effect(plane):
    assert plane.get(DEPLOYMENT.ref("tailplane", SYSTEM_NAMESPACE))["spec"]["replicas"] == 3
    plane.condition(PROVIDER.ref("crossplane-contrib-provider-nop"), "Healthy")
    plane.condition(FUNCTION.ref("crossplane-contrib-function-kcl"), "Healthy")
    plane.apply(obj(*FUNCTION, "wrong", spec={"package": "127.0.0.1:9/no/such:v1"}))
    until(lambda: "debug" in {json.loads(line)["level"] for line in plane.main.log.splitlines()})
    plane.delete(FUNCTION.ref("wrong"))

    (service,) = plane.select(SERVICE, {"app.kubernetes.io/name": "crossplane"})
    (port,) = (each for each in service["spec"]["ports"] if each["name"] == "metrics")
    url = plane.main.url(plane.main.containers["tailplane"], port["targetPort"])
    assert 'leader_election_master_status{name="tailplane"} 1' in fetch(f"{url}/metrics")[1]


def test_a_claim_gets_its_resource_and_secret_from_the_part_and_goes_again(plane, platform):
    platform.define("XApp", "LegacyCluster", claimNames={"kind": "App", "plural": "apps"})
    secret = {"name": "made", "namespace": platform.namespace}
    spec = json.dumps({"forProvider": READY_AT_ONCE, "writeConnectionSecretToRef": secret})
    platform.compose(
        child("a", f"spec: {spec}", "ClusterNopResource", NOP[0], ready=None),
        AUTO_READY,
        kind="XApp",
    )
    claim = plane.ready(
        plane.apply(obj(platform.api_version, "App", "a", platform.namespace, spec={}))
    )
    assert secret_data(plane.wait(SECRET.ref(**secret))) == {"password": b"hunter2"}

    main, part = (
        fetch(pod.url(pod.containers["tailplane"], "metrics") + "/metrics")[1]
        for pod in (plane.main, plane.part)
    )
    calls, count = 'tailplane_provider_calls_total{gvk="nop', 'managed_resource_exists{gvk="nop'
    assert (calls in main, calls in part) == (False, True)
    assert (count in main, count in part) == (True, False)

    plane.delete(claim)
    plane.gone(SECRET.ref(**secret))


def test_the_part_runs_a_baked_plugin_and_obeys_freezes_and_approvals(plane, platform, command):
    assert command("prefetch", RANDOM).status == 0
    plane.apply(obj(*PROVIDER, "random", spec={"package": RANDOM}))
    plane.apply(obj(*APPROVAL_POLICY, "pets", spec={"actions": ["Delete"], "kinds": [PETS]}))
    plane.apply(obj(f"{PET.group}/v1beta1", "ClusterProviderConfig", "default", spec={}))
    resource = plane.ready(
        plane.apply(obj(*PET, "a", platform.namespace, spec={"forProvider": {}}))
    )
    assert not list(plane.part.folder.glob("cache/programs/*"))
    planned = only(
        plan(plane, obj(*PET, "b", platform.namespace, spec={"forProvider": {}})), PET.kind
    )
    assert planned.action == "create" and "a part runs its provider" in planned.notes[0]

    namespace = obj("v1", "Namespace", platform.namespace)
    plane.annotate(namespace, {"tailplane.io/freeze": "true"})
    plane.delete(resource)
    plane.condition(resource, "Synced", "False", saying="freeze")
    plane.annotate(namespace, {"tailplane.io/freeze": None})
    approve(plane, resource)
    plane.gone(resource)


def test_scripts_run_in_the_container_that_has_no_token_or_not_at_all(plane, platform):
    main, typed = plane.main, {"apiVersion": "example.org/v1", "kind": "Input"}
    assert main.spec["automountServiceAccountToken"] is False
    assert "token" not in [each["name"] for each in main.containers["workers"]["volumeMounts"]]
    source = (
        'items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "a", data.by = "kcl"}]'
    )
    script = """
        import os
        def compose(req, rsp):
            rsp.desired.resources["a"].resource["data"]["parent"] = str(os.getppid())
    """
    platform.define()
    platform.compose(
        *(
            {
                "step": name,
                "functionRef": {"name": f"crossplane-contrib-function-{name}"},
                "input": typed | given,
            }
            for name, given in (("kcl", kcl(source)), ("python", python(script)))
        )
    )
    xr, made = platform.create(), CONFIG_MAP.ref("a", platform.namespace)
    assert plane.wait(made)["data"] == {"by": "kcl", "parent": str(main.processes["workers"].pid)}

    main.processes["workers"].kill()
    plane.condition(platform.create(edited=True), "Synced", "False", saying="do not answer")
    assert not psutil.Process(main.processes["tailplane"].pid).children()
    main.start("workers")
    plane.condition(xr, "Synced")


def test_plans_operations_and_rollouts_have_their_rights(plane, platform, command, tmp_path):
    platform.define()
    platform.compose(child("a", "data: {size: '{{ $xr.spec.size }}'}"))
    xr = plane.ready(platform.create(size=1))
    edited = obj(platform.api_version, "App", "one", platform.namespace, spec={"size": 2})
    (tmp_path / "xr.yaml").write_text(yamltext.dump(edited))
    arguments = "-f", tmp_path / "xr.yaml", "--detailed-exitcode", "--kubeconfig", plane.kubeconfig
    planned = command("plan", *arguments)
    assert (planned.status, "ConfigMap" in planned.out) == (2, True), planned

    platform.compose(child("a", "data: {size: large}"))
    plane.wait(platform.children(xr)["a"], lambda now: now["data"] == {"size": "large"})

    script = f"""
        def operate(req, rsp):
            rsp.desired.resources["a"].resource.update({obj("v1", "ConfigMap", "b", "default")})
    """
    given = {"apiVersion": "example.org/v1", "kind": "Input", **python(script)}
    step = {
        "step": "a",
        "functionRef": {"name": "crossplane-contrib-function-python"},
        "input": given,
    }
    spec = {"mode": "Pipeline", "pipeline": [step]}
    operation = plane.apply(obj("ops.crossplane.io/v1alpha1", "Operation", "once", spec=spec))
    plane.condition(operation, "Succeeded")


def test_a_role_bound_straight_to_the_composer_is_enough(plane, platform):
    rule = {"apiGroups": [""], "resources": ["limitranges"], "verbs": ["*"]}
    role = obj("rbac.authorization.k8s.io/v1", "ClusterRole", "limits", rules=[rule])
    plane.apply(role, binding("limits", COMPOSER))
    platform.define()
    platform.compose(child("a", "spec: {limits: []}", "LimitRange"))
    first = platform.children(xr := plane.ready(platform.create()))["a"]
    plane.delete(first)
    assert plane.wait(first)["metadata"]["uid"] != first["metadata"]["uid"]
    plane.condition(xr, "Synced")


def test_provider_kubernetes_acts_as_its_own_account(plane, platform):
    group = "kubernetes.m.crossplane.io/v1alpha1"
    injected = {"credentials": {"source": "InjectedIdentity"}}
    plane.apply(obj(group, "ClusterProviderConfig", "default", spec=injected))
    manifest = obj("v1", "ConfigMap", "made", platform.namespace)
    wanted = obj(
        group, "Object", "a", SYSTEM_NAMESPACE, spec={"forProvider": {"manifest": manifest}}
    )
    account = f"system:serviceaccount:{SYSTEM_NAMESPACE}:crossplane-contrib-provider-kubernetes"
    plane.condition(plane.apply(wanted), "Synced", "False", saying=f'User "{account}')


def test_a_pulled_provider_gets_its_deployment_and_is_removed_again(plane):
    with oci_registry() as host:
        shelf = Shelf(plane, host)
        shelf.publish("disks", "v1", shelf.crd("Disk"), shelf.webhooks("disks"), kind="Provider")
        package = plane.condition(shelf.install("disks", "v1"), "Installed")
    deployment = plane.wait(DEPLOYMENT.ref(package["status"]["currentRevision"], SYSTEM_NAMESPACE))
    account = deployment["spec"]["template"]["spec"]["serviceAccountName"]
    until(lambda: may(plane, account, "update", shelf.group, "disks"))
    shelf.remove()
    shelf.released("disks")


def test_webhooks_answer_before_and_after_their_authority_is_replaced(plane, platform):
    used = plane.apply(obj("v1", "ConfigMap", "used", platform.namespace))
    spec = {"of": {"apiVersion": "v1", "kind": "ConfigMap", "resourceRef": {"name": "used"}}}
    usage = obj("protection.crossplane.io/v1beta1", "Usage", "a", platform.namespace)
    plane.ready(plane.apply(usage | {"spec": spec | {"reason": "a test"}}))
    registered = WEBHOOKS.ref("crossplane-no-usages")

    def bundle():
        return base64.b64decode(plane.get(registered)["webhooks"][0]["clientConfig"]["caBundle"])

    def is_answered():
        with pytest.raises(Forbidden, match="in-use by 1 usage"):
            plane.delete(used)
        return True

    before = bundle()
    plane.annotate(AUTHORITY, {"tailplane.io/rotate": "now"})
    until(lambda: is_answered() and bundle() != before)
    assert bundle() == secret_data(plane.get(AUTHORITY))["tls.crt"] + before
    assert is_answered()

    # As an API server that has yet to hear of the new authority, and opens a new connection.
    (hook,) = plane.get(registered)["webhooks"]
    hook["clientConfig"]["caBundle"] = base64.b64encode(before + b"\n").decode()
    plane.patch(registered, {"webhooks": [hook]})
    assert all(is_answered() for _ in range(10))


@pytest.mark.parametrize(
    ("account", "verb", "group", "resource"),
    [
        ("tailplane", "get", "", "pods"),
        ("tailplane", "get", "", "nodes"),
        ("tailplane", "delete", "", "namespaces"),
        ("tailplane-nop", "create", "rbac.authorization.k8s.io", "clusterrolebindings"),
        ("tailplane-nop", "create", "apiextensions.crossplane.io", "compositions"),
        ("tailplane-nop", "create", "apps", "deployments"),
        ("tailplane-nop", "create", "tailplane.io", "approvals"),
        ("tailplane-nop", "impersonate", "", "serviceaccounts"),
    ],
)
def test_what_an_account_does_not_need_it_may_not_do(plane, account, verb, group, resource):
    assert may(plane, account, "get", "", "secrets")
    assert not may(plane, account, verb, group, resource)
    assert not may(plane, account, verb, group, resource, SYSTEM_NAMESPACE)

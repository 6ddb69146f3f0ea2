"""Ten common faults, each two levels below a claim, whose own status must name it."""

import pytest

from support.composing import AUTO_READY, Platform, child, obj
from support.emulator import aws_emulator
from support.plane import control_plane
from support.plugins import aws_config, install_provider, store_config
from support.proxy import Proxy, fail
from tailplane.api.conditions import find
from tailplane.api.objects import ref_of
from tailplane.workflows.diagnosis import advice_for

TEMPLATE = """
{{ if $xr.spec.broken }}{{ fail "no size is given" }}{{ end }}
{{ with $xr.spec.made }}
""" + child(
    "made",
    "{{ toYaml .body }}",
    "{{ .kind }}",
    "{{ .apiVersion }}",
    "namespace: default\n  name: {{ .name }}",
    ready=None,
)
POLICIES = "admissionregistration.k8s.io/v1"


def made(name, kind="VPC", config="default", **parameters):
    uses = {"kind": "ClusterProviderConfig", "name": config}
    spec = {"forProvider": {"region": "eu-west-1", **parameters}, "providerConfigRef": uses}
    api_version = "ec2.aws.m.upbound.io/v1beta1"
    return {"made": {"apiVersion": api_version, "kind": kind, "name": name, "body": {"spec": spec}}}


def config_map(name, data):
    return {"made": {"apiVersion": "v1", "kind": "ConfigMap", "name": name, "body": {"data": data}}}


SPECS = {
    "credentials": made("credentials", config="stale", cidrBlock="10.1.0.0/16"),
    "config": made("config", config="absent", cidrBlock="10.2.0.0/16"),
    "reference": made("reference", "Subnet", cidrBlock="10.3.0.0/24", vpcIdRef={"name": "none"}),
    "refusal": made("refusal", cidrBlock="10.4.0.0/16"),
    "throttling": made("throttling", config="busy", cidrBlock="10.5.0.0/16"),
    "template": {"broken": True},
    "invalid": config_map("invalid", {"not a key": "x"}),
    "admission": config_map("denied", {}),
    "immutable": made("immutable", cidrBlock="10.6.0.0/16"),
    "deletion": made("deletion", cidrBlock="10.7.0.0/16"),
    "usage": config_map("used", {}),
}


def creates(block):
    return lambda call: call.name == "CreateVpc" and call.params["CidrBlock"] == block


@pytest.fixture(scope="module")
def proxy():
    with aws_emulator() as endpoint, Proxy(endpoint) as running:
        running.on(lambda call: call.scope[0] == "stale", fail("AuthFailure", 401))
        running.on(creates("10.4.0.0/16"), fail("VpcLimitExceeded"))
        running.on(creates("10.5.0.0/16"), fail("RequestLimitExceeded", 503))
        running.on("DeleteVpc", fail("OperationNotPermitted"))
        yield running


@pytest.fixture(scope="module")
def plane(proxy):
    with control_plane() as running:
        deny_config_map(running, "denied")
        kinds = [f"{plural}.ec2.aws.m.upbound.io" for plural in ("vpcs", "subnets")]
        install_provider(running, "xpkg.upbound.io/upbound/provider-aws-ec2:v2.1.0", activate=kinds)
        for name in ("default", "stale", "busy"):
            store_config(running, "aws", aws_config(proxy.url, name), name)
        yield running


def deny_config_map(plane, name):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}
    policy = {
        "matchConstraints": {"resourceRules": [rule | {"operations": ["CREATE"]}]},
        "validations": [{"expression": f"object.metadata.name != '{name}'", "message": "not here"}],
    }
    binding = {"policyName": name, "validationActions": ["Deny"]}
    plane.apply(
        obj(POLICIES, "ValidatingAdmissionPolicy", name, spec=policy),
        obj(POLICIES, "ValidatingAdmissionPolicyBinding", name, spec=binding),
    )


@pytest.fixture(scope="module")
def claims(plane):
    platform = Platform(plane)
    platform.define(scope="LegacyCluster", claimNames={"kind": "Order", "plural": "orders"})
    platform.compose(TEMPLATE + "{{ end }}", AUTO_READY)
    waits = {"compositeDeletePolicy": "Foreground"}
    return {
        name: plane.apply(obj(platform.api_version, "Order", name, "default", spec=spec | waits))
        for name, spec in SPECS.items()
    }


def check(plane, claim, blocked, said, advised):
    def named(now):
        cause = (find(now, "Ready") or {}).get("message", "").partition("Cause: ")[2]
        return cause.startswith(blocked) and said in cause and cause

    cause = named(plane.wait(claim, named, timeout=120))
    assert "hunter2" not in cause
    assert advised in advice_for(ref_of(claim), cause)


@pytest.mark.parametrize(
    ("fault", "blocked", "said", "advised"),
    [
        (
            "config",
            "VPC default/config, since",
            "ClusterProviderConfig absent",
            "providerConfigRef",
        ),
        ("reference", "Subnet default/reference, since", "VPC default/none", "refers to"),
        ("template", "App template-", "no size is given", "tailplane explain"),
        ("invalid", "App invalid-", "a valid config key", "Composition"),
        ("admission", "App admission-", "not here", "admission policy"),
        ("credentials", "VPC default/credentials, since", "AuthFailure", "credentials"),
        ("refusal", "VPC default/refusal, since", "VpcLimitExceeded", "quota"),
        ("throttling", "VPC default/throttling, since", "RequestLimitExceeded", "slows down"),
    ],
)
def test_what_keeps_a_claim_from_coming_up(plane, claims, fault, blocked, said, advised):
    check(plane, claims[fault], blocked, said, advised)


def test_an_edit_of_an_immutable_field(plane, claims):
    claim = plane.ready(claims["immutable"])
    plane.patch(claim, {"spec": made("immutable", cidrBlock="10.8.0.0/16")})
    check(plane, claim, "VPC default/immutable, since", "cidrBlock cannot change", "back")


def test_a_deletion_that_the_cloud_refuses(plane, claims):
    claim = plane.ready(claims["deletion"])
    plane.delete(claim)
    plane.condition(claim, "Ready", "False")
    # The garbage collector takes up to 30 s to notice a new kind.
    plane.delete(obj("ec2.aws.m.upbound.io/v1beta1", "VPC", "deletion", "default"))
    check(plane, claim, "VPC default/deletion, since", "OperationNotPermitted", "permissions")


def test_a_deletion_that_a_usage_or_a_finalizer_holds(plane, claims):
    claim, used = plane.ready(claims["usage"]), obj("v1", "ConfigMap", "used", "default")
    of = {"apiVersion": "v1", "kind": "ConfigMap", "resourceRef": {"name": "used"}}
    spec = {"of": of, "reason": "kept"}
    usage = plane.apply(obj("protection.crossplane.io/v1beta1", "Usage", "u", "default", spec=spec))
    plane.ready(usage)
    plane.patch(used, {"metadata": {"finalizers": ["example.org/backup"]}})
    plane.delete(claim)
    check(plane, claim, "ConfigMap default/used", "a Usage protects it", "Usage")
    plane.delete(usage)
    plane.gone(usage)
    plane.delete(used)
    check(plane, claim, "ConfigMap default/used, since", "example.org/backup", "controller")

"""Resources come from OpenTofu, are frozen, released and deleted: real plugin, emulated cloud."""

import json
import re
from pathlib import Path

import pytest

from support.composing import AUTO_READY, CONFIG_MAP, Platform, child, obj
from support.emulator import aws_client
from support.plane import OFFLINE, control_plane
from support.plugins import install_provider
from support.proxy import hold_call
from support.tofu import Tofu
from support.waiting import until
from tailplane.api import names, yamltext
from tailplane.api.objects import SECRET, Kind, annotations, dig, ref_of

REGION = "eu-west-1"
EC2 = "ec2.aws.m.upbound.io/v1beta1"
KINDS = {
    "ec2": ["vpcs", "subnets", "securitygroups", "securitygroupingressrules"],
    "iam": ["roles", "policies", "rolepolicyattachments"],
    "s3": ["buckets"],
    "ssm": ["parameters"],
    "cloudwatchlogs": ["groups"],
}
SECRETS = ("correct-horse", "battery-staple")


def is_mutation(call):
    return not re.match(r"(Describe|Get|List)\w|(GET|HEAD) ", call.name)


@pytest.fixture
def proxy(module_proxy):
    module_proxy.reset()
    return module_proxy


@pytest.fixture
def ec2(endpoint):
    return aws_client(endpoint, "ec2", REGION)


@pytest.fixture(scope="module")
def plane(module_proxy):
    with control_plane() as running:
        packages = [f"xpkg.upbound.io/upbound/provider-aws-{each}:v2.1.0" for each in KINDS]
        crds = [f"{plural}.{key}.aws.m.upbound.io" for key in KINDS for plural in KINDS[key]]
        install_provider(running, *packages, activate=[*crds, "vpcs.ec2.aws.upbound.io"])
        keys = "[default]\naws_access_key_id = test\naws_secret_access_key = hunter2"
        running.apply(obj("v1", "Secret", "aws", "default", stringData={"key": keys}))
        selector = {"name": "aws", "namespace": "default", "key": "key"}
        spec = {
            "credentials": {"source": "Secret", "secretRef": selector},
            "endpoint": {"url": {"type": "Static", "static": module_proxy.url}},
        }
        running.apply(
            obj("aws.m.upbound.io/v1beta1", "ClusterProviderConfig", "default", spec=spec)
        )
        running.apply(obj("aws.upbound.io/v1beta1", "ProviderConfig", "default", spec=spec))
        yield running


@pytest.fixture
def tailplane(plane, command, monkeypatch):
    for name, value in {**OFFLINE, "KUBECONFIG": str(plane.kubeconfig)}.items():
        monkeypatch.setenv(name, value)
    return command


def settle(plane, objects):
    for each in objects:
        plane.apply(each)
    return [plane.condition(each, "Synced") and plane.ready(each) for each in objects]


def test_a_state_of_50_resources_is_taken_over_with_no_mutation(
    plane, proxy, endpoint, tailplane, tmp_path
):
    estate = tmp_path / "estate.tf"
    estate.write_text(Path(__file__).with_name("estate.tf").read_text())
    tofu = Tofu(tmp_path, endpoint)
    assert "50 added" in tofu.run("apply", "-auto-approve", "-parallelism=25")
    state, removed = tmp_path / "terraform.tfstate", tmp_path / "removed.tf"
    assert all(secret in state.read_text() for secret in SECRETS)

    done = tailplane("import", "--state", state, "--removed", removed, "--create-secrets")
    assert done.status == 0, done.err
    assert not any(secret in done.out + done.err for secret in SECRETS)
    assert "aws_iam_role.app[0]: tags holds a secret" in done.err
    assert "aws_ssm_parameter.password[0]: description holds a secret" in done.err
    manifests = yamltext.load_all(done.out)
    assert (len(manifests), len({each["kind"] for each in manifests})) == (50, 10)
    specs = {(each["kind"], each["metadata"]["name"]): each["spec"] for each in manifests}
    assert specs["Subnet", "private-3"]["forProvider"]["vpcIdRef"] == {"name": "main-shop"}
    assert specs["VPC", "main-mail"]["forProvider"]["cidrBlock"] == "10.2.0.0/16"
    assert specs["RolePolicyAttachment", "app-1"] == {
        "forProvider": {"policyArnRef": {"name": "app-1"}, "roleRef": {"name": "app-1"}},
        "managementPolicies": ["Observe"],
    }
    settle(plane, manifests)

    estate.unlink()
    plan = tofu.run("plan", "-refresh=false")
    assert "0 to destroy, 50 to forget" in plan

    for each in manifests:
        del each["spec"]["managementPolicies"]
    (promotion := tmp_path / "promoted.yaml").write_text(yamltext.dump_all(manifests))
    planned = json.loads(tailplane("plan", "-f", promotion, "-o", "json").out)
    assert sum(len(each["objects"]) for each in planned["changes"]) == 50
    assert [each for each in planned["changes"] if each["external"] or each["error"]] == []
    promoted = settle(plane, manifests)
    assert all(each["spec"]["managementPolicies"] == ["*"] for each in promoted)
    assert tailplane("drift", "--refresh").out == "Nothing differs.\n"
    assert proxy.count() > 150
    assert [call.name for call in proxy.calls if is_mutation(call)] == []
    events = plane.select(Kind("v1", "Event"))
    assert [each["message"] for each in events if "Updated" in each["reason"]] == []


def test_ids_are_imported_and_a_second_object_in_any_scope_is_refused(plane, proxy, ec2, tailplane):
    vpc = ec2.create_vpc(CidrBlock="10.5.0.0/16")["Vpc"]["VpcId"]
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.5.1.0/24")["Subnet"]["SubnetId"]
    ids = f"vpc.ec2.aws={vpc}", f"aws_subnet={subnet}", "aws_vpc=vpc-00000000000000000"
    done = tailplane("import", *ids, "--set", f"region={REGION}", "--manage")
    assert done.status == 1
    assert "vpc-00000000000000000: not imported: external resource does not exist" in done.err
    network, part = manifests = yamltext.load_all(done.out)
    assert network["spec"]["forProvider"]["cidrBlock"] == "10.5.0.0/16"
    assert part["spec"]["forProvider"]["vpcIdRef"] == {"name": vpc}
    settle(plane, manifests)

    notes = {"annotations": {names.EXTERNAL_NAME: vpc}}
    spec = {"forProvider": {"region": REGION, "tags": {"mine": "yes"}}}
    twin = plane.apply(obj("ec2.aws.upbound.io/v1beta1", "VPC", "twin", metadata=notes, spec=spec))
    plane.condition(twin, "Synced", "False", f"belongs to VPC default/{vpc}")
    plane.delete(twin)
    plane.gone(twin)
    assert proxy.count(is_mutation) == 0
    left = plane.select(Kind(EC2, "VPC"))
    assert not [each for each in left if each["metadata"]["name"].startswith("import-")]


@pytest.fixture
def site(plane):
    """An App composes a VPC and a Zone; that composes a Subnet, a security group and its rule."""
    platform = Platform(plane)
    platform.define("Zone")
    platform.define()

    def resource(kind, fields, more=""):
        body = f"spec:\n  forProvider: {{region: {REGION}, {fields}}}\n  {more}"
        return child(kind.lower(), body, kind, EC2, f"name: {kind.lower()}", ready=None)

    rule = "cidrIpv4: 10.0.0.0/8, ipProtocol: tcp, fromPort: 1, toPort: 2"
    platform.compose(
        resource("Subnet", "cidrBlock: 10.7.1.0/24, vpcIdRef: {name: vpc}")
        + resource("SecurityGroup", f"name: {platform.namespace}, vpcIdRef: {{name: vpc}}")
        + resource(
            "SecurityGroupIngressRule", f"{rule}, securityGroupIdRef: {{name: securitygroup}}"
        ),
        AUTO_READY,
        kind="Zone",
    )
    secret = "writeConnectionSecretToRef: {name: network}"
    platform.compose(
        resource("VPC", "cidrBlock: 10.7.0.0/16, tags: {team: blue}", secret)
        + child("zone", "spec: {}", "Zone", platform.api_version, "name: zone", ready=None)
        + child("settings", "data: {size: small}", metadata="name: settings"),
        AUTO_READY,
    )
    platform.app = plane.ready(platform.create())
    platform.vpc = plane.get(Kind(EC2, "VPC").ref("vpc", platform.namespace))
    platform.vpc_id = annotations(platform.vpc)[names.EXTERNAL_NAME]
    return platform


def tags_of(ec2, vpc):
    (found,) = ec2.describe_vpcs(VpcIds=[vpc])["Vpcs"]
    return {each["Key"]: each["Value"] for each in found["Tags"]}


def test_deletion_runs_in_order_through_nested_xrs_and_a_restart(plane, site, proxy):
    with plane.stopped():
        plane.delete(site.vpc)  # So its kind has work at once, before the others are watched.
        plane.delete(site.app)
        held = proxy.on("RevokeSecurityGroupIngress", hold_call)
    assert held.reached.wait(60)
    plane.gone(Kind(EC2, "Subnet").ref("subnet", site.namespace))
    plane.condition(site.vpc, "Synced", "False", "waits for what refers to it: SecurityGroup")
    held.release()
    plane.gone(site.vpc)
    deletions = [call.name for call in proxy.calls if call.name.startswith("Delete")]
    assert deletions == ["DeleteSubnet", "DeleteSecurityGroup", "DeleteVpc"]


def test_a_frozen_tree_shows_its_drift_and_is_then_released_whole(
    plane, site, proxy, ec2, tailplane
):
    target = f"app.{site.group}/one", "-n", site.namespace
    assert tailplane("freeze", *target, "--reason", "incident 7").status == 0
    listed = json.loads(tailplane("freeze", "-o", "json").out)
    assert listed == [{"on": str(ref_of(site.app)), "mode": "frozen", "reason": "incident 7"}]
    plane.settle()
    ec2.create_tags(Resources=[site.vpc_id], Tags=[{"Key": "team", "Value": "red"}])
    settings = plane.patch(CONFIG_MAP.ref("settings", site.namespace), {"data": {"size": "large"}})
    plane.condition(site.app, "Synced", "False", "held by the freeze")
    proxy.reset()
    shown = tailplane("drift", "-n", site.namespace, "--refresh", "--detailed-exitcode")
    assert shown.status == 2
    assert 'tags.team: is "red", should be "blue"' in shown.out
    assert '"settings": its update is held by the freeze on App' in shown.out
    assert (proxy.count(is_mutation), plane.get(settings)["data"]) == (0, {"size": "large"})

    assert tailplane("unfreeze", *target).status == 0
    until(lambda: tags_of(ec2, site.vpc_id)["team"] == "blue")
    plane.wait(settings, lambda each: each["data"] == {"size": "small"})
    until(lambda: any("Repaired drift at" in each for each in plane.events(site.vpc)))

    assert "would be made again by App one" in tailplane("release", "zone/zone", *target[1:]).err
    done = tailplane("release", *target)
    assert done.status == 0, done.err
    assert site.vpc_id in done.out
    assert plane.get(site.app) is None
    assert plane.select(Kind(EC2, "Subnet"), None, site.namespace) == []
    assert tags_of(ec2, site.vpc_id) == {"team": "blue"}
    assert {call.name for call in proxy.calls if is_mutation(call)} == {"CreateTags", "DeleteTags"}
    for kept in (settings, SECRET.ref("network", site.namespace)):
        assert not dig(plane.get(kept)["metadata"], "ownerReferences")

"""AWS kinds through a real control plane and the real plugin, against the emulator."""

import base64
import itertools
import json
import signal

import pytest

from support.emulator import aws_client
from support.plane import control_plane
from support.plugins import aws_config, install_provider, store_config
from support.proxy import drop_answer, fail, hold_answer, swallow_call
from support.waiting import until
from tailplane.api.names import EXTERNAL_CREATE_PENDING, EXTERNAL_NAME
from tailplane.api.objects import SECRET, annotations

REGION = "eu-west-1"
MUTATION = r"(Create|Delete|Modify|Update|Put|Tag|Untag)\w+|(PUT|POST|DELETE) .*"
KINDS = {"VPC": "ec2", "Subnet": "ec2", "Bucket": "s3", "Object": "s3", "User": "iam"}
KINDS |= {"AccessKey": "iam", "Role": "iam", "Secret": "secretsmanager", "Table": "dynamodb"}
numbers = itertools.count(1)


@pytest.fixture
def proxy(module_proxy):
    yield module_proxy
    module_proxy.reset()


@pytest.fixture(scope="module")
def plane(module_proxy):
    with control_plane("--poll-interval=1s") as running:
        services = sorted(set(KINDS.values()))
        packages = [f"xpkg.upbound.io/upbound/provider-aws-{each}:v2.1.0" for each in services]
        plurals = (f"{kind.lower()}s.{service}.aws.m.upbound.io" for kind, service in KINDS.items())
        install_provider(running, *packages, activate=list(plurals))
        store_config(running, "aws", aws_config(module_proxy.url))
        yield running


def manifest(kind, spec=None, *, called=None, **parameters):
    region = {} if KINDS[kind] == "iam" else {"region": REGION}
    return {
        "apiVersion": f"{KINDS[kind]}.aws.m.upbound.io/v1beta1",
        "kind": kind,
        "metadata": {"name": called or f"{kind.lower()}-{next(numbers)}", "namespace": "default"},
        "spec": {"forProvider": region | parameters, **(spec or {})},
    }


def edit(plane, obj, **parameters):
    return plane.patch(obj, {"spec": {"forProvider": parameters}})


def vpcs(endpoint, cidr):
    found = aws_client(endpoint, "ec2", REGION).describe_vpcs()["Vpcs"]
    return [vpc for vpc in found if vpc["CidrBlock"] == cidr]


def tags(listed):
    return {tag["Key"]: tag["Value"] for tag in listed}


def test_create_update_drift_and_delete_as_the_cloud_sees_them(plane, endpoint, proxy):
    ec2, s3 = (aws_client(endpoint, service, REGION) for service in ("ec2", "s3"))
    vpc = manifest("VPC", cidrBlock="10.1.0.0/16", tags={"team": "blue"})
    subnet = manifest("Subnet", cidrBlock="10.1.1.0/24", vpcIdRef={"name": vpc["metadata"]["name"]})
    bucket = manifest("Bucket")
    name = bucket["metadata"]["name"]
    plane.apply(subnet, vpc, bucket)
    stored = [plane.settled(each) for each in (vpc, subnet, bucket)]
    (real,) = vpcs(endpoint, "10.1.0.0/16")
    assert annotations(stored[0])[EXTERNAL_NAME] == real["VpcId"]
    assert stored[1]["status"]["atProvider"]["vpcId"] == real["VpcId"]
    assert tags(real["Tags"])["tailplane-name"] == vpc["metadata"]["name"]
    assert stored[0]["status"]["atProvider"]["tags"] == {"team": "blue"}

    plane.settled(edit(plane, bucket, tags={"team": "red"}))
    assert tags(s3.get_bucket_tagging(Bucket=name)["TagSet"])["team"] == "red"

    ec2.create_tags(Resources=[real["VpcId"]], Tags=[{"Key": "team", "Value": "other"}])
    until(lambda: tags(vpcs(endpoint, "10.1.0.0/16")[0]["Tags"])["team"] == "blue")

    plane.remove(subnet, vpc, bucket)
    assert vpcs(endpoint, "10.1.0.0/16") == []
    assert name not in [each["Name"] for each in s3.list_buckets()["Buckets"]]


def test_a_lost_answer_is_not_asked_for_again(plane, endpoint, proxy):
    proxy.on("CreateVpc", drop_answer, times=1)
    vpc = plane.settled(plane.apply(manifest("VPC", cidrBlock="10.3.0.0/16")))
    assert len(vpcs(endpoint, "10.3.0.0/16")) == 1
    plane.remove(vpc)


def test_a_refused_create_is_tried_again_and_a_partial_one_is_finished(plane, endpoint, proxy):
    denial = proxy.on("CreateVpc", fail("UnauthorizedOperation", 403))
    vpc = plane.apply(manifest("VPC", cidrBlock="10.4.0.0/16", enableDnsHostnames=True))
    plane.condition(vpc, "Synced", "False", "UnauthorizedOperation")
    half = proxy.on("ModifyVpcAttribute", fail("InternalError", 500), times=1)
    denial.release()
    plane.wait(vpc, lambda obj: obj["status"].get("atProvider", {}).get("enableDnsHostnames"))
    (real,) = vpcs(endpoint, "10.4.0.0/16")
    ec2 = aws_client(endpoint, "ec2", REGION)
    asked = {"VpcId": real["VpcId"], "Attribute": "enableDnsHostnames"}
    until(lambda: ec2.describe_vpc_attribute(**asked)["EnableDnsHostnames"]["Value"])
    assert half.hits == 1
    plane.remove(vpc)


def test_bad_and_immutable_values_are_refused_by_name(plane, endpoint, proxy):
    vpc = plane.apply(manifest("VPC", cidrBlock="wide"))
    plane.condition(vpc, "Synced", "False", "spec.forProvider.cidrBlock: ")
    plane.settled(edit(plane, vpc, cidrBlock="10.5.0.0/16"))
    proxy.reset()
    edit(plane, vpc, cidrBlock="10.6.0.0/16", tags={"a": "b"})
    plane.condition(vpc, "Synced", "False", "spec.forProvider.cidrBlock cannot change")
    assert proxy.count(MUTATION) == 0
    plane.remove(vpc)
    assert vpcs(endpoint, "10.5.0.0/16") == []


def test_adoption_changes_nothing_and_delete_options_count(plane, endpoint, proxy):
    bucket = manifest("Bucket")
    name, s3 = bucket["metadata"]["name"], aws_client(endpoint, "s3", REGION)
    s3.create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": REGION})
    s3.put_object(Bucket=name, Key="data", Body=b"1")
    plane.settled(plane.apply(bucket))
    assert proxy.count(MUTATION) == 0
    plane.delete(bucket)
    plane.condition(bucket, "Synced", "False", "BucketNotEmpty")
    edit(plane, bucket, forceDestroy=True)
    plane.gone(bucket)


def test_an_adopted_secret_keeps_its_recovery_window(plane, endpoint, proxy):
    arn = aws_client(endpoint, "secretsmanager", REGION).create_secret(Name="adopted")["ARN"]
    secret = manifest("Secret", name="adopted")
    secret["metadata"]["annotations"] = {EXTERNAL_NAME: arn}
    plane.remove(plane.settled(plane.apply(secret)))
    (call,) = [call for call in proxy.calls if call.name == "DeleteSecret"]
    assert json.loads(call.body)["RecoveryWindowInDays"] == 30


def test_a_secret_that_no_read_returns_outlives_a_restart(plane, proxy):
    user = manifest("User")
    key = manifest(
        "AccessKey",
        {"writeConnectionSecretToRef": {"name": "key"}},
        userRef={"name": user["metadata"]["name"]},
    )
    plane.apply(user, key)
    stored = plane.settled(key)
    published = plane.get(SECRET.ref("key", "default"))
    password = base64.b64decode(published["data"]["password"]).decode()
    assert password not in json.dumps(stored)
    with plane.stopped():
        plane.delete(published)
    assert plane.wait(published)["data"] == published["data"]
    assert proxy.count("CreateAccessKey") == 1
    plane.remove(key, user)


def test_wrong_credentials_give_the_cause_and_new_ones_are_picked_up(plane, proxy):
    def rotate(key):
        config = aws_config(proxy.url, key)
        config.obj["spec"]["endpoint"]["services"] = [
            "ec2"
        ]  # Then the plugin asks for the account.
        return store_config(plane, "aws", config, "rotating")

    proxy.on(lambda call: call.scope[0] == "stale", fail("InvalidClientTokenId", 403))
    uses = {"providerConfigRef": rotate("stale")}
    vpc = plane.apply(manifest("VPC", uses, cidrBlock="10.7.0.0/16"))
    failed = plane.condition(vpc, "Synced", "False", "InvalidClientTokenId")
    assert "ClusterProviderConfig rotating" in json.dumps(failed["status"])
    rotate("1" * 12)
    plane.settled(vpc)
    rotate("2" * 12)
    plane.condition(vpc, "Synced", "False", f"account {'1' * 12}")
    rotate("1" * 12)
    plane.remove(vpc)


def test_a_tenant_cannot_upload_a_file_of_the_control_plane(plane, proxy, tmp_path):
    (tmp_path / "file").write_text("private")
    upload = plane.apply(manifest("Object", bucket="any", key="a", source=str(tmp_path / "file")))
    plane.condition(upload, "Synced", "False", "spec.forProvider.source names a file")
    assert proxy.count(MUTATION) == 0
    plane.remove(upload)


def reads(proxy, pattern, count):
    wanted = proxy.count(pattern) + count
    until(lambda: proxy.count(pattern) >= wanted)


def test_a_kill_in_the_middle_of_creates_leaves_exactly_one_of_each(plane, proxy, endpoint):
    s3 = aws_client(endpoint, "s3", REGION)

    def vpc_ids(block):
        return [each["VpcId"] for each in vpcs(endpoint, block)]

    def creates(block):
        return lambda call: call.name == "CreateVpc" and call.params["CidrBlock"] == block

    rules = [
        proxy.on(creates("10.11.0.0/16"), hold_answer, times=1),
        proxy.on(creates("10.12.0.0/16"), swallow_call, times=1),
        proxy.on("PUT /made/?", hold_answer, times=1),
        proxy.on("PUT /lost/?", swallow_call, times=1),
    ]
    made = plane.apply(manifest("VPC", cidrBlock="10.11.0.0/16"))
    lost = plane.apply(manifest("VPC", cidrBlock="10.12.0.0/16"))
    buckets = [plane.apply(manifest("Bucket", called=name)) for name in ("made", "lost")]
    assert all(rule.reached.wait(200) for rule in rules)
    plane.daemon.stop(signal.SIGKILL)
    proxy.reset()
    plane.daemon.start()

    assert [annotations(plane.settled(made))[EXTERNAL_NAME]] == vpc_ids("10.11.0.0/16")
    for bucket in buckets:
        plane.settled(bucket)
    assert tags(s3.get_bucket_tagging(Bucket="made")["TagSet"])["tailplane-name"] == "made"
    assert sorted(each["Name"] for each in s3.list_buckets()["Buckets"]) == ["lost", "made"]
    plane.condition(lost, "Synced", "False", "cannot determine creation result")
    assert proxy.count("CreateVpc") == 0
    plane.annotate(lost, {EXTERNAL_CREATE_PENDING: None})
    assert [annotations(plane.settled(lost))[EXTERNAL_NAME]] == vpc_ids("10.12.0.0/16")

    with plane.stopped():  # The plugin retries for minutes if a bucket goes while it is being read.
        s3.delete_bucket(Bucket="lost")
    until(lambda: len(s3.list_buckets()["Buckets"]) == 2)
    plane.remove(made, lost, *buckets)
    assert not vpc_ids("10.11.0.0/16") + vpc_ids("10.12.0.0/16") + s3.list_buckets()["Buckets"]


def test_a_role_survives_false_answers_and_rewrites(plane, proxy, endpoint):
    statement = {"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}}
    policy = {"Statement": [statement | {"Action": "sts:AssumeRole"}]}
    parameters = {"assumeRolePolicy": json.dumps(policy), "managedPolicyArns": []}
    wanted = manifest("Role", called="app", **parameters)
    role = plane.settled(plane.apply(wanted))
    assert role["spec"]["forProvider"].items() >= parameters.items()

    iam = aws_client(endpoint, "iam", REGION)
    reordered = {"Statement": [dict(reversed(policy["Statement"][0].items()))]}
    iam.update_assume_role_policy(RoleName="app", PolicyDocument=json.dumps(reordered, indent=2))
    proxy.reset()
    proxy.on("GetRole", fail("NoSuchEntity", 404), times=1)
    reads(proxy, "GetRole", 4)
    assert plane.apply(wanted)["metadata"]["generation"] == role["metadata"]["generation"]
    assert not proxy.count("(Create|Update|Delete|Put|Tag|Untag).*")

    proxy.on("TagRole", lambda exchange: fail("None", 200)(exchange))
    plane.patch(role, {"spec": {"forProvider": {"tags": {"team": "blue"}}}})
    plane.condition(role, "Synced", "False", "spec.forProvider.tags")
    iam.update_role(RoleName="app", MaxSessionDuration=7200)
    until(lambda: iam.get_role(RoleName="app")["Role"]["MaxSessionDuration"] == 3600)
    plane.remove(role)


def test_capacity_from_init_provider_is_left_alone(plane, proxy, endpoint):
    parameters = {"hashKey": "id", "attribute": [{"name": "id", "type": "S"}]}
    initial = {"readCapacity": 2, "writeCapacity": 2}
    table = manifest("Table", {"initProvider": initial}, called="orders", **parameters)
    plane.settled(plane.apply(table))
    dynamodb, seven = (
        aws_client(endpoint, "dynamodb", REGION),
        {"ReadCapacityUnits": 7, "WriteCapacityUnits": 7},
    )
    dynamodb.update_table(TableName="orders", ProvisionedThroughput=seven)

    edit = {"initProvider": {"readCapacity": 3}, "forProvider": {"tags": {"team": "blue"}}}
    stored = plane.settled(plane.patch(table, {"spec": edit}))
    throughput = dynamodb.describe_table(TableName="orders")["Table"]["ProvisionedThroughput"]
    assert throughput.items() >= seven.items()
    assert stored["status"]["atProvider"]["tags"] == {"team": "blue"}
    assert not stored["spec"]["forProvider"].keys() & initial.keys()

    plane.patch(
        table,
        {"spec": {"forProvider": {"hashKey": "key", "attribute": [{"name": "key", "type": "S"}]}}},
    )
    plane.condition(table, "Synced", "False", "spec.forProvider.hashKey cannot change")
    assert not proxy.count("DeleteTable")

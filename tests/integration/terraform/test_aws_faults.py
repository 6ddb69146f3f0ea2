"""Real AWS kinds while the cloud lies, rewrites and refuses.

The plugin waits long for a Queue and a Key, so both are created while the first tests run.
"""

import contextlib
import html
import json
import re
from types import SimpleNamespace
from urllib.parse import quote, unquote

import pytest

from support.approving import approve
from support.composing import Platform, child, obj
from support.emulator import aws_client, aws_emulator
from support.plane import control_plane
from support.plugins import aws_config, install_provider, store_config
from support.proxy import Proxy, alter, drop_call, fail, hold_call
from support.waiting import until
from tailplane.api import conditions, names
from tailplane.api.merge import merged
from tailplane.api.objects import annotations, dig, is_deleting, ref_of

SERVICES = {
    "Key": "kms",
    "Queue": "sqs",
    "Role": "iam",
    "Policy": "iam",
    "Parameter": "ssm",
    "Connection": "cloudwatchevents",
}
CRDS = [
    "keys.kms",
    "queues.sqs",
    "roles.iam",
    "policies.iam",
    "parameters.ssm",
    "connections.cloudwatchevents",
]
BUCKET = "s3.aws.upbound.io/v1beta2"
SLOW = 240
TRUST = {
    "Effect": "Allow",
    "Principal": {"Service": "ec2.amazonaws.com"},
    "Action": "sts:AssumeRole",
}


@contextlib.contextmanager
def plane_for(url, *services):
    with control_plane("--poll-interval=1s") as plane:
        packages = [f"xpkg.upbound.io/upbound/provider-aws-{each}:v2.1.0" for each in services]
        crds = [f"{each}.aws.m.upbound.io" for each in CRDS]
        install_provider(plane, *packages, activate=[*crds, "buckets.s3.aws.upbound.io"])
        store_config(plane, "aws", aws_config(url))
        yield plane


@pytest.fixture(scope="module")
def world():
    with (
        aws_emulator() as endpoint,
        Proxy(endpoint) as proxy,
        plane_for(proxy.url, "s3", *sorted(set(SERVICES.values()))) as plane,
    ):
        policies = ["Observe", "Create", "Update", "Delete"]
        yield SimpleNamespace(
            plane=plane,
            proxy=proxy,
            aws=lambda service: aws_client(endpoint, service),
            key=plane.apply(manifest("Key", "key", {"managementPolicies": policies})),
            queue=plane.apply(manifest("Queue", "queue", name="jobs")),
        )


@pytest.fixture
def plane(world):
    return world.plane


@pytest.fixture
def proxy(world):
    yield world.proxy
    world.proxy.reset()


def manifest(kind, called, spec=None, **parameters):
    region = {} if SERVICES[kind] == "iam" else {"region": "us-east-1"}
    spec = {"forProvider": region | parameters, **(spec or {})}
    return obj(f"{SERVICES[kind]}.aws.m.upbound.io/v1beta1", kind, called, "default", spec=spec)


def polls(proxy, read, count=5):
    wanted = proxy.count(read) + count
    until(lambda: proxy.count(read) >= wanted)


def returning_policy(**added):
    def rewritten(found):
        policy = json.loads(unquote(html.unescape(found[1].decode())))
        return quote(json.dumps({**added, **policy}, sort_keys=True)).encode()

    return alter(lambda body: re.sub(rb"(?<=<AssumeRolePolicyDocument>)([^<]*)", rewritten, body))


def test_values_from_init_provider_outlive_their_secret_also_in_a_block(world, plane, proxy):
    secret = plane.apply(obj("v1", "Secret", "first", "default", stringData={"word": "the-first"}))
    value = {"valueSecretRef": {"name": "first", "key": "word"}}
    block = {"authParameters": {"apiKey": {"key": "name", **value}}}
    both = [
        manifest("Parameter", "word", {"initProvider": value}, type="String"),
        manifest("Connection", "word", {"initProvider": block}, authorizationType="API_KEY"),
    ]
    plane.apply(*both)
    for each in both:
        plane.settled(each, SLOW)
    plane.remove(secret)

    for each in both:
        plane.settled(plane.patch(each, {"spec": {"forProvider": {"description": "edited"}}}))
    assert world.aws("ssm").get_parameter(Name="word")["Parameter"]["Value"] == "the-first"
    updates = [call.body for call in proxy.calls if call.name == "UpdateConnection"]
    assert {b"the-first" in body for body in updates} == {True}
    for each in both:
        plane.remove(each)


def test_a_policy_that_comes_back_with_a_version_or_an_unknown_field_is_no_difference(plane, proxy):
    policy = json.dumps({"Statement": [TRUST]})
    role = plane.settled(plane.apply(manifest("Role", "rewritten", assumeRolePolicy=policy)))
    for added in ({"Version": "2008-10-17"}, {"Version": "2012-10-17", "Novel": "field"}):
        rule = proxy.on("GetRole", returning_policy(**added))
        polls(proxy, "GetRole", 3)
        rule.release()
    assert proxy.count("UpdateAssumeRolePolicy") == 0
    assert conditions.find(plane.get(role), "Synced") == conditions.find(role, "Synced")
    plane.remove(role)


def test_late_values_fight_no_composition_and_are_enforced(plane, proxy, world):
    policy = json.dumps({"Version": "2012-10-17", "Statement": [TRUST]})
    spec = {"forProvider": {"assumeRolePolicy": policy, "managedPolicyArns": []}}
    platform = Platform(plane)
    platform.define()
    platform.compose(
        child("r", f"spec: {json.dumps(spec)}", "Role", "iam.aws.m.upbound.io/v1beta1")
    )
    xr = plane.ready(platform.create())
    role = plane.settled(platform.children(xr)["r"])
    name, iam = ref_of(role).name, world.aws("iam")

    iam.update_role(RoleName=name, MaxSessionDuration=7200)
    until(lambda: iam.get_role(RoleName=name)["Role"]["MaxSessionDuration"] == 3600)
    plane.condition(plane.patch(xr, {"spec": {"touched": True}}), "Synced")
    stored = plane.get(role)
    assert stored["spec"]["forProvider"].items() >= spec["forProvider"].items()
    assert stored["metadata"]["generation"] == role["metadata"]["generation"]
    plane.delete(xr)
    plane.gone(role)


def test_a_policy_is_not_synced_while_its_update_is_refused_or_held(plane, proxy):
    def document(action):
        statement = {"Effect": "Allow", "Action": action, "Resource": "*"}
        return json.dumps({"Version": "2012-10-17", "Statement": [statement]})

    def edit(**parameters):
        return plane.patch(policy, {"spec": {"forProvider": parameters}})

    policy = plane.settled(plane.apply(manifest("Policy", "p", policy=document("s3:GetObject"))))
    refusal = proxy.on("CreatePolicyVersion", fail("MalformedPolicyDocument"))
    failed = plane.condition(edit(policy=document("bad")), "Synced", "False", "MalformedPolicy")
    assert conditions.is_true(failed, "Ready")
    cleared = plane.settled(edit(policy=document("s3:GetObject")))
    assert "message" not in conditions.find(cleared, "Synced")
    refusal.release()

    held = proxy.on("CreatePolicyVersion", hold_call)
    plane.condition(edit(policy=document("s3:PutObject")), "Synced", "Unknown")
    held.release()
    plane.settled(policy, SLOW)

    plane.condition(edit(path="/other/"), "Synced", "False", "spec.forProvider.path cannot change")
    assert proxy.count("DeletePolicy") == 0
    plane.remove(policy)


def test_a_deletion_outlasts_dropped_connections_and_a_denial(plane, proxy, world):
    policy = json.dumps({"Statement": [TRUST]})
    role = plane.settled(plane.apply(manifest("Role", "going", assumeRolePolicy=policy)))
    dropping = proxy.on(lambda call: call.scope[2] == "iam", drop_call)
    denying = proxy.on(lambda call: call.scope[2] == "iam", fail("AccessDenied", 403))
    plane.delete(role)
    plane.condition(role, "Synced", "False", "EOF", SLOW)
    dropping.release()
    plane.condition(role, "Synced", "False", "AccessDenied")
    denying.release()

    plane.gone(role)
    assert "going" not in [each["RoleName"] for each in world.aws("iam").list_roles()["Roles"]]


def test_an_approved_xrd_deletion_spares_the_orphaned_and_the_protected_bucket(plane, proxy, world):
    config = plane.get(obj("aws.m.upbound.io/v1beta1", "ClusterProviderConfig", "default"))
    plane.apply(obj("aws.upbound.io/v1beta1", "ProviderConfig", "default", spec=config["spec"]))
    spec = "spec: {forProvider: {region: us-east-1}, deletionPolicy: {{ $xr.spec.then }} }"
    platform = Platform(plane)
    xrd = platform.define(scope="Cluster")
    platform.compose(child("b", spec, "Bucket", BUCKET, "name: {{ $xr.metadata.name }}"))
    policies = {"lost": "Delete", "orphan": "Orphan", "used": "Delete"}
    xrs = [platform.create(name, then=policy) for name, policy in policies.items()]
    lost, orphan, used = (plane.settled(platform.children(plane.ready(xr))["b"]) for xr in xrs)
    of = {"apiVersion": BUCKET, "kind": "Bucket", "resourceRef": {"name": "used"}}
    usage = obj("protection.crossplane.io/v1beta1", "ClusterUsage", "u", spec={"of": of})
    plane.ready(plane.apply(merged(usage, {"spec": {"reason": "data"}})))

    plane.delete(xrd)
    waiting = plane.condition(xrd, "Established", "False", "it would destroy Bucket lost")
    assert "orphan" not in conditions.find(waiting, "Established")["message"]
    assert proxy.count("DELETE .*") == 0
    approve(plane, xrd)
    for each in (xrd, lost, orphan):
        plane.gone(each)
    assert not is_deleting(plane.get(used))
    left = {each["Name"] for each in world.aws("s3").list_buckets()["Buckets"]}
    assert left == {"orphan", "used"}


def test_a_key_without_late_initialize_stays_one_through_restarts_and_a_move(plane, proxy, world):
    def keys():
        return [each["KeyId"] for each in world.aws("kms").list_keys()["Keys"]]

    def looked_at(running, token):
        running.annotate(key, {names.RECONCILE_REQUESTED_AT: token})
        running.wait(key, lambda it: dig(it, "status", "lastHandledReconcileAt") == token)
        return running.settled(key, SLOW)

    with plane_for(proxy.url, "kms") as empty:
        key = plane.ready(world.key, SLOW)
        assert keys() == [annotations(key)[names.EXTERNAL_NAME]]
        plane.settled(world.queue)  # A restart would wait for it.
        for count in range(3):
            plane.restart()
            exported = looked_at(plane, str(count))

        gone = dict.fromkeys(("uid", "resourceVersion", "managedFields"))
        empty.apply(merged(exported, {"status": None, "metadata": gone}))
        assert keys() == [annotations(looked_at(empty, "moved"))[names.EXTERNAL_NAME]]
    assert keys() == [annotations(key)[names.EXTERNAL_NAME]]


def with_query_code(effect):
    """SQS gives its older error codes in a header."""

    def answer(exchange):
        given = effect(exchange)
        given.headers["x-amzn-query-error"] = f"{json.loads(given.body)['__type']};Sender"
        return given

    return answer


def test_one_false_not_found_costs_no_message(plane, proxy, world):
    sqs = world.aws("sqs")
    plane.settled(world.queue)
    url = sqs.get_queue_url(QueueName="jobs")["QueueUrl"]
    sqs.send_message(QueueUrl=url, MessageBody="precious")
    proxy.reset()

    proxy.on("CreateQueue", hold_call)
    missing = fail("AWS.SimpleQueueService.NonExistentQueue")
    lie = proxy.on("GetQueueAttributes", with_query_code(missing), times=1)
    until(lie.reached.is_set)
    for count in range(5):
        plane.annotate(world.queue, {"example.org/touched": str(count)})
    polls(proxy, "GetQueueAttributes")

    assert proxy.count("CreateQueue|DeleteQueue") == 0
    assert sqs.receive_message(QueueUrl=url)["Messages"][0]["Body"] == "precious"

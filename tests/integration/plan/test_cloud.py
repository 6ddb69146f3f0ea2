"""Plans through the real AWS plugin, held against what then happens on the emulator."""

import random
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from support.composing import AUTO_READY, CONFIG_MAP, Platform, obj, template_step
from support.emulator import aws_client
from support.plane import control_plane
from support.planning import fields, only, plan
from support.plugins import aws_config, install_provider, store_config
from support.waiting import until
from tailplane.api import fieldpath
from tailplane.api.conditions import find
from tailplane.api.errors import Failure
from tailplane.api.objects import Kind, clone, is_deleting
from tailplane.workflows.approve import approve, pending_changes

REGION = "eu-west-1"
MUTATION = r"(Create|Delete|Modify|Update|Put|Tag|Untag)\w+|(PUT|POST|DELETE) .*"
EC2, S3 = "ec2.aws.m.upbound.io/v1beta1", "s3.aws.m.upbound.io/v1beta1"
MANAGED = [Kind(EC2, "VPC"), Kind(EC2, "Subnet"), Kind(S3, "Bucket")]
TEMPLATE = Path(__file__).with_name("estate.tmpl").read_text()
SEED, STEPS = 11, 12


@pytest.fixture(scope="module")
def plane(module_proxy):
    with control_plane("--poll-interval=1h") as running:
        packages = [f"xpkg.upbound.io/upbound/provider-aws-{each}:v2.1.0" for each in ("ec2", "s3")]
        active = [f"{kind.kind.lower()}s.{kind.group}" for kind in MANAGED]
        install_provider(running, *packages, activate=active)
        store_config(running, "aws", aws_config(module_proxy.url))
        yield running


class Estate:
    """Manifests that change at random, and what exists for them."""

    def __init__(self, plane, endpoint):
        self.plane, self.platform = plane, Platform(plane)
        self.ec2, self.s3 = (aws_client(endpoint, each, REGION) for each in ("ec2", "s3"))
        self.platform.define()
        self.specs = {}
        plane.apply(self.composition("first"))

    def composition(self, edition):
        spec = {
            "compositeTypeRef": {"apiVersion": self.platform.api_version, "kind": "App"},
            "mode": "Pipeline",
            "pipeline": [template_step(TEMPLATE.replace("EDITION", edition)), AUTO_READY],
        }
        return obj("apiextensions.crossplane.io/v1", "Composition", self.platform.group, spec=spec)

    def xr(self, name, spec):
        return obj(self.platform.api_version, "App", name, self.platform.namespace, spec=spec)

    def change(self, dice):
        """What to apply, and what to delete."""
        name = dice.choice(["red", "blue"])
        if name in self.specs and dice.random() < 0.15:
            return [], [self.xr(name, self.specs.pop(name))]
        spec = self.specs[name] = clone(self.specs.get(name, {"tags": {}, "subnets": {}}))
        for part, keys, values in (
            ("tags", ("team", "cost"), ("x", "y")),
            ("subnets", ("a", "b"), range(200)),
        ):
            key = dice.choice(keys)
            if key in spec[part] and dice.random() < 0.4:
                del spec[part][key]
            elif dice.random() < 0.8:
                spec[part][key] = dice.choice(values)
        spec["bucket"] = dice.choice(["", "logs", "media", spec.get("bucket", "")])
        edition = [self.composition(f"e{dice.randrange(99)}")] if dice.random() < 0.3 else []
        return [*edition, self.xr(name, spec)], []

    def snapshot(self):
        """By kind and the name of the object: an identity, and values by the path of a plan."""
        found = {}

        def add(kind, identity, tags, **values):
            tags = {each["Key"]: each["Value"] for each in tags}
            if tags.get("tailplane-namespace") == self.platform.namespace:
                own = {k: v for k, v in tags.items() if not k.startswith("tailplane-")}
                paths = {f"tags.{key}": value for key, value in own.items()} | values
                named = {f"spec.forProvider.{path}": value for path, value in paths.items()}
                assert (kind, tags["tailplane-name"]) not in found
                found[kind, tags["tailplane-name"]] = identity, named

        for each in self.ec2.describe_vpcs()["Vpcs"]:
            add("VPC", each["VpcId"], each.get("Tags", ()), cidrBlock=each["CidrBlock"])
        for each in self.ec2.describe_subnets()["Subnets"]:
            values = {"cidrBlock": each["CidrBlock"], "vpcId": each["VpcId"]}
            add("Subnet", each["SubnetId"], each.get("Tags", ()), **values)
        for name in (each["Name"] for each in self.s3.list_buckets()["Buckets"]):
            add("Bucket", name, self.s3.get_bucket_tagging(Bucket=name)["TagSet"])
        for each in self.plane.select(CONFIG_MAP, namespace=self.platform.namespace):
            data = {f"data.{key}": value for key, value in each.get("data", {}).items()}
            found["ConfigMap", each["metadata"]["name"]] = each["metadata"]["uid"], data
        found.pop(("ConfigMap", "kube-root-ca.crt"), None)
        return found

    def converge(self):
        """Approves all that asks, and returns how many did."""
        plane, approved = self.plane, set()
        kinds = [Kind(self.platform.api_version, "App"), *MANAGED]

        def versions():
            for pending in plane.call(pending_changes(plane.client, None)):
                approved.add(pending.spec.digest)
                try:
                    plane.call(approve(plane.client, pending, None))
                except Failure:
                    return None
            objects = [o for kind in kinds for o in plane.select(kind, {}, self.platform.namespace)]
            settled = all(map(is_settled, objects))
            return settled and [None, *(each["metadata"]["resourceVersion"] for each in objects)]

        until(lambda: (seen := versions()) and plane.settle(0.3) and seen == versions(), 120)
        return len(approved)


def is_settled(stored):
    found = [find(stored, each) or {} for each in ("Synced", "Ready")]
    current = ("True", stored["metadata"]["generation"])
    return not is_deleting(stored) and all(
        (each.get("status"), each.get("observedGeneration")) == current for each in found
    )


def changes_by_key(report, keys):
    """What the plan says of each thing. Generated names are told apart by their known values."""
    said = {}
    for change in report.changes:
        if change.external or change.kind == "ConfigMap":
            for target in change.objects:
                fitting = [
                    key
                    for key, (_, values) in keys.items()
                    if key[0] == change.kind
                    and key not in said
                    and fnmatchcase(key[1], target.name)
                    and ("*" not in target.name or agrees(change, values))
                ]
                assert fitting, f"nothing came of {change}"
                said[fitting[0]] = change
    return said


def agrees(change, values):
    shown = {each.path: each for each in change.fields}
    return all(
        path in shown and (shown[path].unknown or shown[path].new == value)
        for path, value in values.items()
    )


def assert_as_planned(report, before, after):
    said = changes_by_key(report, {k: v for k, v in after.items() if k not in before} | before)
    for key in before | after:
        (old_id, old), (new_id, new) = (each.get(key, (None, {})) for each in (before, after))
        happened = "create" if not old_id else "delete" if not new_id else None
        happened = happened or ("replace" if old_id != new_id else "update" if old != new else None)
        assert (said[key].action if key in said else None) == happened, (key, report)
        if happened in (None, "delete"):
            continue
        shown = {each.path: each for each in said[key].fields}
        for path in old | new:
            if path not in shown:
                assert old.get(path) == new.get(path), (key, path, report)
            else:
                assert shown[path].old == old.get(path), (key, path, report)
                assert shown[path].unknown or shown[path].new == new.get(path), (key, path, report)
    return said


def assert_status_agrees(plane, namespace, said):
    """The fields that the snapshot leaves out, as the plugin reads them back."""
    for kind in MANAGED:
        for stored in plane.select(kind, {}, namespace):
            change = said.get((kind.kind, stored["metadata"]["name"]))
            for field in change.fields if change else ():
                if not field.unknown and field.path.startswith("spec.forProvider."):
                    path = fieldpath.parse(field.path)[2:]
                    actual = fieldpath.find(stored["status"]["atProvider"], path)
                    assert (actual or None) == (field.new or None), (field, stored)


def test_what_a_plan_shows_is_what_then_happens(plane, module_proxy, endpoint):
    estate, dice, seen = Estate(plane, endpoint), random.Random(SEED), set()
    for _ in range(STEPS):
        applied, deleted = estate.change(dice)
        before, mutations = estate.snapshot(), module_proxy.count(MUTATION)
        report = plan(plane, *applied, delete=deleted)
        assert module_proxy.count(MUTATION) == mutations and not report.count("refuse"), report

        for each in applied:
            plane.apply(each)
        for each in deleted:
            plane.delete(each)
            plane.gone(each)
        asked = estate.converge()
        said = assert_as_planned(report, before, estate.snapshot())
        assert_status_agrees(plane, estate.platform.namespace, said)
        assert bool(asked) == any(each.approval for each in report.changes), report
        seen |= {(each.action, bool(each.approval)) for each in said.values()}
        seen |= {"unknown" for each in said.values() if "?" in str(fields(each))}
    everything = {("create", False), ("update", False), ("delete", False), ("delete", True)}
    assert seen >= everything | {("replace", True), "unknown"}


def test_a_replacement_reaches_what_follows_the_old_id(plane, endpoint):
    estate = Estate(plane, endpoint)
    spec = {"subnets": {"a": 1}}
    plane.apply(estate.xr("one", spec))
    estate.converge()
    report = plan(plane, estate.xr("one", spec | {"cidr": "10.0.0.0/17"}))
    assert [only(report, kind).action for kind in ("VPC", "Subnet")] == ["replace", "replace"]
    assert fields(only(report, "Subnet"))["spec.forProvider.vpcId"][1] == "?"
    facts = fields(only(report, "ConfigMap"))
    assert (facts["data.cidr"], facts["data.a"][1]) == (("10.0.0.0/16", "10.0.0.0/17"), "?")


def test_single_resources_are_refused_orphaned_adopted_or_not_yet_served(plane, endpoint):
    def managed(api_version, kind, name, **parameters):
        spec = {"forProvider": {"region": REGION, **parameters}}
        return obj(api_version, kind, name, "default", spec=spec)

    vpc = managed(EC2, "VPC", "alone", cidrBlock="10.1.0.0/16")
    plane.ready(plane.apply(vpc))
    assert not plan(plane, vpc).changes
    refused = only(plan(plane, managed(EC2, "VPC", "alone", cidrBlock="10.2.0.0/16")), "VPC")
    assert refused.action == "refuse" and refused.fields[0].immutable
    assert "invalid CIDR" in only(plan(plane, managed(EC2, "VPC", "b", cidrBlock="x")), "VPC").error
    plane.annotate(vpc, {"tailplane.io/deletion-policy": "Orphan"})
    assert only(plan(plane, delete=[vpc]), "VPC").action == "orphan"

    aws_client(endpoint, "s3").create_bucket(Bucket="there-already")
    adopted = only(
        plan(plane, managed(S3, "Bucket", "there-already", region="us-east-1")), "Bucket"
    )
    assert not adopted.external and "adopts" in adopted.notes[0]

    created = fields(only(plan(plane, managed(S3, "Bucket", "new")), "Bucket"))
    assert created["metadata.annotations[crossplane.io/external-name]"] == (None, "new")

    gateway = managed(EC2, "InternetGateway", "g", vpcIdRef={"name": "alone"})
    change = only(plan(plane, gateway), "InternetGateway")
    assert fields(change)["spec.forProvider.vpcId"][1].startswith("vpc-")
    assert not plane.serves(Kind(EC2, "InternetGateway"))

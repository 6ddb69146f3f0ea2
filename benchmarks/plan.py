"""`tailplane plan`: a Composition for many XRs, and buckets beside `tofu plan`."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks import meters
from benchmarks.workloads import WORKLOADS
from support.composing import Platform, obj
from support.emulator import aws_emulator
from support.plane import control_plane
from support.planning import as_manifest, write_manifests
from support.plugins import aws_config, install_provider, store_config
from support.tofu import Tofu

RUNS = 3
TIMEOUT = 1800
BUCKETS = """
resource "aws_s3_bucket" "each" {
  count  = COUNT
  bucket = "tofu-${count.index}"
  tags   = { edition = "EDITION" }
}
"""


def configure(parser):
    group = parser.add_argument_group("plan")
    group.add_argument("--plan-xrs", type=int, default=500)
    group.add_argument("--plan-children", type=int, default=10)
    group.add_argument("--plan-buckets", type=int, default=100)


def measure(args):
    with tempfile.TemporaryDirectory() as path, control_plane("--poll-interval=1h") as plane:
        for name in ("nop", "templates") if args.plan_xrs else ():
            label = f"{name}: {args.plan_xrs} XRs of {args.plan_children} children"
            yield label, f"{composition(plane, WORKLOADS[name], Path(path), args):.2f} s"
        if args.plan_buckets:
            yield from buckets(plane, Path(path), args.plan_buckets)


def composition(plane, workload, folder, args):
    """The edit changes every child of every XR."""
    platform = Platform(plane)
    for package in workload.packages:
        plane.condition(plane.apply(package), "Healthy")
    platform.define()
    edited = as_manifest(platform.compose(*workload.steps(args.plan_children, "edition-1")))
    edited["spec"]["pipeline"] = workload.steps(args.plan_children, "edition-2")
    for xr in [platform.create(f"app-{n}", value=f"v{n}") for n in range(args.plan_xrs)]:
        plane.ready(xr, TIMEOUT)
    plane.settle(1)
    return plan_seconds(plane, folder, [edited], args.plan_xrs * args.plan_children + 1)


def buckets(plane, folder, count):
    """Both read every bucket from the same emulator, and plan a new tag for each."""

    def manifests(edition):
        spec = {"forProvider": {"region": "eu-west-1", "tags": {"edition": edition}}}
        kind = "s3.aws.m.upbound.io/v1beta1", "Bucket"
        return [obj(*kind, f"bucket-{n}", "default", spec=spec) for n in range(count)]

    def write(edition):
        text = BUCKETS.replace("COUNT", str(count)).replace("EDITION", edition)
        (folder / "buckets.tf").write_text(text)

    with aws_emulator() as endpoint:
        package = "xpkg.upbound.io/upbound/provider-aws-s3:v2.1.0"
        install_provider(plane, package, activate=["buckets.s3.aws.m.upbound.io"])
        store_config(plane, "aws", aws_config(endpoint))
        write("one")
        tofu = Tofu(folder, endpoint)
        tofu.run("apply", "-auto-approve")
        for bucket in [plane.apply(each) for each in manifests("one")]:
            plane.ready(bucket, TIMEOUT)
        plane.settle(1)
        ours = plan_seconds(plane, folder, manifests("two"), count)
        write("two")
        theirs = meters.median_seconds(lambda: tofu.run("plan"), f"{count} to change", RUNS)
    yield f"{count} buckets: tailplane plan", f"{ours:.2f} s"
    yield f"{count} buckets: tofu plan", f"{theirs:.2f} s, {theirs / ours:.1f} times as long"


def plan_seconds(plane, folder, manifests, updates):
    """Of the whole command."""
    path = write_manifests(folder / "manifests.yaml", *manifests)
    plan = partial(meters.tailplane, "plan", f"--kubeconfig={plane.kubeconfig}", "-f", path)
    return meters.median_seconds(plan, f"Plan: {updates} to update.", RUNS)

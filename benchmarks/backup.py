"""Back up XRs of a bucket and a VPC each, destroy the control plane, restore and unfreeze."""

import tempfile
from pathlib import Path

from benchmarks import meters
from benchmarks.cloud import TIMEOUT, Sampler
from support.emulator import aws_client, aws_emulator
from support.estate import offer_estate
from support.plane import control_plane


def configure(parser):
    parser.add_argument_group("backup").add_argument("--backed-up", type=int, default=500)


def measure(args):
    with aws_emulator() as endpoint, tempfile.TemporaryDirectory() as tmp:
        file = Path(tmp, "backup.age")
        with control_plane() as plane:
            platform = offer_estate(plane, endpoint)
            xrs = [platform.create(f"app-{n}", team="blue") for n in range(args.backed_up)]
            for xr in xrs:
                plane.ready(xr, TIMEOUT)
            seconds = timed(plane, "backup", file)
        yield f"back up {len(xrs)} XRs", f"{seconds:.1f} s, {file.stat().st_size / 1e6:.1f} MB"
        before = in_cloud(endpoint)
        assert len(before) >= 2 * len(xrs)
        with control_plane() as plane:
            with Sampler(plane.daemon.process.pid) as sampler:
                seconds = timed(plane, "restore", file, saying="Nothing differs.")
            yield "restore, and compare each resource with the cloud", f"{seconds:.1f} s"
            yield "  seconds of CPU", sampler.cpu
            timed(plane, "unfreeze", "--all")
            timed(plane, "drift", "--refresh", "--detailed-exitcode", "--timeout=30m")
            for xr in xrs:
                plane.condition(plane.ready(xr, TIMEOUT), "Synced")
        yield "Ready after unfreezing", len(xrs)
        yield "cloud resources created or deleted", len(in_cloud(endpoint) ^ before)


def in_cloud(endpoint):
    """A VPC that is made again has another id, and a bucket another date."""
    buckets = aws_client(endpoint, "s3").list_buckets()["Buckets"]
    vpcs = aws_client(endpoint, "ec2").describe_vpcs()["Vpcs"]
    return {(each["Name"], each["CreationDate"]) for each in buckets} | {v["VpcId"] for v in vpcs}


def timed(plane, *words, saying=""):
    words += (f"--kubeconfig={plane.kubeconfig}",)
    passphrase = {"TAILPLANE_BACKUP_PASSPHRASE": "benchmark"}
    return meters.median_seconds(
        lambda: meters.tailplane(*words, environment=passphrase), saying, 1
    )

"""XRs that each hold a bucket and a VPC on the emulator, for backups."""

from support.composing import AUTO_READY, Platform, child
from support.plugins import aws_config, install_provider, store_config

PACKAGE = "xpkg.crossplane.io/crossplane-contrib/provider-aws-{}:v2.6.0"
KINDS = ["buckets.s3.aws.m.upbound.io", "vpcs.ec2.aws.m.upbound.io"]
_BUCKET = "spec: {forProvider: {region: us-east-1, tags: {team: '{{ $xr.spec.team }}'}}}"
_VPC = "spec: {forProvider: {region: us-east-1, cidrBlock: 10.0.0.0/16}}"
TEMPLATE = (
    child("bucket", _BUCKET, "Bucket", "s3.aws.m.upbound.io/v1beta1", ready=None)
    + child("vpc", _VPC, "VPC", "ec2.aws.m.upbound.io/v1beta1", ready=None)
    + child("settings", "data: {team: '{{ $xr.spec.team }}'}")
)


def offer_estate(plane, endpoint):
    """Returns a `Platform` whose XRs take `team`."""
    install_provider(plane, PACKAGE.format("s3"), PACKAGE.format("ec2"), activate=KINDS)
    store_config(plane, "aws", aws_config(endpoint))
    platform = Platform(plane)
    platform.define()
    platform.compose(TEMPLATE, AUTO_READY)
    return platform


def creates_and_deletes(proxy):
    return proxy.count(r"CreateVpc|DeleteVpc|(PUT|DELETE) /[^?]+")

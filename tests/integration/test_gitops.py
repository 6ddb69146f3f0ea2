"""What GitOps tools and admission policies rely on, with the files in examples/gitops."""

import shutil
from pathlib import Path

import pytest
from lupa import lua51

from support.cluster import kubectl
from support.composing import AUTO_READY, Platform, child, obj
from support.emulator import aws_emulator
from support.estate import PACKAGE
from support.plane import control_plane
from support.plugins import aws_config, install_provider
from support.waiting import until
from tailplane.api import names, yamltext
from tailplane.api.composite import composed_refs
from tailplane.api.conditions import is_true
from tailplane.functions.cel import Predicate

EXAMPLES = Path(__file__).parents[2] / "examples"
GITOPS = EXAMPLES / "gitops"
SHOP = obj("platform.example.org/v1alpha1", "Environment", "shop", "default")
INSTANCE = """
spec:
  forProvider: {region: {{ $xr.spec.region }}, instanceType: {{ $xr.spec.size }}}
  providerConfigRef: {kind: ClusterProviderConfig, name: none}
"""


@pytest.fixture(scope="module")
def plane():
    kinds = [f"{each}.ec2.aws.m.upbound.io" for each in ("vpcs", "subnets", "instances")]
    with control_plane() as plane:
        packages = PACKAGE.format("ec2"), PACKAGE.format("s3")
        install_provider(plane, *packages, activate=[*kinds, "buckets.s3.aws.m.upbound.io"])
        plane.apply((GITOPS / "allow-list.yaml").read_text())
        yield plane


def argo(resource):
    """Argo CD runs Lua 5.1, and by default without the standard libraries."""
    lua = lua51.LuaRuntime()
    lua.execute("string, math, io, os = nil")
    lua.globals().obj = lua.table_from(resource, recursive=True)
    health = lua.execute((GITOPS / "health.lua").read_text())
    return health.status, health.message


def flux(resource):
    (rule,) = yamltext.load((GITOPS / "flux.yaml").read_text())["spec"]["healthCheckExprs"]
    return Predicate(rule["current"], ("metadata", "status")).holds(resource)


def test_one_apply_and_one_wait_bring_all_up_and_health_follows_each_edit(plane, tmp_path):
    quickstart = EXAMPLES / "quickstart"
    plane.condition(plane.apply((quickstart / "definition.yaml").read_text()), "Established")
    with aws_emulator() as endpoint:
        secret, config = yamltext.load_all((quickstart / "provider-config.yaml").read_text())
        config["spec"]["endpoint"] = aws_config(endpoint).obj["spec"]["endpoint"]
        (tmp_path / "config.yaml").write_text(
            f"{yamltext.dump(config)}---\n{yamltext.dump(secret)}"
        )
        # Each comes before what it needs.
        files = ["environment.yaml", "composition.yaml", "packages.yaml"]
        for name in files:
            shutil.copy(quickstart / name, tmp_path)
        listed = {"resources": [*files, "config.yaml"], "sortOptions": {"order": "fifo"}}
        (tmp_path / "kustomization.yaml").write_text(yamltext.dump(listed))
        kubectl(plane.kubeconfig, "apply", "-k", tmp_path)
        kubectl(
            plane.kubeconfig, "wait", "--for=condition=Ready", "environment/shop", "--timeout=3m"
        )

        shop = plane.get(SHOP)
        assert argo(shop)[0] == "Healthy" and flux(shop)
        for each in map(plane.get, composed_refs(shop)):
            if "spec" in each:  # What Flux goes by without an expression.
                each = plane.ready(plane.condition(each, "Synced"))
                assert each["status"]["observedGeneration"] == each["metadata"]["generation"]
                assert argo(each)[0] == "Healthy"

        edited = plane.patch(shop, {"spec": {"region": "ap-south-1"}})
        assert is_true(edited, "Ready") and argo(edited)[0] == "Progressing" and not flux(edited)
        refused = plane.condition(shop, "Synced", "False", "the region must be")
        assert argo(refused)[0] == "Degraded" and "the region must be" in argo(refused)[1]
        assert not flux(refused)
        plane.patch(shop, {"spec": {"region": "us-east-1"}})
        plane.wait(shop, lambda found: argo(found)[0] == "Healthy" and flux(found))
        plane.annotate(shop, {names.PAUSED: "true"})
        plane.wait(shop, lambda found: argo(found)[0] == "Suspended")


@pytest.mark.parametrize(("message", "health"), [("Fine", "Healthy"), ("Cause: no", "Degraded")])
def test_what_still_works_is_unhealthy_while_a_change_below_it_fails(message, health):
    found = [
        {"type": each, "status": "True", "observedGeneration": 1} for each in ("Synced", "Ready")
    ]
    found[1]["message"] = message
    claim = {"metadata": {"generation": 1}, "status": {"conditions": found}}
    assert (argo(claim)[0], flux(claim)) == (health, health == "Healthy")


def test_a_denied_child_shows_on_its_xr_until_the_spec_is_allowed(plane):
    platform = Platform(plane)
    platform.define()
    kind = "Instance", "ec2.aws.m.upbound.io/v1beta1"
    platform.compose(child("server", INSTANCE, *kind, ready=None), AUTO_READY)
    until(lambda: "must be" in _tried(plane, kind))
    xr = platform.create(region="eu-west-1", size="m5.metal")
    assert argo(xr)[0] == "Progressing"
    plane.condition(xr, "Synced", "False", "the size must be t3.micro or t3.small")
    assert not platform.children(xr)
    plane.patch(xr, {"spec": {"size": "t3.small"}})
    waiting = plane.condition(plane.condition(xr, "Synced"), "Ready", "False")
    assert platform.children(xr) and argo(waiting)[0] == "Progressing" and not flux(waiting)


def _tried(plane, kind):
    """The API server takes a moment to enforce a new policy."""
    probe = obj(*reversed(kind), "probe", "default", spec={"forProvider": {"region": "ap-south-1"}})
    words = "apply", "-f-", "--dry-run=server"
    return kubectl(plane.kubeconfig, *words, stdin=yamltext.dump(probe), check=False).stderr

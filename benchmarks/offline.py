"""The other commands that need no control plane, as whole processes, on small and large input."""

import json
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import meters
from benchmarks.workloads import WORKLOADS, step
from support.composing import OPEN, obj
from support.planning import write_manifests
from support.registry import oci_registry

_EXTENSIONS = "apiextensions.crossplane.io"


def measure(_):
    yield "completion", meters.command("completion", "bash", saying="tailplane")
    with tempfile.TemporaryDirectory() as path:
        yield "xpkg init", meters.command("xpkg", "init", "app", "configuration", cwd=path, runs=1)
    for names in (["nop"], ["family-aws", "family-azure", "family-gcp", "helm", "opentofu"]):
        packages = [f"provider-{name}" for name in names]
        figure = meters.command("prefetch", *packages, saying=packages[-1], runs=3)
        yield f"prefetch, {len(packages)} providers, cached", figure
    with oci_registry() as registry:
        for size in (1, 200):
            with tempfile.TemporaryDirectory() as path:
                yield from figures(Path(path), registry, size)


def figures(folder, registry, size):
    timed, many = partial(meters.command, cwd=folder, runs=3), size * 10
    (folder / "package").mkdir()
    for n in range(size):
        write_manifests(folder / "package" / f"{n}.yaml", definition(n), composition(n))
    xrs = (obj("example.org/v1", f"App{n % size}", f"app-{n}", "a", spec={}) for n in range(many))
    write_manifests(folder / "xrs.yaml", *xrs)
    kinds = f"{size} XRDs and Compositions"
    yield f"validate, {kinds}", timed("validate", "package", "package", saying="0 failure")
    yield f"validate, {many} XRs", timed("validate", "package", "xrs.yaml", saying="0 failure")

    about = obj("meta.pkg.crossplane.io/v1", "Configuration", "platform", spec={})
    write_manifests(folder / "package" / "crossplane.yaml", about)
    image = f"{registry}/team/platform-{size}:v1.0.0"
    yield f"xpkg build, {kinds}", timed("xpkg", "build", "-f", "package", "-o", "built.xpkg")
    yield f"xpkg push, {kinds}", timed("xpkg", "push", image, "-f", "built.xpkg", runs=1)
    yield f"xpkg extract, {kinds}", timed("xpkg", "extract", image)

    write_manifests(folder / "v1.yaml", in_resources_mode(many))
    converted = timed(
        "composition", "convert", "pipeline-composition", "v1.yaml", saying="Pipeline"
    )
    yield f"composition convert, {many} resources", converted
    write_manifests(folder / "operation.yaml", operation(many))
    rendered = timed("operation", "render", "operation.yaml", saying=f"made-{many - 1}")
    yield f"operation render, {many} resources", rendered
    (folder / "state.json").write_text(json.dumps(state(many)))
    imported = timed("import", "--state", "state.json", "-n", "shop", saying="vpcIdRef")
    yield f"import, {many} subnets and their VPCs", imported


def definition(n):
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": OPEN}}}
    spec = {
        "group": "example.org",
        "names": {"kind": f"App{n}", "plural": f"app{n}s"},
        "versions": [{"name": "v1", "served": True, "referenceable": True, "schema": schema}],
    }
    return obj(
        f"{_EXTENSIONS}/v2", "CompositeResourceDefinition", f"app{n}s.example.org", spec=spec
    )


def composition(n, children=10):
    spec = {
        "compositeTypeRef": {"apiVersion": "example.org/v1", "kind": f"App{n}"},
        "pipeline": WORKLOADS["patches"].steps(children, "first"),
    }
    return obj(f"{_EXTENSIONS}/v1", "Composition", f"app-{n}", spec=spec)


def in_resources_mode(children):
    found = composition(0, children)
    found["spec"]["resources"] = found["spec"].pop("pipeline")[0]["input"]["resources"]
    return found


def operation(count):
    script = f"""def operate(req, rsp):
    for n in range({count}):
        made = {{"apiVersion": "v1", "kind": "Namespace", "metadata": {{"name": f"made-{{n}}"}}}}
        rsp.desired.resources[str(n)].resource.update(made)"""
    given = {"apiVersion": "python.fn.crossplane.io/v1beta1", "kind": "Script", "script": script}
    spec = {"mode": "Pipeline", "pipeline": [step("function-python", given)]}
    return obj("ops.crossplane.io/v1alpha1", "Operation", "make", spec=spec)


def state(subnets):
    def resource(type_, attributes):
        instances = [
            {"index_key": n, "attributes": each | {"region": "eu-west-1"}}
            for n, each in enumerate(attributes)
        ]
        provider = 'provider["registry.opentofu.org/hashicorp/aws"]'
        about = {"mode": "managed", "type": type_, "name": "each", "provider": provider}
        return about | {"instances": instances}

    vpcs = [{"id": f"vpc-{n:017x}", "cidr_block": "10.0.0.0/16"} for n in range(subnets // 10)]
    nets = [
        {
            "id": f"subnet-{n:017x}",
            "vpc_id": vpcs[n // 10]["id"],
            "cidr_block": f"10.0.{n % 10}.0/24",
        }
        for n in range(subnets)
    ]
    return {"version": 4, "resources": [resource("aws_vpc", vpcs), resource("aws_subnet", nets)]}

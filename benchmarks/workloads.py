"""Compositions for the benchmarks. Each child shows the XR's value and the edition."""

from typing import NamedTuple

from support.composing import AUTO_READY, CONFIG_MAP, child, obj, template_step
from tailplane.api.names import MANAGED_FINALIZER
from tailplane.api.objects import Kind

NOP = Kind("nop.crossplane.io/v1alpha1", "NopResource")


class Workload(NamedTuple):
    child: Kind
    steps: object
    """A function of the number of children and the edition."""
    packages: tuple = ()


def package(kind, name, version):
    image = f"xpkg.crossplane.io/crossplane-contrib/{name}:{version}"
    return obj("pkg.crossplane.io/v1", kind, name, spec={"package": image})


def step(function, step_input):
    return {"step": "compose", "functionRef": {"name": function}, "input": step_input}


def patched(base, field, children):
    patch = {"type": "FromCompositeFieldPath", "fromFieldPath": "spec.value", "toFieldPath": field}
    resources = [{"name": f"child-{n}", "base": base, "patches": [patch]} for n in range(children)]
    step_input = {
        "apiVersion": "pt.fn.crossplane.io/v1beta1",
        "kind": "Resources",
        "resources": resources,
    }
    return [step("function-patch-and-transform", step_input), AUTO_READY]


def nop_parameters(**fields):
    ready = [{"conditionType": "Ready", "conditionStatus": "True", "time": "0s"}]
    return {"forProvider": {"conditionAfter": ready, "fields": fields}}


def nop_resources(children, edition):
    base = {
        "apiVersion": NOP.api_version,
        "kind": NOP.kind,
        # Crossplane's provider-nop loses Ready, until its next poll, if it must add this itself.
        "metadata": {"finalizers": [MANAGED_FINALIZER]},
        "spec": nop_parameters(edition=edition),
    }
    return patched(base, "spec.forProvider.fields.value", children)


def patched_config_maps(children, edition):
    base = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"edition": edition}}
    return patched(base, "data.value", children)


def templated(kind, children, body, metadata=""):
    text = child("{{ $n }}", body, kind.kind, kind.api_version, metadata, ready=None)
    return [template_step(f"{{{{ range $n := until {children} }}}}{text}{{{{ end }}}}"), AUTO_READY]


def templated_config_maps(children, edition, padding=0, metadata=""):
    body = f"data:\n  value: {{{{ $xr.spec.value }}}}\n  edition: {edition}"
    body += "".join(f"\n  line-{n}: {'x' * 240}" for n in range(padding // 250))
    return templated(CONFIG_MAP, children, body, metadata)


def kcl_config_maps(children, edition):
    source = f"""items = [{{
    apiVersion = "v1"
    kind = "ConfigMap"
    metadata.annotations = {{"krm.kcl.dev/composition-resource-name" = "child-" + str(n)}}
    data = {{value = option("params").oxr.spec.value, edition = "{edition}"}}
}} for n in range({children})]"""
    step_input = {
        "apiVersion": "krm.kcl.dev/v1alpha1",
        "kind": "KCLInput",
        "spec": {"source": source},
    }
    return [step("function-kcl", step_input), AUTO_READY]


def python_config_maps(children, edition):
    script = f"""def compose(req, rsp):
    data = {{"value": req.observed.composite.resource["spec"]["value"], "edition": "{edition}"}}
    for n in range({children}):
        child = {{"apiVersion": "v1", "kind": "ConfigMap", "data": data}}
        rsp.desired.resources[f"child-{{n}}"].resource.update(child)"""
    step_input = {
        "apiVersion": "python.fn.crossplane.io/v1beta1",
        "kind": "Script",
        "script": script,
    }
    return [step("function-python", step_input), AUTO_READY]


WORKLOADS = {
    "nop": Workload(NOP, nop_resources, (package("Provider", "provider-nop", "v0.5.0"),)),
    "templates": Workload(CONFIG_MAP, templated_config_maps),
    "patches": Workload(CONFIG_MAP, patched_config_maps),
    "kcl": Workload(CONFIG_MAP, kcl_config_maps, (package("Function", "function-kcl", "v0.12.0"),)),
    "python": Workload(
        CONFIG_MAP, python_config_maps, (package("Function", "function-python", "v0.3.0"),)
    ),
}

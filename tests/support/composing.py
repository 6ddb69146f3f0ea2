"""Small XRDs, Compositions and XRs for tests. Each `Platform` has an API group of its own."""

import itertools

from support.approving import delete_surely
from tailplane.api.composite import composed_refs
from tailplane.api.objects import Kind, annotations

CONFIG_MAP = Kind("v1", "ConfigMap")
OPEN = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
AUTO_READY = {"step": "ready", "functionRef": {"name": "function-auto-ready"}}
_FUNCTIONS = ("patch-and-transform", "go-templating", "auto-ready", "environment-configs")
_numbers = itertools.count()


def obj(api_version, kind, name, namespace=None, **body):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    metadata |= body.pop("metadata", {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def functions():
    package = "xpkg.crossplane.io/crossplane-contrib/function-{}:v0.1.0"
    return [
        obj(
            "pkg.crossplane.io/v1",
            "Function",
            f"function-{name}",
            spec={"package": package.format(name)},
        )
        for name in _FUNCTIONS
    ]


def template_step(text, name="render"):
    source = {
        "apiVersion": "gotemplating.fn.crossplane.io/v1beta1",
        "kind": "GoTemplate",
        "source": "Inline",
        "inline": {"template": "{{ $xr := .observed.composite.resource }}\n" + text},
    }
    return {"step": name, "functionRef": {"name": "function-go-templating"}, "input": source}


def child(name, body="", kind="ConfigMap", api_version="v1", metadata="", ready='"True"'):
    """Template text for one composed resource. `ready=None` leaves that to a later step."""
    readiness = f"gotemplating.fn.crossplane.io/ready: {ready}" if ready else ""
    return f"""
---
apiVersion: {api_version}
kind: {kind}
metadata:
  {metadata}
  annotations:
    gotemplating.fn.crossplane.io/composition-resource-name: "{name}"
    {readiness}
{body}
"""


class Platform:
    def __init__(self, plane):
        self.plane = plane
        self.namespace = f"team-{next(_numbers)}"
        self.group = f"{self.namespace}.example.org"
        self.api_version = f"{self.group}/v1"
        self.scope = "Namespaced"
        self._defined = {}
        plane.apply(obj("v1", "Namespace", self.namespace), *functions())

    def define(self, *args, **kwargs):
        xrd = self.plane.apply(self.definition(*args, **kwargs))
        return self.plane.condition(xrd, "Established")

    def definition(self, kind="App", scope="Namespaced", status=None, **spec):
        self.scope = scope
        properties = {"spec": OPEN, "status": {"type": "object", "properties": status or {}}}
        schema = {"openAPIV3Schema": {"type": "object", "properties": properties}}
        plural = f"{kind.lower()}s"
        xrd = obj(
            f"apiextensions.crossplane.io/{'v1' if scope == 'LegacyCluster' else 'v2'}",
            "CompositeResourceDefinition",
            f"{plural}.{self.group}",
            spec={
                "group": self.group,
                "scope": scope,
                "names": {"kind": kind, "plural": plural},
                "versions": [
                    {"name": "v1", "served": True, "referenceable": True, "schema": schema}
                ],
                **spec,
            },
        )
        self._defined[kind] = xrd
        return xrd

    def remove(self):
        """So that no stalled XR goes on retrying while another test counts writes."""
        for xrd in filter(None, map(self.plane.get, self._defined.values())):
            delete_surely(self.plane, xrd)

    def compose(self, *steps, kind="App", name=None, labels=None, **spec):
        """Steps are dicts, or template text."""
        pipeline = [
            template_step(step, f"step-{index}") if isinstance(step, str) else step
            for index, step in enumerate(steps)
        ]
        spec |= {"mode": "Pipeline", "pipeline": pipeline} if steps else {}
        return self.plane.apply(
            obj(
                "apiextensions.crossplane.io/v1",
                "Composition",
                f"{name or kind.lower()}.{self.group}",
                metadata={"labels": labels or {}},
                spec={"compositeTypeRef": {"apiVersion": self.api_version, "kind": kind}, **spec},
            )
        )

    def create(self, name="one", kind="App", metadata=None, **spec):
        namespace = self.namespace if self.scope == "Namespaced" else None
        return self.plane.apply(
            obj(self.api_version, kind, name, namespace, metadata=metadata or {}, spec=spec)
        )

    def children(self, xr):
        """The children that exist, by their names in the Composition."""
        found = filter(None, map(self.plane.get, composed_refs(self.plane.get(xr))))
        return {
            annotations(each)["crossplane.io/composition-resource-name"]: each for each in found
        }

"""The CRDs of Object and ObservedObjectCollection."""

from typing import Annotated, Literal

from msgspec import Meta

from tailplane.api.objects import Obj, clone
from tailplane.api.types.base import Embedded, Model, doc, rule
from tailplane.api.types.common import LabelSelector, Marks
from tailplane.providers.base import Offer
from tailplane.providers.cluster.details import details_schema
from tailplane.providers.cluster.provider import with_columns, with_fields
from tailplane.providers.configs import TEXT, choice
from tailplane.providers.kubernetes.versions import OLD_POLICIES
from tailplane.schema.managed import managed_schema, record, reference
from tailplane.schema.structs import column, openapi

_Named = Annotated[str, Meta(min_length=1)]
_CONFIG = column("PROVIDERCONFIG", ".spec.providerConfigRef.name")


class Parameters(Model, frozen=True):
    manifest: Annotated[Embedded, doc("The object. Without a name, it gets this Object's.")]
    deletion_propagation_policy: Literal["Orphan", "Background", "Foreground"] = "Background"


class Observed(Model, frozen=True):
    manifest: Annotated[Embedded, doc("The object as it is, without secret values.")] = {}
    applied_digest: Annotated[str | None, doc("Tells that an apply would change nothing.")] = None


class Readiness(Model, frozen=True):
    """When the Object counts as ready."""

    policy: Literal["SuccessfulCreate", "DeriveFromObject", "AllTrue", "DeriveFromCelQuery"] = (
        "SuccessfulCreate"
    )
    cel_query: Annotated[str | None, doc("A condition on the variable `object`.")] = None


class Criteria(Model, frozen=True):
    """The objects to observe."""

    api_version: _Named
    kind: _Named
    selector: LabelSelector
    namespace: str | None = None


class Template(Model, frozen=True):
    metadata: Marks | None = None


_HAS_QUERY = rule(
    "self.policy != 'DeriveFromCelQuery' || (has(self.celQuery) && size(self.celQuery) > 0)",
    "celQuery must be set if policy is DeriveFromCelQuery",
)


def object_crd(offer: Offer) -> Obj:
    current = with_fields(
        managed_schema(
            namespaced=offer.namespaced,
            for_provider=openapi(Parameters),
            at_provider=openapi(Observed),
        ),
        {
            "connectionDetails": details_schema(),
            "readiness": openapi(Annotated[Readiness, _HAS_QUERY]),
            "references": _references(offer.group),
            "watch": {"type": "boolean", "default": False},
        },
        {},
    )
    both = {"v1alpha2": current, "v1alpha1": _older(current)} if not offer.namespaced else {}
    crd = offer.crd("kubernetes", both or {"v1alpha1": current})
    if both:
        crd["spec"]["versions"][1]["deprecated"] = True
    manifest = ".spec.forProvider.manifest"
    wide = {"APIVERSION": "apiVersion", "METANAME": "metadata.name"}
    wide["METANAMESPACE"] = "metadata.namespace"
    columns = [column(name, f"{manifest}.{path}", wide=True) for name, path in wide.items()]
    return with_columns(crd, [column("KIND", f"{manifest}.kind"), *columns, _CONFIG])


def collection_crd(offer: Offer) -> Obj:
    schema = managed_schema(namespaced=offer.namespaced, for_provider={}, at_provider=record({}))
    spec = {
        "observeObjects": openapi(Criteria),
        "objectTemplate": openapi(Template),
        "providerConfigRef": schema["properties"]["spec"]["properties"]["providerConfigRef"],
    }
    schema["properties"]["spec"] = record(spec, ["observeObjects"])
    schema["x-kubernetes-validations"] = [
        {"rule": "size(self.metadata.name) < 64", "message": "metadata.name max length is 63"}
    ]
    with_fields(schema, {}, {"membershipLabel": openapi(dict[str, str])})
    kind = column("KIND", ".spec.observeObjects.kind")
    version = column("APIVERSION", ".spec.observeObjects.apiVersion", wide=True)
    return with_columns(offer.crd("kubernetes", {"v1alpha1": schema}), [kind, version, _CONFIG])


def _references(group: str) -> Obj:
    named = {
        "apiVersion": {**TEXT, "default": f"{group}/v1alpha1"},
        "kind": {**TEXT, "default": "Object"},
        "name": TEXT,
        "namespace": TEXT,
    }
    one = {
        "dependsOn": record(named, ["name"]),
        "patchesFrom": record({**named, "fieldPath": TEXT}, ["fieldPath", "name"]),
        "toFieldPath": TEXT,
    }
    return {"type": "array", "items": record(one)}


def _older(current: Obj) -> Obj:
    """It keeps the newer fields too, so that an edit through it loses nothing."""
    schema = clone(current)
    spec = schema["properties"]["spec"]["properties"]
    del spec["managementPolicies"]["default"]
    spec["managementPolicy"] = {**choice(*OLD_POLICIES), "default": "Default"}
    spec["providerRef"] = reference(namespaced=False)
    return schema

"""What an XRD says about how its XRs are composed."""

from msgspec import Struct

from tailplane.api.names import XRD
from tailplane.api.objects import Kind, Obj, dig
from tailplane.engine.protocols import Reader


class CompositeType(Struct, frozen=True):
    kind: Kind
    legacy: bool = False
    """Crossplane's own fields are in `spec`, not in `spec.crossplane`."""
    name: str = ""
    """Of the XRD, and so of the XRs' CRD."""
    claim: Kind | None = None
    default_composition: str | None = None
    enforced_composition: str | None = None
    default_revision_selector: Obj | None = None
    connection_keys: frozenset[str] = frozenset()
    """The connection details that are published. If none is named, all are."""

    acknowledges_requests: bool = False
    """Its status has room for the token of a reconcile request."""

    def fields(self, xr: Obj) -> Obj:
        """Crossplane's own fields of an XR of this type."""
        return (xr.get("spec") if self.legacy else dig(xr, "spec", "crossplane")) or {}

    def spec_with(self, fields: Obj) -> Obj:
        return fields if self.legacy else {"crossplane": fields}


def composite_type(xrd: Obj) -> CompositeType:
    spec = xrd["spec"]
    version: Obj = next((v for v in spec.get("versions") or () if v.get("referenceable")), {})
    api_version = f"{spec['group']}/{version.get('name', '')}"
    status = dig(version, "schema", "openAPIV3Schema", "properties", "status", "properties") or {}
    default_scope = "Namespaced" if xrd["apiVersion"].endswith("/v2") else "LegacyCluster"
    claim = dig(spec, "claimNames", "kind")
    return CompositeType(
        kind=Kind(api_version, spec["names"]["kind"]),
        legacy=spec.get("scope", default_scope) == "LegacyCluster",
        name=xrd["metadata"]["name"],
        claim=Kind(api_version, claim) if claim else None,
        default_composition=dig(spec, "defaultCompositionRef", "name"),
        enforced_composition=dig(spec, "enforcedCompositionRef", "name"),
        default_revision_selector=spec.get("defaultCompositionRevisionSelector"),
        connection_keys=frozenset(spec.get("connectionSecretKeys") or ()),
        acknowledges_requests="lastHandledReconcileAt" in status,
    )


async def defined_type(kind: Kind, reader: Reader) -> CompositeType | None:
    """For any version of a kind of XR."""
    types = await reader.views(XRD, {}, composite_type)
    return next((each for each in types if each.kind.identity == kind.identity), None)

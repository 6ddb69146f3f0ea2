"""An XRD's composite and claim CRDs, with the same specs that Crossplane gives them.

The CRDs share parts with each other and with the XRD: copy one before changing it.
"""

import msgspec

from tailplane.api.errors import Stop
from tailplane.api.names import XRD as XRD_KIND
from tailplane.api.objects import Obj, controller_reference
from tailplane.api.types.base import parse
from tailplane.api.types.crd import Names
from tailplane.api.types.xrd import XRD, Version
from tailplane.schema import machinery
from tailplane.schema.keywords import read_schema

_NAME_LIMIT = 63  # Names of composites and claims are used as label values.
_TAKEN_FROM_SPEC = ("description", "required", "oneOf", "x-kubernetes-validations")
_PUBLISH_TO = {
    "publishConnectionDetailsTo": {
        "type": "object",
        "description": "Has no effect. Use writeConnectionSecretToRef.",
        "x-kubernetes-preserve-unknown-fields": True,
    }
}


def read_xrd(obj: Obj) -> XRD:
    """Reads an XRD of either version, with its defaults. Raises `Stop` naming a bad field."""
    if obj.get("apiVersion") == "apiextensions.crossplane.io/v2" and isinstance(
        obj.get("spec"), dict
    ):
        obj = obj | {"spec": {"scope": "Namespaced"} | obj["spec"]}
    xrd = parse(obj, XRD)
    if problem := _name_problem(xrd) or _version_problem(xrd) or _claim_problem(xrd):
        raise _invalid(xrd, problem)
    return xrd


def composite_crd(obj: Obj, *, v1_fields: bool = False) -> Obj:
    """`v1_fields` lets a LegacyCluster XR store `publishConnectionDetailsTo`, which v2 removed."""
    xrd = read_xrd(obj)
    scope = xrd.spec.scope
    spec = machinery.composite_spec(scope, xrd.spec.default_composition_update_policy)
    if v1_fields and scope == "LegacyCluster":
        spec |= _PUBLISH_TO
    columns = machinery.composite_columns(scope)
    return _crd(xrd, xrd.spec.names, "composite", scope == "Namespaced", spec, columns)


def claim_crd(obj: Obj, *, v1_fields: bool = False) -> Obj | None:
    """None if the XRD offers no claim."""
    xrd = read_xrd(obj)
    if xrd.spec.claim_names is None:
        return None
    spec = machinery.claim_spec(xrd.spec.default_composite_delete_policy)
    if v1_fields:
        spec |= _PUBLISH_TO
    return _crd(xrd, xrd.spec.claim_names, "claim", True, spec, machinery.CLAIM_COLUMNS)


def _invalid(xrd: XRD, problem: object) -> Stop:
    return Stop(f'CompositeResourceDefinition "{xrd.metadata.get("name", "")}": {problem}')


def _name_problem(xrd: XRD) -> str | None:
    expected = f"{xrd.spec.names.plural}.{xrd.spec.group}"
    if xrd.metadata.get("name") != expected:
        return f'metadata.name: must be spec.names.plural and spec.group, "{expected}"'
    return None


def _version_problem(xrd: XRD) -> str | None:
    versions = xrd.spec.versions
    if sum(version.referenceable for version in versions) != 1:
        return "spec.versions: exactly one version must be referenceable"
    for index, version in enumerate(versions):
        if any(version.name == earlier.name for earlier in versions[:index]):
            return f'spec.versions[{index}].name: "{version.name}" is given twice'
        if version.schema is None or version.schema.openapi is None:
            return f"spec.versions[{index}].schema.openAPIV3Schema: is required"
    return None


def _claim_problem(xrd: XRD) -> str | None:
    if xrd.spec.claim_names is None:
        return None
    if xrd.spec.scope != "LegacyCluster":
        return "spec.claimNames: only a v1 XRD of scope LegacyCluster can offer claims"
    claim, composite = map(msgspec.to_builtins, (xrd.spec.claim_names, xrd.spec.names))
    for key in ("kind", "plural", "singular", "listKind"):
        if claim.get(key) and claim[key] == composite.get(key):
            return f'spec.claimNames.{key}: "{claim[key]}" is the composite\'s name too'
    return None


def _crd(
    xrd: XRD, names: Names, category: str, namespaced: bool, spec: Obj, columns: list[Obj]
) -> Obj:
    status = machinery.status(xrd.spec.scope)
    versions = [
        _version(version, columns, _schema(_declared(xrd, index), spec, status))
        for index, version in enumerate(xrd.spec.versions)
    ]
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": _metadata(xrd) | {"name": f"{names.plural}.{xrd.spec.group}"},
        "spec": _present(
            group=xrd.spec.group,
            names=msgspec.to_builtins(names) | {"categories": [*names.categories, category]},
            scope="Namespaced" if namespaced else "Cluster",
            versions=versions,
            conversion=msgspec.to_builtins(xrd.spec.conversion),
        ),
    }


def _metadata(xrd: XRD) -> Obj:
    marks = xrd.spec.metadata
    owner = controller_reference(XRD_KIND.as_fields() | {"metadata": xrd.metadata})
    return _present(
        labels=(xrd.metadata.get("labels") or {}) | (marks.labels if marks else {}),
        annotations=marks and marks.annotations,
        ownerReferences=owner["uid"] and [owner],
    )


def _version(version: Version, columns: list[Obj], schema: Obj) -> Obj:
    return {
        "name": version.name,
        "served": version.served,
        "storage": version.referenceable,
        "schema": {"openAPIV3Schema": schema},
        "subresources": {"status": {}} | (msgspec.to_builtins(version.subresources) or {}),
        "additionalPrinterColumns": [
            _present(**column)
            for column in msgspec.to_builtins(version.additional_printer_columns) + columns
        ],
    } | _present(deprecated=version.deprecated, deprecationWarning=version.deprecation_warning)


def _declared(xrd: XRD, index: int) -> Obj:
    schema = xrd.spec.versions[index].schema
    path = f"spec.versions[{index}].schema.openAPIV3Schema"
    try:
        return read_schema(schema and schema.openapi, path)
    except Stop as problem:
        raise _invalid(xrd, problem) from None


def _schema(declared: Obj, spec: Obj, status: Obj) -> Obj:
    """Crossplane takes only some keywords from the top two levels, and its own fields win."""
    parts = declared.get("properties", {})
    name = parts.get("metadata", {}).get("properties", {}).get("name", {})
    name = {"type": "string", "maxLength": min(name.get("maxLength", _NAME_LIMIT), _NAME_LIMIT)}
    properties = {
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object", "properties": {"name": name}},
        "spec": _merge(
            parts.get("spec", {}), spec, *_TAKEN_FROM_SPEC, "x-kubernetes-preserve-unknown-fields"
        ),
        "status": _merge(parts.get("status", {}), status, *_TAKEN_FROM_SPEC),
    }
    root = _merge(declared, {}, "description", "x-kubernetes-validations")
    return root | {"required": ["spec"], "properties": properties}


def _merge(declared: Obj, ours: Obj, *taken: str) -> Obj:
    kept = {keyword: declared[keyword] for keyword in taken if keyword in declared}
    return kept | {"type": "object", "properties": declared.get("properties", {}) | ours}


def _present(**fields: object) -> Obj:
    return {key: value for key, value in fields.items() if value}

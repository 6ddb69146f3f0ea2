"""Turns what a pipeline returned into the objects to apply: named, labelled and owned."""

import hashlib

from tailplane.api import names
from tailplane.api.dns import is_dns_subdomain
from tailplane.api.errors import Stop
from tailplane.api.objects import Obj, controller_reference, kind_of, labels, ref_of

_NAME_LIMIT = 63
_FIELD_TYPES = {
    "name": str,
    "generateName": str,
    "namespace": str,
    "labels": dict,
    "annotations": dict,
    "ownerReferences": list,
}


def field_manager(xr: Obj) -> str:
    """Crossplane's own name for it, so that either can take over from the other."""
    kind = kind_of(xr)
    digest = hashlib.sha256(f"{xr['metadata']['name']}{kind.kind}.{kind.group}".encode())
    return f"apiextensions.crossplane.io/composed/{digest.hexdigest()}"


def check_shape(desired: Obj) -> None:
    for key in ("apiVersion", "kind"):
        if not desired.get(key) or not isinstance(desired[key], str):
            raise Stop(f"{key} is missing")
    metadata = desired.get("metadata") or {}
    if not isinstance(metadata, dict):
        raise Stop("metadata must be an object")
    for key, expected in _FIELD_TYPES.items():
        if not isinstance(metadata.get(key), expected | None):
            raise Stop(f"metadata.{key} has the wrong type")


def child_of(xr: Obj, name: str, desired: Obj, observed: Obj | None, *, namespaced: bool) -> Obj:
    """A child keeps the name and namespace that it was created with."""
    metadata = dict(desired.get("metadata") or {})
    if observed:
        for key in ("name", "namespace", "generateName"):
            metadata[key] = observed["metadata"].get(key)
    if namespace := xr["metadata"].get("namespace"):
        if not namespaced:
            raise Stop(f"a namespaced XR cannot compose {desired['kind']}, which is cluster-scoped")
        metadata["namespace"] = namespace
    elif not namespaced:
        metadata["namespace"] = None
    inherited = _inherited_labels(labels(xr))
    if not metadata.get("name"):
        prefix = metadata.get("generateName") or f"{inherited[names.COMPOSITE]}-"
        metadata["generateName"] = prefix
        metadata["name"] = generated_name(prefix, xr["metadata"].get("uid", ""), name)
    metadata["labels"] = {**(metadata.get("labels") or {}), **inherited}
    notes = metadata.get("annotations") or {}
    metadata["annotations"] = {**notes, names.COMPOSITION_RESOURCE_NAME: name}
    metadata["ownerReferences"] = _owners(metadata.get("ownerReferences") or [], xr)
    child = {**desired, "metadata": {key: value for key, value in metadata.items() if value}}
    _check_name(child)
    return child


def generated_name(prefix: str, uid: str, name: str, *, length: int = 12) -> str:
    """The same on every attempt, so that a retry never makes a second object."""
    suffix = hashlib.sha256(f"{uid}{name}".encode()).hexdigest()[:length]
    room = _NAME_LIMIT - length
    prefix = prefix if prefix.endswith("-") else f"{prefix}-"
    return f"{prefix[:room][:-1]}-{suffix}"


def _inherited_labels(of_xr: dict[str, str]) -> dict[str, str]:
    keys = [names.COMPOSITE]
    if of_xr.get(names.CLAIM_NAME) and of_xr.get(names.CLAIM_NAMESPACE):
        keys += names.CLAIM_NAME, names.CLAIM_NAMESPACE
    return {key: of_xr[key] for key in keys}


def _owners(given: list[Obj], xr: Obj) -> list[Obj]:
    ours = controller_reference(xr)
    if not all(isinstance(each, dict) for each in given):
        raise Stop("metadata.ownerReferences must list objects")
    others = [each for each in given if each.get("uid") != ours["uid"]]
    if any(each.get("controller") for each in others):
        raise Stop("metadata.ownerReferences names another controller than the XR")
    return [*others, ours]


def _check_name(child: Obj) -> None:
    ref = ref_of(child)
    name = ref.name.replace(":", "") if ref.type.group == "rbac.authorization.k8s.io" else ref.name
    if not is_dns_subdomain(name):
        raise Stop(f'metadata.name "{ref.name}" is not a valid RFC 1123 subdomain name')

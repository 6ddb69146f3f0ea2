"""Keeps secret values out of an Object's status, plans and errors."""

import base64
from collections.abc import Callable, Iterator
from typing import Any

from tailplane.api import fieldpath
from tailplane.api.names import LAST_APPLIED
from tailplane.api.objects import SECRET, Obj, kind_of, scalars_in
from tailplane.api.redaction import MASK, redactor
from tailplane.api.secrets import secret_data
from tailplane.engine.external import Resource
from tailplane.providers.kubernetes.manifest import patches_of


def shown(current: Obj, resource: Resource) -> Obj:
    """The object for `status.atProvider`. Its identity stays, since a deletion goes by it."""
    metadata = _without(current["metadata"], "managedFields")
    metadata["annotations"] = _without(metadata.get("annotations") or {}, LAST_APPLIED)
    result = hidden({**current, "metadata": metadata}, resource)
    masked = result["metadata"]
    metadata["annotations"] = masked["annotations"]
    labels = (metadata.get("labels") or {}).items()  # A mask is no valid label.
    metadata["labels"] = {key: value for key, value in labels if masked["labels"][key] == value}
    identity = {"apiVersion": current["apiVersion"], "kind": current["kind"]}
    return result | identity | {"metadata": {key: each for key, each in metadata.items() if each}}


def hidden(obj: Obj, resource: Resource) -> Obj:
    """A copy without any Secret's data, however deep it is wrapped, or what was patched from one.

    The place of a patch is masked too, since it may still hold the value before a rotation.
    """
    secrets: list[bytes] = []
    places = []
    for field, source, target in patches_of(resource.obj):
        if kind_of(found := resource.objects.get(field, {})) == SECRET and source[0] == "data":
            places.append(target)
            secrets += map(base64.b64decode, _texts(fieldpath.find(found, source)))
    result: Obj = _masked(obj, redactor(secrets))
    for place in places:
        value = fieldpath.find(result, place)
        if isinstance(value, str):
            fieldpath.put(result, place, MASK)
        elif isinstance(value, dict) and "redacted" not in value and place != ("metadata",):
            fieldpath.put(result, place, dict.fromkeys(value, MASK))
    return result


def values_in(value: Any) -> list[bytes]:
    """The data of every Secret in a manifest, which an error from the server may quote."""
    if _is_secret(value):
        try:
            return list(secret_data(value).values())
        except (ValueError, TypeError, AttributeError):
            return [each.encode() for each in _texts([value.get("data"), value.get("stringData")])]
    return [found for item in _items(value) for found in values_in(item)]


def _masked(value: Any, redact: Callable[[str], str]) -> Any:
    if _is_secret(value):
        value = _without(value, "stringData") | {"data": {"redacted": ""}}
    if isinstance(value, dict):
        return {key: _masked(item, redact) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, redact) for item in value]
    return redact(value) if isinstance(value, str) else value


def _is_secret(value: Any) -> bool:
    is_object = isinstance(value, dict) and kind_of(value) == SECRET
    return is_object and ("data" in value or "stringData" in value)


def _texts(value: Any) -> Iterator[str]:
    return map(str, scalars_in(value))


def _items(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def _without(mapping: Obj, unwanted: str) -> Obj:
    return {key: value for key, value in mapping.items() if key != unwanted}

"""The fields that a change touches, as people are shown them: one by one, and with no secret."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from tailplane.api import fieldpath, names
from tailplane.api.fieldpath import Path
from tailplane.api.objects import Obj, annotations, dig, labels
from tailplane.api.redaction import MASK, value_redactor
from tailplane.engine.external import TAG_PREFIX, Change, FieldChange
from tailplane.engine.plan.unknown import holds_unknown, is_marker

NAME_FIELD = "external-name"
"""What a provider calls the value that it takes from that annotation."""

_BOOKKEEPING = frozenset(
    {
        names.INTENT_DIGEST,
        names.LAST_APPLIED,
        names.COMPOSITION_RESOURCE_NAME,
        names.COMPOSITE,
        names.CLAIM_NAME,
        names.CLAIM_NAMESPACE,
    }
)
_NOT_CONTENT = ("apiVersion", "kind", "metadata", "status")
_PARAMETERS = ("spec", "forProvider")
_HELPERS = ("Ref", "Refs", "Selector")
_EMPTY: tuple[Any, ...] = (None, {}, [])


def object_fields(before: Obj | None, after: Obj) -> list[FieldChange]:
    """What differs in all that users write."""
    is_secret = after.get("kind") == "Secret"
    old = _content(before) if before else {}
    return list(_differences(old, _content(after), (), in_secret=is_secret))


def all_fields(before: Obj, after: Obj) -> list[FieldChange]:
    """What differs anywhere, names and status included."""
    return list(_differences(before, after, (), in_secret=False))


def cloud_fields(change: Change, parameters: Obj, *, creating: bool) -> list[FieldChange]:
    """A provider's plan. A create shows blocks as the spec has them, not in its own words."""
    planned = {each.path: each for each in change.fields}
    for name, value in parameters.items() if creating else ():
        given = planned.get(name, FieldChange(name, unknown=True))
        if not name.endswith(_HELPERS) and (given.unknown or isinstance(value, dict | list)):
            planned[name] = FieldChange(name, new=value, sensitive=given.sensitive)
    found = {each.path: each for field in planned.values() for each in _one_by_one(field)}
    return sorted(found.values(), key=lambda each: each.path)


def redacted(fields: list[FieldChange], secrets: list[bytes]) -> list[FieldChange]:
    if not secrets:
        return fields
    safe = value_redactor(secrets)
    return [
        replace(each, path=safe(each.path), old=safe(each.old), new=safe(each.new))
        for each in fields
    ]


def value_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def field_line(field: FieldChange) -> str:
    """Starts with `+`, `-` or `~`."""
    old, new = value_text(field.old), value_text(field.new)
    new = "(known after apply)" if field.unknown else new
    if field.sensitive:
        line = f"~ {field.path}: (sensitive)"
    elif field.old is None:
        line = f"+ {field.path}: {new}"
    elif field.new is None and not field.unknown:
        line = f"- {field.path}: {old}"
    else:
        line = f"~ {field.path}: {old} -> {new}"
    return f"{line}  # immutable" if field.immutable else line


def _content(obj: Obj) -> Obj:
    marks = {"labels": labels(obj), "annotations": annotations(obj)}
    metadata = {
        part: {key: value for key, value in found.items() if key not in _BOOKKEEPING}
        for part, found in marks.items()
        if isinstance(found, dict)
    }
    return {"metadata": metadata} | {k: v for k, v in obj.items() if k not in _NOT_CONTENT}


def _one_by_one(field: FieldChange) -> Iterator[FieldChange]:
    path = _path_in_object(field.path)
    whole = replace(field, path=fieldpath.show(path) if path else f"spec.forProvider.{field.path}")
    if field.sensitive:
        yield replace(whole, old=None, new=None)
    elif field.unknown or field.old == field.new:
        yield replace(whole, old=without_secrets(field.old), new=None)
    elif not path:
        yield replace(whole, old=without_secrets(field.old), new=without_secrets(field.new))
    else:
        for part in _differences(field.old, field.new, path, in_secret=False):
            yield replace(part, immutable=field.immutable, deferred=field.deferred)


def _path_in_object(text: str) -> Path:
    """Empty if a key has brackets of its own, as a module's `aws_vpc.main[0]` does."""
    if text == NAME_FIELD:
        return "metadata", "annotations", names.EXTERNAL_NAME
    try:
        return *_PARAMETERS, *fieldpath.parse(text)
    except fieldpath.PathError:
        return ()


def _differences(old: Any, new: Any, path: Path, *, in_secret: bool) -> Iterator[FieldChange]:
    """`in_secret` says that these are whole Secrets, whose data is not shown."""
    if (old == new and not is_marker(new)) or (old in _EMPTY and new in _EMPTY):
        return
    if isinstance(old, dict | None) and isinstance(new, dict | None):
        old, new = old or {}, new or {}
        in_secret = in_secret or "Secret" in (old.get("kind"), new.get("kind"))
        for key in sorted(old | new):
            found = _differences(old.get(key), new.get(key), (*path, key), in_secret=False)
            if in_secret and key in ("data", "stringData"):
                yield from (FieldChange(each.path, sensitive=True) for each in found)
            elif not _is_ownership_tag(path, key):
                yield from found
    elif pairs := _paired(old, new):
        for index, pair in enumerate(pairs):
            yield from _differences(*pair, (*path, index), in_secret=False)
    else:
        unknown = holds_unknown(new)
        shown = without_secrets(old), None if unknown else without_secrets(new)
        yield FieldChange(fieldpath.show(path), *shown, unknown=unknown)


def _is_ownership_tag(path: Path, key: str) -> bool:
    return len(path) == 3 and path[:2] == _PARAMETERS and key.startswith(TAG_PREFIX)


def _paired(old: Any, new: Any) -> list[tuple[Any, Any]]:
    """Lists of records are compared item by item."""
    if not isinstance(old, list | None) or not isinstance(new, list | None):
        return []
    old, new = old or [], new or []
    if not all(isinstance(item, dict) for item in (*old, *new)):
        return []
    size = max(len(old), len(new))
    return list(
        zip(old + [None] * (size - len(old)), new + [None] * (size - len(new)), strict=True)
    )


def without_secrets(value: Any) -> Any:
    if isinstance(value, list):
        return [without_secrets(item) for item in value]
    if not isinstance(value, dict):
        return value
    hidden = ("data", "stringData") if dig(value, "kind") == "Secret" else ()
    return {key: MASK if key in hidden else without_secrets(item) for key, item in value.items()}

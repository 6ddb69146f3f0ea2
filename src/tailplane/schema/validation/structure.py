"""What the API server does to an object before it validates it. Both steps work in place."""

from collections.abc import Iterator
from typing import Any

from tailplane.api.fieldpath import Path
from tailplane.api.objects import Obj, clone

OPEN = "x-kubernetes-preserve-unknown-fields"
EMBEDDED = "x-kubernetes-embedded-resource"
INT_OR_STRING = "x-kubernetes-int-or-string"
RULES = "x-kubernetes-validations"
CEL_KEYWORDS = frozenset(
    {
        *("true", "false", "null", "in", "as", "break", "const", "continue", "else", "for"),
        *("function", "if", "import", "let", "loop", "package", "namespace", "return", "var"),
        *("void", "while"),
    }
)
_IDENTITY = ("apiVersion", "kind", "metadata")


def field_schema(schema: Obj, key: str | int) -> Obj | None:
    """The schema of one field or element, if `schema` gives it one."""
    if isinstance(key, int):
        return schema.get("items")
    if key in (properties := schema.get("properties") or {}):
        declared: Obj = properties[key]
        return declared
    others = schema.get("additionalProperties")
    return {OPEN: True} if others is True else others if isinstance(others, dict) else None


def members(value: Any, schema: Obj) -> Iterator[tuple[Any, Any, Obj]]:
    """The key, value and schema of each field or element that has a schema."""
    if isinstance(value, dict | list):
        for key, item in list(value.items()) if isinstance(value, dict) else enumerate(value):
            if (item_schema := field_schema(schema, key)) is not None:
                yield key, item, item_schema


def prune(obj: Obj, schema: Obj) -> list[Path]:
    """Removes the fields that the schema does not know, and says where they were."""
    return list(_prune(obj, {**schema, EMBEDDED: True}, (), inherits_open=False))


def _prune(value: Any, schema: Obj, at: Path, *, inherits_open: bool) -> Iterator[Path]:
    is_open = inherits_open or bool(schema.get(OPEN))
    kept = _IDENTITY if schema.get(EMBEDDED) else ()
    # An object in the place of something else has the wrong type, not unknown fields.
    if isinstance(value, dict) and not is_open and schema.get("type", "object") == "object":
        for key in [key for key in value if key not in kept and field_schema(schema, key) is None]:
            del value[key]
            yield (*at, key)
    passes_on = is_open and isinstance(value, list)
    for key, item, item_schema in members(value, schema):
        if key not in kept:
            yield from _prune(item, item_schema, (*at, key), inherits_open=passes_on)


def apply_defaults(value: Any, schema: Obj) -> None:
    """A null counts as absent, unless its field is nullable."""
    if isinstance(value, dict):
        for key, declared in (schema.get("properties") or {}).items():
            if key not in value and declared.get("default") is not None:
                value[key] = clone(declared["default"])
    for key, item, item_schema in members(value, schema):
        if item is None and not item_schema.get("nullable"):
            item = value[key] = clone(item_schema.get("default"))
            if item is None and isinstance(value, dict):
                del value[key]
        apply_defaults(item, item_schema)

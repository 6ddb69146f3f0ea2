"""An object as a CEL rule sees it: typed by its schema, with its field names escaped."""

import binascii
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from tailplane.api.clock import parse_duration
from tailplane.api.objects import Obj
from tailplane.schema.validation.paths import as_resource
from tailplane.schema.validation.structure import CEL_KEYWORDS, EMBEDDED, field_schema

_ESCAPES = {"__": "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__"}


def cel_names(field: str) -> tuple[str, ...]:
    """What rules may call a field."""
    if field in CEL_KEYWORDS:
        return field, f"__{field}__"
    for text, escape in _ESCAPES.items():
        field = field.replace(text, escape)
    return (field,)


def cel_value(value: Any, schema: Obj) -> Any:
    if isinstance(value, list):
        return [cel_value(item, schema.get("items") or {}) for item in value]
    if isinstance(value, dict):
        return _object(value, schema)
    if isinstance(value, str):
        with suppress(ValueError):
            return _formatted(value, schema.get("format", ""))
    if type(value) in (int, float) and schema.get("type") in ("number", "integer"):
        return float(value) if schema["type"] == "number" else int(value)
    return value


def _object(value: Obj, schema: Obj) -> Obj:
    if "properties" not in schema:
        return {
            key: cel_value(item, field_schema(schema, key) or {}) for key, item in value.items()
        }
    declared = (as_resource(schema) if schema.get(EMBEDDED) else schema)["properties"]
    return {
        name: cel_value(item, declared[key])
        for key, item in value.items()
        if key in declared and item is not None
        for name in cel_names(key)
    }


def _formatted(text: str, name: str) -> Any:
    if name == "byte":
        return binascii.a2b_base64(text)
    if name in ("date", "date-time"):
        from google.protobuf.timestamp_pb2 import Timestamp

        moment, time = datetime.fromisoformat(text.upper()), Timestamp()
        time.FromDatetime(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
        return time
    if name == "duration":
        from google.protobuf.duration_pb2 import Duration

        duration = Duration()
        duration.FromNanoseconds(round(parse_duration(text) * 1e9))
        return duration
    return text

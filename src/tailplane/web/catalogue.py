"""The kinds that XRDs offer, read from discovery and OpenAPI, which need no rights."""

from collections.abc import Iterator, Mapping
from typing import Any

from tailplane.api import yamltext
from tailplane.api.errors import InputError
from tailplane.api.objects import Kind, Obj, dig
from tailplane.api.types.xrd import Scope
from tailplane.schema import machinery
from tailplane.schema.openapi import schemas_in
from tailplane.web.caller import Caller
from tailplane.web.resources import kind_in
from tailplane.workflows.lookup import Lookup

_RULES = ("default", "enum", "format", "pattern", "minimum", "maximum", "minLength", "maxLength")
_FORMATTED = {"date": "2030-01-01", "date-time": "2030-01-01T00:00:00Z", "cidr": "10.0.0.0/16"}


async def kinds(caller: Caller, _: Mapping[str, str]) -> Obj:
    served = (await Lookup.of(caller.client)).in_category("claim", "composite")
    return {
        "items": [
            each.kind.as_fields() | {"role": "Claim" if "claim" in each.categories else "XR"}
            for each in sorted(served, key=lambda each: each.kind[::-1])
        ]
    }


async def kind(caller: Caller, query: Mapping[str, str]) -> Obj:
    asked, discovery = kind_in(query), caller.client.discovery
    namespaced = (await discovery.resource(asked)).namespaced
    if not (schema := schemas_in(await discovery.openapi(asked) or b"{}", asked).get(asked)):
        raise InputError(f"the API server has not published the schema of {asked} yet")
    namespace = caller.client.transport.connection.namespace if namespaced else ""
    return describe(asked, schema, namespace)


def describe(kind: Kind, schema: Obj, namespace: str) -> Obj:
    """Without the fields that every XR or claim has."""
    spec, status = (dig(schema, "properties", part) or {} for part in ("spec", "status"))
    scope: Scope = "Namespaced" if dig(spec, "properties", "crossplane") else "LegacyCluster"
    common = machinery.composite_spec(scope, "")
    if scope == "LegacyCluster":
        common |= machinery.claim_spec("") | {"publishConnectionDetailsTo": {}}
    spec, status = _without(spec, common), _without(status, machinery.status(scope))
    manifest = kind.ref("example", namespace).stub()
    return {
        "description": schema.get("description", ""),
        "namespaced": bool(namespace),
        "fields": [*_fields(spec, "spec"), *_fields(status, "status")],
        "example": yamltext.dump(manifest | {"spec": _example(spec)}),
    }


def _without(schema: Obj, names: Obj) -> Obj:
    declared = schema.get("properties", {})
    return schema | {"properties": {k: v for k, v in declared.items() if k not in names}}


def _fields(schema: Obj, path: str) -> Iterator[Obj]:
    if items := schema.get("items"):
        yield from _fields(items, f"{path}[]")
    if isinstance(values := schema.get("additionalProperties"), dict):
        yield from _fields(values, f"{path}.*")
    for name, field in schema.get("properties", {}).items():
        yield {
            "path": f"{path}.{name}",
            "type": _type(field),
            "required": name in schema.get("required", ()),
            "description": field.get("description", ""),
            "rules": {rule: field[rule] for rule in _RULES if rule in field},
        }
        yield from _fields(field, f"{path}.{name}")


def _type(schema: Obj) -> str:
    if items := schema.get("items"):
        return f"list of {_type(items)}"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"map of {_type(values)}"
    either = schema.get("x-kubernetes-int-or-string")
    return "integer or string" if either else str(schema.get("type", "any"))


def _example(schema: Obj) -> Any:
    """What is required, and what has a default or an example."""
    given = [schema[key] for key in ("example", "default") if schema.get(key) not in (None, {})]
    if choices := given or schema.get("enum"):
        return choices[0]
    match schema.get("type"):
        case "object":
            return {
                name: _example(field)
                for name, field in schema.get("properties", {}).items()
                if name in schema.get("required", ()) or field.keys() & {"example", "default"}
            }
        case "array":
            return [_example(schema.get("items", {}))] * max(1, schema.get("minItems", 0))
        case "integer" | "number":
            lowest = schema.get("minimum", min(1, schema.get("maximum", 1)))
            return lowest + schema.get("exclusiveMinimum", False)
        case "boolean":
            return False
    text = "example".ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]
    return _FORMATTED.get(schema.get("format", ""), text)

"""A kind's fields as the OpenAPI schema of one version of its CRD."""

from tailplane.api.objects import Obj
from tailplane.schema import managed
from tailplane.schema.plugin.fields import AT_PROVIDER, FOR_PROVIDER, INIT_PROVIDER, Field, Fields
from tailplane.schema.validation.structure import CEL_KEYWORDS

_LEAVES: dict[str, Obj] = {
    "str": {"type": "string"},
    "num": {"type": "number"},
    "int": {"type": "integer", "format": "int64"},
    "bool": {"type": "boolean"},
    "any": {"x-kubernetes-preserve-unknown-fields": True},
}
_MERGES: dict[str, Obj] = {
    "list": {},
    "set": {"x-kubernetes-list-type": "set"},
    "keyed": {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["index"]},
}


def version_schema(fields: Fields, *, namespaced: bool) -> Obj:
    for_provider, init_provider, at_provider = (
        _record(fields, place, namespaced) for place in (FOR_PROVIDER, INIT_PROVIDER, AT_PROVIDER)
    )
    schema = managed.managed_schema(
        namespaced=namespaced,
        for_provider=for_provider,
        init_provider=init_provider,
        at_provider=at_provider,
    )
    if rules := [_needed_rule(field) for field in fields.values() if field.needed]:
        schema["properties"]["spec"]["x-kubernetes-validations"] = rules
    return schema


def _record(fields: Fields, place: str, namespaced: bool) -> Obj:
    present = [field for field in fields.values() if place in field.places]
    properties: dict[str, Obj] = {}
    for field in present:
        properties[field.name] = _property(field, place, namespaced)
        if field.link and place != AT_PROVIDER:
            many = bool(field.containers)
            properties[field.link.ref] = managed.reference(namespaced=namespaced, many=many)
            properties[field.link.selector] = managed.selector(namespaced=namespaced)
    required = [field.name for field in present if field.required and place == FOR_PROVIDER]
    return managed.record(properties, required)


def _property(field: Field, place: str, namespaced: bool) -> Obj:
    containers = field.containers
    if field.secret:
        whole = containers[:1] == ("map",)
        schema = managed.secret_reference(namespaced=namespaced, key=not whole)
        containers = ("list",) if containers and not whole else ()
    elif field.leaf == "obj":
        schema = _record(field.fields, place, namespaced)
    else:
        schema = _LEAVES[field.leaf]
    for container in reversed(containers):
        if container == "keyed" and place == AT_PROVIDER:
            container = "list"  # The plugin knows nothing of the key.
        if container == "map":
            schema = {"type": "object", "additionalProperties": schema}
        else:
            schema = {"type": "array", "items": schema, **_MERGES[container]}
    if field.default and place != AT_PROVIDER:
        schema = {**schema, "default": field.default}
    # Said once: `initProvider` and `atProvider` mostly repeat `forProvider`.
    if field.description and place == field.places[0]:
        schema = {**schema, "description": field.description}
    return schema


def _needed_rule(field: Field) -> Obj:
    name = f"__{field.name}__" if field.name in CEL_KEYWORDS else field.name
    writes = " || ".join(f"'{it}' in self.managementPolicies" for it in ("*", "Create", "Update"))
    rule = f"!({writes}) || has(self.forProvider.{name})"
    if INIT_PROVIDER in field.places:
        rule += f" || (has(self.initProvider) && has(self.initProvider.{name}))"
    return {"rule": rule, "message": f"spec.forProvider.{field.name} is a required parameter"}

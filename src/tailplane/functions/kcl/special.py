"""The kinds through which a KCL program says more than which resources it wants."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tailplane.api.errors import Stop
from tailplane.api.function import (
    Condition,
    ResourceSelector,
    Response,
    Result,
    status_named,
    target_named,
)
from tailplane.api.mergo import merge
from tailplane.api.objects import Obj, clone
from tailplane.functions.connection_details import decode_details

META_VERSION = "meta.krm.kcl.dev/v1alpha1"
_RESERVED_CONDITIONS = ("Ready", "Synced", "Healthy")

T = TypeVar("T")


class _Requirement(Struct, rename="camel"):
    api_version: str
    kind: str
    match_labels: dict[str, str] | None = None
    match_name: str | None = None
    match_namespace: str | None = None
    name: str | None = None
    namespace: str | None = None


class _Condition(Struct):
    type: str
    status: str | None = None
    reason: str | None = None
    message: str | None = None


class _SetCondition(Struct):
    condition: _Condition
    target: str | None = None
    force: bool | None = None


class _Event(Struct):
    type: Literal["Normal", "Warning"] | None = None
    reason: str | None = None
    message: str | None = None


class _CreateEvent(Struct):
    event: _Event
    target: str | None = None


def apply_special(obj: Obj, response: Response) -> Response:
    kind = str(obj.get("kind"))
    if kind not in _KINDS:
        raise Stop(f'"{kind}" is not a kind of {META_VERSION}, which has {", ".join(_KINDS)}')
    return _KINDS[kind](obj, response)


def _field(obj: Obj, name: str, shape: Callable[[], T]) -> T:
    value = obj.get(name)
    try:
        converted: T = shape() if value is None else msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise Stop(f"{obj['kind']}: {name}: {error}") from None
    return converted


def _connection_details(obj: Obj, response: Response) -> Response:
    response.desired.composite.connection_details.update(decode_details(obj.get("data")))
    return response


def _extra_resources(obj: Obj, response: Response) -> Response:
    wanted = dict(response.requirements.extra_resources)
    for key, each in _field(obj, "requirements", dict[str, _Requirement]).items():
        _require(wanted, key, each, each.match_name, each.match_namespace)
    return replace(response, requirements=replace(response.requirements, extra_resources=wanted))


def _required_resources(obj: Obj, response: Response) -> Response:
    wanted = dict(response.requirements.resources)
    for key, each in _field(obj, "requirements", dict[str, _Requirement]).items():
        _require(wanted, key, each, each.name, each.namespace)
    return replace(response, requirements=replace(response.requirements, resources=wanted))


def _require(
    wanted: dict[str, ResourceSelector],
    key: str,
    requirement: _Requirement,
    name: str | None,
    namespace: str | None,
) -> None:
    if key in wanted:
        raise Stop(f'the requirement "{key}" is given twice')
    labels = None if name else requirement.match_labels or {}
    wanted[key] = ResourceSelector(
        requirement.api_version, requirement.kind, name or None, labels, namespace or None
    )


def _conditions(obj: Obj, response: Response) -> Response:
    conditions: list[Condition] = []
    for each in _field(obj, "conditions", list[_SetCondition]):
        new = each.condition
        if new.type in _RESERVED_CONDITIONS:
            raise Stop(f"cannot set the condition {new.type}: it is reserved")
        if each.force or all(old.type != new.type for old in conditions):
            status, target = status_named(new.status), target_named(each.target)
            reason, message = new.reason or "", new.message or ""
            conditions.append(Condition(new.type, status, reason, message, target))
    return replace(response, conditions=conditions)


def _events(obj: Obj, response: Response) -> Response:
    results = []
    for each in _field(obj, "events", list[_CreateEvent]):
        event, target = each.event, target_named(each.target)
        severity = event.type or "Normal"
        results.append(Result(severity, event.message or "", event.reason or "", target))
    return replace(response, results=results)


def _context(obj: Obj, response: Response) -> Response:
    context = clone(response.context)
    merge(context, _field(obj, "data", dict[str, Any]), overwrite=True)
    return replace(response, context=context)


_KINDS: dict[str, Callable[[Obj, Response], Response]] = {
    "CompositeConnectionDetails": _connection_details,
    "ExtraResources": _extra_resources,
    "RequiredResources": _required_resources,
    "Conditions": _conditions,
    "Events": _events,
    "Context": _context,
}

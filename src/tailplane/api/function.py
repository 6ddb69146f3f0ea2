"""The composition function protocol, as plain values.

A function never changes its request, and its response may share unchanged parts with it.
Whole numbers are `int` here, although upstream's wire format makes them floats.
"""

from collections.abc import Callable, Mapping
from typing import Literal

from msgspec import Struct

from tailplane.api.objects import Obj

Severity = Literal["Fatal", "Warning", "Normal"]
Target = Literal["Composite", "CompositeAndClaim"]
Status = Literal["True", "False", "Unknown"]


def target_named(name: str | None) -> Target:
    return "CompositeAndClaim" if name == "CompositeAndClaim" else "Composite"


def status_named(name: str | None) -> Status:
    return "True" if name == "True" else "False" if name == "False" else "Unknown"


class Resource(Struct, frozen=True):
    resource: Obj = {}
    connection_details: dict[str, bytes] = {}
    ready: bool | None = None


class State(Struct, frozen=True):
    composite: Resource = Resource()
    resources: dict[str, Resource] = {}


class ResourceSelector(Struct, frozen=True):
    """Selects by name or by labels; with neither, every object of the kind."""

    api_version: str
    kind: str
    match_name: str | None = None
    match_labels: dict[str, str] | None = None
    namespace: str | None = None


class SchemaSelector(Struct, frozen=True):
    api_version: str
    kind: str


class Requirements(Struct, frozen=True):
    """`extra_resources` is the older spelling; each is answered in the field of its own name."""

    resources: dict[str, ResourceSelector] = {}
    extra_resources: dict[str, ResourceSelector] = {}
    schemas: dict[str, SchemaSelector] = {}


class Result(Struct, frozen=True):
    severity: Severity
    message: str
    reason: str = ""
    target: Target = "Composite"


class Condition(Struct, frozen=True):
    type: str
    status: Status
    reason: str
    message: str = ""
    target: Target = "Composite"


class Request(Struct, frozen=True):
    observed: State = State()
    desired: State = State()
    input: Obj | None = None
    context: Obj = {}
    required_resources: dict[str, list[Obj]] = {}
    extra_resources: dict[str, list[Obj]] = {}
    required_schemas: dict[str, Obj | None] = {}
    credentials: Mapping[str, dict[str, bytes]] = {}
    now: float = 0.0
    """Seconds since the epoch. Built-in functions read no other clock."""


class Response(Struct, frozen=True):
    desired: State = State()
    context: Obj = {}
    results: list[Result] = []
    conditions: list[Condition] = []
    requirements: Requirements = Requirements()
    output: Obj | None = None
    ttl: float | None = None
    """Seconds until the function must run again. None: only when its inputs change."""


Function = Callable[[Request], Response]
"""A built-in with its input compiled. Each module of `functions` has `prepare(input) -> Function`.

`prepare` raises `Stop` for input that can never work. The function raises `Stop`, or returns a
fatal result, when it fails on one request.
"""

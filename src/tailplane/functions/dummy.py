"""function-dummy: lays a response, written in protobuf's JSON form, over the request."""

from typing import ClassVar, TypeVar

from msgspec.structs import replace

from tailplane.api import function
from tailplane.api.errors import Stop
from tailplane.api.objects import Obj
from tailplane.functions.inputs import Input, Part, decode, seconds

T = TypeVar("T")
_Enum = str | int

# In the order of their numbers.
_READY = {"READY_UNSPECIFIED": None, "READY_TRUE": True, "READY_FALSE": False}
_SEVERITY: dict[str, function.Severity] = {
    "SEVERITY_UNSPECIFIED": "Warning",
    "SEVERITY_FATAL": "Fatal",
    "SEVERITY_WARNING": "Warning",
    "SEVERITY_NORMAL": "Normal",
}
_TARGET: dict[str, function.Target] = {
    "TARGET_UNSPECIFIED": "Composite",
    "TARGET_COMPOSITE": "Composite",
    "TARGET_COMPOSITE_AND_CLAIM": "CompositeAndClaim",
}
_STATUS: dict[str, function.Status] = {
    "STATUS_CONDITION_UNSPECIFIED": "Unknown",
    "STATUS_CONDITION_UNKNOWN": "Unknown",
    "STATUS_CONDITION_TRUE": "True",
    "STATUS_CONDITION_FALSE": "False",
}


def _member(enum: dict[str, T], value: _Enum) -> T:
    for number, (name, member) in enumerate(enum.items()):
        if value in (number, name):
            return member
    raise Stop(f"invalid input: {value} is not one of {', '.join(enum)}")


class _Message(Part, frozen=True):
    accepts_snake_case: ClassVar[bool] = True


class _Resource(_Message, frozen=True):
    resource: Obj = {}
    connection_details: dict[str, bytes] = {}
    ready: _Enum = 0

    def read(self) -> function.Resource:
        ready = _member(_READY, self.ready)
        return function.Resource(self.resource, self.connection_details, ready)


class _State(_Message, frozen=True):
    composite: _Resource = _Resource()
    resources: dict[str, _Resource] = {}


class _Result(_Message, frozen=True):
    severity: _Enum = 0
    message: str = ""
    reason: str = ""
    target: _Enum = 0

    def read(self) -> function.Result:
        severity, target = _member(_SEVERITY, self.severity), _member(_TARGET, self.target)
        return function.Result(severity, self.message, self.reason, target)


class _Condition(_Message, frozen=True):
    type: str = ""
    status: _Enum = 0
    reason: str = ""
    message: str = ""
    target: _Enum = 0

    def read(self) -> function.Condition:
        status, target = _member(_STATUS, self.status), _member(_TARGET, self.target)
        return function.Condition(self.type, status, self.reason, self.message, target)


class _Labels(_Message, frozen=True):
    labels: dict[str, str] = {}


class _Schema(_Message, frozen=True):
    api_version: str = ""
    kind: str = ""


class _Selector(_Schema, frozen=True):
    match_name: str | None = None
    match_labels: _Labels | None = None
    namespace: str | None = None

    def read(self) -> function.ResourceSelector:
        labels = self.match_labels.labels if self.match_labels else None
        return function.ResourceSelector(
            self.api_version, self.kind, self.match_name, labels, self.namespace
        )


class _Requirements(_Message, frozen=True):
    resources: dict[str, _Selector] = {}
    extra_resources: dict[str, _Selector] = {}
    schemas: dict[str, _Schema] = {}

    def read(self) -> function.Requirements:
        return function.Requirements(
            {name: each.read() for name, each in self.resources.items()},
            {name: each.read() for name, each in self.extra_resources.items()},
            {n: function.SchemaSelector(s.api_version, s.kind) for n, s in self.schemas.items()},
        )


class _Meta(_Message, frozen=True):
    tag: str = ""
    ttl: str = ""


class _Response(_Message, frozen=True):
    meta: _Meta = _Meta()
    desired: _State = _State()
    results: list[_Result] = []
    context: Obj = {}
    requirements: _Requirements = _Requirements()
    conditions: list[_Condition] = []
    output: Obj | None = None


class _Input(Input, frozen=True, kw_only=True):
    response: _Response


def prepare(step_input: Obj | None) -> function.Function:
    given = decode(step_input, _Input).response
    composite = given.desired.composite.read()
    resources = {name: each.read() for name, each in given.desired.resources.items()}
    fixed = function.Response(
        results=[each.read() for each in given.results],
        conditions=[each.read() for each in given.conditions],
        requirements=given.requirements.read(),
        output=given.output,
        ttl=seconds(given.meta.ttl, "response.meta.ttl"),
    )

    def run(request: function.Request) -> function.Response:
        # Protobuf merges maps one level deep: a top-level field or a resource is replaced whole.
        earlier = request.desired.composite
        merged = function.Resource(
            earlier.resource | composite.resource,
            earlier.connection_details | composite.connection_details,
            earlier.ready if composite.ready is None else composite.ready,
        )
        desired = function.State(merged, request.desired.resources | resources)
        return replace(fixed, desired=desired, context=request.context | given.context)

    return run

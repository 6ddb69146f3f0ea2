"""Turns the objects that a template wrote into a response."""

from typing import TypeVar

from msgspec.structs import replace

from tailplane.api import mergo
from tailplane.api.errors import Stop
from tailplane.api.function import (
    Condition,
    Request,
    Requirements,
    Resource,
    ResourceSelector,
    Response,
    State,
    status_named,
    target_named,
)
from tailplane.api.objects import Obj, clone, kind_of
from tailplane.functions import inputs
from tailplane.functions.connection_details import decode_details
from tailplane.functions.go_templating.request import resource_lists
from tailplane.functions.values import EXTRA_RESOURCES_KEY

NAME_ANNOTATION = "gotemplating.fn.crossplane.io/composition-resource-name"
_READY_ANNOTATION = "gotemplating.fn.crossplane.io/ready"
_META_API_VERSION = "meta.gotemplating.fn.crossplane.io/v1alpha1"
_READINESS = {"True": True, "False": False, "Unspecified": None}
_RESERVED_CONDITIONS = ("Ready", "Synced", "Healthy", "UpToDate")

T = TypeVar("T")


class _Condition(inputs.Part, frozen=True):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    target: str = ""


class _Requirement(inputs.Part, frozen=True):
    api_version: str = ""
    kind: str = ""
    match_name: str = ""
    match_labels: dict[str, str | None] = {}
    namespace: str = ""


class ResponseBuilder:
    def __init__(self, request: Request) -> None:
        self._request = request
        # Upstream forgets the readiness that an earlier step gave the composite.
        self._composite = replace(request.desired.composite, ready=None)
        self._composite_kind = kind_of(request.observed.composite.resource)
        self._resources = dict(request.desired.resources)
        self._context = request.context
        self._copies: dict[int, Obj] = {}
        self._conditions: list[Condition] = []
        self._selectors: dict[str, ResourceSelector] = {}
        self._old_selectors: dict[str, ResourceSelector] = {}

    def add(self, document: Obj) -> None:
        """Takes the document over, and may change it."""
        annotations = _annotations(document)
        if document.get("apiVersion") == _META_API_VERSION:
            with inputs.about(document["kind"]):
                self._add_special(document)
            return
        name = annotations.pop(NAME_ANNOTATION, None)
        readiness = annotations.pop(_READY_ANNOTATION, None)
        if readiness is not None and readiness not in _READINESS:
            raise Stop(
                f"{name or document['kind']}: {_READY_ANNOTATION} takes {', '.join(_READINESS)}"
            )
        if name is not None:
            self._resources[name] = Resource(document, ready=_READINESS.get(readiness or ""))
        elif kind_of(document) == self._composite_kind:
            self._update_composite(document, readiness)
        else:
            raise Stop(f"{document['kind']} template is missing the annotation {NAME_ANNOTATION}")

    def response(self, ttl: float | None) -> Response:
        context = self._context
        if found := self._request.extra_resources | self._request.required_resources:
            earlier = context.get(EXTRA_RESOURCES_KEY)
            lists = (earlier if isinstance(earlier, dict) else {}) | resource_lists(found)
            context = context | {EXTRA_RESOURCES_KEY: lists}
        return Response(
            desired=State(self._composite, self._resources),
            context=context,
            conditions=self._conditions,
            requirements=Requirements(self._selectors, self._old_selectors),
            ttl=ttl,
        )

    def _update_composite(self, document: Obj, readiness: str | None) -> None:
        if readiness:
            self._composite = replace(self._composite, ready=_READINESS[readiness])
        if "status" in document:
            desired = self._composite.resource
            earlier = desired.get("status") or {}
            with inputs.about(document["kind"]):
                status = self._merged(earlier, _field(document, "status", Obj))
            self._composite = replace(self._composite, resource=desired | {"status": status})

    def _add_special(self, document: Obj) -> None:
        match document["kind"]:
            case "CompositeConnectionDetails":
                details = self._composite.connection_details | decode_details(document.get("data"))
                self._composite = replace(self._composite, connection_details=details)
            case "ClaimConditions":
                self._conditions += map(
                    _condition, _field(document, "conditions", list[_Condition])
                )
            case "Context":
                self._context = self._merged(self._context, _field(document, "data", Obj))
            case "ExtraResources":
                for name, wanted in _field(
                    document, "requirements", dict[str, _Requirement]
                ).items():
                    self._require(name, wanted)
            case _:
                raise Stop(
                    f"the kinds of {_META_API_VERSION} are CompositeConnectionDetails,"
                    " ClaimConditions, Context and ExtraResources"
                )

    def _merged(self, earlier: Obj, later: Obj) -> Obj:
        """Copies a part of the request once, however many documents merge into it."""
        if id(earlier) not in self._copies:
            earlier = clone(earlier)
            self._copies[id(earlier)] = earlier
        mergo.merge(earlier, later, overwrite=True)
        return earlier

    def _require(self, name: str, wanted: _Requirement) -> None:
        if name in self._old_selectors:
            raise Stop(f"duplicate extra resource key {name!r}")
        labels = {key: value or "" for key, value in wanted.match_labels.items()}
        # Upstream drops the namespace beside labels, and so reads other tenants' objects too.
        self._selectors[name] = ResourceSelector(
            wanted.api_version,
            wanted.kind,
            match_name=wanted.match_name or None,
            match_labels=None if wanted.match_name else labels,
            namespace=wanted.namespace or None,
        )
        if not wanted.namespace:
            self._old_selectors[name] = self._selectors[name]


def _annotations(document: Obj) -> dict[str, str]:
    metadata = document.get("metadata")
    if metadata is None:
        return {}
    annotations = metadata.get("annotations", {}) if isinstance(metadata, dict) else None
    if not isinstance(annotations, dict):
        raise Stop(f"{document['kind']}: metadata and metadata.annotations must be mappings")
    for key, value in annotations.items():
        if not isinstance(value, str):
            subject = annotations.get(NAME_ANNOTATION) or document["kind"]
            raise Stop(f"{subject}: the annotation {key} must be a string; quote it")
    return annotations


def _field(document: Obj, name: str, model: type[T]) -> T:
    if name not in document:
        raise Stop(f"{name} is required")
    if document[name] in (None, model()):
        return model()
    with inputs.about(name):
        return inputs.decode(document[name], model, prune=True)


def _condition(given: _Condition) -> Condition:
    if given.type in _RESERVED_CONDITIONS:
        raise Stop(f"cannot set {given.type}, which is a reserved condition")
    status, target = status_named(given.status), target_named(given.target)
    return Condition(given.type, status, given.reason, given.message, target)

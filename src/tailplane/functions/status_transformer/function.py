"""Sets conditions on the XR and makes events, from the conditions of its resources.

It never fails the pipeline: its own errors go into the condition StatusTransformationSuccess.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from tailplane.api.errors import Stop
from tailplane.api.function import (
    Condition,
    Function,
    Request,
    Response,
    Result,
    status_named,
    target_named,
)
from tailplane.api.objects import Obj
from tailplane.functions.inputs import Input, Part, decode
from tailplane.functions.status_transformer.matching import Captures, Matcher, match

if TYPE_CHECKING:
    from tailplane.gotemplate.template import Template

SUCCESS = "StatusTransformationSuccess"
_SEVERITIES: dict[str, Literal["Normal", "Warning"]] = {"Normal": "Normal", "Warning": "Warning"}


class _Condition(Part, frozen=True):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""


class _SetCondition(Part, frozen=True):
    condition: _Condition = _Condition()
    target: str = "Composite"
    force: bool = False


class _Event(Part, frozen=True):
    type: str = "Normal"
    reason: str = ""
    message: str = ""


class _CreateEvent(Part, frozen=True):
    event: _Event = _Event()
    target: str = "Composite"


class _Hook(Part, frozen=True):
    matchers: list[Matcher] = []
    set_conditions: list[_SetCondition] = []
    create_events: list[_CreateEvent] = []


class _Input(Input, frozen=True):
    status_condition_hooks: list[_Hook] = []


def prepare(step_input: Obj | None) -> Function:
    try:
        hooks = decode(step_input, _Input).status_condition_hooks
    except Stop as error:
        refusal = [Condition(SUCCESS, "False", "InputFailure", str(error))]
        return lambda request: Response(request.desired, request.context, conditions=refusal)

    def run(request: Request) -> Response:
        outcome = _Outcome()
        for index, hook in enumerate(hooks):
            at = f"statusConditionHookIndex: {index}"
            if (captures := outcome.match_all(hook, request, at)) is not None:
                outcome.act(hook, captures, at)
        if not outcome.failed:
            outcome.conditions.append(Condition(SUCCESS, "True", "Available"))
        return Response(request.desired, request.context, outcome.results, outcome.conditions)

    return run


class _Outcome:
    def __init__(self) -> None:
        self.conditions: list[Condition] = []
        self.results: list[Result] = []
        self.failed = False

    def match_all(self, hook: _Hook, request: Request, at: str) -> Captures | None:
        captures: Captures = {}
        for index, matcher in enumerate(hook.matchers):
            found = None
            action = f"match resources, {at}, matchConditionIndex: {index}"
            with self._attempt("MatchFailure", action):
                found = match(matcher, request)
            if found is None:
                return None
            captures |= found
        return captures if hook.matchers else None

    def act(self, hook: _Hook, captures: Captures, at: str) -> None:
        for index, setting in enumerate(hook.set_conditions):
            if setting.force or all(
                each.type != setting.condition.type for each in self.conditions
            ):
                action = f"set condition, {at}, setConditionIndex: {index}"
                with self._attempt("SetConditionFailure", action):
                    self.conditions.append(_condition(setting, captures))
        for index, creation in enumerate(hook.create_events):
            action = f"create event, {at}, createEventIndex: {index}"
            with self._attempt("SetConditionFailure", action):
                self.results.append(_event(creation, captures))

    @contextmanager
    def _attempt(self, reason: str, action: str) -> Iterator[None]:
        try:
            yield
        except Stop as error:
            self.failed = True
            self.conditions.append(Condition(SUCCESS, "False", reason, f"cannot {action}: {error}"))


def _condition(setting: _SetCondition, captures: Captures) -> Condition:
    given = setting.condition
    status, target = status_named(given.status), target_named(setting.target)
    return Condition(given.type, status, given.reason, _message(given.message, captures), target)


def _event(creation: _CreateEvent, captures: Captures) -> Result:
    given = creation.event
    if given.type not in _SEVERITIES:
        raise Stop(f"invalid type {given.type}, must be one of [Normal, Warning]")
    message = _message(given.message, captures)
    return Result(_SEVERITIES[given.type], message, given.reason, target_named(creation.target))


def _message(text: str, captures: Captures) -> str:
    """A message is a template only when something was captured."""
    return _template(text).render(captures).text if captures else text


@lru_cache(maxsize=256)
def _template(text: str) -> "Template":
    from tailplane.gotemplate.template import Template

    return Template("message", text)

"""Reads a plan, as `tofu show -json` prints it."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from tailplane.api.objects import scalars_in
from tailplane.engine.external import FieldChange

_STATE_ONLY = ("builtin/terraform", *(f"hashicorp/{n}" for n in ("null", "random", "time", "tls")))
"""Providers whose resources exist nowhere but in the state, and so cannot be made twice."""


class _Change(Struct):
    actions: list[str]
    before: Any = None
    after: Any = None
    after_unknown: Any = None
    before_sensitive: Any = None
    after_sensitive: Any = None
    importing: Any = None


class _Resource(Struct):
    address: str
    change: _Change
    provider_name: str = ""
    previous_address: str = ""


class Plan(Struct):
    resource_changes: list[_Resource] = []
    output_changes: dict[str, _Change] = {}

    @property
    def creates(self) -> list[str]:
        """The addresses of what it would create in the outside world."""
        return [
            each.address
            for each in self.resource_changes
            if "create" in each.change.actions and not each.provider_name.endswith(_STATE_ONLY)
        ]

    def fields(self, redact: Callable[[str], str]) -> Iterator[FieldChange]:
        for each in self.resource_changes:
            path, change = f"module[{each.address}]", each.change
            actions = [action for action in change.actions if action not in ("no-op", "read")]
            actions += ["import"] * bool(change.importing) + ["move"] * bool(each.previous_address)
            attributes = list(_attributes(path, change, redact))
            if actions and (actions != ["update"] or not attributes):
                yield FieldChange(path, new=", ".join(actions))
            yield from attributes
        for name, change in self.output_changes.items():
            if change.actions != ["no-op"]:
                yield _field(f"module[output.{name}]", change, redact)


def _attributes(path: str, change: _Change, redact: Callable[[str], str]) -> Iterator[FieldChange]:
    if change.before is None or change.after is None:
        return
    for key in sorted({*change.before, *change.after, *(change.after_unknown or ())}):
        parts = (
            whole.get(key) if isinstance(whole, dict) else whole
            for whole in msgspec.structs.astuple(change)[1:]
        )
        part = _Change(change.actions, *parts)
        if part.before != part.after or _is_marked(part.after_unknown):
            yield _field(f"{path}.{key}", part, redact)


def _field(path: str, change: _Change, redact: Callable[[str], str]) -> FieldChange:
    unknown = _is_marked(change.after_unknown)
    text = msgspec.json.encode([change.before, change.after]).decode()
    if _is_marked([change.before_sensitive, change.after_sensitive]) or redact(text) != text:
        return FieldChange(path, unknown=unknown, sensitive=True)
    return FieldChange(path, change.before, change.after, unknown=unknown)


def _is_marked(marks: Any) -> bool:
    """Marks have the shape of their value, with `true` at the marked places."""
    return any(each is True for each in scalars_in(marks))

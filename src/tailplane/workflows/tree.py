"""How far an object and all that it composes have come."""

import asyncio
import enum
from collections.abc import Awaitable, Callable, Collection, Iterator
from typing import NamedTuple

from tailplane.api.composite import composed_refs
from tailplane.api.conditions import READY, SYNCED, find, has_pause_annotation
from tailplane.api.names import CRD, PROVIDER, XRD
from tailplane.api.objects import Kind, Obj, Ref, dig, is_deleting, kind_of

_AWAITED_BY_KIND = {
    (CRD.group, CRD.kind): "Established",
    (XRD.group, XRD.kind): "Established",
    (PROVIDER.group, "Provider"): "Installed",  # Healthy waits for kinds that nobody asked for.
    (PROVIDER.group, "Function"): "Healthy",
    (PROVIDER.group, "Configuration"): "Healthy",
    ("ops.crossplane.io", "Operation"): "Succeeded",
    ("protection.crossplane.io", "Usage"): READY,
    ("protection.crossplane.io", "ClusterUsage"): READY,
    (XRD.group, "Usage"): READY,
}
_AWAITED_CATEGORIES = {"composite", "claim", "managed"}


class State(enum.Enum):
    READY = enum.auto()
    WORKING = enum.auto()
    FAILING = enum.auto()
    """It has a named problem. The control plane still tries again."""


class Node(NamedTuple):
    ref: Ref
    state: State
    detail: str = ""
    children: tuple["Node", ...] = ()
    obj: Obj | None = None
    """Where it was read."""

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def unready(self) -> list["Node"]:
        return [child for child in self.children if child.state is not State.READY]

    @property
    def busy(self) -> bool:
        """Whether waiting may help: something here is under way, and has no named problem."""
        if self.state is State.READY:
            return False
        if self.unready:
            return any(child.busy for child in self.unready)
        return self.state is State.WORKING


def with_children(node: Node, children: list[Node]) -> Node:
    """After an edit a parent stays Ready, while the edit is yet to reach a child or fails there.

    A child that says why it is not Ready does not count: a Composition may choose to ignore that.
    """
    behind = any(
        child.state is State.FAILING or (child.state is State.WORKING and not child.detail)
        for child in children
    )
    if behind and node.state is State.READY:
        node = node._replace(state=State.WORKING, detail="")
    return node._replace(children=tuple(children))


async def grow(
    node: Node, below: Callable[[Node], Awaitable[list[Node]]], ancestors: tuple[Ref, ...] = ()
) -> Node:
    """The node with all its descendants. A cycle is cut where it closes."""
    path = (*ancestors, node.ref)
    found = await below(node) if node.obj else []
    growing = [grow(each, below, path) for each in found if each.ref not in path]
    return with_children(node, await asyncio.gather(*growing)) if growing else node


def refs_below(obj: Obj, categories: Collection[str]) -> list[Ref]:
    if "claim" in categories and (xr := dig(obj, "spec", "resourceRef")):
        return [kind_of(xr).ref(xr.get("name", ""))]
    return sorted(composed_refs(obj)) if "composite" in categories else []


def awaited_of(kind: Kind, categories: Collection[str]) -> str | None:
    by_category = READY if _AWAITED_CATEGORIES.intersection(categories) else None
    return _AWAITED_BY_KIND.get((kind.group, kind.kind), by_category)


def judge(obj: Obj, awaited: str | None) -> tuple[State, str]:
    """`awaited` is the condition that makes the object ready. Without one, existing is enough."""
    if is_deleting(obj):
        return State.WORKING, "Deleting"
    if awaited is None:
        return State.READY, ""
    if has_pause_annotation(obj):
        return State.READY, "Paused"
    wanted = [awaited]
    if kind_of(obj).kind == XRD.kind and dig(obj, "spec", "claimNames"):
        wanted.append("Offered")
    if problem := problem_in(obj, *wanted):
        return State.FAILING, detail_of(problem)
    for name in wanted:
        if (condition := _current(obj, name) or {}).get("status") != "True":
            return State.WORKING, detail_of(condition)
    return State.READY, awaited


def problem_in(obj: Obj, *awaited: str) -> Obj | None:
    current = (_current(obj, name) for name in (SYNCED, "Installed", "NamesAccepted", *awaited))
    return next((each for each in current if each and _is_problem(each)), None)


def _is_problem(condition: Obj) -> bool:
    # Ready is false all the while that a resource comes up. Its errors are in Synced.
    expected = condition["type"] == READY or condition.get("reason") == "Installing"
    return condition.get("status") == "False" and not expected


def _current(obj: Obj, name: str) -> Obj | None:
    """The condition, unless it speaks of an earlier spec."""
    condition = find(obj, name)
    generation = dig(obj, "metadata", "generation") or 0
    stale = condition and condition.get("observedGeneration", generation) < generation
    return None if stale else condition


def detail_of(condition: Obj) -> str:
    return " ".join(str(condition.get("message") or condition.get("reason", "")).split())

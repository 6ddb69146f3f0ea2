"""Sums up a control plane, as far as the caller may read it."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field

from tailplane.api.clock import parse_timestamp
from tailplane.api.conditions import READY, find, has_pause_annotation
from tailplane.api.errors import Failure
from tailplane.api.names import NAMESPACE, SYSTEM_NAMESPACE, XRD
from tailplane.api.objects import Kind, Obj, dig, kind_of
from tailplane.api.types.approval import PENDING_CHANGE
from tailplane.api.types.rollout import ROLLOUT
from tailplane.controllers.managed.parts import lease_name
from tailplane.controllers.packages.names import PACKAGE_KINDS
from tailplane.engine.composite.cause import cause_in
from tailplane.kube.errors import Forbidden, UnknownKind, Unreachable
from tailplane.kube.lease import LEASE
from tailplane.workflows.diagnosis import Cause, causes
from tailplane.workflows.drift import differences, settings_of
from tailplane.workflows.lookup import Lookup
from tailplane.workflows.trace import node_of
from tailplane.workflows.tree import Node, awaited_of

_CLOCK_SKEW = 60
_CATEGORIES = {"claims": "claim", "XRs": "composite", "managed resources": "managed"}


@dataclass
class Overview:
    leader: str | None = None
    """Who holds the Lease. Empty if nobody does, and None if the caller may not know."""
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each sort of object, how many are `ready`, `working`, `failing` and `paused`."""
    causes: list[Cause] = field(default_factory=list)
    approvals: int = 0
    rollouts: dict[str, str] = field(default_factory=dict)
    """The phase of each that is not complete."""
    drifted: int = 0
    freezes: int = 0
    unread: dict[str, str] = field(default_factory=dict)
    """Why a kind is not counted."""

    @property
    def is_healthy(self) -> bool:
        return self.leader != "" and not any(each["failing"] for each in self.counts.values())


async def overview(lookup: Lookup, namespace: str | None, now: float) -> Overview:
    """With a namespace, of its own resources and of what all namespaces share."""
    found = Overview(await _leader(lookup, now))

    async def listed(*kinds: Kind) -> list[Obj]:
        lists = await asyncio.gather(*(_listed(lookup, k, namespace, found) for k in kinds))
        return [obj for some in lists for obj in some]

    sorts = {"packages": list(PACKAGE_KINDS.values()), "XRDs": [XRD]}
    for sort, category in _CATEGORIES.items():
        served = lookup.in_category(category)
        sorts[sort] = [each.kind for each in served if each.namespaced or not namespace]
    nodes = []
    for sort, kinds in sorts.items():
        objects = await listed(*kinds)
        nodes += (judged := [_node(lookup, obj) for obj in objects])
        tally = Counter(map(health_of, judged))
        found.counts[sort] = {key: tally[key] for key in ("ready", "working", "failing", "paused")}
        found.drifted += sum(any(differences(obj)) for obj in objects)
        found.freezes += sum(any(settings_of(obj)) for obj in objects)
    found.causes = _causes(nodes)
    found.approvals = len(await listed(PENDING_CHANGE))
    for rollout in await listed(ROLLOUT):
        if (phase := dig(find(rollout, READY), "reason") or "Waiting") != "Complete":
            found.rollouts[rollout["metadata"]["name"]] = phase
    for space in await listed(NAMESPACE):
        is_ours = namespace in (None, space["metadata"]["name"])
        found.freezes += any(is_ours or each.on == "everything" for each in settings_of(space))
    return found


async def _listed(lookup: Lookup, kind: Kind, namespace: str | None, found: Overview) -> list[Obj]:
    try:
        return await lookup.client.select(kind, None, namespace)
    except Unreachable:
        raise
    except UnknownKind:
        pass
    except Failure as failure:
        why = "you may not list it" if isinstance(failure, Forbidden) else str(failure)
        found.unread[f"{kind.kind}.{kind.group}".rstrip(".")] = why
    return []


async def _leader(lookup: Lookup, now: float) -> str | None:
    try:
        lease = await lookup.client.get(LEASE.ref(lease_name(""), SYSTEM_NAMESPACE))
    except Forbidden:
        return None
    renewed = dig(lease, "spec", "renewTime")
    is_held = renewed and now - parse_timestamp(renewed) < _CLOCK_SKEW
    return (is_held and dig(lease, "spec", "holderIdentity")) or ""


def _node(lookup: Lookup, obj: Obj) -> Node:
    kind = kind_of(obj)
    return node_of(obj, awaited_of(kind, lookup.categories_of(kind)))


def health_of(node: Node) -> str:
    if has_pause_annotation(node.obj or {}):
        return "paused"
    return "failing" if cause_in(node.obj or {}) else node.state.name.lower()


def _causes(nodes: list[Node]) -> list[Cause]:
    """An XR's word on what lies below it counts only if that was not read itself."""
    found = [cause for node in nodes if health_of(node) == "failing" for cause in causes(node)]
    read = {str(cause.ref) for cause in found}
    return [each for each in found if each.message.partition(", since ")[0] not in read]

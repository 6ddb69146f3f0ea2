"""Whether an XR works as it is specified now.

Its own `Ready` does not say: that stays true until its children have noticed their new specs.
"""

from collections.abc import Container
from typing import NamedTuple

from msgspec import Struct

from tailplane.api.clock import parse_timestamp
from tailplane.api.composite import composed_refs
from tailplane.api.conditions import READY, SYNCED, find
from tailplane.api.objects import Obj, Ref, dig, is_deleting, ref_of
from tailplane.engine.protocols import Reader
from tailplane.engine.references import Identity


class Trouble(NamedTuple):
    text: str
    failing: bool = False
    """Otherwise it only has yet to answer."""


class _Signs(Struct, frozen=True):
    answered: bool
    """Whether it has a `Synced` condition at all."""
    is_managed: bool
    trouble: Trouble | None
    unready: Trouble | None
    unready_since: float
    children: list[Ref]


async def trouble_in(
    xr: Ref, since: float, composites: Container[tuple[str, str]], reader: Reader
) -> Trouble | None:
    """The worst in the tree. `composites` has the group and kind of every XR.

    A Composition may ignore a child's readiness, so one that was unready before `since` passes.
    """
    found: list[Trouble] = []
    pending = [xr]
    seen: set[Identity] = {xr.identity}
    for ref in pending:
        if (signs := await reader.view(ref, _signs)) is None:
            found.append(Trouble(f"{ref} does not exist yet"))
            continue
        is_composite = ref.type.identity in composites
        if not signs.answered and (is_composite or signs.is_managed):
            found.append(Trouble(f"{ref} has not been reconciled yet"))
        unready = signs.unready if ref == xr or signs.unready_since >= since else None
        found += filter(None, (signs.trouble, unready))
        below = [each for each in signs.children if is_composite and each.identity not in seen]
        seen.update(each.identity for each in below)
        pending += below
    return max(found, key=lambda each: each.failing, default=None)


def _signs(obj: Obj) -> _Signs:
    ref, generation = ref_of(obj), dig(obj, "metadata", "generation") or 0
    synced, ready = find(obj, SYNCED) or {}, find(obj, READY) or {}
    observed = [dig(each, "observedGeneration") for each in (obj.get("status"), synced, ready)]
    # A failed reconcile leaves Ready as it was, so Synced is asked first.
    trouble = _unless_true(ref, synced, generation)
    if is_deleting(obj):
        trouble = Trouble(f"{ref} is being deleted")
    elif not trouble and any(isinstance(each, int) and each < generation for each in observed):
        trouble = Trouble(f"{ref} has not caught up with its spec")
    changed = ready.get("lastTransitionTime")
    return _Signs(
        answered=bool(synced),
        is_managed=dig(obj, "spec", "forProvider") is not None,
        trouble=trouble,
        unready=_unless_true(ref, ready, generation),
        unready_since=parse_timestamp(changed) if changed else 0,
        children=composed_refs(obj),
    )


def _unless_true(ref: Ref, condition: Obj, generation: int) -> Trouble | None:
    status = condition.get("status", "True")
    if status == "True" or condition.get("observedGeneration", generation) < generation:
        return None
    why = condition.get("message") or condition.get("reason", "")
    return Trouble(f"{ref} is not {condition['type']}: {why}", failing=status == "False")

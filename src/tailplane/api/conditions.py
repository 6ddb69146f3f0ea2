"""Status conditions. Settling the same facts twice gives an equal value, so no write follows."""

from collections.abc import Iterable
from typing import NamedTuple

from tailplane.api.clock import timestamp
from tailplane.api.names import PAUSED
from tailplane.api.objects import Obj, annotations, dig

READY = "Ready"
SYNCED = "Synced"


class Condition(NamedTuple):
    type: str
    status: str
    reason: str
    message: str = ""


AVAILABLE = Condition(READY, "True", "Available")
CREATING = Condition(READY, "False", "Creating")
DELETING = Condition(READY, "False", "Deleting")
UNAVAILABLE = Condition(READY, "False", "Unavailable")
RECONCILE_SUCCESS = Condition(SYNCED, "True", "ReconcileSuccess")
RECONCILE_PAUSED = Condition(
    SYNCED,
    "False",
    "ReconcilePaused",
    "Reconciliation (including deletion) is paused via the pause annotation",
)


def has_pause_annotation(obj: Obj) -> bool:
    return annotations(obj).get(PAUSED) == "true"


def reconcile_error(message: object) -> Condition:
    return Condition(SYNCED, "False", "ReconcileError", str(message))


def conditions_of(obj: Obj) -> list[Obj]:
    found = dig(obj, "status", "conditions")
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def find(obj: Obj, condition_type: str) -> Obj | None:
    return next((each for each in conditions_of(obj) if each.get("type") == condition_type), None)


def is_true(obj: Obj, condition_type: str) -> bool:
    return bool(dig(find(obj, condition_type), "status") == "True")


def is_behind(obj: Obj) -> bool:
    """Whether its conditions speak of an earlier spec."""
    generation = obj["metadata"].get("generation", 0)
    return bool((find(obj, SYNCED) or {}).get("observedGeneration", generation) < generation)


def settle(
    existing: Iterable[Obj], updates: Iterable[Condition], now: float, generation: int | None = None
) -> list[Obj]:
    """The conditions after `updates`. Others stay, and the time moves only with the status."""
    settled = {each.get("type"): each for each in existing}
    before = dict(settled)
    for update in updates:
        old = before.get(update.type, {})
        held = old.get("status") == update.status and old.get("lastTransitionTime")
        new: Obj = {
            "type": update.type,
            "status": update.status,
            "reason": update.reason,
            "lastTransitionTime": held or timestamp(now),
        }
        if update.message:
            new["message"] = update.message
        if generation:
            new["observedGeneration"] = generation
        settled[update.type] = new
    return list(settled.values())


def status_with(obj: Obj, updates: Iterable[Condition], now: float) -> Obj:
    """The object's status with `updates` settled for its current generation."""
    generation = dig(obj, "metadata", "generation")
    conditions = settle(conditions_of(obj), updates, now, generation)
    return {**(obj.get("status") or {}), "conditions": conditions}

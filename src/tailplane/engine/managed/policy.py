"""What a managed resource allows us to do, and how often to look."""

from msgspec import Struct

from tailplane.api import names
from tailplane.api.clock import parse_duration
from tailplane.api.conditions import has_pause_annotation
from tailplane.api.errors import Stop
from tailplane.api.objects import Obj, annotations, dig

_EVERYTHING = frozenset({"Observe", "Create", "Update", "Delete", "LateInitialize"})
_SHORTEST_POLL = 1.0


class Policy(Struct, frozen=True):
    create: bool
    update: bool
    late_initialize: bool
    delete: bool
    untag: bool
    """When the object goes, the resource stays and loses our ownership tags."""


def is_paused(obj: Obj) -> bool:
    by_policy = dig(obj, "spec", "managementPolicies") == []
    return by_policy or has_pause_annotation(obj)


def policy_of(obj: Obj) -> Policy:
    listed = dig(obj, "spec", "managementPolicies") or ["*"]
    everything = set(listed) == {"*"}
    allowed = _EVERYTHING if everything else frozenset(listed)
    if "Observe" not in allowed or "*" in allowed:
        raise Stop(
            f"spec.managementPolicies [{', '.join(listed)}] is not supported: "
            'give "*" alone, or a list that includes Observe',
            reason="CannotUseInvalidManagementPolicy",
        )
    annotated = annotations(obj).get(names.DELETION_POLICY, "Delete")
    if annotated not in ("Delete", "Orphan", "Retain"):
        raise Stop(f"{names.DELETION_POLICY} is {annotated!r}: it must be Delete, Orphan or Retain")
    # As in Crossplane, a list that spells out Delete wins over `deletionPolicy: Orphan`.
    orphan = everything and dig(obj, "spec", "deletionPolicy") == "Orphan"
    return Policy(
        create="Create" in allowed,
        update="Update" in allowed,
        late_initialize="LateInitialize" in allowed,
        delete="Delete" in allowed and not orphan and annotated == "Delete",
        untag=annotated == "Retain",
    )


def deletes_external(obj: Obj) -> bool:
    """Whether deleting the object deletes its resource. Unreadable policies might."""
    try:
        return policy_of(obj).delete
    except Stop:
        return True


def poll_interval(obj: Obj, default: float) -> float:
    """As in Crossplane, an annotation that is no positive duration is ignored."""
    text = annotations(obj).get(names.POLL_INTERVAL)
    try:
        seconds = parse_duration(text) if text else 0
    except ValueError:
        return default
    return max(seconds, _SHORTEST_POLL) if seconds > 0 else default


def open_request(obj: Obj) -> str | None:
    """The token of a reconcile request that status does not yet acknowledge."""
    token = annotations(obj).get(names.RECONCILE_REQUESTED_AT)
    return token if token and token != dig(obj, "status", "lastHandledReconcileAt") else None

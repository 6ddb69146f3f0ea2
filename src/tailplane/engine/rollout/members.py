"""The XRs that a rollout moves."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from tailplane.api.clock import parse_timestamp
from tailplane.api.composite import machinery
from tailplane.api.conditions import has_pause_annotation
from tailplane.api.objects import Obj, Ref, dig, is_deleting, labels, ref_of
from tailplane.engine.composite.revisions import Summary, fitting_revisions
from tailplane.engine.rollout.stage import Stage, allowed


class Member(Struct, frozen=True):
    ref: Ref
    labels: dict[str, str]
    created: float
    composition: str | None
    revision: str | None
    selector: dict[str, str]


def member_of(xr: Obj) -> Member | None:
    """None for an XR that follows no new revision."""
    fields = machinery(xr)
    is_manual = fields.get("compositionUpdatePolicy") == "Manual"
    if is_manual or is_deleting(xr) or has_pause_annotation(xr):
        return None
    return Member(
        ref_of(xr),
        labels(xr),
        parse_timestamp(xr["metadata"]["creationTimestamp"]),
        dig(fields, "compositionRef", "name"),
        dig(fields, "compositionRevisionRef", "name"),
        dig(fields, "compositionRevisionSelector", "matchLabels") or {},
    )


def concerned(
    members: Iterable[Member], revisions: Sequence[Summary], stable: str | None
) -> list[Member]:
    """Leaves out those that stay on, or return to, a proven revision: they would test nothing."""
    proven = next((each.number for each in revisions if each.name == stable), 0)
    return [
        each
        for each in members
        if (fitting := fitting_revisions(revisions, each.selector))
        and fitting[-1].name != stable
        and (fitting[-1].number > proven or fitting[-1].name != each.revision)
    ]


def due_to_move(members: Iterable[Member], revisions: Sequence[Summary], stage: Stage) -> set[Ref]:
    return {
        each.ref
        for each in members
        if (fitting := fitting_revisions(revisions, each.selector))
        and allowed(stage, each.ref, each.labels, each.revision, revisions, fitting).name
        != each.revision
    }

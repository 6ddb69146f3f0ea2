"""The revisions of a Composition, and which of them an XR uses."""

import hashlib
from collections.abc import Iterable, Mapping

from msgspec import Struct

from tailplane.api import names, yamltext
from tailplane.api.errors import Wait
from tailplane.api.objects import (
    Kind,
    Obj,
    annotations,
    controller_of,
    controller_reference,
    dig,
    has_labels,
    labels,
    ref_of,
)
from tailplane.engine.composite.definition import CompositeType
from tailplane.engine.composite.program import composed_type
from tailplane.engine.protocols import Reader
from tailplane.engine.rollout.stage import Stages, allowed


class Summary(Struct, frozen=True):
    """All that selection needs of a Composition or a revision."""

    name: str
    uid: str
    composes: Kind
    labels: dict[str, str]
    number: int
    owner: str | None


def summary(obj: Obj) -> Summary:
    meta, number = obj["metadata"], dig(obj, "spec", "revision") or 0
    owner = dig(controller_of(obj), "uid")
    return Summary(
        meta["name"], meta.get("uid", ""), composed_type(obj), labels(obj), number, owner
    )


def revision_of(composition: Obj, number: int) -> Obj:
    parts = (labels(composition) or None, annotations(composition) or None, composition["spec"])
    text = "".join("null\n" if part is None else yamltext.dump(part) for part in parts)
    digest = hashlib.sha256(text.encode()).hexdigest()[:63]
    name = composition["metadata"]["name"]
    ours = {names.COMPOSITION_NAME: name, names.COMPOSITION_HASH: digest}
    notes = {k: v for k, v in annotations(composition).items() if k != names.LAST_APPLIED}
    return {
        **names.COMPOSITION_REVISION.as_fields(),
        "metadata": {
            "name": f"{name}-{digest[:7]}",
            "labels": labels(composition) | ours,
            "annotations": notes,
            "ownerReferences": [controller_reference(composition)],
        },
        "spec": {**composition["spec"], "revision": number},
    }


def same_content(revision: Obj, other: Obj) -> bool:
    """By hash, or else by value, so that revisions which Crossplane made are kept."""
    if labels(revision).get(names.COMPOSITION_HASH) == labels(other)[names.COMPOSITION_HASH]:
        return True
    return _content(revision) == _content(other)


def _content(revision: Obj) -> tuple[Obj, Obj, Obj]:
    return (
        labels(revision) | {names.COMPOSITION_HASH: ""},
        annotations(revision) | {names.LAST_APPLIED: ""},
        revision["spec"] | {"revision": 0},
    )


async def select_revision(xr: Obj, of: CompositeType, reader: Reader, stages: Stages) -> Obj:
    """Crossplane's fields of an XR, with its Composition and revision chosen."""
    fields = of.fields(xr)
    chosen = {**fields, "compositionRef": {"name": await _composition_name(fields, of, reader)}}
    pinned = dig(fields, "compositionRevisionRef", "name")
    if of.default_revision_selector and not pinned:
        chosen.setdefault("compositionRevisionSelector", of.default_revision_selector)
    enforced = of.enforced_composition
    if pinned and fields.get("compositionUpdatePolicy") == "Manual":
        revision = await reader.view(names.COMPOSITION_REVISION.ref(pinned), summary)
        if revision is None:
            raise Wait(f'CompositionRevision "{pinned}" does not exist')
        # Pinning a revision is no way around an enforced Composition.
        if not enforced or revision.labels.get(names.COMPOSITION_NAME) == enforced:
            return chosen
    return chosen | {"compositionRevisionRef": {"name": await _latest(xr, chosen, reader, stages)}}


async def revisions_of(name: str, reader: Reader) -> list[Summary]:
    """The revisions of a Composition, oldest first."""
    composition = await reader.view(names.COMPOSITION.ref(name), summary)
    if composition is None:
        raise Wait(f'Composition "{name}" does not exist')
    found = await reader.views(names.COMPOSITION_REVISION, {names.COMPOSITION_NAME: name}, summary)
    return sorted((r for r in found if r.owner == composition.uid), key=lambda r: r.number)


def fitting_revisions(revisions: Iterable[Summary], wanted: Mapping[str, str]) -> list[Summary]:
    return [each for each in revisions if has_labels(each.labels, wanted)]


async def _composition_name(fields: Obj, of: CompositeType, reader: Reader) -> str:
    selector = fields.get("compositionSelector")
    named = of.enforced_composition or dig(fields, "compositionRef", "name")
    if name := named or (of.default_composition if selector is None else None):
        return str(name)
    wanted = dig(selector, "matchLabels") or {}
    for composition in await reader.views(names.COMPOSITION, wanted, summary):
        if composition.composes == of.kind:
            return composition.name
    raise Wait(f"no compatible Compositions found for {of.kind}{_with_labels(wanted)}")


async def _latest(xr: Obj, fields: Obj, reader: Reader, stages: Stages) -> str:
    name = fields["compositionRef"]["name"]
    revisions = await revisions_of(name, reader)
    automatic = fields.get("compositionUpdatePolicy") == "Automatic"
    wanted = (automatic and dig(fields, "compositionRevisionSelector", "matchLabels")) or {}
    if not (fitting := fitting_revisions(revisions, wanted)):
        raise Wait(f'Composition "{name}" has no revision{_with_labels(wanted)}')
    if (stage := stages.get(name)) is None:
        return fitting[-1].name
    current = dig(fields, "compositionRevisionRef", "name")
    return allowed(stage, ref_of(xr), labels(xr), current, revisions, fitting).name


def _with_labels(wanted: dict[str, str]) -> str:
    pairs = ", ".join(f"{key}={value}" for key, value in sorted(wanted.items()))
    return f" with the labels {pairs}" if pairs else ""

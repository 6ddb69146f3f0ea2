"""Freezes and report-only mode: annotations on an object, on what composes it, or on a namespace.

A Namespace keeps its annotations until it is empty, so a freeze also outlasts its deletion.
"""

from contextlib import suppress
from typing import NamedTuple

from tailplane.api import conditions, names
from tailplane.api.errors import Wait
from tailplane.api.objects import (
    Obj,
    Ref,
    annotations,
    controller_of,
    dig,
    is_deleting,
    kind_of,
    labels,
    ref_of,
)
from tailplane.engine.protocols import Reader

SYSTEM = names.NAMESPACE.ref(names.SYSTEM_NAMESPACE)

FREEZE = "tailplane.io/freeze"
REPORT_ONLY = "tailplane.io/report-only"
EVERYWHERE = "-all"
"""Ends either annotation on the system namespace, for it to apply to everything."""

FROZEN = "Frozen"
HELD = "held by the freeze on "
"""In every message of a change that waits for one."""


class Hold(NamedTuple):
    on: str
    why: str

    def message(self, what: str) -> str:
        return f"{what} {HELD}{self.on}" + ("" if self.why == "true" else f" ({self.why})")


class Holds(NamedTuple):
    freeze: Hold | None = None
    report_only: Hold | None = None


class _Link(NamedTuple):
    notes: dict[str, str]
    above: Ref | None
    behind: bool
    """It has yet to pass an edit or a deletion on to what is below it."""


def is_held(obj: Obj) -> bool:
    """As its status last said."""
    return HELD in (dig(conditions.find(obj, conditions.SYNCED), "message") or "")


async def holds_on(obj: Obj, reader: Reader) -> Holds:
    """Of several, the widest is named. Nothing below can lift what is set above.

    A freeze ends from the top down, or what it held would first be changed to an outdated spec.
    """
    found: dict[str, Hold] = {}
    chain = await _chain(obj, reader)
    if is_held(obj) and not is_deleting(obj):
        for ref, link in chain.items():
            if link.behind and ref != ref_of(obj):
                found[FREEZE] = Hold(str(ref), "it has ended, and the changes from there go first")
    scopes = [(str(ref), link.notes, "") for ref, link in chain.items()]
    if system := await reader.view(SYSTEM, _link):
        scopes.append(("everything", system.notes, EVERYWHERE))
    for name, notes, suffix in scopes:
        for key in (FREEZE, REPORT_ONLY):
            if (why := notes.get(key + suffix, "false")) != "false":
                found[key] = Hold(name, why or "true")
    return Holds(found.get(FREEZE), found.get(REPORT_ONLY))


class Freezes:
    def __init__(self, cache: Reader) -> None:
        self._cache = cache

    async def on(self, obj: Obj, reader: Reader) -> Hold | None:
        """Only what is held reads through `reader`, and so is woken by all that is above it."""
        frozen = (await holds_on(obj, self._cache)).freeze
        return frozen and (await holds_on(obj, reader)).freeze

    async def check(self, obj: Obj, reader: Reader) -> None:
        if hold := await self.on(obj, reader):
            raise Wait(hold.message("changes are"), reason=FROZEN)


async def _chain(obj: Obj, reader: Reader) -> dict[Ref, _Link]:
    """The object, what composes or claims it, and their namespaces, from the bottom up."""
    chain = {ref_of(obj): (lowest := _link(obj))}
    above = lowest.above
    with suppress(Wait):  # The owner's kind is no longer served.
        while above and (link := await reader.view(above, _link)):
            ref = above if await reader.is_namespaced(above.type) else above.type.ref(above.name)
            if ref in chain:
                break
            chain[ref], above = link, link.above
    # Its XR may be gone already, and a claim's resources are in no namespace.
    # A namespaced object may say anything of itself, and has no claim.
    home = ref_of(obj).namespace or labels(obj).get(names.CLAIM_NAMESPACE)
    namespaces = [*(each.namespace for each in chain), home]
    for name in dict.fromkeys(filter(None, namespaces)):
        if link := await reader.view(names.NAMESPACE.ref(name), _link):
            chain[names.NAMESPACE.ref(name)] = link
    return chain


def _link(obj: Obj) -> _Link:
    notes, above = annotations(obj), None
    owner, claim = controller_of(obj), dig(obj, "spec", "claimRef")
    if owner and names.COMPOSITION_RESOURCE_NAME in notes:
        above = kind_of(owner).ref(owner["name"], ref_of(obj).namespace)
    elif isinstance(claim, dict) and names.CLAIM_NAME in labels(obj) and not ref_of(obj).namespace:
        above = kind_of(claim).ref(claim.get("name", ""), claim.get("namespace", ""))
    ours = {key: value for key, value in notes.items() if key.startswith((FREEZE, REPORT_ONLY))}
    behind = is_held(obj) or conditions.is_behind(obj)
    return _Link(ours, above, behind and not conditions.has_pause_annotation(obj))

"""Carries out a decision on an XR's children, with as few writes as it takes."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

from tailplane.api import names
from tailplane.api.composite import composed_refs
from tailplane.api.conditions import READY, is_true
from tailplane.api.errors import Failure, Stop, Wait
from tailplane.api.merge import merged
from tailplane.api.objects import (
    Obj,
    annotations,
    canonical,
    controller_of,
    dig,
    kind_of,
    labels,
    ref_of,
)
from tailplane.api.ownership import applied_fields
from tailplane.controllers.runtime import Runtime
from tailplane.engine.composite.children import field_manager
from tailplane.engine.composite.compose import Decision
from tailplane.engine.freeze import FREEZE
from tailplane.engine.protocols import Reader
from tailplane.kube.apply import pending_intent
from tailplane.kube.errors import Conflict, Forbidden, Invalid, NotFound, conflict_over

MAX_REMEMBERED_CHANGES = 10_000
_GO_POINTER = re.compile(r"0x[0-9a-f]{8,}")


@dataclass
class Outcome:
    problems: dict[str, str] = field(default_factory=dict)
    """Why a child is not as decided, by its name in the Composition."""
    created: bool = False
    wrote: bool = False
    held_back: bool = False
    """A child was refused, so the existing ones were left as they are."""


class ChildWriter:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._client = runtime.composer
        self._accepted: set[int] = set()
        """Changes that the API server has accepted, and that need no second trial."""

    async def carry_out(self, xr: Obj, decision: Decision, reader: Reader) -> Outcome:
        manager = field_manager(xr)
        outcome = Outcome(
            {n: each.problem for n, each in decision.children.items() if each.problem}
        )
        creates: dict[str, Obj] = {}
        updates: dict[str, Obj] = {}
        for name, child in decision.children.items():
            if not child.problem and (
                intent := await pending_intent(self._client, child.desired, child.current, manager)
            ):
                (updates if child.current else creates)[name] = intent

        if creates or updates or decision.dropped:
            await self._check_holds(xr)
        if (creates or updates) and (hold := await self._runtime.gate.freezes.on(xr, reader)):
            outcome.problems |= dict.fromkeys(creates, hold.message("its creation is"))
            real = [n for n in updates if await self._would_change(updates[n], n, decision)]
            outcome.problems |= dict.fromkeys(real, hold.message("its update is"))
            if outcome.problems:
                return outcome

        async def write(name: str, intent: Obj) -> None:
            stored = await self._apply(intent, manager, reader)
            current = decision.children[name].current
            outcome.wrote = True
            outcome.created |= current is None
            if current and labels(current).get(names.COMPOSITE):
                await self._take_over_fields(current, stored, manager)

        await _each(creates, write, outcome)
        # While an XR is first coming up, one child may become valid only once another is updated.
        if is_true(xr, READY):
            if len(updates) > 1:
                await self._try_first(updates, decision, manager, outcome)
            outcome.held_back = bool(outcome.problems)
        if not outcome.held_back:
            await _each(updates, write, outcome)
        if not outcome.problems:
            await self._drop(xr, decision.dropped, reader, outcome)
        return outcome

    async def _check_holds(self, xr: Obj) -> None:
        """The XR may have been paused or frozen while its pipeline ran."""
        entry = await self._runtime.cache.entry(ref_of(xr))
        if entry and str(entry.version) != xr["metadata"]["resourceVersion"]:
            before, now = annotations(xr), annotations(entry.decode())
            if any(before.get(key) != now.get(key) for key in (names.PAUSED, FREEZE)):
                raise conflict_over(ref_of(xr))

    async def _apply(self, intent: Obj, manager: str, reader: Reader) -> Obj:
        try:
            return await self._client.apply(intent, manager)
        except (
            NotFound,
            Forbidden,
        ):  # If its namespace is missing or going, a change wakes the XR.
            await reader.get(names.NAMESPACE.ref(ref_of(intent).namespace))
            raise

    async def _would_change(self, intent: Obj, name: str, decision: Decision) -> bool:
        """After a restore or a takeover only the digest is new, which a freeze need not hold."""
        current = decision.children[name].current
        try:
            result = await self._client.apply(intent, field_manager(decision.xr), dry_run=True)
        except (Invalid, Forbidden):
            return True
        if result["metadata"]["resourceVersion"] != dig(current, "metadata", "resourceVersion"):
            raise conflict_over(ref_of(result))
        noise = {"managedFields": None, "annotations": {names.INTENT_DIGEST: None}}
        before, after = (merged(each or {}, {"metadata": noise}) for each in (current, result))
        return before != after

    async def _try_first(
        self, updates: Mapping[str, Obj], decision: Decision, manager: str, outcome: Outcome
    ) -> None:
        """A dry run of each distinct change, so that one refusal leaves every child as it is."""
        untried: dict[int, str] = {}
        for name, intent in updates.items():
            change = list(_differences(intent, decision.children[name].current, ()))
            if (key := hash((kind_of(intent), canonical(change)))) not in self._accepted:
                untried.setdefault(key, name)

        async def trial(_: str, intent: Obj) -> None:
            await self._client.apply(intent, manager, dry_run=True)

        await _each({name: updates[name] for name in untried.values()}, trial, outcome)
        if len(self._accepted) > MAX_REMEMBERED_CHANGES:
            self._accepted.clear()
        self._accepted.update(key for key, name in untried.items() if name not in outcome.problems)

    async def _take_over_fields(self, before: Obj, stored: Obj, manager: str) -> None:
        """Whoever restored a child shares all its fields, and we could never remove one."""
        if not applied_fields(before, manager):
            entries = stored["metadata"].get("managedFields") or []
            kept = [e for e in entries if e["operation"] == "Apply" or e.get("subresource")]
            if kept != entries:
                await self._client.patch(stored, {"metadata": {"managedFields": kept}})

    async def _drop(self, xr: Obj, dropped: list[Obj], reader: Reader, outcome: Outcome) -> None:
        """What may hold data waits for one approval, and the rest goes at once."""
        gate, approvals = self._runtime.gate, self._runtime.approvals
        harmless: list[Obj] = []
        risky: list[Obj] = []
        for child in dropped:
            if controller_of(child) is None:
                # Anyone who may edit the XR could have listed it, so that is no proof it is ours.
                message = "is no longer composed, but has no owner; delete it to confirm"
                outcome.problems[_name_of(child)] = f"{ref_of(child)} {message}"
            else:
                (risky if await gate.data_in([child], reader) else harmless).append(child)
        if not risky:
            await approvals.call_off(xr)
        for children in (*([each] for each in harmless), *filter(None, [risky])):
            try:
                permit = await gate.check_drop(xr, children, reader)
                async with approvals.carrying_out(permit) if permit else nullcontext():
                    for child in children:
                        await self._delete(xr, child)
                        outcome.wrote = True
            except (Wait, Forbidden, Conflict) as failure:
                outcome.problems |= dict.fromkeys(map(_name_of, children), str(failure))

    async def _delete(self, xr: Obj, child: Obj) -> None:
        # Usages select by these labels, and must not hold on to what is going.
        unlabelled = {"metadata": {"labels": dict.fromkeys(names.COMPOSITE_LABELS)}}
        if names.COMPOSITE in labels(child):
            child = await self._client.patch(child, unlabelled)
        await self._client.delete(child, "Foreground" if composed_refs(child) else "Background")
        message = f"Deleted {ref_of(child)}, which is no longer composed"
        self._runtime.events.record(xr, "Normal", "ComposeResources", message)


def _name_of(child: Obj) -> str:
    return annotations(child).get(names.COMPOSITION_RESOURCE_NAME) or ref_of(child).name


async def _each(
    intents: Mapping[str, Obj], write: Callable[[str, Obj], Awaitable[None]], outcome: Outcome
) -> None:
    """Writes all at once. A refusal concerns one child; any other failure is raised."""
    if not intents:
        return
    writes = (write(name, intent) for name, intent in intents.items())
    for name, error in zip(
        intents, await asyncio.gather(*writes, return_exceptions=True), strict=True
    ):
        if isinstance(error, Conflict) or not isinstance(error, Failure | None):
            raise error
        if isinstance(error, Invalid | Forbidden | Stop):
            # Addresses differ from one answer to the next, and the status would never settle.
            outcome.problems[name] = _GO_POINTER.sub("0x…", str(error))
        elif error:
            raise error.within(f'cannot apply composed resource "{name}"')


def _differences(intent: Any, current: Any, path: tuple[str, ...]) -> Iterator[object]:
    if not isinstance(intent, dict) or not isinstance(current, dict):
        if intent != current and path[-1] != names.INTENT_DIGEST:
            yield path, intent
        return
    for key, value in intent.items():
        yield from _differences(value, current.get(key), (*path, key))
    if path[:1] not in ((), ("metadata",)) and (absent := current.keys() - intent.keys()):
        yield path, sorted(absent), "may be removed"

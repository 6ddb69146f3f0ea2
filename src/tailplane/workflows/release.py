"""Takes a tree out of the control plane, and leaves all that it made.

Each step can be repeated, and the root goes last, so a run that was cut off can be run again.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import filterfalse
from typing import NamedTuple

import msgspec

from tailplane.api import conditions, names
from tailplane.api.composite import composed_refs
from tailplane.api.errors import InputError, Retry
from tailplane.api.objects import (
    SECRET,
    Obj,
    Ref,
    annotations,
    controller_of,
    dig,
    finalizers,
    is_controlled_by,
    is_deleting,
    kind_of,
    labels,
    ref_of,
)
from tailplane.engine.composite.cause import cause_in
from tailplane.engine.managed.secrets import STATE_FINALIZER
from tailplane.kube.errors import Conflict, Forbidden, NotFound, UnknownKind
from tailplane.workflows.lookup import Lookup

MANAGER = "tailplane-release"
PAUSE = 0.1
_OWN_FINALIZERS = (names.COMPOSITE_FINALIZER, names.CLAIM_FINALIZER)


class Tree(NamedTuple):
    composites: list[Obj]
    """The claim and the XRs, parents first."""
    managed: list[Obj]
    usages: list[Obj]
    others: list[Obj]
    """Objects that are not the control plane's own, and so stay."""

    @property
    def going(self) -> list[Obj]:
        return [*self.composites, *self.managed, *self.usages]


class Release:
    def __init__(self, lookup: Lookup, timeout: float) -> None:
        self._lookup = lookup
        self._client = lookup.client
        self._deadline = time.monotonic() + timeout

    async def survey(self, root: Obj) -> Tree:
        above = controller_of(root) or dig(root, "spec", "claimRef")
        if above and await self._get(kind_of(above).ref(above["name"], _home(above, root))):
            parent = f"{above['kind']} {above['name']}"
            raise InputError(f"{ref_of(root)} would be made again by {parent}; release that")
        tree = await self._walk(root, pausing=False)
        if deleting := [e for e in tree.going if is_deleting(e) and not _is_let_go(e)]:
            raise InputError(f"{ref_of(deleting[0])} is being deleted")
        if not tree.usages and (used := [e for e in tree.going if names.IN_USE in labels(e)]):
            raise InputError(f"a Usage protects {ref_of(used[0])}; delete that first")
        return tree

    async def run(self, root: Obj) -> Tree:
        await self.survey(root)
        tree = await self._walk(root, pausing=True)
        await asyncio.gather(*(self._edit(each, _retained) for each in tree.managed))
        # One at a time, here and below: to poll them all would slow what is waited for.
        for each in filterfalse(is_deleting, tree.managed):
            await self._until(each, _has_paused, "pause")
        owners = {each["metadata"]["uid"] for each in tree.going}
        kept = [*tree.others, *await self._secrets_of(tree, owners)]
        await asyncio.gather(*(self._edit(e, lambda obj: _disowned(obj, owners)) for e in kept))
        for each in tree.usages:
            await self._edit(each, lambda _: {"spec": {"replayDeletion": False}})
            await self._client.delete(each)
        await asyncio.gather(*map(self._let_go, tree.managed))
        for each in tree.managed:
            await self._until(each, lambda _: False, "go")
        for each in reversed(tree.composites):
            await self._delete(each)
            await self._edit(each, _without_own_finalizers)
        return tree

    async def _walk(self, root: Obj, *, pausing: bool) -> Tree:
        """A parent that is paused first makes no child that the walk would miss."""
        tree, pending, is_a = Tree([], [], [], []), [root], self._lookup.is_a
        for obj in pending:
            kind = kind_of(obj)
            if is_a(kind, "managed"):
                tree.managed.append(obj)
            elif is_a(kind, "composite") or is_a(kind, "claim"):
                tree.composites.append(obj := await self._pause(obj) if pausing else obj)
                seen = {each["metadata"]["uid"] for each in pending}
                pending += (e for e in await self._below(obj) if e["metadata"]["uid"] not in seen)
            elif kind.kind.endswith("Usage") and kind.group.endswith("crossplane.io"):
                tree.usages.append(obj)
            else:
                tree.others.append(obj)
        return tree

    async def _below(self, obj: Obj) -> list[Obj]:
        if self._lookup.is_a(kind_of(obj), "claim"):
            bound = dig(obj, "spec", "resourceRef")
            xr = await self._get(kind_of(bound).ref(bound["name"])) if bound else None
            claim = dig(xr, "spec", "claimRef") or {}
            return (
                [xr]
                if xr and (claim.get("namespace"), claim.get("name")) == ref_of(obj)[2:]
                else []
            )
        children = filter(None, await asyncio.gather(*map(self._get, composed_refs(obj))))
        return [c for c in children if is_controlled_by(c, obj)]

    async def _pause(self, obj: Obj) -> Obj:
        await self._edit(obj, lambda _: _annotated({names.PAUSED: "true"}))
        return await self._until(obj, _has_paused, "pause") or obj

    async def _let_go(self, obj: Obj) -> None:
        """It is deleted while paused, or it would take its Secrets back."""
        await self._delete(obj)
        with suppress(NotFound):
            unpaused = _annotated({names.PAUSED: None})
            await self._client.patch(obj, unpaused, MANAGER, conditional=False)

    async def _secrets_of(self, tree: Tree, owners: set[str]) -> list[Obj]:
        """Connection details and passwords, which whatever uses the resources still needs."""
        namespaces = {ref_of(each).namespace for each in tree.going}
        found = []
        for namespace in [None] if "" in namespaces else namespaces:
            async for page in self._client.pages(SECRET, namespace, slim=True):
                for secret in map(msgspec.json.decode, page.items or ()):
                    listed = secret["metadata"].get("ownerReferences") or ()
                    is_ours = any(each["uid"] in owners for each in listed)
                    if is_ours and STATE_FINALIZER not in finalizers(secret):
                        found.append({**secret, "apiVersion": "v1", "kind": SECRET.kind})
        return found

    async def _delete(self, obj: Obj) -> None:
        """A Usage of the tree's own protects it for a moment longer."""
        while True:
            try:
                return await self._client.delete(obj)
            except Forbidden:
                if names.IN_USE not in labels(obj) or time.monotonic() > self._deadline:
                    raise
                await asyncio.sleep(PAUSE)

    async def _edit(self, obj: Obj, patch_for: Callable[[Obj], Obj]) -> None:
        current: Obj | None = obj
        while current:
            with suppress(Conflict, NotFound):
                await self._client.patch(current, patch_for(current), MANAGER)
                return
            current = await self._get(ref_of(obj))

    async def _until(self, obj: Obj, done: Callable[[Obj], bool], verb: str) -> Obj | None:
        """None if it is gone."""
        while (current := await self._get(ref_of(obj))) and not done(current):
            if time.monotonic() > self._deadline:
                cause = cause_in(current) or "is the control plane running?"
                raise Retry(f"{ref_of(obj)} did not {verb} in time; run this again. {cause}")
            await asyncio.sleep(PAUSE)
        return current

    async def _get(self, ref: Ref) -> Obj | None:
        with suppress(UnknownKind):
            return await self._client.get(ref)
        return None


def _home(above: Obj, obj: Obj) -> str:
    return above.get("namespace") or ref_of(obj).namespace


def _is_let_go(obj: Obj) -> bool:
    is_retained = annotations(obj).get(names.DELETION_POLICY) == "Retain"
    return is_retained or conditions.has_pause_annotation(obj)


def _has_paused(obj: Obj) -> bool:
    reason = dig(conditions.find(obj, conditions.SYNCED), "reason")
    return bool(reason == conditions.RECONCILE_PAUSED.reason)


def _annotated(notes: dict[str, str | None]) -> Obj:
    return {"metadata": {"annotations": notes}}


def _retained(obj: Obj) -> Obj:
    """In the spec too, for a provider that runs as its own program."""
    spec: Obj = {"deletionPolicy": "Orphan"} if "deletionPolicy" in obj["spec"] else {}
    if "managementPolicies" in obj["spec"]:
        spec["managementPolicies"] = ["Observe"]
    return _annotated({names.DELETION_POLICY: "Retain", names.PAUSED: "true"}) | {"spec": spec}


def _disowned(obj: Obj, owners: set[str]) -> Obj:
    kept = [e for e in obj["metadata"].get("ownerReferences") or () if e["uid"] not in owners]
    return {"metadata": {"ownerReferences": kept, "labels": dict.fromkeys(names.COMPOSITE_LABELS)}}


def _without_own_finalizers(obj: Obj) -> Obj:
    return {"metadata": {"finalizers": [f for f in finalizers(obj) if f not in _OWN_FINALIZERS]}}

"""Objects that went although they had our finalizer, kept until what was made for them has gone.

The API server completes a delete that found no finalizer even if one is added meanwhile. No request
can rule that out, but the watch shows it afterwards: the object goes with a finalizer and without a
deletion timestamp. Its loop then reconciles a ghost of it, as it would any object being deleted.
A Secret keeps a copy of each ghost, so that the next leader can finish the work.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

import msgspec

from tailplane.api.clock import parse_timestamp, timestamp
from tailplane.api.errors import Failure
from tailplane.api.merge import merged
from tailplane.api.names import SYSTEM_NAMESPACE
from tailplane.api.objects import (
    SECRET,
    Kind,
    Obj,
    Ref,
    canonical,
    finalizers,
    is_deleting,
    kind_of,
    ref_of,
)
from tailplane.api.secrets import encode_data, secret_data
from tailplane.kube.cache import Cache
from tailplane.kube.client import Client
from tailplane.kube.informer import Entry

log = logging.getLogger(__name__)

WINDOW = 300.0
"""Well above the minute that the API server gives a request."""
PATIENCE = 3600.0
POLL = 1.0
"""No event tells of a ghost."""
COPY = {"tailplane.io/ghost": "v1"}


class Ghosts:
    def __init__(
        self,
        client: Client,
        cache: Cache,
        now: Callable[[], float],
        spawn: Callable[[Coroutine[Any, Any, None]], object],
    ) -> None:
        self._client = client
        self._cache = cache
        self._now = now
        self._spawn = spawn
        self._watched: dict[str, dict[str, str | None]] = {}
        """By uid, with the annotations that came too late to be stored."""
        self._ghosts: dict[Ref, Obj] = {}
        self._inherited: list[Obj] | None = None
        self._copying = asyncio.Lock()

    def resume(self, kind: Kind, wake: Callable[[Ref], None]) -> None:
        """Takes up the ghosts of this kind that an earlier process left."""
        self._spawn(self._resume(kind, wake))

    def watch(self, obj: Obj) -> None:
        """Call it before the finalizer is stored, and only if something new is to be made."""
        if not finalizers(obj):
            uid = obj["metadata"]["uid"]
            self._watched.setdefault(uid, {})
            self._cache.informer(kind_of(obj)).on_deleted = self._deleted
            asyncio.get_running_loop().call_later(WINDOW, self._watched.pop, uid, None)

    def get(self, ref: Ref) -> Obj | None:
        return self._ghosts.get(ref)

    def is_ghost(self, obj: Obj) -> bool:
        return is_deleting(obj) and self._of(obj) is not None

    def annotate(self, obj: Obj, notes: Mapping[str, str | None]) -> Obj:
        """For an object that has gone, whether or not the watch has said how."""
        patch = {"metadata": {"annotations": dict(notes)}}
        if ghost := self._of(obj):
            self._keep(merged(ghost, patch))
        self._watched.get(obj["metadata"]["uid"], {}).update(notes)
        return merged(obj, patch)

    async def release(self, ghost: Obj) -> None:
        """The copy goes first: one that came back later could undo the work of a successor."""
        async with self._copying:
            if copy := await self._client.get(_copy_of(ghost)):
                await self._client.delete(copy)
            if self._of(ghost):
                del self._ghosts[ref_of(ghost)]

    async def failed(self, ghost: Obj, message: str) -> None:
        """Nobody can see or edit a ghost, so it holds up no successor and does not last."""
        since = parse_timestamp(ghost["metadata"]["deletionTimestamp"])
        if self._now() > since + PATIENCE or await self._cache.entry(ref_of(ghost)):
            await self._give_up(ghost, message)

    async def _give_up(self, ghost: Obj, why: str) -> None:
        log.error("%s is gone, and what was created for it may be left: %s", ref_of(ghost), why)
        await self.release(ghost)

    def _of(self, obj: Obj) -> Obj | None:
        ghost = self._ghosts.get(ref_of(obj))
        return ghost if ghost and ghost["metadata"]["uid"] == obj["metadata"]["uid"] else None

    def _deleted(self, last: Entry) -> None:
        notes = self._watched.pop(last.uid, None)
        if notes is not None and not last.deleting and finalizers(obj := last.decode()):
            self._undo(merged(obj, {"metadata": {"annotations": notes}}))

    def _undo(self, obj: Obj) -> None:
        log.warning("%s was deleted as something was created for it; undoing that", ref_of(obj))
        if ref_of(obj) not in self._ghosts:
            self._keep(merged(obj, {"metadata": {"deletionTimestamp": timestamp(self._now())}}))

    def _keep(self, ghost: Obj) -> None:
        if ghost != self._of(ghost):
            self._ghosts[ref_of(ghost)] = ghost
            self._spawn(self._copy(ghost))

    async def _copy(self, ghost: Obj) -> None:
        async with self._copying:
            if ghost is self._of(ghost):
                data = encode_data({"object": canonical(ghost)})
                secret: Obj = _copy_of(ghost).stub() | {"data": data}
                secret["metadata"]["labels"] = COPY
                try:
                    await self._client.apply(secret)
                except Failure as failure:
                    log.warning(
                        "Undoing %s would not outlast a restart: %s", ref_of(ghost), failure
                    )

    async def _resume(self, kind: Kind, wake: Callable[[Ref], None]) -> None:
        while True:
            try:
                inherited = await self._inherit()
                for obj in [each for each in inherited if kind_of(each) == kind]:
                    if await self._cache.entry(ref_of(obj)):
                        await self._give_up(obj, "another object has taken its name")
                    else:
                        self._undo(obj)
                        wake(ref_of(obj))
                    inherited.remove(obj)
                return
            except Failure as failure:
                log.debug("Cannot look for ghosts of %s: %s", kind, failure)
                await asyncio.sleep(10 * POLL)

    async def _inherit(self) -> list[Obj]:
        """One list serves all kinds."""
        async with self._copying:
            if self._inherited is None:
                copies = await self._client.select(SECRET, COPY, SYSTEM_NAMESPACE)
                self._inherited = [
                    msgspec.json.decode(secret_data(each)["object"]) for each in copies
                ]
            return self._inherited


def _copy_of(ghost: Obj) -> Ref:
    return SECRET.ref(f"tailplane-ghost-{ghost['metadata']['uid']}", SYSTEM_NAMESPACE)

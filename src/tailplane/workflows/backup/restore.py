"""Puts a backup into a running control plane that has no resources, and leaves it frozen."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from tailplane.api import names
from tailplane.api.errors import Failure, Retry, Stop
from tailplane.api.objects import Kind, Obj, Ref, is_deleting, kind_of, ref_of
from tailplane.api.text import some_of
from tailplane.controllers.packages.names import POLICY
from tailplane.controllers.packages.requests import request_kind
from tailplane.kube.client import Client
from tailplane.kube.errors import Conflict, NotFound, UnknownKind
from tailplane.workflows.backup import drafts
from tailplane.workflows.backup.archive import Backup, Item
from tailplane.workflows.backup.freezing import beyond_freeze, freeze_everything, freeze_reason
from tailplane.workflows.inventory import resources_in

MANAGER = "tailplane-restore"
_AT_ONCE = 16
_PAUSE = 0.2
_RESUME = "Nothing acts on what is restored so far; put that right and restore again"


class Restore:
    def __init__(self, client: Client, backup: Backup, timeout: float) -> None:
        self.kept: list[Ref] = []
        """Objects that existed with other content, and were left as they are."""
        self._client = client
        self._backup = backup
        self._timeout = timeout
        self._old_uids = {each.object["metadata"]["uid"] for each in backup.items}
        self._new_uids: dict[str, str] = {}
        self._drafts: dict[Ref, Obj] = {}
        self._beyond_freeze: set[str] = set()

    async def run(self) -> None:
        await self._begin()
        items = self._backup.items
        for stage in drafts.grouped((drafts.stage_of(each), each) for each in items):
            await self._await_kinds({kind_of(each.object) for each in stage})
            await _for_each(stage, self._create)
        ours = [each for each in items if ref_of(each.object) in self._drafts]
        await _for_each([each for each in ours if is_deleting(each.object)], self._delete_again)
        self._beyond_freeze = {obj["metadata"]["uid"] for obj in await beyond_freeze(self._client)}
        # What is composed is whole before what composes it wakes.
        order = ("", "managed", "composite", "claim")
        for group in drafts.grouped((order.index(each.role), each) for each in ours):
            await _for_each(group, self._finish)

    async def _begin(self) -> None:
        try:
            await self._client.discovery.resource(names.XRD)
        except UnknownKind:
            raise Stop("start tailplane on this cluster first, then restore") from None
        reason = f"restored from the backup of {self._backup.taken_at}"
        resuming = await freeze_reason(self._client) == reason
        if not resuming and (present := await resources_in(self._client)):
            raise Stop(
                f"this control plane has resources already, such as {some_of(map(ref_of, present))}"
                ": restore into a new one"
            )
        await freeze_everything(self._client, reason)

    async def _await_kinds(self, kinds: set[Kind]) -> None:
        deadline = time.monotonic() + self._timeout
        while kinds := {kind for kind in kinds if not await self._is_served(kind)}:
            if time.monotonic() > deadline:
                raise Retry(
                    f"the API server does not serve {some_of(kinds, 10)}: see `kubectl get "
                    f"pkg,xrd`, or install the CRD. {_RESUME}"
                )
            await asyncio.sleep(_PAUSE)

    async def _is_served(self, kind: Kind) -> bool:
        with suppress(UnknownKind):
            return bool(await self._client.discovery.resource(kind))
        with suppress(Failure):
            await request_kind(self._client, kind)
        return False

    async def _create(self, item: Item) -> None:
        obj, ref = item.object, ref_of(item.object)
        wanted = drafts.draft(item, self._backup.control_plane, self._old_uids)
        try:
            stored, is_ours = await self._client.create(wanted, drafts.MANAGER), True
        except Conflict:
            if (found := await self._client.get(ref)) is None:
                raise
            stored, is_ours = found, drafts.is_draft(found)
        self._new_uids[obj["metadata"]["uid"]] = stored["metadata"]["uid"]
        if not is_ours:
            await self._meet(item, stored)
            return
        self._drafts[ref] = {key: stored[key] for key in ("apiVersion", "kind", "metadata")}
        has_status = (await self._client.discovery.resource(ref.type)).has_status
        if has_status and obj.get("status") and not drafts.is_defining(item):
            await self._put_status(item, stored)

    async def _meet(self, item: Item, present: Obj) -> None:
        """Every control plane has some namespaces and a default activation policy."""
        obj = item.object
        if kind_of(obj) == names.NAMESPACE:
            patch = drafts.marks_lacking(obj, present)
            await self._client.patch(present, patch, MANAGER, conditional=False)
        elif kind_of(obj) == POLICY:
            await self._client.patch(present, {"spec": obj["spec"]}, MANAGER, conditional=False)
        elif any(obj.get(key) != present.get(key) for key in ("spec", "data", "rules")):
            self.kept.append(ref_of(obj))

    async def _put_status(self, item: Item, stored: Obj | None) -> None:
        """A controller may be saying at the same time that the object is paused."""
        while stored:
            with suppress(Conflict):
                status = drafts.draft_status(item, stored["metadata"]["generation"], time.time())
                await self._client.update_status(stored, status, MANAGER)
                return
            stored = await self._client.get(ref_of(stored))

    async def _delete_again(self, item: Item) -> None:
        await self._client.delete(self._drafts[ref_of(item.object)])

    async def _finish(self, item: Item) -> None:
        draft = self._drafts[ref_of(item.object)]
        stays_paused = draft["metadata"]["uid"] in self._beyond_freeze
        patch = drafts.finishing(item.object, self._new_uids, stays_paused=stays_paused)
        with suppress(NotFound):  # It was being deleted, and nothing held it.
            await self._client.patch(draft, patch, MANAGER, conditional=False)


async def _for_each(items: list[Item], write: Callable[[Item], Awaitable[None]]) -> None:
    """Tries all, and then fails if any did: an XR that lacked a child would make another."""
    pending, problems = iter(items), []

    async def work() -> None:
        for item in pending:
            try:
                await write(item)
            except Failure as failure:
                problems.append(f"{ref_of(item.object)}: {failure}")

    await asyncio.gather(*(work() for _ in range(_AT_ONCE)))
    if problems:
        raise Retry(f"cannot restore {some_of(problems, 10)}. {_RESUME}")

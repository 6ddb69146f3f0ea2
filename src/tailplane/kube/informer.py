"""Keeps every object of one kind in memory, as bytes: list, then watch."""

import asyncio
import logging
import random
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from tailplane.api.errors import Failure, Retry
from tailplane.api.objects import Kind, Obj, Ref
from tailplane.kube.client import Client
from tailplane.kube.depth import decode_or_cut, examined
from tailplane.kube.errors import Forbidden, UnknownKind, Unreachable, api_error

log = logging.getLogger(__name__)

FIRST_PAUSE = 0.05
LONGEST_PAUSE = 5.0
# The server takes up a changed CRD a moment after storing it, and gives no sign of when.
SCHEMA_SWITCH = 0.5
_NO_LABELS: dict[str, str] = {}


class Entry(msgspec.Struct, gc=False):
    """One version of one object. `raw` is empty while only its metadata is known."""

    ref: Ref
    uid: str
    version: int
    generation: int
    deleting: bool
    labels: dict[str, str]
    raw: bytes
    too_deep: bool = False
    views: dict[Callable[[Obj], Any], Any] | None = None

    def decode(self) -> Obj:
        return _decode_object(self.raw)


Listener = Callable[[Entry | None, Entry | None], None]
"""Gets the entry before and after a change. It must not block."""


class _Metadata(msgspec.Struct, rename="camel", gc=False):
    resource_version: str = ""
    name: str = ""
    namespace: str = ""
    uid: str = ""
    generation: int = 0
    deletion_timestamp: str | None = None
    labels: dict[str, str] | None = None


class _Header(msgspec.Struct, gc=False):
    metadata: _Metadata
    kind: str = ""


class _Event(msgspec.Struct, gc=False):
    type: str
    object: msgspec.Raw


_decode_object = msgspec.json.Decoder(Obj).decode
_decode_header = msgspec.json.Decoder(_Header).decode
_decode_event = msgspec.json.Decoder(_Event).decode


class Informer:
    def __init__(
        self,
        client: Client,
        kind: Kind,
        on_change: Listener,
        *,
        slim: bool,
        stand_in: Client | None = None,
    ) -> None:
        self.kind = kind
        self.entries: dict[tuple[str, str], Entry] = {}
        self.listeners: list[Listener] = []
        self.on_deleted: Callable[[Entry], None] = lambda last: None
        """Gets an object as the server last had it, which only the watch can tell."""
        self.client = self._own = client
        self._stand_in = stand_in
        self._on_change = on_change
        self._slim = slim
        self._type_fields = msgspec.json.encode({"apiVersion": kind[0], "kind": kind[1]})[:-1]
        self._position: int | None = None
        """How far the watch has come. None until a list has succeeded."""
        self._schema_changed = False
        self._written_while_listing: list[Entry] = []
        self._listed: asyncio.Future[Failure | None] = asyncio.get_running_loop().create_future()
        self._hurry = asyncio.Event()
        self._task = asyncio.create_task(self._run())

    async def synced(self) -> None:
        """Returns once the entries are complete, or raises why they are not."""
        if self._position is None:
            self._hurry.set()
            if failure := await asyncio.shield(self._listed):
                raise failure.with_traceback(None)

    def relist(self) -> None:
        """Read everything again: a changed schema changes what the same objects read as.

        Reads wait meanwhile, since under the old schema an object lacks its new fields.
        """
        self._task.cancel()
        self._position = None
        self._schema_changed = True
        self._task = asyncio.create_task(self._run(after=SCHEMA_SWITCH))

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)

    def learn(self, raw: bytes, *, keep_body: bool) -> None:
        """Take in the answer to a write or a live read, so that no later read is older than it."""
        entry = self._entry(raw, has_body=keep_body)
        if self._position is None:
            self._written_while_listing.append(entry)
        elif entry.version > self._position or entry.ref[2:] in self.entries:
            # Otherwise the watch has passed this version, and has seen the object go.
            self._put(entry)

    async def _run(self, after: float = 0) -> None:
        await asyncio.sleep(after)
        pause = FIRST_PAUSE
        while True:
            try:
                if self._position is None:
                    await self._list_as_allowed()
                await self._watch()
                pause = FIRST_PAUSE
                if self._schema_changed:
                    # The server may still have answered under the old schema, without the new
                    # fields. If so it ends the watch once it has let go of that schema.
                    self._schema_changed, self._position = False, None
            except Exception as error:
                await self._recover(error, pause)
                pause = min(pause * 2, LONGEST_PAUSE)

    async def _recover(self, error: Exception, pause: float) -> None:
        if not isinstance(error, Failure):
            log.error("The watch of %s failed", self.kind, exc_info=error)
        log.debug("Cannot watch %s: %s", self.kind, error)
        if self._position is None:
            self._finish_listing(error if isinstance(error, Failure) else Retry(repr(error)))
        elif not isinstance(error, Unreachable):
            self._position = None
        self._hurry.clear()
        await asyncio.sleep(FIRST_PAUSE)
        unwanted = isinstance(error, UnknownKind) and not self.listeners
        with suppress(TimeoutError):
            async with asyncio.timeout(None if unwanted else pause * random.uniform(0.5, 1)):
                await self._hurry.wait()

    async def _list_as_allowed(self) -> None:
        self.client = self._own
        try:
            await self._list()
        except Forbidden:
            if self._stand_in is None:
                raise
            self.client = self._stand_in
            await self._list()

    async def _list(self) -> None:
        self._written_while_listing = []
        listed: dict[tuple[str, str], Entry] = {}
        async for page in self.client.pages(self.kind, slim=self._slim):
            for item in page.items or ():
                entry = self._entry(bytes(item), has_body=not self._slim)
                listed[entry.ref.namespace, entry.ref.name] = entry
        before, self.entries = self.entries, listed
        self._position = int(page.metadata.version)
        for key in [*listed, *(before.keys() - listed.keys())]:
            old, new = before.get(key), listed.get(key)
            if not old or not new or (old.version, old.raw) != (new.version, new.raw):
                self._notify(old, new)
        for entry in self._written_while_listing:
            if entry.version > self._position:
                self._put(entry)
        self._written_while_listing = []
        self._finish_listing(None)

    def _finish_listing(self, failure: Failure | None) -> None:
        self._listed.set_result(failure)
        self._listed = asyncio.get_running_loop().create_future()

    async def _watch(self) -> None:
        async for batch in self.client.watch(self.kind, str(self._position), slim=self._slim):
            for line in batch:
                self._handle(decode_or_cut(_decode_event, line))
        # A server that ends every watch at once must not make us spin.
        await asyncio.sleep(FIRST_PAUSE)

    def _handle(self, event: _Event) -> None:
        if event.type == "ERROR":
            raise api_error(event.object)
        entry = self._entry(bytes(event.object), has_body=not self._slim)
        self._position = entry.version
        if event.type == "DELETED":
            key = entry.ref.namespace, entry.ref.name
            if (old := self.entries.get(key)) and old.uid == entry.uid:
                del self.entries[key]
                self.on_deleted(entry)
                self._notify(old, None)
        elif event.type != "BOOKMARK":
            self._put(entry)

    def _put(self, entry: Entry) -> None:
        key = entry.ref.namespace, entry.ref.name
        old = self.entries.get(key)
        if old is None or entry.version > old.version:
            self.entries[key] = entry
            self._notify(old, entry)
        elif entry.version == old.version and entry.raw and not old.raw:
            self.entries[key] = entry

    def _notify(self, old: Entry | None, new: Entry | None) -> None:
        for listener in (*self.listeners, self._on_change):
            try:
                listener(old, new)
            except Exception:
                log.exception("A listener of %s failed", self.kind)

    def _entry(self, raw: bytes, *, has_body: bool) -> Entry:
        raw, too_deep = examined(raw) if has_body else (raw, False)
        header = _decode_header(raw)
        if not header.kind:  # Lists of built-in kinds leave the type out of their items.
            raw = b"%b,%b" % (self._type_fields, raw[1:])
        meta = header.metadata
        return Entry(
            self.kind.ref(meta.name, sys.intern(meta.namespace)),
            meta.uid,
            int(meta.resource_version or 0),
            meta.generation,
            meta.deletion_timestamp is not None,
            meta.labels or _NO_LABELS,
            raw if has_body else b"",
            too_deep=too_deep,
        )

"""The one watch cache, and the engine's live `Reader`. It always shows our own last write."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar, cast

import msgspec

from tailplane.api.errors import Stop
from tailplane.api.names import CRD
from tailplane.api.objects import SECRET, Kind, Obj, Ref, has_labels
from tailplane.kube.client import Client
from tailplane.kube.depth import TOO_DEEP
from tailplane.kube.errors import UnknownKind
from tailplane.kube.informer import Entry, Informer, Listener
from tailplane.kube.labels import LabelIndex
from tailplane.schema.openapi import schemas_in, schemas_of

T = TypeVar("T")

# Many and large, and few are used: their metadata is watched, and bodies are fetched on use.
SLIM_KINDS = frozenset({SECRET, CRD})


class Cache:
    def __init__(self, client: Client, stand_in: Client | None = None) -> None:
        """`stand_in` reads the kinds that `client` may not."""
        self.listeners: list[Listener] = []
        """Told of each change to any watched kind."""
        self.on_too_deep: Callable[[Obj, str], None] = lambda obj, problem: None
        self._client = client
        self._stand_in = stand_in
        self._informers: dict[Kind, Informer] = {}
        self._indexes: dict[Kind, LabelIndex] = {}
        self._built_in_schemas: dict[Kind, Obj | None] = {}
        client.write_listeners.append(self._learn)

    def informer(self, kind: Kind) -> Informer:
        """The kind's informer, which starts on first use."""
        if kind not in self._informers:
            slim = kind in SLIM_KINDS
            self._informers[kind] = Informer(
                self._client, kind, self._announce, slim=slim, stand_in=self._stand_in
            )
            self._indexes[kind] = LabelIndex(self._informers[kind])
        return self._informers[kind]

    def sizes(self) -> dict[Kind, int]:
        return {kind: len(informer.entries) for kind, informer in self._informers.items()}

    def relist(self, group: str, kind: str) -> None:
        for watched, informer in self._informers.items():
            if watched.identity == (group, kind):
                informer.relist()

    async def close(self) -> None:
        await asyncio.gather(*(informer.stop() for informer in self._informers.values()))

    async def entry(self, ref: Ref) -> Entry | None:
        """What is known of an object without decoding or fetching it."""
        informer = self.informer(ref.type)
        await informer.synced()
        entries = informer.entries
        return entries.get((ref.namespace, ref.name)) or entries.get(("", ref.name))

    async def get(self, ref: Ref) -> Obj | None:
        entry = await self.entry(ref)
        if entry and entry.too_deep:
            self.on_too_deep(entry.decode(), problem := f"{entry.ref} {TOO_DEEP}")
            raise Stop(problem, reason="TooDeep")
        return await self._body(entry) if entry else None

    async def confirm(self, ref: Ref) -> Obj | None:
        informer = self._informers.get(ref.type)
        if (raw := await (informer.client if informer else self._client).get_raw(ref)) is None:
            return None
        self._learn(ref.type, raw)
        return msgspec.json.decode(raw, type=Obj)

    async def select(
        self, kind: Kind, labels: Mapping[str, str], namespace: str | None = None
    ) -> list[Obj]:
        matching = await self.entries(kind, labels, namespace)
        return [obj for entry in matching if (obj := await self._body(entry))]

    async def entries(
        self, kind: Kind, labels: Mapping[str, str], namespace: str | None = None
    ) -> list[Entry]:
        await self.informer(kind).synced()
        candidates = self._indexes[kind].candidates(labels)
        matching = (each for each in candidates if selects(each, labels, namespace))
        return sorted(matching, key=lambda entry: entry.ref)

    async def view(self, ref: Ref, make: Callable[[Obj], T]) -> T | None:
        entry = await self.entry(ref)
        return await self._view(entry, make) if entry else None

    async def views(
        self, kind: Kind, labels: Mapping[str, str], make: Callable[[Obj], T]
    ) -> list[T]:
        made = [await self._view(entry, make) for entry in await self.entries(kind, labels)]
        return [each for each in made if each is not None]

    async def is_namespaced(self, kind: Kind) -> bool:
        return (await self._client.discovery.resource(kind)).namespaced

    async def schema(self, kind: Kind) -> Obj | None:
        if crd := await self.definition(kind):
            return (await self.view(crd, schemas_of) or {}).get(kind)
        if kind not in self._built_in_schemas:
            if (document := await self._client.discovery.openapi(kind)) is None:
                return None
            self._built_in_schemas[kind] = (
                await asyncio.to_thread(schemas_in, document, kind)
            ).get(kind)
        return self._built_in_schemas[kind]

    async def definition(self, kind: Kind) -> Ref | None:
        """The CRD that defines the kind, if one does."""
        with suppress(UnknownKind):
            plural = (await self._client.discovery.resource(kind)).plural
            if entry := await self.entry(CRD.ref(f"{plural}.{kind.group}")):
                return entry.ref
        return None

    async def _view(self, entry: Entry, make: Callable[[Obj], T]) -> T | None:
        entry.views = views = entry.views or {}
        if make not in views:
            if (obj := await self._body(entry)) is None:
                return None
            views[make] = make(obj)
        return cast(T, views[make])

    async def _body(self, entry: Entry) -> Obj | None:
        return entry.decode() if entry.raw else await self.confirm(entry.ref)

    def _learn(self, kind: Kind, raw: bytes) -> None:
        # CRD bodies are read once per change and would only take up memory.
        if informer := self._informers.get(kind):
            informer.learn(raw, keep_body=kind != CRD)

    def _announce(self, old: Entry | None, new: Entry | None) -> None:
        if entry := new or old:
            self._indexes[entry.ref.type].changed(old, new)
        for listener in self.listeners:
            listener(old, new)


def selects(entry: Entry, labels: Mapping[str, str], namespace: str | None) -> bool:
    in_scope = not namespace or entry.ref.namespace in (namespace, "")
    return in_scope and has_labels(entry.labels, labels)

"""The planned objects, laid over the live ones."""

import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, cast

import msgspec

from tailplane.api.errors import Wait
from tailplane.api.objects import Kind, Obj, Ref, has_labels, labels, ref_of
from tailplane.engine.plan.surroundings import Surroundings
from tailplane.engine.plan.unknown import has_markers, stood_in
from tailplane.engine.references import Identity
from tailplane.schema.openapi import schemas_of

T = TypeVar("T")

_UID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_OTHER_DIGITS = bytes.maketrans(b"0123456789abcdef", b"fedcba9876543210")
_WORD = re.compile("[0-9a-z]+")
_decode = msgspec.json.Decoder(Obj).decode


class Overlay:
    def __init__(self, around: Surroundings) -> None:
        self.around = around
        self.schemas: dict[Kind, Obj] = {}
        """Of kinds whose CRD is planned to come or to change."""
        self.scopes: dict[Kind, bool] = {}
        self.unserved: set[Kind] = set()
        self.offered: set[Kind] = set()
        """Those of the unserved kinds that a Provider would install."""
        self.objects: defaultdict[tuple[str, str], dict[tuple[str, str], bytes | None]] = (
            defaultdict(dict)
        )
        """By group and kind, then by namespace and name. None: it is deleted."""
        self.views: defaultdict[tuple[str, str], dict[object, Any]] = defaultdict(dict)
        self.getters: defaultdict[Identity, set[Ref]] = defaultdict(set)
        self.selectors: defaultdict[tuple[str, str], dict[tuple[Any, ...], set[Ref]]] = defaultdict(
            dict
        )
        self._new_uids: set[bytes] = set()
        self._unknown_words: set[str] = set()

    def put(self, ref: Ref, obj: Obj | None) -> bool:
        """Whether that is news."""
        of_kind, key = self.objects[ref.type.identity], (ref.namespace, ref.name)
        encoded = None if obj is None else msgspec.json.encode(obj, order="sorted")
        if key in of_kind and of_kind[key] == encoded:
            return False
        of_kind[key] = encoded
        self.views.pop(ref.type.identity, None)
        return True

    def readers_of(self, obj: Obj) -> Iterator[Ref]:
        ref = ref_of(obj)
        yield from self.getters.get(ref.identity, ())
        yield from self.getters.get(ref._replace(namespace="").identity, ())
        for (wanted, namespace), readers in self.selectors.get(ref.type.identity, {}).items():
            if _selects(obj, dict(wanted), namespace):
                yield from readers

    async def define(self, crd: Obj) -> None:
        for kind, schema in schemas_of(crd).items():
            try:
                await self.around.live.is_namespaced(kind)
            except Wait:
                self.unserved.add(kind)
            self.schemas[kind], self.scopes[kind] = schema, crd["spec"]["scope"] == "Namespaced"

    def new_uid(self) -> str:
        uid = str(uuid.uuid4())
        self._new_uids.add(uid.encode())
        self._unknown_words |= {uid[:8], uid[-12:]}
        return uid

    def note_unknown_name(self, name: str, other: str) -> None:
        """The words in which a name differs from another guess at it are known only later."""
        self._unknown_words |= set(_WORD.findall(name)) - set(_WORD.findall(other))

    def with_unknown_words(self, text: str, placeholder: str) -> str:
        if self._unknown_words.isdisjoint(_WORD.findall(text)):
            return text
        return _WORD.sub(lambda w: placeholder if w[0] in self._unknown_words else w[0], text)

    def is_guess(self, text: str) -> bool:
        return self.with_unknown_words(text, "") != text

    def stood_in(self, encoded: bytes, variant: int) -> tuple[bytes, bool]:
        """With the variant's stand-ins and uids, and whether anything in it is a guess."""
        uids = self._new_uids and self._new_uids.intersection(_UID.findall(encoded))
        for uid in uids if variant else ():
            encoded = encoded.replace(uid, uid.translate(_OTHER_DIGITS))
        if has_markers(encoded):
            return stood_in(encoded, variant), True
        return encoded, bool(uids)


class View:
    """A `Reader` of the overlay. With a `variant` it gives stand-ins, and otherwise markers.

    What it reads is noted, so that a planned change to that makes `reading` due again.
    """

    def __init__(
        self, overlay: Overlay, reading: Ref | None = None, variant: int | None = None
    ) -> None:
        self.guessed = False
        """Something that it gave is known only after the apply."""
        self._overlay = overlay
        self._live = overlay.around.live
        self._reading = reading
        self._variant = variant

    async def get(self, ref: Ref) -> Obj | None:
        planned, obj = await self._planned(ref)
        return obj if planned else await self._live.get(ref)

    async def confirm(self, ref: Ref) -> Obj | None:
        planned, obj = await self._planned(ref)
        return obj if planned else await self._live.confirm(ref)

    async def select(
        self, kind: Kind, labels: Mapping[str, str], namespace: str | None = None
    ) -> list[Obj]:
        self._follow_all(kind, labels, namespace)
        await self.is_namespaced(kind)
        planned = self._overlay.objects.get(kind.identity, {})
        is_served = kind not in self._overlay.unserved
        stored = await self._live.select(kind, labels, namespace) if is_served else []
        found = [obj for obj in stored if ref_of(obj)[2:] not in planned]
        for (where, _), encoded in list(planned.items()):
            in_scope = not namespace or where in (namespace, "")
            if encoded and in_scope and _selects(_decode(encoded), labels, namespace):
                found.append(await self._decoded(encoded, kind))
        return sorted(found, key=ref_of)

    async def view(self, ref: Ref, make: Callable[[Obj], T]) -> T | None:
        self._follow(ref)
        kind = ref.type.identity
        if (ref.namespace, ref.name) not in self._overlay.objects.get(kind, ()):
            return None if ref.type in self._overlay.unserved else await self._live.view(ref, make)
        made = self._overlay.views[kind]
        if (ref, make) not in made:
            obj = await View(self._overlay).get(ref)
            made[ref, make] = obj and make(obj)
        return cast(T | None, made[ref, make])

    async def views(
        self, kind: Kind, labels: Mapping[str, str], make: Callable[[Obj], T]
    ) -> list[T]:
        self._follow_all(kind, labels, None)
        if kind.identity not in self._overlay.objects:
            return await self._live.views(kind, labels, make)
        made, key = self._overlay.views[kind.identity], (kind, *labels.items(), make)
        if key not in made:
            made[key] = [make(obj) for obj in await View(self._overlay).select(kind, labels)]
        return cast(list[T], made[key])

    async def is_namespaced(self, kind: Kind) -> bool:
        """A kind that a Provider offers counts as served, since using it would activate it."""
        overlay = self._overlay
        if kind not in overlay.scopes:
            try:
                overlay.scopes[kind] = await self._live.is_namespaced(kind)
            except Wait:
                if crd := await overlay.around.offered_crd(kind):
                    overlay.offered |= schemas_of(crd).keys()
                    await overlay.define(crd)
                if kind not in overlay.scopes:
                    raise
        return overlay.scopes[kind]

    async def schema(self, kind: Kind) -> Obj | None:
        return self._overlay.schemas.get(kind) or await self._live.schema(kind)

    async def _planned(self, ref: Ref) -> tuple[bool, Obj | None]:
        """Whether the plan decides what the object is, and if so the object."""
        self._follow(ref)
        namespace = ref.namespace if await self.is_namespaced(ref.type) else ""
        of_kind = self._overlay.objects.get(ref.type.identity, {})
        if (namespace, ref.name) not in of_kind:
            return ref.type in self._overlay.unserved, None
        encoded = of_kind[namespace, ref.name]
        return True, await self._decoded(encoded, ref.type) if encoded else None

    async def _decoded(self, encoded: bytes, kind: Kind) -> Obj:
        if self._variant is None:
            self.guessed |= has_markers(encoded)
        else:
            encoded, guessed = self._overlay.stood_in(encoded, self._variant)
            self.guessed |= guessed
        obj = _decode(encoded)
        if obj["apiVersion"] != kind.api_version:
            return await self._overlay.around.convert(obj, kind.api_version)
        return obj

    def _follow(self, ref: Ref) -> None:
        if self._reading:
            self._overlay.getters[ref.identity].add(self._reading)

    def _follow_all(self, kind: Kind, labels: Mapping[str, str], namespace: str | None) -> None:
        if self._reading:
            selections = self._overlay.selectors[kind.identity]
            selections.setdefault((tuple(labels.items()), namespace), set()).add(self._reading)


def _selects(obj: Obj, wanted: Mapping[str, str], namespace: str | None) -> bool:
    in_scope = not namespace or ref_of(obj).namespace in (namespace, "")
    return in_scope and has_labels(labels(obj), wanted)

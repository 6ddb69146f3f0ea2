"""A `Reader` over objects in memory, for deciding without a cluster."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from tailplane.api.objects import Kind, Obj, Ref, clone, dig, has_labels, ref_of

T = TypeVar("T")


class MemoryReader:
    """Every kind is served, and counts as namespaced."""

    def __init__(
        self, objects: Iterable[Obj] = (), *, schemas: Mapping[Kind, Obj] | None = None
    ) -> None:
        self.objects = {ref_of(obj): obj for obj in objects}
        self._schemas = schemas or {}

    async def get(self, ref: Ref) -> Obj | None:
        found = self.objects.get(ref) or self.objects.get(ref._replace(namespace=""))
        return clone(found)

    async def confirm(self, ref: Ref) -> Obj | None:
        return await self.get(ref)

    async def select(
        self, kind: Kind, labels: Mapping[str, str], namespace: str | None = None
    ) -> list[Obj]:
        return [
            clone(self.objects[ref])
            for ref in sorted(self.objects)
            if ref.type == kind
            and (not namespace or ref.namespace in (namespace, ""))
            and has_labels(dig(self.objects[ref], "metadata", "labels") or {}, labels)
        ]

    async def view(self, ref: Ref, make: Callable[[Obj], T]) -> T | None:
        obj = await self.get(ref)
        return None if obj is None else make(obj)

    async def views(
        self, kind: Kind, labels: Mapping[str, str], make: Callable[[Obj], T]
    ) -> list[T]:
        return [make(obj) for obj in await self.select(kind, labels)]

    async def is_namespaced(self, kind: Kind) -> bool:
        return True

    async def schema(self, kind: Kind) -> Obj | None:
        return self._schemas.get(kind)

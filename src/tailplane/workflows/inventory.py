"""What a cluster holds of a control plane, whether tailplane or Crossplane runs it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

import msgspec
from msgspec import Struct

from tailplane.api.conditions import READY, SYNCED, find
from tailplane.api.errors import Retry
from tailplane.api.names import CRD
from tailplane.api.objects import Kind, Obj, dig, ref_of
from tailplane.api.text import some_of
from tailplane.engine.managed.record import create_is_open, external_name
from tailplane.kube.client import Client
from tailplane.workflows.lookup import RESOURCES

_AT_ONCE = 8
_PAUSE = 0.2


class _Version(Struct):
    name: str
    served: bool
    storage: bool


class _Names(Struct):
    kind: str
    categories: list[str] = []


class _Spec(Struct):
    group: str
    names: _Names
    versions: list[_Version]
    conversion: dict[str, Any] = {}


class Defined(Struct):
    """A CRD without its schemas, which are most of its size."""

    metadata: dict[str, Any]
    spec: _Spec

    @property
    def kind(self) -> Kind:
        """In the stored version if that is served, since it needs no conversion."""
        best = max(self.spec.versions, key=lambda each: (each.served, each.storage))
        return Kind(f"{self.spec.group}/{best.name}", self.spec.names.kind)

    @property
    def role(self) -> str:
        """One of `RESOURCES`, or empty."""
        return next((each for each in RESOURCES if each in self.spec.names.categories), "")

    @property
    def is_of_control_plane(self) -> bool:
        ours = f".{self.spec.group}".endswith((".crossplane.io", ".tailplane.io"))
        return ours or bool(self.role) or "crossplane" in self.spec.names.categories

    @property
    def crd(self) -> Obj:
        """Enough of it to patch it."""
        return {"apiVersion": CRD.api_version, "kind": CRD.kind, "metadata": self.metadata}


async def defined_kinds(client: Client) -> list[Defined]:
    found = [
        msgspec.json.decode(item, type=Defined)
        async for page in client.pages(CRD)
        for item in page.items or ()
    ]
    return [each for each in found if any(version.served for version in each.spec.versions)]


async def objects_of(client: Client, kinds: Iterable[Kind], at: str = "") -> list[Obj]:
    """`at` is the resource version at which all are read."""
    slots = asyncio.Semaphore(_AT_ONCE)

    async def listed(kind: Kind) -> list[Obj]:
        async with slots:
            return await client.select(kind, at=at)

    return [obj for some in await asyncio.gather(*map(listed, kinds)) for obj in some]


async def resources_in(client: Client) -> list[Obj]:
    """Every claim, XR and managed resource."""
    return await objects_of(client, (e.kind for e in await defined_kinds(client) if e.role))


async def once_answered(
    client: Client,
    list_all: Callable[[], Awaitable[list[Obj]]],
    is_awaited: Callable[[Obj], bool],
    timeout: float,
) -> list[Obj]:
    """The first list in which the control plane owes no object an answer."""
    deadline = time.monotonic() + timeout
    while awaited := list(filter(is_awaited, objects := await list_all())):
        last: Obj | None = awaited[-1]
        while last and is_awaited(last):  # To list them all each time would slow the answers.
            if time.monotonic() > deadline:
                late = some_of(map(ref_of, awaited[::-1]))
                raise Retry(f"no controller has looked at {late} within {timeout:g} s")
            await asyncio.sleep(_PAUSE)
            last = await client.get(ref_of(last))
    return objects


def is_being_created(managed: Obj) -> bool:
    """Some providers answer a create at once, and learn the resource's id only at its end."""
    if dig(find(managed, SYNCED), "status") == "False":
        return False
    is_ongoing = dig(find(managed, "AsyncOperation"), "reason") == "Ongoing"
    is_nameless = dig(find(managed, READY), "reason") == "Creating" and not external_name(managed)
    return create_is_open(managed) or is_ongoing or is_nameless

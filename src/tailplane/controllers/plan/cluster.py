"""The live control plane, as one requester's plan may use it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TypeVar

import msgspec

from tailplane.api.errors import Stop
from tailplane.api.objects import Kind, Obj, Ref, kind_of, labels, ref_of
from tailplane.api.types.plan import Requester
from tailplane.controllers.managed.budget import Paced
from tailplane.controllers.managed.loop import ManagedLoop
from tailplane.controllers.runtime import Runtime
from tailplane.engine.external import Config, External, ManagedKind, Resource
from tailplane.engine.plan.surroundings import Absent, Elsewhere, Surroundings
from tailplane.engine.protocols import FunctionRunner, Reader
from tailplane.kube.errors import NotFound, UnknownKind
from tailplane.providers.base import Offer, Provider
from tailplane.runners.runner import Functions

T = TypeVar("T")
Sources = tuple[Functions, ManagedLoop, Callable[[Kind], tuple[Provider, Offer] | None]]

WORKERS = 16


class Cluster(Surroundings):
    def __init__(self, runtime: Runtime, requester: Requester, sources: Sources) -> None:
        self.live, self.gate, self.now = runtime.cache, runtime.gate, runtime.now()
        self.control_plane = runtime.control_plane
        self.trusted_namespaces = runtime.settings.trusted_namespaces
        self.stages = runtime.stages
        self._runtime = runtime
        self._requester = requester
        self._functions, self._loop, self._offering = sources
        self._theirs = runtime.client.acting_as(
            requester.username, requester.groups, requester.uid, requester.extra
        )
        self._rights: dict[tuple[str, ...], asyncio.Future[bool]] = {}
        self._managed: dict[tuple[str, str], tuple[Provider, ManagedKind] | None] = {}

    def runner(self, reader: Reader) -> FunctionRunner:
        return self._functions.runner(reader)

    async def each(self, items: Iterable[T], work: Callable[[T], Awaitable[None]]) -> None:
        queue = iter(items)

        async def worker() -> None:
            for item in queue:
                await work(item)
                await asyncio.sleep(0)

        workers = [asyncio.create_task(worker()) for _ in range(WORKERS)]
        try:
            await asyncio.gather(*workers)
        finally:
            for task in workers:
                task.cancel()

    async def try_apply(self, obj: Obj, manager: str, *, as_requester: bool) -> Obj:
        client = self._theirs if as_requester else self._runtime.composer
        with _noting_absence():
            return await client.apply(obj, manager, dry_run=True)

    async def try_patch(self, obj: Obj, patch: Obj) -> Obj:
        return await self._theirs.patch(obj, patch, conditional=False, dry_run=True)

    async def try_delete(self, ref: Ref) -> None:
        with _noting_absence():
            await self._theirs.try_delete(ref)

    async def may(self, verb: str, kind: Kind, namespace: str, name: str = "") -> bool:
        if namespace and await self.may(verb, kind, "", name):
            return True
        if (key := (verb, *kind, namespace, name)) not in self._rights:
            self._rights[key] = asyncio.ensure_future(self._review(verb, kind, namespace, name))
        return await self._rights[key]

    def readers_of(self, obj: Obj) -> Iterable[Ref]:
        return self._runtime.wakes.readers_of(ref_of(obj), labels(obj))

    def managed_kinds(self) -> Iterable[Kind]:
        return [kind.kind for _, kind in self._loop.served()]

    async def managed(self, kind: Kind) -> ManagedKind | None:
        found = await self._provider_of(kind)
        return found[1] if found else None

    async def pin(self, kind: ManagedKind) -> str:
        found = await self._provider_of(kind.kind)
        return await found[0].pin() if found else ""

    async def offered_crd(self, kind: Kind) -> Obj | None:
        found = self._offering(kind)
        return await found[0].crd(found[1]) if found else None

    async def convert(self, obj: Obj, api_version: str) -> Obj:
        if obj["apiVersion"] == api_version:
            return obj
        found = await self._provider_of(kind_of(obj))
        return (
            await found[0].convert(obj, api_version) if found else obj | {"apiVersion": api_version}
        )

    @asynccontextmanager
    async def connect(
        self, kind: ManagedKind, config: Config, resource: Resource
    ) -> AsyncIterator[External]:
        if (found := await self._provider_of(kind.kind)) is None:
            raise Stop(f"no Provider serves {kind.kind}")
        if self._loop.runs_elsewhere(found[0]):
            raise Elsewhere("it is not compared with its cloud, since a part runs its provider")
        async with found[0].connect(kind, config, resource) as external:
            account = self._loop.account(config, external.location)
            yield Paced(external, account.budget, urgent=False)

    async def _provider_of(self, kind: Kind) -> tuple[Provider, ManagedKind] | None:
        if (key := kind.identity) not in self._managed:
            served = (each for each in self._loop.served() if each[1].kind.identity == key)
            found = next(served, None)
            if found is None and (offered := self._offering(kind)):
                found = offered[0], await offered[0].describe(offered[1])
            self._managed[key] = found
        return self._managed[key]

    async def _review(self, verb: str, kind: Kind, namespace: str, name: str) -> bool:
        try:
            served = await self._theirs.discovery.resource(kind)
            plural, namespaced = served.plural, served.namespaced
        except UnknownKind:
            offered = self._offering(kind)
            plural, namespaced = (
                (offered[1].plural, offered[1].namespaced) if offered else ("*", True)
            )
        if namespace and not namespaced:  # A RoleBinding would pass the review, but no request.
            return False
        about = {"verb": verb, "group": kind.group, "resource": plural}
        who = msgspec.to_builtins(self._requester)
        spec = {"user": who.pop("username"), **who}
        review = await self._runtime.client.create(
            {
                "apiVersion": "authorization.k8s.io/v1",
                "kind": "SubjectAccessReview",
                "metadata": {},
                "spec": spec
                | {"resourceAttributes": about | {"namespace": namespace, "name": name}},
            }
        )
        return bool(review["status"]["allowed"])


@contextmanager
def _noting_absence() -> Iterator[None]:
    try:
        yield
    except NotFound as error:
        raise Absent(str(error)) from None

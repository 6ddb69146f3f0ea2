"""The one loop of a process: it serves managed kinds, and drains their applies at the end."""

import asyncio
from collections import defaultdict

from tailplane.api.objects import kind_of, ref_of
from tailplane.controllers.managed.budget import Account
from tailplane.controllers.managed.census import Census
from tailplane.controllers.managed.kind import KindLoop
from tailplane.controllers.managed.usage import ConfigUsage
from tailplane.controllers.managed.visit import Visit
from tailplane.controllers.runtime import Runtime
from tailplane.engine.external import Config, Location, ManagedKind
from tailplane.providers.base import Offer, Provider


class ManagedLoop:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._usage = ConfigUsage(runtime)
        self._census = Census(runtime.cache)
        self._kinds: dict[Offer, KindLoop] = {}
        self._retiring: set[KindLoop] = set()
        self._accounts: defaultdict[object, Account] = defaultdict(Account)
        runtime.loops.add(self)

    async def serve(self, provider: Provider, offer: Offer, *, acts: bool = True) -> None:
        """Returns once the kind is watched. Its CRD and its ProviderConfigs' must be established.

        A second call hands the kind's later passes to `provider`. Without `acts`, another process
        runs the kind, and this one only notes what its objects refer to.
        """
        kind = await provider.describe(offer)
        self._runtime.gate.classify(kind.kind, holds_data=kind.holds_data)
        if (served := self._kinds.get(offer)) and (served.kind.kind, served.acts) != (
            kind.kind,
            acts,
        ):
            await self.retire(offer)
        if served := self._kinds.get(offer):
            served.provider, served.kind = provider, kind
        else:
            served = self._kinds[offer] = KindLoop(
                self._runtime,
                provider,
                kind,
                offer.crd_name,
                self._usage,
                self._account,
                self._census,
                acts=acts,
            )
        if kind.config_api_version and not self._runtime.settings.only:
            await self._usage.watch(kind.config_api_version)
        await served.loop.synced()
        self._census.add(offer.crd_name, kind.kind, served.index)

    def ignore(self, crd_name: str) -> None:
        """The kind is another process's, and nothing here depends on it."""
        self._census.expect_no_more(crd_name)

    async def retire(self, offer: Offer, patience: float | None = None) -> None:
        """Stops serving the kind, once the cloud changes under way have ended."""
        if served := self._kinds.pop(offer, None):
            self._census.remove(served.kind.kind)
            self._retiring.add(served)
            try:
                await served.passes.drain(patience or self._runtime.settings.drain_timeout)
            finally:
                self._retiring.remove(served)

    async def halt(self) -> None:
        await asyncio.gather(*(each.passes.halt() for each in self._kinds.values()))

    async def stop(self, patience: float | None = None) -> None:
        """The runtime calls this as it ends."""
        self._runtime.loops.discard(self)
        await asyncio.gather(*(self.retire(offer, patience) for offer in list(self._kinds)))

    def changing(self) -> list[str]:
        """The uids of the objects whose resources are being changed."""
        kinds = (*self._kinds.values(), *self._retiring)
        visits = (visit for each in kinds for _, visit in each.passes.running.values())
        return [visit.memory.uid for visit in visits if visit.changing]

    def runs_elsewhere(self, provider: Provider) -> bool:
        return any(each.provider is provider and not each.acts for each in self._kinds.values())

    def served(self) -> list[tuple[Provider, ManagedKind]]:
        return [(each.provider, each.kind) for each in self._kinds.values()]

    def account(self, config: Config, location: Location) -> Account:
        """Where the provider cannot name the account, each ProviderConfig counts as one."""
        cloud = kind_of(config.obj).group.partition(".")[0]
        return self._accounts[cloud, location.account or ref_of(config.obj)]

    def _account(self, visit: Visit) -> Account:
        return self.account(visit.inputs.config, visit.location)

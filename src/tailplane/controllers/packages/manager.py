"""Starts the controllers of packages, and activates kinds for those who need them."""

import asyncio
from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from tailplane.api.conditions import is_true
from tailplane.api.errors import Failure, Wait
from tailplane.api.merge import merged
from tailplane.api.names import FUNCTION, PROVIDER
from tailplane.api.objects import Kind, Obj, Ref, ref_of
from tailplane.controllers.loop import COALESCE, Loop, Reconcile
from tailplane.controllers.managed.loop import ManagedLoop
from tailplane.controllers.packages.catalog import Catalog
from tailplane.controllers.packages.conversion import CONVERSION_PATH, Converter
from tailplane.controllers.packages.definitions import Definitions
from tailplane.controllers.packages.functions import Functions
from tailplane.controllers.packages.initial import install_package
from tailplane.controllers.packages.lock import keep_lock
from tailplane.controllers.packages.names import (
    CONFIGURATION,
    DEFINITION,
    KIND,
    PACKAGE_KINDS,
    POLICY,
    PULLED,
)
from tailplane.controllers.packages.offers import define
from tailplane.controllers.packages.policies import create_default_policy, reconcile_policy
from tailplane.controllers.packages.providers import Providers
from tailplane.controllers.packages.requests import is_decided, progress, request
from tailplane.controllers.packages.revisions import holds_pulled
from tailplane.controllers.packages.router import Router
from tailplane.controllers.runtime import Runtime
from tailplane.engine.managed.policy import is_paused
from tailplane.kube.informer import Entry
from tailplane.kube.wakes import WakingReader
from tailplane.providers.base import Host, Offer, Provider

if TYPE_CHECKING:
    from tailplane.controllers.packages.pulled import PulledPackages

# Long enough for a CRD to be established, and too short for a plugin's download to hold a worker.
ACTIVATION_PATIENCE = 3.0
# Definitions change in their hundreds, and their Providers and policies read them all each time.
DEFINITIONS_DELAY = 0.25
# A package holds its worker while it downloads.
WORKERS = 32


class Packages:
    def __init__(self, runtime: Runtime, managed: ManagedLoop, host: Host) -> None:
        """Serves conversion from now on, whether or not this replica leads."""
        self._runtime = runtime
        self.catalog = Catalog(host)
        self._definitions = Definitions(runtime, managed)
        self._pulled = cache(self._make_pulled)
        runtime.webhooks.route(CONVERSION_PATH, Converter(self.catalog, runtime.cache).review)

    async def start(self, default_activations: Sequence[str] = ("*",)) -> None:
        runtime = self._runtime
        await create_default_policy(runtime, default_activations)
        for name, image in runtime.settings.initial_packages:
            await install_package(runtime, PACKAGE_KINDS[name], image)
        self._definitions.start()
        reconcilers = {
            PROVIDER: Providers(runtime, self.catalog, self._definitions, self._pulled).reconcile,
            FUNCTION: Functions(runtime, self._pulled).reconcile,
            CONFIGURATION: Router(runtime, None, self._pulled).reconcile,
        }
        for kind, reconcile in reconcilers.items():
            work = partial(self._reconcile, reconcile)
            loop = Loop(runtime, kind, work, workers=WORKERS, wake_delay=_delay, on_gone=self._gone)
            runtime.ghosts.resume(kind, loop.queue.add)
        Loop(
            runtime, POLICY, partial(reconcile_policy, runtime), wakes_on=_edited, wake_delay=_delay
        )
        await keep_lock(runtime)

    async def activate(self, kind: Kind, reader: WakingReader) -> None:
        """Returns once the kind is installed. Else raises `Wait`, and `reader` wakes when it is."""
        mrd = await request(self._runtime.client, await self._definition_of(kind, reader))
        try:
            async with asyncio.timeout(ACTIVATION_PATIENCE):
                mrd = await self._runtime.wakes.until(ref_of(mrd), is_decided)
        except TimeoutError:
            mrd = await self._runtime.cache.get(ref_of(mrd)) or mrd
        if not is_true(mrd, "Established"):
            raise Wait(f"the kind {kind} is not served yet: {progress(mrd)}", reason="UnknownKind")
        await reader.is_namespaced(kind)  # Raises if the kind is there, but not in this version.

    def offering(self, kind: Kind) -> tuple[Provider, Offer] | None:
        """The running provider that could serve the kind, whether or not that is active."""
        for loaded in self._definitions.packages.values():
            if offer := loaded.offer_of(kind):
                return loaded.provider, offer
        return None

    async def _reconcile(
        self, reconcile: Reconcile, package: Obj, reader: WakingReader
    ) -> float | None:
        """A ghost is taken through both steps of a removal: what was pulled, and then the rest."""
        ghosts = self._runtime.ghosts
        if not ghosts.is_ghost(package):
            return await reconcile(package, reader)
        try:
            await reconcile(package, reader)
            if holds_pulled(package):
                await reconcile(merged(package, {"metadata": {"finalizers": []}}), reader)
        except Failure as failure:
            await ghosts.failed(package, str(failure))
            raise
        await ghosts.release(package)
        return None

    async def _definition_of(self, kind: Kind, reader: WakingReader) -> Obj:
        await reader.select(PROVIDER, {})
        for name, loaded in self._definitions.packages.items():
            if offer := loaded.offer_of(kind):
                return await define(self._runtime, name, loaded, offer, reader)
        for mrd in await reader.select(DEFINITION, {KIND: kind.kind, PULLED: "true"}):
            if mrd["spec"]["group"] == kind.group:
                return mrd
        raise Wait(
            f"the API server does not serve the kind {kind}, and no installed Provider offers it",
            reason="UnknownKind",
        )

    def _make_pulled(self) -> "PulledPackages":
        from tailplane.controllers.packages.pulled import PulledPackages

        return PulledPackages(self._runtime, self.catalog, self._definitions)

    def _gone(self, package: Ref) -> None:
        if package.type == PROVIDER:
            self._runtime.spawn(self._definitions.halt(package.name))
        if self._pulled.cache_info().currsize:
            self._runtime.spawn(self._pulled().forget(package))


def _edited(old: Entry, new: Entry) -> bool:
    """A policy's own status must not wake it, or it would write one for every new definition."""
    return old.generation != new.generation or is_paused(old.decode()) != is_paused(new.decode())


def _delay(woken: Ref, cause: Ref) -> float:
    of_a_team = woken.type == CONFIGURATION and not cause.type.group.endswith("crossplane.io")
    return DEFINITIONS_DELAY if cause.type == DEFINITION or of_a_team else COALESCE

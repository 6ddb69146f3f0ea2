"""Built-in Providers: their ProviderConfig CRDs, roles and definitions, and their removal."""

from tailplane.api.conditions import Condition, conditions_of
from tailplane.api.errors import Failure, Stop, Wait
from tailplane.api.names import CRD
from tailplane.api.objects import Obj, dig, is_deleting, labels, ref_of
from tailplane.api.text import some_of
from tailplane.controllers.packages.account import give_account
from tailplane.controllers.packages.catalog import Catalog, Loaded
from tailplane.controllers.packages.definitions import Definitions, is_offered
from tailplane.controllers.packages.names import (
    DEFINITION,
    ON_DEMAND,
    PLUGIN,
    PROVIDER_FINALIZER,
    PULLED,
    SERVED_BY,
)
from tailplane.controllers.packages.offers import define, hand_over
from tailplane.controllers.packages.package import (
    INSTALLING,
    Running,
    built_in_as,
)
from tailplane.controllers.packages.removal import Removal, lacking
from tailplane.controllers.packages.requests import health_of
from tailplane.controllers.packages.revisions import (
    Marks,
    Source,
    holds_pulled,
    source_of,
    wanted_source,
)
from tailplane.controllers.packages.router import LazyPulled, Router
from tailplane.controllers.rbac.manager import grant, revoke
from tailplane.controllers.rbac.roles import provider_roles
from tailplane.controllers.runtime import Runtime
from tailplane.engine.managed.policy import is_paused
from tailplane.kube.apply import add_finalizer
from tailplane.kube.wakes import WakingReader
from tailplane.packages.reference import parse_reference


class Providers:
    def __init__(
        self, runtime: Runtime, catalog: Catalog, definitions: Definitions, pulled: LazyPulled
    ) -> None:
        self._runtime = runtime
        self._catalog = catalog
        self._definitions = definitions
        self._removal = Removal(runtime, definitions)
        self._router = Router(runtime, self, pulled)

    async def reconcile(self, package: Obj, reader: WakingReader) -> float | None:
        if not is_deleting(package):
            self._runtime.ghosts.watch(package)
            package = await add_finalizer(self._runtime.client, package, PROVIDER_FINALIZER)
            if not conditions_of(package):  # A plugin's download can take minutes.
                unpacking = Condition("Installed", "False", INSTALLING)
                package = await self._runtime.report(package, [unpacking])
        elif not holds_pulled(package):
            await self._delete(package, reader)
            return None
        return await self._router.reconcile(package, reader)

    def knows(self, source: Source) -> bool:
        try:
            return self._catalog.follows(source) is not None
        except Failure:
            return True  # Loading it says what is wrong.

    async def admit(self, package: Obj, reader: WakingReader) -> Marks:
        loaded = await self._load(await wanted_source(package, reader))
        dropped = [mrd for mrd in await _held(package, reader) if not is_offered(mrd, loaded)]
        unserved = await self._without_heir(package, dropped, reader, hand=False)
        await self._removal.check(unserved, reader, lacking(loaded.source.image))
        pin = loaded.source.pin or await loaded.provider.pin()
        return Marks({PLUGIN: pin} if pin else {})

    async def run(self, package: Obj, revision: Obj, reader: WakingReader) -> Running:
        name, loaded = package["metadata"]["name"], await self._load(source_of(revision))
        try:
            await give_account(self._runtime, package, loaded.provider, reader)
            await self._prepare(name, loaded, reader)
        finally:
            self._definitions.serve(name, loaded)  # Resources that exist go on, whatever failed.
        dropped = [mrd for mrd in await _held(package, reader) if not is_offered(mrd, loaded)]
        unserved = await self._without_heir(package, dropped, reader, hand=True)
        await self._removal.remove(unserved, reader, lacking(loaded.source.image))
        offers = loaded.offers.values()
        mrds = [await define(self._runtime, name, loaded, offer, reader) for offer in offers]
        return Running(
            _describe(package, loaded, mrds),
            health_of(package, mrds),
            objects=tuple(map(ref_of, [*loaded.config_crds, *mrds])),
        )

    async def halt(self, package: Obj, reader: WakingReader) -> None:
        await self._definitions.halt(package["metadata"]["name"])

    async def _load(self, source: Source) -> Loaded:
        if (loaded := await self._catalog.find(source)) is None:
            raise Stop(f"{source.image} is not built in")
        return loaded

    async def _prepare(self, name: str, loaded: Loaded, reader: WakingReader) -> None:
        for crd in loaded.config_crds:

            async def generate(crd: Obj = crd) -> Obj:
                return crd

            await reader.follow(ref := CRD.ref(crd["metadata"]["name"]))
            stored = await self._runtime.cache.entry(ref)
            if not (stored and PULLED in stored.labels):  # Else one of its family brought it.
                await self._definitions.crds.ensure(ref.name, loaded.source, generate)
        crd_names = [*(crd["metadata"]["name"] for crd in loaded.config_crds), *loaded.offers]
        await grant(self._runtime, provider_roles(name, crd_names), reader)

    async def _delete(self, package: Obj, reader: WakingReader) -> None:
        """The provider runs on until its last resource is gone, since only it can delete them."""
        name = package["metadata"]["name"]
        if loaded := await self._catalog.run_by(package, reader):
            await give_account(self._runtime, package, loaded.provider, reader)
            self._definitions.serve(name, loaded)
        if is_paused(package):
            return
        mrds = await self._without_heir(package, await _held(package, reader), reader, hand=True)
        try:
            await self._removal.remove(mrds, reader, "Removal")
        except Wait as blocked:
            await self._removal.report_blocked(package, blocked)
            raise
        await revoke(self._runtime, provider_roles(name, []))
        await self._runtime.let_go(package, PROVIDER_FINALIZER)

    async def _without_heir(
        self, package: Obj, mrds: list[Obj], reader: WakingReader, *, hand: bool
    ) -> list[Obj]:
        """The definitions that no other Provider offers. `hand` gives the rest to their heirs."""
        others = await self._catalog.running(reader, staying=True) if mrds else {}
        others.pop(package["metadata"]["name"], None)
        left = []
        for mrd in mrds:
            heir = next((name for name, loaded in others.items() if is_offered(mrd, loaded)), None)
            if heir is None:
                left.append(mrd)
            elif hand:
                await hand_over(self._runtime, mrd, heir, others[heir])
        return left


async def _held(package: Obj, reader: WakingReader) -> list[Obj]:
    return await reader.select(DEFINITION, {SERVED_BY: package["metadata"]["name"]})


def _describe(package: Obj, loaded: Loaded, mrds: list[Obj]) -> str:
    image = loaded.source.image
    notes = [built_in_as(image, parse_reference(image).name, loaded.provider.follows)]
    if others := {labels(mrd)[SERVED_BY] for mrd in mrds} - {package["metadata"]["name"]}:
        notes.append(f"Kinds that it shares with Provider {some_of(others)} are served by that")
    if any(ON_DEMAND in labels(mrd) for mrd in mrds):
        notes.append("It has too many kinds for the activation policy *, so they come on demand")
    if loaded.provider.account is not None:
        notes.append(f"InjectedIdentity is the ServiceAccount {loaded.provider.account}")
    elif dig(package, "spec", "runtimeConfigRef", "name") != "default":
        notes.append("spec.runtimeConfigRef has no effect: it runs inside the control plane")
    return ". ".join(notes)

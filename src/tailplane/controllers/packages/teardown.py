"""Takes away what a pulled package installed, but nothing that is in use without being asked."""

from tailplane.api.conditions import find
from tailplane.api.errors import Wait
from tailplane.api.names import XRD
from tailplane.api.objects import (
    Kind,
    Obj,
    Ref,
    controller_of,
    dig,
    finalizers,
    is_deleting,
    ref_of,
)
from tailplane.api.text import some_of
from tailplane.controllers.packages.holdings import Holdings, held_by, outline
from tailplane.controllers.packages.names import DEFINITION, PACKAGE, PULLED_FINALIZER, SERVED_BY
from tailplane.controllers.packages.programs import Programs
from tailplane.controllers.packages.removal import Removal, lacking
from tailplane.controllers.packages.revisions import revision_kind
from tailplane.controllers.runtime import Runtime
from tailplane.engine.managed.policy import is_paused
from tailplane.kube.apply import remove_finalizer
from tailplane.kube.wakes import WakingReader
from tailplane.packages.contents import ALLOWED


class Teardown:
    def __init__(
        self, runtime: Runtime, holdings: Holdings, programs: Programs, removal: Removal
    ) -> None:
        self._runtime = runtime
        self._holdings = holdings
        self._programs = programs
        self._removal = removal

    async def check_upgrade(self, package: Obj, keep: list[Ref], reader: WakingReader) -> None:
        dropped = await _definitions(ref_of(package), keep, reader)
        await self._removal.check(dropped, reader, lacking(package["spec"]["package"]))

    async def prune(
        self, package: Ref, keep: list[Ref], image: str, reader: WakingReader
    ) -> list[Ref]:
        """Removes what the active revision lacks. Returns what stays because it is in use."""
        await self._removal.remove(
            await _definitions(package, keep, reader), reader, lacking(image)
        )
        return list(map(ref_of, await self._holdings.prune(package, _kinds(package), keep, reader)))

    async def check(self, package: Obj, reader: WakingReader) -> None:
        """Raises `Wait` while the package's deletion must not begin."""
        if is_paused(package):
            raise Wait("Removal waits while it is paused", reason="DeletionBlocked")
        await self._removal.check(
            await _definitions(ref_of(package), [], reader), reader, "Removal"
        )

    async def finish(self, package: Obj, reader: WakingReader) -> None:
        ref = ref_of(package)
        if ref.kind != "Configuration":
            await self._programs.place.stop(ref, reader)
            await self._removal.remove(await _definitions(ref, [], reader), reader, "Removal")
        elif await self._is_orphaning(package):
            for obj in await held_by(ref, _kinds(ref), reader):
                await self._holdings.untie(ref, obj)
        elif xrds := await held_by(ref, [XRD], reader):
            raise await self._delete_xrds(xrds)  # Until they are gone, XRs need the rest.
        await self.release(package, reader)

    async def release(self, package: Obj, reader: WakingReader) -> None:
        """Leaves a provider's definitions, which a built-in one may go on with."""
        ref = ref_of(package)
        if ref.kind != "Configuration":
            await self._programs.remove(ref, reader)
        for obj in await self._holdings.prune(ref, _kinds(ref), (), reader):
            await self._holdings.untie(ref, obj)
        if not self._runtime.ghosts.is_ghost(package):
            await remove_finalizer(self._runtime.client, package, PULLED_FINALIZER)

    async def _is_orphaning(self, package: Obj) -> bool:
        """The garbage collector frees the revisions and at once takes its finalizer off, so the
        cache may show the second before the first."""
        selector = {PACKAGE: package["metadata"]["name"]}
        revisions = await self._runtime.client.select(revision_kind(package), selector)
        return "orphan" in finalizers(package) or not all(map(controller_of, revisions))

    async def _delete_xrds(self, xrds: list[Obj]) -> Wait:
        """An XRD asks for approval itself before it takes data with it."""
        causes = []
        for xrd in xrds:
            if not is_deleting(xrd):
                await self._runtime.client.delete(xrd)
            elif cause := dig(find(xrd, "Established"), "message"):
                causes.append(cause)
        waiting = f"Removal waits for {some_of(map(ref_of, xrds))}"
        return Wait(": ".join([waiting, *causes[:1]]), reason="DeletionBlocked")


def _kinds(package: Ref) -> list[Kind]:
    return [kind for kind in ALLOWED[package.kind] if kind != DEFINITION]


async def _definitions(package: Ref, keep: list[Ref], reader: WakingReader) -> list[Obj]:
    """A Provider's other definitions, also those from when it was built in."""
    if package.kind != "Provider":
        return []
    held, kept = await reader.views(DEFINITION, {SERVED_BY: package.name}, outline), set(keep)
    return [mrd for mrd in held if ref_of(mrd) not in kept]

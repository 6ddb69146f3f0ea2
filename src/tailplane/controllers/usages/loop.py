"""Labels what a Usage protects, and lets go of it when the Usage is deleted."""

from contextlib import suppress

from tailplane.api import conditions
from tailplane.api.errors import Failure, Wait
from tailplane.api.merge import changes, merged
from tailplane.api.names import COMPOSITE, IN_USE
from tailplane.api.objects import (
    Kind,
    Obj,
    Ref,
    annotations,
    finalizers,
    finalizers_with,
    is_deleting,
    kind_of,
    labels,
    ref_of,
)
from tailplane.controllers.loop import Loop
from tailplane.controllers.runtime import Runtime
from tailplane.controllers.usages import guard
from tailplane.controllers.usages.index import KINDS, UsageIndex
from tailplane.controllers.usages.parties import Side, details, kind_on, party, resolve
from tailplane.controllers.usages.providers import ProviderProtection
from tailplane.kube.apply import remove_finalizer
from tailplane.kube.errors import Conflict, NotFound, UnknownKind
from tailplane.kube.wakes import WakingReader

FINALIZER = "usage.apiextensions.crossplane.io"
DETAILS = "crossplane.io/usage-details"
_SIDES: tuple[Side, ...] = ("of", "by")
_PROPAGATIONS = ("Background", "Foreground", "Orphan")


class Usages:
    def __init__(self, runtime: Runtime) -> None:
        """Routes the webhook, which every replica serves."""
        self._runtime = runtime
        self._index = UsageIndex(runtime)
        self._guard = guard.Guard(runtime, self._index)
        self._readable: set[Kind] = set()
        self._held: dict[Ref, Ref] = {}
        """What each Usage last labelled, in case it is edited to name something else."""
        self._released: set[Ref] = set()
        """Usages that have let go. Two that go together must not leave the label to each other."""

    async def start(self) -> None:
        """Returns once the gate knows every Usage, so call it before anything can delete."""
        await self._guard.install()
        await self._index.synced()
        for kind in KINDS:
            Loop(self._runtime, kind, self._reconcile, on_gone=self._gone)
        if self._runtime.settings.protect_providers:
            ProviderProtection(self._runtime)

    async def follow(self) -> None:
        """For a process that runs no loop for Usages, but whose gate must know them."""
        await self._index.synced()

    def _gone(self, ref: Ref) -> None:
        self._held.pop(ref, None)
        self._released.discard(ref)

    async def _reconcile(self, usage: Obj, reader: WakingReader) -> None:
        try:
            if is_deleting(usage):
                await self._release(usage, reader)
            else:
                await self._protect(usage, reader)
        except (Conflict, NotFound):
            raise
        except Failure as failure:
            if current := await self._runtime.cache.get(ref_of(usage)):
                state = conditions.DELETING if is_deleting(current) else conditions.UNAVAILABLE
                await self._runtime.report(current, [state._replace(message=str(failure))])
            raise

    async def _protect(self, usage: Obj, reader: WakingReader) -> None:
        me = ref_of(usage)
        self._released.discard(me)
        usage, user = await self._complete(usage, reader)
        of, by = party(usage, "of"), party(usage, "by")
        assert of
        if by and not user and await self._is_abandoned(usage, by):
            # The garbage collector would do this, but it takes up to 30 s to notice a new kind.
            await self._runtime.client.delete(usage, conditional=True)
            return
        if (before := self._held.get(me, of)).identity != of.identity:
            await self._let_go(before, replay=False)
        self._held[me] = of
        if (used := await reader.get(of)) is None:
            raise Wait(f"spec.of: {of} does not exist")
        if labels(used).get(IN_USE) != "true":
            label = {"metadata": {"labels": {IN_USE: "true"}}}
            await self._runtime.composer.patch(used, label, conditional=False)
        if by and not user:
            raise Wait(f"spec.by: {by} does not exist")
        if not self._runtime.webhooks.client_config(guard.PATH):
            raise Wait("the API server has no address for our webhooks, so it allows deletion")
        await self._runtime.report(usage, [conditions.AVAILABLE])

    async def _complete(self, usage: Obj, reader: WakingReader) -> tuple[Obj, Obj | None]:
        """Stores references, finalizer, details and owner in one write. Returns the user too."""
        wanted = usage
        for side in filter(usage["spec"].get, _SIDES):
            try:
                await self._check_readable(kind_on(usage, side), reader)
                reference = await resolve(usage, side, reader)
            except Failure as failure:
                raise failure.within(f"spec.{side}") from None
            wanted = merged(wanted, {"spec": {side: {"resourceRef": reference}}})
        metadata: Obj = {
            "finalizers": finalizers_with(usage, FINALIZER),
            "annotations": {DETAILS: details(wanted)},
        }
        user = await reader.get(by) if (by := party(wanted, "by")) else None
        # An orphaning delete of the user takes this reference away again.
        if user and not is_deleting(user):
            metadata["ownerReferences"] = _with_owner(usage, user)
        if patch := changes(usage, {"metadata": metadata, "spec": wanted["spec"]}):
            usage = await self._runtime.client.patch(usage, patch)
        return usage, user

    async def _check_readable(self, kind: Kind, reader: WakingReader) -> None:
        """A Usage must not make us watch a kind that composition has no right to read."""
        if kind not in self._readable:
            await reader.is_namespaced(kind)
            await self._runtime.composer.get(kind.ref("default", "default"))
            self._readable.add(kind)

    async def _is_abandoned(self, usage: Obj, by: Ref) -> bool:
        """Whether its user once owned it, and no owner is left."""
        owners = usage["metadata"].get("ownerReferences") or []
        if not any((each["kind"], each["name"]) == (by.kind, by.name) for each in owners):
            return False
        for owner in owners:
            if await self._live(kind_of(owner).ref(owner["name"], ref_of(usage).namespace)):
                return False
        return True

    async def _release(self, usage: Obj, reader: WakingReader) -> None:
        if FINALIZER not in finalizers(usage):
            return
        # Composed with its user, it is deleted along with it, and must still outlast it.
        if (by := party(usage, "by")) and labels(usage).get(COMPOSITE):
            with suppress(UnknownKind):
                if await reader.get(by) or await reader.confirm(by):
                    raise Wait(f"waiting for {by}, which uses it, to be deleted")
        self._released.add(ref_of(usage))
        if of := party(usage, "of"):
            await self._let_go(of, replay=bool(usage["spec"].get("replayDeletion")))
        await remove_finalizer(self._runtime.client, usage, FINALIZER)

    async def _let_go(self, of: Ref, *, replay: bool) -> None:
        """The replay comes before the finalizer goes, so a restart cannot lose it."""
        used = await self._live(of)
        holders = {ref_of(each) for each in await self._index.usages_of(of)} - self._released
        if used is None or holders or ref_of(used) != of:
            return
        policy = annotations(used).get(guard.DELETION_ATTEMPT)
        # An attempt that is not replayed now must not be replayed by some later Usage.
        forgotten = {} if replay else {guard.DELETION_ATTEMPT: None}
        metadata = {"labels": {IN_USE: None}, "annotations": forgotten}
        if IN_USE in labels(used):
            used = await self._runtime.composer.patch(used, {"metadata": metadata})
        if replay and policy in _PROPAGATIONS:
            await self._runtime.composer.delete(used, policy)

    async def _live(self, ref: Ref) -> Obj | None:
        with suppress(UnknownKind):
            return await self._runtime.client.get(ref)
        return None


def _with_owner(usage: Obj, user: Obj) -> list[Obj]:
    owners: list[Obj] = usage["metadata"].get("ownerReferences") or []
    meta = user["metadata"]
    if any(each["uid"] == meta["uid"] for each in owners):
        return owners
    return [*owners, kind_of(user).as_fields() | {"name": meta["name"], "uid": meta["uid"]}]

"""Creates an Operation for each change to what a WatchOperation watches."""

from collections.abc import Callable
from functools import partial

from tailplane.api import conditions
from tailplane.api.conditions import Condition
from tailplane.api.errors import Failure
from tailplane.api.objects import Obj, Ref, is_deleting, kind_of, ref_of
from tailplane.controllers.composite.pacing import Pacer
from tailplane.controllers.loop import Loop
from tailplane.controllers.operations.repeating import Offspring
from tailplane.controllers.runtime import Runtime
from tailplane.engine.operations import templates
from tailplane.kube.apply import remove_finalizer
from tailplane.kube.cache import selects
from tailplane.kube.informer import Entry, Informer
from tailplane.kube.wakes import WakingReader

# We need none, but one that Crossplane left must not keep the object.
CROSSPLANES_FINALIZER = "watchoperation.ops.crossplane.io"
_ACTIVE = Condition("Watching", "True", "WatchActive")
_PAUSED = Condition(_ACTIVE.type, "False", "WatchPaused")


class _Watch:
    """The changes that have no Operation yet. Several to one object count as one."""

    def __init__(self, parent: Obj, informer: Informer, wake: Callable[[Ref], None]) -> None:
        self.uid: str = parent["metadata"]["uid"]
        self.selector: Obj = parent["spec"]["watch"]
        self.pending: dict[Ref, tuple[str, str]] = {}
        """The uid and resource version of each, the oldest change first."""
        self.not_before = 0.0
        self._informer = informer
        self._wake = wake
        informer.listeners.append(self._changed)

    def close(self) -> None:
        self._informer.listeners.remove(self._changed)

    def matching(self) -> list[Entry]:
        return [each for each in self._informer.entries.values() if self._matches(each)]

    def note(self, entry: Entry, *, deleted: bool = False) -> None:
        self.pending.pop(entry.ref, None)
        self.pending[entry.ref] = entry.uid, templates.DELETED if deleted else str(entry.version)

    def _matches(self, entry: Entry | None) -> bool:
        wanted = self.selector.get("matchLabels") or {}
        return entry is not None and selects(entry, wanted, self.selector.get("namespace"))

    def _changed(self, old: Entry | None, new: Entry | None) -> None:
        relisted = old and new and old.version == new.version
        if (entry := new or old) and not relisted and (self._matches(old) or self._matches(new)):
            self.note(entry, deleted=new is None)
            self._wake(entry.ref)


class WatchOperations:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._watches: dict[Ref, _Watch] = {}
        self._pacer = Pacer(runtime.now)
        self._loop = Loop(runtime, templates.WATCH_OPERATION, self._reconcile, on_gone=self._stop)

    def _stop(self, ref: Ref) -> None:
        self._pacer.forget(ref)
        if watch := self._watches.pop(ref, None):
            watch.close()

    def _wake(self, ref: Ref, cause: Ref) -> None:
        """An Operation that changes what it watches would otherwise run flat out."""
        watch, now = self._watches[ref], self._runtime.now()
        self._pacer.condition(ref)  # Ends a slow pace that has cooled down.
        delay = self._pacer.delay(ref, cause)
        if watch.not_before <= now:
            watch.not_before = now + delay
        self._loop.queue.add_after(ref, watch.not_before - now)

    async def _reconcile(self, parent: Obj, reader: WakingReader) -> None:
        if is_deleting(parent):
            self._stop(ref_of(parent))
            await remove_finalizer(self._runtime.client, parent, CROSSPLANES_FINALIZER)
            return
        if conditions.has_pause_annotation(parent):
            await self._runtime.report(parent, [_PAUSED, conditions.RECONCILE_PAUSED])
            return
        offspring, watch = Offspring(self._runtime, parent, reader), None
        try:
            watch = await self._watch(parent, offspring, reader)
            await self._catch_up(parent, watch, offspring)
        except Failure as failure:
            failed = Condition(_ACTIVE.type, "False", "WatchFailed", str(failure))
            await offspring.report(_ACTIVE if watch else failed, failure)
            raise
        await offspring.report(_ACTIVE, None, watchingResources=len(watch.matching()) or None)

    async def _watch(self, parent: Obj, offspring: Offspring, reader: WakingReader) -> _Watch:
        ref, uid, selector = ref_of(parent), parent["metadata"]["uid"], parent["spec"]["watch"]
        await reader.is_namespaced(kind_of(selector))
        informer = self._runtime.cache.informer(kind_of(selector))
        await informer.synced()
        if (watch := self._watches.get(ref)) and watch.uid == uid:
            if watch.selector != selector:
                known = {each.ref for each in watch.matching()}
                watch.selector = selector
                for entry in (each for each in watch.matching() if each.ref not in known):
                    watch.note(entry)
            return watch
        # Changes are handled oldest first, so after a restart the history says how far we came.
        ours = [each for each in await offspring.records() if each.owner == uid]
        handled = max((each.watched_version for each in ours), default=0)
        self._stop(ref)
        watch = self._watches[ref] = _Watch(parent, informer, partial(self._wake, ref))
        for entry in sorted(watch.matching(), key=lambda each: each.version):
            if entry.version > handled:
                watch.note(entry)
        return watch

    async def _catch_up(self, parent: Obj, watch: _Watch, offspring: Offspring) -> None:
        if not watch.pending:
            return
        if (rest := watch.not_before - self._runtime.now()) > 0:
            self._loop.queue.add_after(ref_of(parent), rest)
        elif await offspring.make_way():
            one_at_a_time = parent["spec"]["concurrencyPolicy"] == "Forbid"
            for watched, change in list(watch.pending.items())[: 1 if one_at_a_time else None]:
                await offspring.create(templates.triggered(parent, watched, *change))
                if watch.pending.get(watched) == change:
                    del watch.pending[watched]

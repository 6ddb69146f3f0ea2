"""Watches one managed kind, and starts a pass for an object when one is called for.

Every event costs a look at the caches. Only a change that matters, or a timer, reaches the cloud.
"""

from tailplane.api import names
from tailplane.api.errors import Failure
from tailplane.api.objects import Obj, Ref, finalizers, ref_of
from tailplane.api.secrets import connection_secret
from tailplane.controllers.loop import COALESCE, Loop
from tailplane.controllers.managed.census import Census
from tailplane.controllers.managed.drift import follow_holds
from tailplane.controllers.managed.holds import drop_abandoned_state
from tailplane.controllers.managed.lifecycle import Accounts, report_failure
from tailplane.controllers.managed.memory import Memory
from tailplane.controllers.managed.pace import Pace
from tailplane.controllers.managed.passes import Passes
from tailplane.controllers.managed.preliminaries import preliminaries
from tailplane.controllers.managed.schedule import is_due
from tailplane.controllers.managed.subject import Subject
from tailplane.controllers.managed.usage import ConfigUsage
from tailplane.controllers.managed.visit import Visit
from tailplane.controllers.runtime import Runtime
from tailplane.engine.external import ManagedKind
from tailplane.engine.managed.configs import config_ref, is_trusted
from tailplane.engine.managed.inputs import gather
from tailplane.engine.managed.needs import ordered_needs
from tailplane.engine.managed.policy import poll_interval
from tailplane.engine.managed.resolve import referred_to
from tailplane.kube.errors import Conflict
from tailplane.kube.informer import Entry
from tailplane.kube.wakes import WakingReader
from tailplane.providers.base import Provider
from tailplane.telemetry.metrics import gvk

WORKERS = 32
"""Each stays with its pass until that ends, or `Pace` shows that it only waits."""
RESERVED_POLL = 0.5


class KindLoop:
    def __init__(
        self,
        runtime: Runtime,
        provider: Provider,
        kind: ManagedKind,
        crd_name: str,
        usage: ConfigUsage,
        accounts: Accounts,
        census: Census,
        *,
        acts: bool,
    ) -> None:
        self.acts = acts
        self.provider = provider
        self.kind = kind
        self._runtime = runtime
        self._crd_name = crd_name
        self._usage = usage
        self._census = census
        self._memories: dict[Ref, Memory] = {}
        self._pace = Pace()
        name = f"managed/{gvk(*kind.kind)}".lower()
        self.loop = Loop(
            runtime,
            kind.kind,
            self._reconcile,
            name=name,
            workers=WORKERS,
            wakes_on=self._wakes_on,
            wake_delay=self._wake_delay,
            lane=self._config_of,
            on_gone=self._gone,
        )
        self.passes = Passes(runtime, self.loop, accounts, self.index)
        if acts:
            runtime.ghosts.resume(kind.kind, self.loop.queue.add)

    def _wakes_on(self, old: Entry, new: Entry) -> bool:
        """A pass that only reads ends with a status write, and looks for others' writes itself."""
        running = self.passes.running.get(new.ref)
        return not running or running[1].changing or old.generation != new.generation

    def _wake_delay(self, ref: Ref, cause: Ref) -> float | None:
        """A ProviderConfig's status counts its users, which is no news to them."""
        memory = self._memories.get(ref)
        if memory and cause == memory.config:
            entry = self._runtime.cache.informer(cause.type).entries.get(cause[2:])
            if entry and (entry.uid, entry.generation) == memory.config_edition:
                return None
        return COALESCE

    def _config_of(self, ref: Ref) -> Ref | None:
        """ProviderConfigs take turns, so a running plugin stays in use until its work is done."""
        return memory.config if (memory := self._memories.get(ref)) else None

    async def _reconcile(self, obj: Obj, reader: WakingReader) -> None:
        ref, uid = ref_of(obj), obj["metadata"]["uid"]
        if running := self.passes.running.get(ref):
            running[1].woken = True  # Its end queues the object again.
            self.index(obj)  # What a long create refers to must not be deleted meanwhile.
            return
        if not self.acts or uid in self._runtime.reserved:
            self.index(obj)
            if self.acts:
                self.loop.queue.add_after(ref, RESERVED_POLL)
            return
        memory = self._memories.get(ref)
        if memory is None or memory.uid != uid:
            memory = self._memories[ref] = Memory(uid)
        memory.config = config_ref(obj, self.kind.config_api_version)
        subject = Subject(self._runtime, obj)
        try:
            visit = await self._prepare(subject, reader, memory)
        except Conflict:
            raise
        except Failure as failure:
            memory.signature = None
            await report_failure(subject, failure)
            raise
        if visit is None or self.passes.halted:
            memory.signature = None
        elif is_due(visit):
            await self.passes.start(ref, visit, self.provider)
        else:
            self.loop.queue.add_after(ref, memory.due - self._runtime.now(), background=True)

    async def _prepare(
        self, subject: Subject, reader: WakingReader, memory: Memory
    ) -> Visit | None:
        """All that a pass needs; None if there is nothing to ask the provider."""
        obj, runtime = subject.obj, self._runtime
        self.index(obj)
        if not (policy := await preliminaries(runtime, subject, self.kind, self._crd_name, reader)):
            return None
        inputs = await gather(obj, self.kind, reader, runtime.settings.trusted_namespaces)
        config = inputs.config.obj.get("metadata", {})
        memory.config_edition = config.get("uid"), config.get("generation")
        secret = await reader.get(where) if (where := connection_secret(obj)) else None
        poll = poll_interval(obj, runtime.settings.poll_interval)
        visit = Visit(
            runtime,
            reader,
            self.kind,
            subject,
            policy,
            inputs,
            memory,
            poll,
            secret,
            self._census,
            self._pace,
        )
        await follow_holds(obj, memory, reader, runtime.now())
        visit.phase = self._usage.poll_phase(ref_of(obj))
        visit.answers = await runtime.gate.answers(obj, reader) if memory.awaiting else None
        return visit

    def index(self, obj: Obj) -> None:
        """Only an object that may have a resource holds back the deletion of what it names."""
        ref = ref_of(obj)
        self._usage.note(ref, config_ref(obj, self.kind.config_api_version))
        trusted = is_trusted(ref, self._runtime.settings.trusted_namespaces)
        is_held = names.MANAGED_FINALIZER in finalizers(obj)
        targets: list[Ref] = []
        if is_held:
            targets += referred_to(obj, self.kind.references, trusted=trusted)
            targets += ordered_needs(obj, self.kind, trusted=trusted)
        self._runtime.references.set(ref, targets)
        self._census.holders.note(obj)

    def _gone(self, ref: Ref) -> None:
        self.passes.unwatch(ref)
        self._usage.note(ref, None)
        self._runtime.references.set(ref, ())
        self._census.holders.forget(ref)
        if self._memories.pop(ref, None) and self.kind.config_api_version:
            self._runtime.spawn(drop_abandoned_state(self._runtime, ref))

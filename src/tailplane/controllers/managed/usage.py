"""Holds each ProviderConfig, and the Secrets that it names, until its last user has gone.

Users are counted in memory. ProviderConfigUsage objects would cost a write for each resource, and
cannot be created in a namespace that is being deleted.
"""

from collections import Counter
from contextlib import suppress

from tailplane.api import names
from tailplane.api.conditions import Condition
from tailplane.api.errors import Wait
from tailplane.api.objects import (
    SECRET,
    Kind,
    Obj,
    Ref,
    annotations,
    dig,
    finalizers,
    is_deleting,
    ref_of,
)
from tailplane.api.text import some_of
from tailplane.controllers.loop import Loop
from tailplane.controllers.managed.holds import AbandonedHolds, finalizer_of
from tailplane.controllers.runtime import Runtime
from tailplane.engine.managed.configs import CONFIG_KINDS, config_ref, config_secrets
from tailplane.engine.managed.polls import phase_of
from tailplane.engine.protocols import Reader
from tailplane.kube.errors import UnknownKind
from tailplane.kube.wakes import WakingReader

IN_USE = "in-use.crossplane.io"
HELD_SECRETS = "tailplane.io/held-secrets"
"""On a ProviderConfig: the Secrets that may carry its finalizer, as `namespace/name,...`."""

RECOUNT = 5.0
"""A new count wakes every user, so a burst of them is counted once."""


class ConfigUsage:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._loops: dict[Kind, Loop] = {}
        self._config_of: dict[Ref, Ref] = {}
        self._users: Counter[Ref] = Counter()
        self._lost_users: set[Ref] = set()
        self._secrets_of: dict[Ref, set[Ref]] = {}
        self._abandoned: AbandonedHolds | None = None

    async def watch(self, api_version: str) -> None:
        self._abandoned = self._abandoned or AbandonedHolds(self._runtime)
        for kind in (Kind(api_version, name) for name in CONFIG_KINDS):
            with suppress(UnknownKind):  # Groups of cluster-scoped kinds have only one of the two.
                await self._runtime.client.discovery.resource(kind)
                if kind not in self._loops:
                    self._loops[kind] = Loop(
                        self._runtime, kind, self._reconcile, workers=1, on_gone=self._gone
                    )
                    self._abandoned.add(kind)

    def note(self, resource: Ref, config: Ref | None) -> None:
        if (before := self._config_of.pop(resource, None)) != config:
            if before:
                self._lost_users.add(before)
                self._count(before, -1)
            if config:
                self._count(config, 1)
        if config:
            self._config_of[resource] = config

    def poll_phase(self, resource: Ref) -> float | None:
        if (config := self._config_of.get(resource)) is None:
            return None
        return phase_of(resource, config, self._users[config] / len(self._config_of))

    def _count(self, config: Ref, change: int) -> None:
        self._users[config] += change
        if not self._users[config]:
            del self._users[config]
        if loop := self._loops.get(config.type):
            loop.queue.add_after(config, RECOUNT if self._users[config] else 0)

    async def _reconcile(self, config: Obj, reader: WakingReader) -> None:
        ref = ref_of(config)
        if is_deleting(config) and IN_USE not in finalizers(config):
            return
        if is_deleting(config) and not self._users[ref]:
            await self._confirm_unused(ref)
            await self._settle(config, set(), reader)
            return
        config = await self._settle(config, set(config_secrets(config).values()), reader)
        # After a restart the count climbs to what is stored, which is no reason to write it.
        stored = 0 if ref in self._lost_users else dig(config, "status", "users") or 0
        blocked = [self._blocked(ref)] if is_deleting(config) else []
        await self._runtime.report(config, blocked, users=max(self._users[ref], stored) or None)

    def _blocked(self, config: Ref) -> Condition:
        users = some_of((user for user, used in self._config_of.items() if used == config), 10)
        message = f"Blocking deletion while usages still exist: {users}"
        return Condition("Terminating", "True", "InUse", message)

    async def _gone(self, config: Ref) -> None:
        """A config goes without our leave if its delete overtakes the finalizer, or by force."""
        for secret in self._secrets_of.get(config, ()):
            await self._hold(config, secret, self._runtime.cache, wanted=False)
        self._secrets_of.pop(config, None)
        self._lost_users.discard(config)

    async def _settle(self, config: Obj, wanted: set[Ref], reader: WakingReader) -> Obj:
        """A Secret is listed before it gets the finalizer, and loses that before it is unlisted."""
        ref = ref_of(config)
        for text in filter(None, annotations(config).get(HELD_SECRETS, "").split(",")):
            namespace, _, name = text.partition("/")
            if (former := SECRET.ref(name, ref.namespace or namespace)) not in wanted:
                await self._hold(ref, former, reader, wanted=False)
        listed = ",".join(sorted("/".join(secret[2:]) for secret in wanted)) or None
        held = _with(finalizers(config), IN_USE, not is_deleting(config) or ref in self._users)
        if (held, listed) != (finalizers(config), annotations(config).get(HELD_SECRETS)):
            patch = {"metadata": {"finalizers": held, "annotations": {HELD_SECRETS: listed}}}
            config = await self._runtime.client.patch(config, patch)
        self._secrets_of[ref] = wanted
        for secret in wanted:
            await self._hold(ref, secret, reader, wanted=True)
        return config

    async def _hold(self, config: Ref, ref: Ref, reader: Reader, *, wanted: bool) -> None:
        if (secret := await reader.get(ref)) is None:
            return
        finalizer = finalizer_of(config)
        if wanted and is_deleting(secret):
            if finalizer not in finalizers(secret):
                return
            if self._users[config]:
                message = f"Deletion waits until no managed resource uses {config}"
                self._runtime.events.record(secret, "Warning", "InUse", message)
                return
            await self._confirm_unused(config)
            wanted = False
        if (held := _with(finalizers(secret), finalizer, wanted)) != finalizers(secret):
            await self._runtime.client.patch(secret, {"metadata": {"finalizers": held}})

    async def _confirm_unused(self, config: Ref) -> None:
        """Asks the server: just after a start, some of the provider's kinds are not watched."""
        client, family = self._runtime.client, f".{config.type.group}"
        asked: set[tuple[str, str]] = set()
        for api_version in await client.discovery.api_versions():
            if not f".{api_version.rpartition('/')[0]}".endswith(family):
                continue
            for kind in await client.discovery.kinds_in(api_version):
                if (kind.group, kind.kind) in asked:
                    continue
                asked.add((kind.group, kind.kind))
                for obj in await client.select(kind, None, config.namespace):
                    is_held = names.MANAGED_FINALIZER in finalizers(obj)
                    if is_held and config_ref(obj, config.api_version) == config:
                        raise Wait(f"{config} is used by {ref_of(obj)}")


def _with(held: list[str], finalizer: str, present: bool) -> list[str]:
    if not present:
        return [each for each in held if each != finalizer]
    return held if finalizer in held else [*held, finalizer]

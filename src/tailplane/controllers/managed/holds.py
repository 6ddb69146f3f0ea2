"""Our finalizers on Secrets: a resource holds its state, and a ProviderConfig its credentials.

A holder that was forced away lets nothing go, and its Secret would block the namespace.
"""

import hashlib
from contextlib import suppress

from tailplane.api.errors import Failure
from tailplane.api.objects import SECRET, Kind, Obj, Ref, canonical, finalizers, ref_of
from tailplane.controllers.loop import Loop
from tailplane.controllers.managed.secrets import drop_state
from tailplane.controllers.runtime import Runtime
from tailplane.engine.managed.secrets import STATE_FINALIZER, state_owner, state_ref
from tailplane.kube.apply import remove_finalizer
from tailplane.kube.errors import UnknownKind
from tailplane.kube.wakes import WakingReader


def finalizer_of(config: Ref) -> str:
    """Each ProviderConfig has its own, so several can share a Secret."""
    return _prefix(config.type) + _digest(config.identity)


async def drop_abandoned_state(runtime: Runtime, owner: Ref) -> None:
    """For an object that was seen to go."""
    with suppress(Failure):
        if await runtime.cache.entry(state_ref(owner)) and not await runtime.cache.confirm(owner):
            await drop_state(runtime, owner)


class AbandonedHolds:
    """For holders that no process saw go. It looks only at Secrets that are being deleted, since a
    restore may bring a Secret before its holder."""

    def __init__(self, runtime: Runtime) -> None:
        self._client = runtime.client
        self._config_kinds: list[Kind] = []
        self._loop = Loop(runtime, SECRET, self._release, workers=1, only=lambda it: it.deleting)

    def add(self, config_kind: Kind) -> None:
        self._config_kinds.append(config_kind)
        self._loop.wake_all()

    async def _release(self, secret: Obj, reader: WakingReader) -> None:
        """One finalizer at a time: the write brings the Secret back here."""
        state = await _of_absent_resource(secret, reader)
        if finalizer := state or await self._of_absent_config(secret):
            await remove_finalizer(self._client, secret, finalizer)

    async def _of_absent_config(self, secret: Obj) -> str | None:
        for kind in self._config_kinds:
            if held := {each for each in finalizers(secret) if each.startswith(_prefix(kind))}:
                held -= {finalizer_of(ref_of(config)) for config in await self._client.select(kind)}
            if held:
                return min(held)
        return None


async def _of_absent_resource(secret: Obj, reader: WakingReader) -> str | None:
    if STATE_FINALIZER not in finalizers(secret) or (owner := state_owner(secret)) is None:
        return None
    with suppress(UnknownKind):
        if await reader.get(owner) or await reader.confirm(owner):
            return None
    return STATE_FINALIZER


def _prefix(kind: Kind) -> str:
    return f"in-use.tailplane.io/providerconfig-{_digest((kind.group, kind.kind))}-"


def _digest(parts: tuple[str, ...]) -> str:
    return hashlib.sha256(canonical(parts)).hexdigest()[:12]

"""Writes PendingChanges, and sees that each Approval serves one change, once."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import msgspec

from tailplane.api.clock import timestamp
from tailplane.api.errors import Failure
from tailplane.api.objects import Kind, Obj, Ref, ref_of
from tailplane.api.types.approval import (
    APPROVAL,
    PENDING_CHANGE,
    PendingChangeSpec,
    Proposal,
    Subject,
)
from tailplane.controllers.approvals import audit
from tailplane.engine.approvals import LASTING, Permit, homes, subject_of, used_for
from tailplane.kube.cache import Cache
from tailplane.kube.client import Client
from tailplane.kube.errors import Forbidden, NotFound


class Approvals:
    def __init__(self, client: Client, cache: Cache, now: Callable[[], float]) -> None:
        self._client = client
        self._cache = cache
        self._now = now

    async def ask(self, proposal: Proposal, reason: str) -> Ref:
        spec = msgspec.to_builtins(PendingChangeSpec(proposal, proposal.digest, reason))
        namespaces = homes(proposal.subject, proposal.action)
        for shown in await self._filed(PENDING_CHANGE, proposal.subject):
            if ref_of(shown).namespace not in namespaces:
                await self._delete(shown)
            elif shown["spec"] == spec:
                return ref_of(shown)
            else:
                namespaces = namespaces[namespaces.index(ref_of(shown).namespace) :]
        stored = await self._create(proposal.subject.slot, namespaces, spec)
        audit.record(self._now(), "waiting", proposal, digest=proposal.digest, reason=reason)
        return ref_of(stored)

    async def use(self, permit: Permit) -> Obj:
        proposal, approval = permit.proposal, permit.approval or {}
        if not used_for(approval):
            used = {"usedAt": timestamp(self._now()), "action": proposal.action}
            approval = await self._client.update_status(
                approval, used | {"subjectGeneration": permit.generation}
            )
            audit.record(self._now(), "approved", proposal, approval, digest=proposal.digest)
            await self._delete(*await self._filed(PENDING_CHANGE, proposal.subject))
        return approval

    async def void(self, approval: Obj, why: str) -> None:
        await self._delete(approval)
        facts = {key: approval["spec"][key] for key in ("subject", "digest")}
        audit.record(self._now(), "void", facts, approval, reason=why)

    @asynccontextmanager
    async def carrying_out(
        self, permit: Permit, redact: Callable[[str], str] = str
    ) -> AsyncIterator[None]:
        """A change that fails may be tried again. One that a crash cut off needs a new approval."""
        proposal = permit.proposal
        approval = await self.use(permit) if permit.approval else None
        brief = {"subject": proposal.subject, "action": proposal.action, "digest": proposal.digest}
        audit.record(self._now(), "started", proposal, approval, digest=proposal.digest)
        try:
            yield
        except Exception as error:
            audit.record(self._now(), "failed", brief, approval, error=redact(str(error)))
            if approval and used_for(approval) not in LASTING:
                with suppress(Failure):
                    await self._client.update_status(approval, {})
            raise
        audit.record(self._now(), "succeeded", brief, approval)
        if approval and proposal.action not in LASTING:
            with suppress(Failure):  # Marked as used, it serves nothing.
                await self._delete(approval)

    async def call_off(self, obj: Obj, *, approval_too: bool = True) -> None:
        """The object no longer wants the change that it asked for, if it ever did."""
        if not any(self._cache.informer(kind).entries for kind in (PENDING_CHANGE, APPROVAL)):
            return
        subject = subject_of(obj)
        for shown in await self._filed(PENDING_CHANGE, subject):
            if await self._client.get(ref_of(shown)) is None:
                continue  # The cache shows our deletions late.
            await self._delete(shown)
            audit.record(
                self._now(), "withdrawn", {"subject": subject}, digest=shown["spec"]["digest"]
            )
        for approval in await self._filed(APPROVAL, subject) if approval_too else ():
            if used_for(approval):
                await self._delete(approval)
            else:
                await self.void(approval, "the change is no longer wanted")

    async def _filed(self, kind: Kind, subject: Subject) -> list[Obj]:
        found = [await self._cache.get(kind.ref(subject.slot, each)) for each in homes(subject)]
        return [each for each in found if each]

    async def _create(self, name: str, namespaces: list[str], spec: Obj) -> Obj:
        """A namespace that is being deleted takes no new object, so the next one is tried."""
        obj = PENDING_CHANGE.ref(name, namespaces[0]).stub() | {"spec": spec}
        try:
            return await self._client.apply(obj)
        except (Forbidden, NotFound):
            if len(namespaces) == 1:
                raise
        return await self._create(name, namespaces[1:], spec)

    async def _delete(self, *objects: Obj) -> None:
        for obj in objects:
            await self._client.delete(obj)

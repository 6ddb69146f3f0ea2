"""The control plane's side of one Plan: take the request, plan it, hand back the report.

The two sides take turns. Each writes a page with the next turn's number once it has read the
other's, so a message of any size passes through one object.
"""

import asyncio
import logging
import traceback
from contextlib import suppress

import msgspec

from tailplane.api.errors import Failure, Retry, Stop
from tailplane.api.objects import Obj, dig, ref_of
from tailplane.api.sealed import MAX_PAGES, Seal
from tailplane.api.types.base import parse
from tailplane.api.types.plan import PLAN, Answer, Page, Plan, PlanStatus
from tailplane.controllers.plan.cluster import Cluster, Sources
from tailplane.controllers.plan.loop import NOT_THE_REQUESTER
from tailplane.controllers.runtime import Runtime
from tailplane.engine.plan.explain import explain
from tailplane.engine.plan.planner import plan
from tailplane.engine.plan.report import Request
from tailplane.kube.errors import ApiError, Conflict

log = logging.getLogger(__name__)

_POLICY_PATIENCE = 50
"""Tenths of a second. The API server takes a moment to enforce a new admission policy."""


class Session:
    def __init__(
        self, runtime: Runtime, obj: Obj, sources: Sources, turns: asyncio.Semaphore
    ) -> None:
        self._runtime = runtime
        self._obj = obj
        self._sources = sources
        self._turns = turns
        self._seal = Seal()
        self._turn = 0

    async def run(self) -> None:
        try:
            spec = parse(self._obj, Plan).spec
            await self._check_admission()
            request = self._seal.open(await self._receive(), spec.key)
            async with self._turns:
                answer = await self._answer(
                    request, Cluster(self._runtime, spec.requester, self._sources)
                )
            await self._send(msgspec.json.encode(answer), spec.key)
        except Failure as failure:
            log.debug("%s: %s", ref_of(self._obj), failure)
            with suppress(Failure):
                await self._write(None, error=str(failure))

    async def _check_admission(self) -> None:
        """The request is written after this has passed, so it does come from the requester."""
        spec = {"key": self._obj["spec"]["key"], "requester": {"username": "tailplane:nobody"}}
        forged = PLAN.ref("tailplane-probe", ref_of(self._obj).namespace).stub() | {"spec": spec}
        for _ in range(_POLICY_PATIENCE):
            try:
                await self._runtime.client.apply(forged, dry_run=True)
            except ApiError as refusal:
                if NOT_THE_REQUESTER in str(refusal):
                    return
                raise
            await asyncio.sleep(0.1)
        raise Stop("the API server does not enforce the ValidatingAdmissionPolicy tailplane-plans")

    async def _answer(self, message: bytes, cluster: Cluster) -> Answer:
        try:
            request = msgspec.json.decode(message, type=Request)
            asked = request.explain
            report = await explain(asked, cluster) if asked else await plan(request, cluster)
        except (Failure, msgspec.DecodeError) as failure:
            return Answer(error=str(failure))
        except Exception as error:
            # Its text might hold a secret, so only its place is logged.
            place = "".join(traceback.format_tb(error.__traceback__))
            log.error("Traceback of %s in %s:\n%s", type(error).__name__, ref_of(self._obj), place)
            return Answer(error="internal error; the control plane's log says where")
        return Answer(msgspec.Raw(msgspec.json.encode(report)))

    async def _receive(self) -> list[bytes]:
        pages: list[bytes] = []
        while len(pages) < MAX_PAGES:
            await self._write(Page(self._turn))
            page = await self._next_page()
            pages.append(page.data or b"")
            if not page.more:
                return pages
        raise Stop("the request has too many pages")

    async def _send(self, message: bytes, peer: bytes) -> None:
        for data, more in self._seal.pages(message, peer):
            await self._write(Page(self._turn, data, more))
            if more:
                await self._next_page()

    async def _next_page(self) -> Page:
        self._turn += 1
        await self._runtime.wakes.until(
            ref_of(self._obj),
            lambda obj: dig(self._take(obj), "spec", "page", "turn") == self._turn,
        )
        return msgspec.convert(self._obj["spec"]["page"], Page)

    async def _write(self, page: Page | None, error: str | None = None) -> None:
        status = msgspec.to_builtins(PlanStatus(self._seal.public_key, page, error))
        while True:
            with suppress(Conflict):
                await self._runtime.client.update_status(self._obj, status)
                return
            self._take(await self._runtime.cache.confirm(ref_of(self._obj)))

    def _take(self, current: Obj | None) -> Obj:
        if not current or current["metadata"]["uid"] != self._obj["metadata"]["uid"]:
            raise Retry("the Plan is gone")
        self._obj = current
        return current

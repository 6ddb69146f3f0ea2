"""Lets a leader step down at once, and still finish the cloud changes that it has begun.

It lists their objects in a Lease of its own, which it renews until they are done. Its successors
leave those objects alone until that Lease is deleted or runs out.
"""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from tailplane.api.errors import Failure
from tailplane.api.names import SYSTEM_NAMESPACE
from tailplane.api.objects import Obj, annotations
from tailplane.controllers.runtime import Runtime
from tailplane.kube import lease
from tailplane.kube.client import Client

log = logging.getLogger(__name__)

_DRAINING = {"tailplane.io/draining": "true"}
_CHANGING = "tailplane.io/changing"
"""The uids, with spaces between them."""


@asynccontextmanager
async def reserving(
    client: Client, holder: str, uids: Callable[[], list[str]]
) -> AsyncIterator[None]:
    """Raises a `Failure`, before the block, if the successors cannot be told."""
    name = f"tailplane-draining-{secrets.token_hex(4)}"

    async def write() -> Obj:
        metadata = {"name": name, "namespace": SYSTEM_NAMESPACE, "labels": _DRAINING}
        notes = {"annotations": {_CHANGING: " ".join(uids())}}
        body = {"metadata": metadata | notes, "spec": lease.renewal(holder)}
        return await client.apply(lease.LEASE.as_fields() | body)

    async def renew() -> None:
        while True:
            await asyncio.sleep(lease.RENEW_EVERY)
            with suppress(Failure, TimeoutError):
                await asyncio.wait_for(write(), lease.PATIENCE)

    written = await write()
    renewing = asyncio.create_task(renew())
    try:
        yield
    finally:
        renewing.cancel()
        with suppress(Failure, TimeoutError):
            await asyncio.wait_for(client.delete(written), lease.PATIENCE)


class Reservations:
    """Keeps `runtime.reserved` true to the Leases of former leaders."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._expiries: dict[str, lease.Expiry] = {}
        self._following: asyncio.Task[None] | None = None

    async def respect(self) -> None:
        """Call it before acting on objects that another process has acted on until now."""
        await self._read()
        if self._expiries and (self._following is None or self._following.done()):
            count = len(self._runtime.reserved)
            log.info("Leaving %d resources to a former leader that still changes them", count)
            self._following = self._runtime.spawn(self._follow())

    async def _follow(self) -> None:
        while self._expiries:
            await asyncio.sleep(lease.POLL)
            with suppress(Failure):
                await self._read()

    async def _read(self) -> None:
        client = self._runtime.client
        reserved, expiries = set[str](), {}
        for each in await client.select(lease.LEASE, _DRAINING, SYSTEM_NAMESPACE):
            expiry = self._expiries.get(name := each["metadata"]["name"]) or lease.Expiry()
            if expiry.has_passed(each["spec"]):
                await client.delete(each)
            else:
                reserved.update(annotations(each).get(_CHANGING, "").split())
                expiries[name] = expiry
        self._runtime.reserved, self._expiries = reserved, expiries

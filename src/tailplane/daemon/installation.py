"""What all replicas of one control plane share, made by whichever of them starts first."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from tailplane.api.names import CONFIG_MAP, NAMESPACE, SYSTEM_NAMESPACE
from tailplane.api.objects import Obj, Ref, dig
from tailplane.kube.client import Client
from tailplane.kube.errors import Conflict

RECORD = CONFIG_MAP.ref("tailplane", SYSTEM_NAMESPACE)


async def installation_record(client: Client) -> Obj:
    """Its `id` names the control plane in ownership tags, so a backup must include it."""
    namespace = await get_or_create(client, NAMESPACE.ref(SYSTEM_NAMESPACE), dict)
    return await get_or_create(
        client, RECORD, lambda: {"data": {"id": namespace["metadata"]["uid"]}}
    )


async def awaited_record(client: Client) -> Obj:
    """For a part, which has no right to make it."""
    while (record := await client.get(RECORD)) is None:
        await asyncio.sleep(1)
    return record


def recorded_parts(record: Obj) -> tuple[str, ...]:
    return tuple((dig(record, "data", "parts") or "").split())


async def update_record(client: Client, **wanted: str) -> None:
    record = await installation_record(client)
    if data := {k: v or None for k, v in wanted.items() if record["data"].get(k, "") != v}:
        await client.patch(record, {"data": data}, conditional=False)


async def get_or_create(client: Client, ref: Ref, body: Callable[[], Obj]) -> Obj:
    while (obj := await client.get(ref)) is None:
        with suppress(Conflict):
            return await client.create(ref.stub() | body())
    return obj

"""What differs from its spec, as the control plane last saw it, and what is frozen."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec import Struct

from tailplane.api import fieldpath, names
from tailplane.api.conditions import SYNCED, find
from tailplane.api.objects import Obj, annotations, dig, is_deleting, ref_of
from tailplane.engine import freeze
from tailplane.engine.managed.drift import drift_of, path_of
from tailplane.engine.managed.policy import is_paused, open_request
from tailplane.engine.plan.fields import without_secrets
from tailplane.kube.errors import NotFound
from tailplane.workflows.inventory import once_answered
from tailplane.workflows.lookup import RESOURCES, Lookup, Served

AT_ONCE = 16


class Difference(Struct, rename="camel", omit_defaults=True):
    api_version: str
    kind: str
    namespace: str
    name: str
    type: str
    """`Changed` or `Deleted` outside, in `Conflict`, `Edited`, or otherwise `Held` by a freeze."""
    reason: str
    since: str
    field: str = ""
    wanted: Any = None
    actual: Any = None
    message: str = ""


class Setting(Struct, rename="camel"):
    on: str
    mode: str
    reason: str


async def objects_in(lookup: Lookup, namespace: str | None, *categories: str) -> list[Obj]:
    """A namespace's own; with None, all."""
    slots = asyncio.Semaphore(AT_ONCE)

    async def select(served: Served) -> list[Obj]:
        async with slots:
            return await lookup.client.select(served.kind, None, namespace)

    kinds = [each for each in lookup.in_category(*categories) if each.namespaced or not namespace]
    found = await asyncio.gather(*map(select, kinds))
    return sorted((obj for some in found for obj in some), key=lambda obj: ref_of(obj)[::-1])


async def refreshed(lookup: Lookup, namespace: str | None, timeout: float) -> list[Obj]:
    """The claims, XRs and managed resources, once the last have been read from their clouds."""
    request = {"metadata": {"annotations": {names.RECONCILE_REQUESTED_AT: str(time.time_ns())}}}
    managed = filter(_is_looked_at, await objects_in(lookup, namespace, "managed"))
    asked = {ref_of(each): each for each in managed}

    async def ask(obj: Obj) -> None:
        with suppress(NotFound):
            await lookup.client.patch(obj, request, conditional=False)

    def is_awaited(obj: Obj) -> bool:
        return bool(ref_of(obj) in asked and open_request(obj) and _is_looked_at(obj))

    await asyncio.gather(*map(ask, asked.values()))
    list_all = partial(objects_in, lookup, namespace, *RESOURCES)
    return await once_answered(lookup.client, list_all, is_awaited, timeout)


def _is_looked_at(obj: Obj) -> bool:
    """One that never reached its cloud, as for want of a reference, would not answer."""
    has_been_read = dig(obj, "status", "atProvider") is not None
    return has_been_read and not is_paused(obj) and not is_deleting(obj)


def differences(obj: Obj) -> Iterator[Difference]:
    """Values come from the spec and the status, either of which may hold a Secret's manifest."""
    drift, ref = drift_of(obj), ref_of(obj)
    if drift.gone:
        yield Difference(*ref, "Deleted", drift.reason, drift.since)
    types = dict.fromkeys(drift.pending, "Edited") | dict.fromkeys(drift.fields, "Changed")
    if fields := dict.fromkeys(drift.conflicts, "Conflict") | types:
        wanted = without_secrets(dig(obj, "spec", "forProvider"))
        actual = without_secrets(dig(obj, "status", "atProvider"))
        for field, type_ in sorted(fields.items()):
            reason = "ChangedBack" if type_ == "Conflict" else drift.reason
            values = (fieldpath.find(each, path_of(field)) for each in (wanted, actual))
            yield Difference(*ref, type_, reason, drift.since, field, *values)
    synced = find(obj, SYNCED) or {}
    if freeze.HELD in synced.get("message", "") and not (drift.gone or types):
        since = synced["lastTransitionTime"]
        yield Difference(*ref, "Held", "Frozen", since, message=synced["message"])


def settings_of(obj: Obj) -> Iterator[Setting]:
    scopes = {"": str(ref_of(obj))}
    if ref_of(obj) == freeze.SYSTEM:
        scopes[freeze.EVERYWHERE] = "everything"
    for suffix, on in scopes.items():
        for key, mode in ((freeze.FREEZE, "frozen"), (freeze.REPORT_ONLY, "report-only")):
            if (why := annotations(obj).get(key + suffix, "false")) != "false":
                yield Setting(on, mode, "" if why == "true" else why)

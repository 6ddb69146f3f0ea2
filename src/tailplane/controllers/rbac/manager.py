"""Keeps the roles in the cluster."""

import asyncio
from functools import partial

from tailplane.api.errors import Failure
from tailplane.api.names import CRD, SYSTEM_NAMESPACE, XRD
from tailplane.api.objects import Obj, dig, is_controlled_by, is_deleting, ref_of
from tailplane.controllers.loop import Loop
from tailplane.controllers.rbac.roles import (
    COMPOSER,
    base_roles,
    composite_roles,
    with_composer_bindings,
)
from tailplane.controllers.runtime import Runtime
from tailplane.kube.wakes import WakingReader

_KUBERNETES_GROUPS = (".k8s.io", ".kubernetes.io")
_PAUSE = 1.0


async def start(runtime: Runtime) -> None:
    """Returns once the composer's ServiceAccount and basic rights are stored."""
    account = {key: COMPOSER[key] for key in ("name", "namespace")}
    for kind, metadata in (("Namespace", {"name": SYSTEM_NAMESPACE}), ("ServiceAccount", account)):
        obj = {"apiVersion": "v1", "kind": kind, "metadata": metadata}
        if await runtime.client.get(ref_of(obj)) is None:
            await runtime.client.apply(obj)
    for obj in with_composer_bindings(base_roles()):
        await runtime.ensure(obj)
    Loop(runtime, XRD, partial(_reconcile_xrd, runtime))
    runtime.spawn(_keep_base_roles(runtime))


async def _keep_base_roles(runtime: Runtime) -> None:
    """Crossplane's chart has roles of these names, and uninstalling it deletes them."""
    changed = asyncio.Event()
    reader = WakingReader(runtime.wakes, lambda *_: changed.set())
    while True:
        changed.clear()
        try:
            await grant(runtime, base_roles(), reader)
        except Failure:
            changed.set()
        await changed.wait()
        await asyncio.sleep(_PAUSE)


async def grant(runtime: Runtime, roles: list[Obj], reader: WakingReader) -> None:
    for obj in with_composer_bindings(roles):
        await reader.follow(ref_of(obj))
        await runtime.ensure(obj)


async def revoke(runtime: Runtime, roles: list[Obj]) -> None:
    for obj in with_composer_bindings(roles):
        if stored := await runtime.cache.get(ref_of(obj)):
            await runtime.client.delete(stored)


async def _reconcile_xrd(runtime: Runtime, xrd: Obj, reader: WakingReader) -> None:
    if not is_deleting(xrd) and (composite := await _own_plural(xrd, "names", reader)):
        claim = await _own_plural(xrd, "claimNames", reader)
        await grant(runtime, composite_roles(xrd, composite, claim), reader)


async def _own_plural(xrd: Obj, names: str, reader: WakingReader) -> str | None:
    """The plural, if the XRD made that kind. Naming another's kind must grant no rights to it."""
    plural, group = dig(xrd, "spec", names, "plural"), xrd["spec"]["group"]
    if not plural or group.endswith(_KUBERNETES_GROUPS):
        return None
    crd = await reader.get(CRD.ref(f"{plural}.{group}"))
    return plural if crd and is_controlled_by(crd, xrd) else None

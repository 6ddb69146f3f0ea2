"""Reads a control plane as it is at one instant."""

import asyncio
import time
from contextlib import suppress

from tailplane.api import names
from tailplane.api.clock import timestamp
from tailplane.api.composite import composed_refs
from tailplane.api.errors import Retry, Stop
from tailplane.api.objects import SECRET, Kind, Obj, Ref, annotations, dig, labels, ref_of
from tailplane.api.text import some_of
from tailplane.controllers.ghosts import COPY
from tailplane.controllers.packages.names import DEFINITION, PULLED, SERVED_BY
from tailplane.daemon.installation import RECORD
from tailplane.engine.managed.policy import is_paused
from tailplane.kube.client import Client
from tailplane.kube.errors import Conflict, NotFound
from tailplane.workflows.backup.archive import VERSION, Backup, Item
from tailplane.workflows.backup.freezing import PAUSE, beyond_freeze, freeze_everything
from tailplane.workflows.inventory import defined_kinds, is_being_created, objects_of

CONFIG_MAP = Kind("v1", "ConfigMap")
CLUSTER_ROLE = Kind("rbac.authorization.k8s.io/v1", "ClusterRole")

_PACKAGES_CA = SECRET.ref("crossplane-root-ca", names.SYSTEM_NAMESPACE)
_OF_THE_INSTALLATION = (RECORD, _PACKAGES_CA, _PACKAGES_CA._replace(name="tailplane-webhook-ca"))
_LEFT_OUT = {
    # An Operation would run again, and the others are about uids or are made anew.
    "ops.crossplane.io": ("Operation",),
    "pkg.crossplane.io": ("Lock",),
    "tailplane.io": ("Plan", "Approval", "PendingChange"),
}
_OF_THE_CLUSTER = ("kubernetes.io/service-account-token", "helm.sh/release.v1")
_CERTIFICATES = ("-tls-server", "-tls-client")
_SETTLING = 1.0


async def collect(client: Client) -> Backup:
    if (record := await client.get(RECORD)) is None:
        raise Stop("tailplane has never run on this cluster")
    # An XR and its children must agree, or a restored XR would make one of them again.
    at, taken_at = await _current_version(client), timestamp(time.time())
    defined = await defined_kinds(client)
    roles = {e.kind: e.role for e in defined if e.is_of_control_plane and _is_kept(e.kind)}
    objects = await objects_of(
        client, [*roles, names.NAMESPACE, SECRET, CONFIG_MAP, CLUSTER_ROLE], at
    )
    composed = {ref.identity for obj in objects for ref in composed_refs(obj)}
    wanted = {identity[:2] for identity in composed}
    foreign = [
        each.kind
        for each in defined
        if not each.is_of_control_plane and (each.kind.group, each.kind.kind) in wanted
    ]
    objects += (o for o in await objects_of(client, foreign, at) if ref_of(o).identity in composed)
    authority = dig(await client.get(_PACKAGES_CA), "data", "tls.crt")
    kept = (obj for obj in objects if belongs(obj, authority))
    items = [Item(obj, roles.get(ref_of(obj).type, "")) for obj in kept]
    return Backup(VERSION, taken_at, record["data"]["id"], items)


async def collect_to_move(client: Client, timeout: float) -> Backup:
    """Freezes the control plane, and waits for creates under way, whose ids it must carry."""
    await freeze_everything(client, "moved to another control plane")
    deadline = time.monotonic() + timeout
    while True:
        active = await _pause_the_idle(client)
        await asyncio.sleep(_SETTLING)
        backup = await collect(client)
        managed = (each.object for each in backup.items if each.role == "managed")
        if not (active := active | {ref_of(obj) for obj in managed if is_being_created(obj)}):
            return backup
        if time.monotonic() > deadline:
            raise Retry(f"still being created: {some_of(active)}; everything stays frozen")


async def _pause_the_idle(client: Client) -> set[Ref]:
    """Returns the others. The write is conditional, so no create begins before it unseen."""
    running = {ref_of(obj): obj for obj in await beyond_freeze(client) if not is_paused(obj)}
    for ref, obj in list(running.items()):
        if not is_being_created(obj):
            with suppress(Conflict, NotFound):
                await client.patch(obj, {"metadata": {"annotations": PAUSE}})
                del running[ref]
    return set(running)


async def _current_version(client: Client) -> str:
    pages = [page async for page in client.pages(names.NAMESPACE, slim=True)]
    return pages[0].metadata.version


def _is_kept(kind: Kind) -> bool:
    is_usage = kind.kind.endswith("ProviderConfigUsage")
    return not is_usage and kind.kind not in _LEFT_OUT.get(kind.group, ())


def belongs(obj: Obj, authority: str | None) -> bool:
    """The next control plane has its own `authority`, and issues packages' certificates anew."""
    ref = ref_of(obj)
    if ref.type == DEFINITION:
        return not labels(obj).keys() & {SERVED_BY, PULLED}
    if ref.type == CLUSTER_ROLE:
        extends = any(key.startswith("rbac.crossplane.io/aggregate-to-") for key in labels(obj))
        is_generated = names.INTENT_DIGEST in annotations(obj) or _is_owned(obj)
        return extends and not is_generated
    if ref.type not in (SECRET, CONFIG_MAP):
        return True
    is_issued = authority and dig(obj, "data", "ca.crt") == authority
    if ref in _OF_THE_INSTALLATION or (is_issued and ref.name.endswith(_CERTIFICATES)):
        return False
    if obj.get("type") in _OF_THE_CLUSTER or ref.name == "kube-root-ca.crt":
        return False
    if COPY.keys() & labels(obj):  # Restored later, it could undo the work of a successor.
        return False
    return _is_owned(obj) or ref.namespace not in ("kube-system", "kube-public")


def _is_owned(obj: Obj) -> bool:
    return bool(obj["metadata"].get("ownerReferences"))

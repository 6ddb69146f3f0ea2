"""Keeps a ClusterUsage on a Provider for each of its kinds that has managed resources."""

import hashlib

from tailplane.api.names import CRD, PROVIDER
from tailplane.api.objects import Kind, Obj, Ref, controller_of, labels, ref_of
from tailplane.controllers.loop import Loop
from tailplane.controllers.packages.names import DEFINITION, PACKAGE, PROVIDER_REVISION, SERVED_BY
from tailplane.controllers.runtime import Runtime
from tailplane.controllers.usages.index import CLUSTER_USAGE
from tailplane.kube.wakes import WakingReader
from tailplane.schema.openapi import stored_kind

_MANAGER = "apiextensions.crossplane.io/managed-protection"
# Every change to a managed resource wakes its definition, and nearly none matters.
_PACE = 0.5


class ProviderProtection:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        Loop(
            runtime,
            DEFINITION,
            self._reconcile,
            wake_delay=lambda woken, cause: _PACE,
            on_gone=lambda mrd: self._unprotect(mrd.name),
        )

    async def _reconcile(self, mrd: Obj, reader: WakingReader) -> None:
        name = mrd["metadata"]["name"]
        await reader.follow(_usage_ref(name))
        kind = await reader.view(CRD.ref(name), stored_kind)
        provider = await _provider_of(mrd, reader)
        if kind and provider and await reader.views(kind, {}, ref_of):
            await self._runtime.ensure(_usage(name, provider, kind), _MANAGER)
        else:
            await self._unprotect(name)

    async def _unprotect(self, mrd_name: str) -> None:
        if usage := await self._runtime.cache.get(_usage_ref(mrd_name)):
            await self._runtime.client.delete(usage)


async def _provider_of(mrd: Obj, reader: WakingReader) -> str | None:
    if SERVED_BY in labels(mrd) or (owner := controller_of(mrd)) is None:
        return labels(mrd).get(SERVED_BY)
    return labels(await reader.get(PROVIDER_REVISION.ref(owner["name"])) or {}).get(PACKAGE)


def _usage_ref(mrd_name: str) -> Ref:
    digest = hashlib.sha256(mrd_name.encode()).hexdigest()
    return CLUSTER_USAGE.ref(f"provider-protection-{digest[:52]}")


def _usage(mrd_name: str, provider: str, kind: Kind) -> Obj:
    marks = {"crossplane.io/provider-protection": "true", PACKAGE: provider}
    return {
        **CLUSTER_USAGE.as_fields(),
        "metadata": {"name": _usage_ref(mrd_name).name, "labels": marks},
        "spec": {
            "of": {**PROVIDER.as_fields(), "resourceRef": {"name": provider}},
            "reason": f"Provider has active managed resources of type {kind.kind}.{kind.group}",
        },
    }

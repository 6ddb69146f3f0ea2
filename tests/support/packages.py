"""Runs the daemon in the test's own process, with provider packages that the test makes up."""

import asyncio
import contextlib

from support.cloud import Cloud, Toy
from support.managed import eventually
from tailplane.api import conditions, names
from tailplane.api.objects import Kind, clone, dig
from tailplane.controllers.packages.names import DEFINITION, POLICY
from tailplane.controllers.settings import Settings
from tailplane.daemon.serve import serve
from tailplane.engine.external import ManagedKind, Naming
from tailplane.kube.client import Client
from tailplane.kube.connection import Connection
from tailplane.providers.base import Offer
from tailplane.schema.managed import config_crd, managed_crd, managed_schema, record

TEXT = {"type": "string"}
LATE = {"tier": TEXT, "rules": {"type": "array", "items": TEXT}}
"""What the toy cloud fills in."""


class Made(Toy):
    """Cluster-scoped kinds in one group. In `v0`, `forProvider.size` is a list of one."""

    follows = "v1.2.3"

    def __init__(self, group, *kinds, fields=("size",), versions=("v1",), plugin=""):
        super().__init__(Cloud())
        self.group, self.kinds, self.fields, self.versions = group, kinds, fields, versions
        self.plugin = plugin
        self.generated = []
        self.before_crd = None
        """A coroutine function of the offer, to hold or fail its CRD."""

    pinned = ""
    """As a real provider, it keeps to the plugin that its revision names."""

    async def pin(self):
        return self.pinned or self.plugin

    async def offers(self):
        return [Offer(self.group, kind, f"{kind.lower()}s", False) for kind in self.kinds]

    async def config_crds(self):
        return [
            config_crd(
                api_version=f"{self.group}/v1",
                kind="ProviderConfig",
                namespaced=False,
                category="made",
                spec=record({"region": TEXT}),
            )
        ]

    async def crd(self, offer):
        if self.before_crd:
            await self.before_crd(offer)
        self.generated.append(offer.kind)
        shapes = {"v1": TEXT, "v0": {"type": "array", "items": TEXT}}
        versions = {
            version: managed_schema(
                namespaced=False,
                for_provider=record(LATE | dict.fromkeys(self.fields, shapes[version])),
                at_provider={"type": "object", "x-kubernetes-preserve-unknown-fields": True},
            )
            for version in self.versions
        }
        return managed_crd(
            group=offer.group,
            kind=offer.kind,
            plural=offer.plural,
            namespaced=False,
            category="made",
            versions=versions,
            storage="v1",
        )

    async def describe(self, offer):
        return ManagedKind(self.kind(offer.kind), None, Naming.OBJECT)

    async def convert(self, obj, api_version):
        obj = clone(obj) | {"apiVersion": api_version}
        if size := dig(obj, "spec", "forProvider", "size"):
            obj["spec"]["forProvider"]["size"] = [size] if api_version.endswith("v0") else size[0]
        return obj

    def kind(self, kind, version="v1"):
        return Kind(f"{self.group}/{version}", kind)

    def crd_ref(self, kind):
        return names.CRD.ref(f"{kind.lower()}s.{self.group}")

    def mrd_ref(self, kind):
        return DEFINITION.ref(self.crd_ref(kind).name)


class Daemon:
    """The control plane, which a test can restart, and its administrator."""

    def __init__(self, kubeconfig):
        self.kubeconfig = kubeconfig
        self.user = Client(Connection.load(kubeconfig))

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()
        await self.user.__aexit__()

    async def start(self, activations=()):
        ready = asyncio.Event()
        settings = Settings(identity="test", default_activations=activations)
        self._task = asyncio.create_task(
            serve(Connection.load(self.kubeconfig), settings, ready.set)
        )
        await eventually(lambda: ready.is_set() or (self._task.done() and self._task.result()), 60)

    async def stop(self):
        self._task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await self._task

    async def apply(self, kind, name, annotations=None, **spec):
        async def is_served():  # The server lists a kind a moment after its CRD is established.
            return kind in await self.user.discovery.kinds_in(kind.api_version)

        await eventually(is_served)
        metadata = {"name": name, "annotations": annotations or {}}
        obj = {"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata}
        await self.user.apply(obj | {"spec": spec}, "user")
        return kind.ref(name)

    async def activate(self, group):
        return await self.apply(POLICY, group, activate=[f"*.{group}"])

    async def delete(self, ref, propagation="Background"):
        await self.user.delete(await self.user.get(ref), propagation)

    async def until(self, ref, check):
        """The object, once it passes the check. An absent object is `{}`."""
        latest = {}

        async def passes():
            latest["seen"] = obj = await self.user.get(ref) or {}
            return check(obj)

        try:
            await eventually(passes, 40)
        except AssertionError:
            raise AssertionError(f"{ref} is still {dig(latest, 'seen', 'status')}") from None
        return latest["seen"]

    async def gone(self, ref):
        await self.until(ref, lambda obj: not obj)

    async def condition(self, ref, name, status="True", saying=""):
        def check(obj):
            found = conditions.find(obj, name) or {}
            generation = dig(obj, "metadata", "generation")
            current = found.get("observedGeneration", generation) == generation
            return found.get("status") == status and saying in found.get("message", "") and current

        return await self.until(ref, check)

import pytest

from support.cloud import NAMESPACED, Cloud, Toy
from support.cluster import bare_cluster
from support.managed import Plane, eventually
from tailplane.api.objects import finalizers


class ToyPlane(Plane):
    async def configure(self, name="default", account=b"account-one", **credentials):
        await self.put_secret("credentials", {"account": account})
        source = {"source": "Secret", "secretRef": {"name": "credentials", "key": "account"}}
        spec = {"credentials": source | credentials}
        return await self.apply(self._object("ProviderConfig", name, spec))

    def manifest(self, kind, name, parameters=None, *, notes=None, labels=None, **spec):
        config = {"kind": "ProviderConfig", "name": "default"}
        spec = {"forProvider": parameters or {}, "providerConfigRef": config, **spec}
        return self._object(kind, name, spec, annotations=notes or {}, labels=labels or {})

    async def add(self, *args, **kwargs):
        return await self.apply(self.manifest(*args, **kwargs))

    async def add_ready(self, *args, **kwargs):
        return await self.ready(await self.add(*args, **kwargs))

    async def polls(self, obj, count=5):
        """Returns once the object has been observed `count` more times, and that pass has ended."""
        call, calls = ("observe", obj["metadata"]["name"]), self.provider.cloud.calls
        wanted = calls.count(call) + count
        await eventually(lambda: calls.count(call) >= wanted)
        await self.pass_ends(obj)

    async def assert_quiet(self, obj):
        def activity():
            writes = [kind for kind in self.writes if kind != "ProviderConfig"]
            return writes, self.provider.cloud.count("create", "update", "delete")

        await self.polls(obj, 1)
        before = activity()
        await self.polls(obj)
        assert activity() == before

    def _object(self, kind, name, spec, **metadata):
        metadata = {"name": name, "namespace": self.namespace, **metadata}
        return {"apiVersion": NAMESPACED, "kind": kind, "metadata": metadata, "spec": spec}


@pytest.fixture(scope="session")
def managed_cluster():
    with bare_cluster() as kubeconfig:
        yield kubeconfig


@pytest.fixture
def cloud():
    return Cloud()


@pytest.fixture
async def plane(managed_cluster, cloud):
    async with ToyPlane(managed_cluster, Toy(cloud)) as plane:
        await plane.start()
        plane.config = await plane.configure()
        # The last write for the config. Until then a delete could overtake its finalizers.
        await plane.until(await plane.secret("credentials"), finalizers)
        yield plane

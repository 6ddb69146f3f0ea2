"""The certificates with which the control plane and packages' programs trust each other.

They are kept in the Secrets that Crossplane uses, and those that it made go on being used.
"""

import asyncio

from tailplane.api.errors import Stop
from tailplane.api.names import SYSTEM_NAMESPACE
from tailplane.api.objects import SECRET, Obj, Ref, annotations
from tailplane.api.secrets import encode_data, secret_data
from tailplane.controllers.packages.crds import disown
from tailplane.controllers.runtime import Runtime
from tailplane.embedded import pki
from tailplane.engine.protocols import Reader

AUTHORITY = SECRET.ref("crossplane-root-ca", SYSTEM_NAMESPACE)
HOSTS = "tailplane.io/hosts"
"""On every Secret that we have filled."""
_KEYS = ("tls.crt", "tls.key")


class Certificates:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._issuing = asyncio.Lock()

    async def authority(self, reader: Reader) -> pki.KeyPair:
        async with self._issuing:
            stored = await reader.get(AUTHORITY)
            if not all(map((data := secret_data(stored)).get, _KEYS)):
                data = await self._write(AUTHORITY, stored, _data(pki.new_authority("Crossplane")))
        return pki.KeyPair(data["tls.crt"], data["tls.key"])

    async def issue(self, name: str, hosts: list[str], reader: Reader) -> dict[str, bytes]:
        """The files of a server's certificate or, with no hosts, of a client's."""
        ref, authority = SECRET.ref(name, SYSTEM_NAMESPACE), await self.authority(reader)
        async with self._issuing:
            if stored := await reader.get(ref):
                stored = await disown(self._runtime, stored)
            data, named = secret_data(stored), ",".join(hosts)
            fits = annotations(stored or {}).get(HOSTS, "") == named
            if fits and data.get("ca.crt") == authority.certificate and all(map(data.get, _KEYS)):
                return data
            try:
                pair = (
                    pki.issue_server(authority, *hosts)
                    if hosts
                    else pki.issue_client(authority, "crossplane")
                )
            except ValueError as error:
                raise Stop(f"cannot issue {ref} from {AUTHORITY}: {error}") from None
            return await self._write(
                ref, stored, _data(pair) | {"ca.crt": authority.certificate}, named
            )

    async def revoke(self, name: str) -> None:
        if entry := await self._runtime.cache.get(SECRET.ref(name, SYSTEM_NAMESPACE)):
            await self._runtime.client.delete(entry)

    async def _write(
        self, ref: Ref, stored: Obj | None, data: dict[str, bytes], hosts: str = ""
    ) -> dict[str, bytes]:
        """Fails rather than overwrite a version that the cache has not shown yet."""
        metadata = {"name": ref.name, "namespace": ref.namespace, "annotations": {HOSTS: hosts}}
        secret = {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": metadata,
            "data": encode_data(data),
        }
        client = self._runtime.client
        await (client.patch(stored, secret) if stored else client.create(secret))
        return data


def _data(pair: pki.KeyPair) -> dict[str, bytes]:
    return {"tls.crt": pair.certificate, "tls.key": pair.key}

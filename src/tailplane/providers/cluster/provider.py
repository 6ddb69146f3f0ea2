"""The part of a provider that its ProviderConfigs decide: which cluster, and as whom."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from tailplane.api.objects import Obj
from tailplane.engine.external import Config, External, ManagedKind, Resource
from tailplane.providers.base import Host, Provider
from tailplane.providers.configs import ConfigReader, choice, credentials_schema
from tailplane.schema.managed import CONFIG_SCOPES, config_crd, record
from tailplane.schema.structs import AGE, condition_column

if TYPE_CHECKING:
    from tailplane.providers.cluster.pool import Cluster

IDENTITY_TYPES = (
    "GoogleApplicationCredentials",
    "AzureServicePrincipalCredentials",
    "AzureWorkloadIdentityCredentials",
    "UpboundTokens",
    "AWSWebIdentityCredentials",
    "NebiusServiceAccountCredentials",
)


class ClusterProvider(Provider):
    category: str
    config_version: str

    def __init__(self, host: Host) -> None:
        self.host = host
        self.account: str | None = ""

    def group(self, *, namespaced: bool) -> str:
        return f"{self.category}.{'m.' * namespaced}crossplane.io"

    async def config_crds(self) -> list[Obj]:
        identity = credentials_schema("InjectedIdentity", type=choice(*IDENTITY_TYPES))
        identity["required"].append("type")
        spec = {"credentials": credentials_schema("InjectedIdentity"), "identity": identity}
        return [
            config_crd(
                api_version=f"{self.group(namespaced=modern)}/{self.config_version}",
                kind=kind,
                namespaced=namespaced,
                category=self.category,
                spec=record(spec, ["credentials"]),
            )
            for modern, kind, namespaced in CONFIG_SCOPES
        ]

    @asynccontextmanager
    async def connect(
        self, kind: ManagedKind, config: Config, resource: Resource
    ) -> AsyncIterator[External]:
        from tailplane.providers.cluster.pool import Clusters

        reader = ConfigReader(config, self.host.plugins)
        cluster = await self.host.shared(Clusters).find(reader, self.account or "")
        with cluster.held():
            yield self.external(kind, cluster)

    def external(self, kind: ManagedKind, cluster: "Cluster") -> External:
        raise NotImplementedError


def with_fields(schema: Obj, spec: Mapping[str, Obj], status: Mapping[str, Obj]) -> Obj:
    """Adds to a `managed_schema` what stands beside `forProvider` and `atProvider`."""
    schema["properties"]["spec"]["properties"] |= spec
    schema["properties"]["status"]["properties"] |= status
    return schema


def with_columns(crd: Obj, before: Sequence[Obj], after: Sequence[Obj] = ()) -> Obj:
    health = [condition_column("SYNCED", "Synced"), condition_column("READY", "Ready")]
    for version in crd["spec"]["versions"]:
        version["additionalPrinterColumns"] = [*before, *health, *after, AGE]
    return crd

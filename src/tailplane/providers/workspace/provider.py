"""The two packages. They differ only in their groups and the name of one field."""

from contextlib import AbstractAsyncContextManager

from tailplane.api.objects import Kind, Obj
from tailplane.api.types.base import AnyValues
from tailplane.engine.external import Config, External, ManagedKind, Naming, Resource
from tailplane.providers.base import Host, Offer, Package, Provider
from tailplane.providers.configs import TEXT, credentials_schema
from tailplane.providers.workspace.inputs import LOGGING_FLAGS
from tailplane.providers.workspace.parameters import SECRET_FIELDS, Parameters, Status, config_maps
from tailplane.schema import managed
from tailplane.schema.structs import openapi

VERSION = "v1beta1"


def load(package: Package, host: Host) -> Provider:
    return Workspaces(package.name.removeprefix("provider-"), host)


class Workspaces(Provider):
    def __init__(self, tool: str, host: Host) -> None:
        self._tool = tool
        self._host = host
        self._family, self.follows = ("tf", "v1.0.0") if tool == "terraform" else (tool, "v1.0.2")

    def _group(self, namespaced: bool) -> str:
        return f"{self._family}.{'m.' if namespaced else ''}upbound.io"

    async def offers(self) -> list[Offer]:
        return [Offer(self._group(each), "Workspace", "workspaces", each) for each in (False, True)]

    async def config_crds(self) -> list[Obj]:
        credential = {**credentials_schema(filename=TEXT), "required": ["filename", "source"]}
        spec = managed.record(
            {
                "backendFile": TEXT,
                "configuration": TEXT,
                "credentials": {"type": "array", "items": credential},
                "pluginCache": {"type": "boolean", "default": True},
            }
        )
        return [
            managed.config_crd(
                api_version=f"{self._group(modern)}/{VERSION}",
                kind=kind,
                namespaced=namespaced,
                category=self._tool,
                spec=spec,
            )
            for modern, kind, namespaced in managed.CONFIG_SCOPES
        ]

    async def crd(self, offer: Offer) -> Obj:
        parameters, status = openapi(Parameters), openapi(Status)
        fields = parameters["properties"]
        fields[LOGGING_FLAGS[self._family]] = openapi(bool)
        for section in ("env", "varFiles"):
            for selector in ("configMapKeyRef", "secretKeyRef"):
                key = managed.secret_reference(namespaced=offer.namespaced)
                fields[section]["items"]["properties"][selector] = key
        status["properties"]["outputs"] = openapi(AnyValues)
        schema = managed.managed_schema(
            namespaced=offer.namespaced, for_provider=parameters, at_provider=status
        )
        return offer.crd(self._tool, {VERSION: schema})

    async def describe(self, offer: Offer) -> ManagedKind:
        api_version = f"{offer.group}/{VERSION}"
        kind = Kind(api_version, offer.kind)
        return ManagedKind(
            kind, api_version, Naming.OBJECT, secret_fields=SECRET_FIELDS, needs=config_maps
        )

    def connect(
        self, kind: ManagedKind, config: Config, resource: Resource
    ) -> AbstractAsyncContextManager[External]:
        from tailplane.providers.workspace.sessions import Sessions

        return self._host.shared(Sessions).connect(config, resource)

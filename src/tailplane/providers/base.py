"""What a built-in provider package offers. Each provider module has `load(package, host)`."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from msgspec import Struct

from tailplane.api.objects import Obj
from tailplane.engine.external import Config, External, ManagedKind, Resource
from tailplane.providers.terraform.settings import PluginSettings
from tailplane.schema.managed import managed_crd

if TYPE_CHECKING:
    from asyncio import Future

    from tailplane.kube.cache import Cache
    from tailplane.kube.client import Client

T = TypeVar("T")


class Package(Struct, frozen=True):
    """A Provider's `spec.package`, taken apart."""

    repository: str
    """With its registry, such as `xpkg.crossplane.io/crossplane-contrib/provider-aws-s3`."""
    version: str = ""
    """The tag, if there is one."""
    pin: str = ""
    """What `Provider.pin` answered when its revision was new."""

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]


class Offer(Struct, frozen=True):
    """A managed kind that a package can serve. Cheap: a package may offer thousands."""

    group: str
    kind: str
    plural: str
    namespaced: bool

    @property
    def crd_name(self) -> str:
        return f"{self.plural}.{self.group}"

    def crd(self, category: str, versions: Mapping[str, Obj]) -> Obj:
        """From each version's `managed_schema`. The first is the stored one."""
        return managed_crd(
            group=self.group,
            kind=self.kind,
            plural=self.plural,
            namespaced=self.namespaced,
            category=category,
            versions=versions,
            storage=next(iter(versions)),
        )


@dataclass
class Host:
    """What the providers of one process share."""

    plugins: PluginSettings = field(default_factory=PluginSettings)
    client: "Client | None" = None
    """The control plane's API, with tailplane's own rights. None where nothing connects."""
    cache: "Cache | None" = None
    cleanup: AsyncExitStack = field(default_factory=AsyncExitStack)
    """Closed when the process stops, after applies have drained."""
    _shared: dict[Callable[["Host"], Any], Any] = field(default_factory=dict)

    def shared(self, make: Callable[["Host"], T]) -> T:
        """The one `make(host)` of this process, such as a pool that a family of packages uses."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return cast(T, self._shared[make])


class Provider(Protocol):
    """One installed package. Nothing is loaded or started until a method needs it."""

    follows: str = ""
    """The upstream release whose kinds it serves, if there is one."""
    account: str | None = None
    """Its ServiceAccount, to which users bind rights. Give "" to ask the installer for one."""

    async def pin(self) -> str:
        """Fetches the program that it runs, if any, and says exactly which one that is."""
        return ""

    async def offers(self) -> list[Offer]: ...

    async def config_crds(self) -> list[Obj]:
        """The CRDs of its ProviderConfigs. Packages of one family return the same ones."""

    async def crd(self, offer: Offer) -> Obj:
        """Made with `schema.managed`. With strategy `Webhook`, the installer adds the address."""

    async def describe(self, offer: Offer) -> ManagedKind: ...

    async def convert(self, obj: Obj, api_version: str) -> Obj:
        """The same object in another served version. It must work with no plugin running."""
        return {**obj, "apiVersion": api_version}

    def mistakes(self, parameters: Obj, config: Obj) -> list[str]:
        """What it would certainly reject, told without any call. `config` may be empty."""
        return []

    def starting(self, config: Config) -> "Future[Any] | None":
        """What a `connect` with this ProviderConfig is waiting for, if that is a process."""
        return None

    def connect(
        self, kind: ManagedKind, config: Config, resource: Resource
    ) -> AbstractAsyncContextManager[External]:
        """Held for one pass over one resource, its apply included, so it must be cheap."""

"""A provider package whose kinds a Terraform plugin serves."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator
from typing import NamedTuple

import msgspec

from tailplane.api.errors import Stop
from tailplane.api.objects import Obj, kind_of
from tailplane.engine.external import Config, External, ManagedKind, Naming, Reference, Resource
from tailplane.providers.base import Offer, Provider
from tailplane.providers.terraform.catalog import Installed, Pin
from tailplane.providers.terraform.clouds.base import Cloud
from tailplane.providers.terraform.datasource import DataSource
from tailplane.providers.terraform.external import PluginResource
from tailplane.providers.terraform.native.externals import external_for
from tailplane.providers.terraform.pool import Session
from tailplane.providers.terraform.reading import Reading, ResourceType
from tailplane.providers.terraform.schemas import SchemaFile
from tailplane.providers.terraform.sessions import Sessions
from tailplane.providers.terraform.tags import Tags
from tailplane.schema.managed import CONFIG_SCOPES, config_crd
from tailplane.schema.plugin.blocks import Block, Schema
from tailplane.schema.plugin.catalogue import Catalogue
from tailplane.schema.plugin.entry import Entry
from tailplane.schema.plugin.kind import PluginKind

_CONFIG_VERSION = "v1beta1"


class Kinds(NamedTuple):
    """What a package offers."""

    tabled: Catalogue
    """The kinds that Crossplane has, which can be listed and converted without the plugin."""
    entries: list[Entry] | None
    """Those of them in this package. None stands for all the plugin's other types instead."""
    older: bool = False
    """The kinds of a hand-written provider, which are all cluster-scoped."""


@functools.cache
def _all_kinds(plugin: str, schemas: SchemaFile) -> Catalogue:
    return Catalogue(plugin, schemas.resources, schemas.data_sources)


@functools.lru_cache(64)
def _convertible(tabled: Catalogue, entry: Entry) -> PluginKind:
    return tabled.load(entry)


class PluginProvider(Provider):
    def __init__(self, cloud: Cloud, kinds: Kinds, pin: Pin | None, sessions: Sessions) -> None:
        self._cloud = cloud
        self._tabled, self._entries, self._older = kinds
        self._pin = pin
        self._sessions = sessions
        self._types: dict[tuple[str, str], ResourceType] = {}

    async def pin(self) -> str:
        return msgspec.json.encode((await self._installed()).pin).decode()

    async def offers(self) -> list[Offer]:
        entries = self._entries
        if entries is None:
            entries = [each for each in (await self._catalogue()).entries if not each.tabled]
        return [Offer(each.group, each.kind, each.plural, each.namespaced) for each in entries]

    async def config_crds(self) -> list[Obj]:
        return [
            config_crd(
                api_version=self._config_api_version(serves_namespaced),
                kind=kind,
                namespaced=namespaced,
                category=self._tabled.root,
                spec=self._cloud.config_schema(),
            )
            for serves_namespaced, kind, namespaced in CONFIG_SCOPES
            if not (serves_namespaced and self._older)
        ]

    async def crd(self, offer: Offer) -> Obj:
        loaded = await self._load(offer.group, offer.kind)
        return await asyncio.to_thread(loaded.kind.crd)

    async def describe(self, offer: Offer) -> ManagedKind:
        loaded = await self._type(offer.group, offer.kind)
        kind = loaded.kind
        return ManagedKind(
            kind=kind.api,
            config_api_version=self._config_api_version(offer.namespaced),
            naming=Naming[kind.naming.upper()],
            references=tuple(Reference(*each) for each in kind.references),
            secret_fields=kind.secret_fields,
            generated_secrets=kind.generated_secrets,
            holds_data=not kind.entry.data_source,
            taggable=bool(loaded.tags.attributes),
        )

    async def convert(self, obj: Obj, api_version: str) -> Obj:
        kind = kind_of(obj)
        if entry := self._tabled.find(kind.group, kind.kind):
            return _convertible(self._tabled, entry).convert(obj, api_version)
        return await super().convert(obj, api_version)

    @contextlib.asynccontextmanager
    async def connect(
        self, kind: ManagedKind, config: Config, resource: Resource
    ) -> AsyncIterator[External]:
        loaded = await self._type(kind.kind.group, kind.kind.kind)
        variants = (each for key, each in loaded.variants.items() if resource.parameters.get(key))
        loaded = next(variants, loaded)
        if loaded.missing:
            raise Stop(loaded.missing, reason="PluginTooOld")
        connecting = self._sessions.connect(self._cloud, self._pin, config, resource.parameters)
        async with connecting as (plugin, location, facts):
            if loaded.kind.entry.data_source:
                yield DataSource(loaded, plugin, location)
            else:
                external = external_for(loaded.name) if self._older else PluginResource
                yield external(Reading(loaded, plugin, facts), location)

    def starting(self, config: Config) -> "asyncio.Future[Session] | None":
        return self._sessions.starting(config)

    def mistakes(self, parameters: Obj, config: Obj) -> list[str]:
        return self._cloud.mistakes(parameters, config)

    def _config_api_version(self, namespaced: bool) -> str:
        return f"{self._tabled.group(namespaced=namespaced)}/{_CONFIG_VERSION}"

    async def _installed(self) -> Installed:
        return await self._sessions.installed(self._cloud.wanted, self._pin)

    async def _catalogue(self) -> Catalogue:
        if self._entries is not None:
            return self._tabled
        schemas = (await self._installed()).schemas
        return await asyncio.to_thread(_all_kinds, self._cloud.wanted.name, schemas)

    async def _type(self, group: str, kind: str) -> ResourceType:
        if (group, kind) not in self._types:
            self._types[group, kind] = await self._load(group, kind)
        return self._types[group, kind]

    async def _load(self, group: str, kind: str) -> ResourceType:
        catalogue, installed = await self._catalogue(), await self._installed()
        if (entry := catalogue.find(group, kind)) is None:
            raise Stop(f"{self._cloud.wanted} has no kind {kind} in {group}")
        return await asyncio.to_thread(self._bind, catalogue, entry, installed)

    def _bind(self, catalogue: Catalogue, entry: Entry, installed: Installed) -> ResourceType:
        schemas, name = installed.schemas, entry.type
        if entry.data_source:
            schema, tags = schemas.data_source(name), Tags()
        elif name in schemas.resources:
            schema = schemas.resource(name)
            tags = Tags.of(self._cloud, name, schema.block)
        else:  # Its CRD must still exist, or the package's other kinds would wait for it.
            missing = f"version {installed.pin.version} of the Terraform plugin has no {name}"
            kind = catalogue.load(entry)
            return ResourceType(name, Schema(Block()), kind, self._cloud, Tags(), missing)
        others = catalogue.variants(entry).items()
        variants = {field: self._bind(catalogue, other, installed) for field, other in others}
        kind = catalogue.load(entry, schema)
        return ResourceType(name, schema, kind, self._cloud, tags, variants=variants)

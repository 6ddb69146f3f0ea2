"""The package: its kinds in both scopes, and their CRDs."""

import importlib
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Annotated, Any, Literal, cast
from weakref import WeakValueDictionary

from tailplane.api.objects import Kind, Obj
from tailplane.api.types.base import Model, doc
from tailplane.engine.external import Config, External, ManagedKind, Naming, Reference, Resource
from tailplane.providers.base import Host, Offer, Package, Provider
from tailplane.providers.sql.external import Driver, Server, Threads
from tailplane.providers.sql.login import login_of
from tailplane.providers.sql.mysql import database as mysql_database
from tailplane.providers.sql.mysql import grant as mysql_grant
from tailplane.providers.sql.mysql import user
from tailplane.providers.sql.passwords import SECRET_FIELD
from tailplane.providers.sql.postgresql import contents, database, default_privileges, grant, role
from tailplane.providers.sql.thing import Thing
from tailplane.schema import managed
from tailplane.schema.structs import openapi

VERSION = "v1alpha1"

_KINDS: dict[str, dict[str, type[Thing[Any]]]] = {
    "postgresql": {
        "Database": database.Database,
        "DefaultPrivileges": default_privileges.DefaultPrivileges,
        "Extension": contents.Extension,
        "Grant": grant.Grant,
        "Role": role.Role,
        "Schema": contents.Schema,
    },
    "mysql": {"Database": mysql_database.Database, "Grant": mysql_grant.Grant, "User": user.User},
}
_WITH_PASSWORD = ("Role", "User")


class _PostgresqlConfig(Model, frozen=True):
    default_database: str = "postgres"
    ssl_mode: Literal["disable", "require", "verify-ca", "verify-full"] = "verify-full"


class _MysqlConfig(Model, frozen=True):
    tls: Annotated[
        Literal["true", "skip-verify", "preferred", "custom"] | None,
        doc("`preferred` if not set. `custom` needs tlsConfig."),
    ] = None


def load(package: Package, host: Host) -> Provider:
    return host.shared(Sql)


class Sql(Provider):
    follows = "v0.16.0"

    def __init__(self, host: Host) -> None:
        # Tenants may name any number of servers, so a server's threads end with its last pass.
        self._threads: WeakValueDictionary[str, Threads] = WeakValueDictionary()

    async def offers(self) -> list[Offer]:
        return [
            Offer(_group(engine, namespaced), kind, f"{kind.lower().rstrip('s')}s", namespaced)
            for engine, kinds in _KINDS.items()
            for kind in kinds
            for namespaced in (False, True)
        ]

    async def config_crds(self) -> list[Obj]:
        return [
            managed.config_crd(
                api_version=f"{_group(engine, modern)}/{VERSION}",
                kind=kind,
                namespaced=namespaced,
                category="sql",
                spec=_config_schema(engine, namespaced=namespaced),
            )
            for engine in _KINDS
            for modern, kind, namespaced in managed.CONFIG_SCOPES
        ]

    async def crd(self, offer: Offer) -> Obj:
        return offer.crd("sql", {VERSION: _schema(offer)})

    async def describe(self, offer: Offer) -> ManagedKind:
        thing, api_version = _thing(offer), f"{offer.group}/{VERSION}"
        return ManagedKind(
            Kind(api_version, offer.kind),
            api_version,
            Naming.OBJECT,
            references=tuple(
                Reference(field, Kind(api_version, to), f"{field}Ref", f"{field}Selector")
                for field, to in thing.references.items()
            ),
            secret_fields=(SECRET_FIELD,) if offer.kind in _WITH_PASSWORD else (),
            holds_data=thing.holds_data,
            taggable=thing.taggable,
            consistent=not thing.holds_data,
        )

    def connect(
        self, kind: ManagedKind, config: Config, resource: Resource
    ) -> AbstractAsyncContextManager[External]:
        module = f"tailplane.providers.sql.{_engine(kind.kind)}.driver"
        driver = cast(Driver, importlib.import_module(module))
        login = login_of(config, driver.DEFAULT_PORT)
        threads = self._threads.setdefault(login.server, Threads())
        return nullcontext(Server(driver, threads, _thing(kind.kind), login, resource))


def _group(engine: str, namespaced: bool) -> str:
    return f"{engine}.sql.{'m.' if namespaced else ''}crossplane.io"


def _engine(kind: Offer | Kind) -> str:
    return kind.group.partition(".")[0]


def _thing(kind: Offer | Kind) -> type[Thing[Any]]:
    return _KINDS[_engine(kind)][kind.kind]


def _schema(offer: Offer) -> Obj:
    thing, namespaced = _thing(offer), offer.namespaced
    parameters = openapi(thing.model)
    fields = parameters["properties"]
    for field in thing.references:
        fields[f"{field}Ref"] = managed.reference(namespaced=namespaced)
        fields[f"{field}Selector"] = managed.selector(namespaced=namespaced)
    if offer.kind in _WITH_PASSWORD:
        fields[SECRET_FIELD] = managed.secret_reference(namespaced=namespaced)
    schema = managed.managed_schema(
        namespaced=namespaced, for_provider=parameters, at_provider=openapi(thing.status)
    )
    if thing is mysql_database.Database:
        del schema["properties"]["spec"]["required"]
    return schema


def _config_schema(engine: str, *, namespaced: bool) -> Obj:
    is_mysql, text = engine == "mysql", openapi(str)
    source = "MySQLConnectionSecret" if is_mysql else "PostgreSQLConnectionSecret"
    keys = ("endpoint", "password", "port", "username")
    credentials = {
        "source": {**text, "enum": [source]},
        "connectionSecretRef": managed.secret_reference(namespaced=namespaced, key=False),
        "secretKeyMapping": managed.record(dict.fromkeys(keys, text)),
    }
    fields = openapi(_MysqlConfig if is_mysql else _PostgresqlConfig)["properties"]
    fields["credentials"] = managed.record(credentials, ["source"])
    if is_mysql:
        pem = managed.record({"secretRef": managed.secret_reference(namespaced=False)})
        files = dict.fromkeys(("caCert", "clientCert", "clientKey"), pem)
        fields["tlsConfig"] = managed.record({**files, "insecureSkipVerify": openapi(bool)})
    return managed.record(fields, ["credentials"])

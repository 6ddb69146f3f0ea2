"""A Workspace's `forProvider`, and the objects that it names."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from tailplane.api.names import CONFIG_MAP
from tailplane.api.objects import Obj, dig
from tailplane.api.types.base import Model, doc
from tailplane.engine.external import Need
from tailplane.engine.managed.secrets import secret_named

SECRET_FIELDS = ("env[*].secretKeyRef", "varFiles[*].secretKeyRef")


class Key(Model, frozen=True):
    name: str
    key: str


class Var(Model, frozen=True):
    key: str
    value: str


class VarFile(Model, frozen=True):
    source: Literal["ConfigMapKey", "SecretKey"]
    format: Literal["HCL", "JSON"] = "HCL"
    config_map_key_ref: Key | None = None
    secret_key_ref: Key | None = None


class Variable(Model, frozen=True):
    name: str
    value: str | None = None
    config_map_key_ref: Key | None = None
    secret_key_ref: Key | None = None


class Parameters(Model, frozen=True):
    module: Annotated[str, doc("The root module's text, or its address.")]
    source: Literal["Remote", "Inline", "Flux"]
    inline_format: Literal["HCL", "JSON"] | None = None
    entrypoint: Annotated[str, doc("The folder within the module in which to run.")] = ""
    vars: list[Var] = []
    var_files: Annotated[list[VarFile], doc("These win over vars.")] = []
    varmap: Annotated[dict[str, Any], doc("Variables of any type. These win over all.")] = {}
    env: list[Variable] = []
    init_args: list[str] = []
    plan_args: list[str] = []
    apply_args: list[str] = []
    destroy_args: list[str] = []


class Status(Model, frozen=True):
    outputs: Annotated[dict[str, Any], doc("Those that are not sensitive.")] = {}
    checksum: Annotated[str | None, doc("Written only by Crossplane.")] = None


def config_maps(obj: Obj) -> Iterator[Need]:
    for section in ("env", "varFiles"):
        for at, entry in enumerate(dig(obj, "spec", "forProvider", section) or ()):
            if selector := entry.get("configMapKeyRef"):
                where = secret_named(selector, obj)
                ref = CONFIG_MAP.ref(where.name, where.namespace)
                path = f"data[{selector['key']}]"
                yield Need(f"forProvider.{section}[{at}].configMapKeyRef", ref, path)

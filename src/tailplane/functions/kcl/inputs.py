"""The input of function-kcl, and the values that a program reads with `option`."""

from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tailplane.api.errors import Stop
from tailplane.api.function import Request
from tailplane.api.objects import Obj
from tailplane.functions.inputs import Input, Part, decode

_READY = {None: "Unspecified", True: "True", False: "False"}


class Config(Part, frozen=True):
    arguments: list[str] = []
    settings: list[str] = []
    overrides: list[str] = []
    path_selectors: list[str] = []
    vendor: bool = False
    sort_keys: bool = False
    show_hidden: bool = False
    disable_none: bool = False
    debug: bool = False
    strict_range_check: bool = False


class Credentials(Part, frozen=True):
    url: str = ""
    username: str = ""
    password: str = ""


class Base(Part, frozen=True):
    name: str = ""
    base: Obj | None = None


class Spec(Part, frozen=True):
    source: str = ""
    config: Config = Config()
    credentials: Credentials = Credentials()
    dependencies: str = ""
    params: dict[str, Any] = {}
    resources: list[Base] = []
    target: str = "Default"


class KclInput(Input, frozen=True):
    spec: Spec = Spec()


class _Observed(Struct, rename="pascal"):
    resource: Obj
    connection_details: dict[str, bytes]


class _Desired(Struct, rename="pascal"):
    resource: Obj
    ready: str


def read_input(step_input: Obj | None) -> KclInput:
    decoded = decode(step_input, KclInput)
    spec = decoded.spec
    if not spec.source:
        raise Stop("invalid input: spec.source is required")
    if spec.target == "PatchResources":
        if not spec.resources:
            raise Stop("invalid input: the target PatchResources needs spec.resources")
        for index, each in enumerate(spec.resources):
            if not each.name or each.base is None:
                raise Stop(f"invalid input: spec.resources[{index}] needs name and base")
    return decoded


def credentials_for(spec: Spec, request: Request) -> Credentials:
    """The step's credentials named `kcl-registry` override those in the input."""
    data = request.credentials.get("kcl-registry", {})
    if "password" not in data:
        return spec.credentials
    keys = data.keys() & Credentials.__struct_fields__
    given = {key: data[key].decode(errors="replace") for key in keys}
    return replace(spec.credentials, **given)


def desired_composite(request: Request) -> Obj:
    observed = request.observed.composite.resource
    identity = {key: observed.get(key, "") for key in ("apiVersion", "kind")}
    return request.desired.composite.resource | identity


def options(step_input: KclInput, request: Request, *, resource_list: bool) -> dict[str, str]:
    """Each option as JSON. `resource_list` repeats the rest, so it doubles the work."""
    params = step_input.spec.params | {
        "oxr": request.observed.composite.resource,
        "dxr": desired_composite(request),
        "ocds": {
            name: _Observed(each.resource, each.connection_details)
            for name, each in request.observed.resources.items()
        },
        "dcds": {
            name: _Desired(each.resource, _READY[each.ready])
            for name, each in request.desired.resources.items()
        },
        "ctx": request.context,
        "extraResources": _wrapped(request.extra_resources),
        "requiredResources": _wrapped(request.required_resources),
    }
    values: dict[str, Any] = {"items": [], "params": params, "PATH": "", "env": {}}
    if resource_list:
        spec = replace(step_input.spec, params=params, credentials=Credentials())
        values["resource_list"] = {
            "apiVersion": "config.kubernetes.io/v1",
            "kind": "ResourceList",
            "items": [],
            "functionConfig": replace(
                step_input, api_version="krm.kcl.dev/v1alpha1", kind="KCLRun", spec=spec
            ),
        }
    # Programs loop over these maps, and upstream hands them over sorted.
    encode = msgspec.json.Encoder(order="deterministic").encode
    return {name: encode(value).decode() for name, value in values.items()}


def _wrapped(required: dict[str, list[Obj]]) -> Obj:
    return {name: [{"Resource": obj} for obj in found] for name, found in required.items()}

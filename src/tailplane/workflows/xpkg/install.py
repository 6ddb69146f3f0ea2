"""Installs and updates packages in a control plane."""

import asyncio

from tailplane.api.conditions import find
from tailplane.api.errors import InputError, Wait
from tailplane.api.objects import Obj, Ref
from tailplane.controllers.packages.names import PACKAGE_KINDS
from tailplane.kube.client import Client
from tailplane.kube.connection import Connection
from tailplane.kube.errors import Conflict
from tailplane.packages.reference import dns_label, parse_reference

_PAUSE = 0.2


def package_ref(kind: str, image: str, name: str | None) -> Ref:
    usual = dns_label(parse_reference(image).path)
    return PACKAGE_KINDS[kind.title()].ref(name or usual)


async def install(connection: Connection, ref: Ref, spec: Obj, patience: float) -> None:
    async with Client(connection) as client:
        try:
            await client.create(ref.stub() | {"spec": spec})
        except Conflict:
            raise InputError(f"{ref} exists already; see `tailplane xpkg update`") from None
        await _until_healthy(client, ref, patience)


async def update(connection: Connection, ref: Ref, image: str, patience: float) -> None:
    async with Client(connection) as client:
        if (package := await client.get(ref)) is None:
            raise InputError(f"{ref} is not installed; see `tailplane xpkg install`")
        await client.patch(package, {"spec": {"package": image}}, conditional=False)
        await _until_healthy(client, ref, patience)


async def _until_healthy(client: Client, ref: Ref, patience: float) -> None:
    deadline = asyncio.get_running_loop().time() + patience
    while patience and (problem := _problem(await client.get(ref))):
        if asyncio.get_running_loop().time() > deadline:
            raise Wait(f"{ref} is not healthy after {patience:g} s: {problem}")
        await asyncio.sleep(_PAUSE)


def _problem(package: Obj | None) -> str | None:
    if package is None:
        return "it was deleted"
    for name in ("Installed", "Healthy"):
        state = find(package, name) or {}
        if state.get("observedGeneration") != package["metadata"]["generation"]:
            return "the control plane has not reported on it"
        if state["status"] != "True":
            return str(state.get("message") or state["reason"])
    return None

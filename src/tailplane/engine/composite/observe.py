"""Reads what an XR consists of now."""

from collections.abc import Iterable

from tailplane.api import names
from tailplane.api.composite import composed_refs
from tailplane.api.errors import Failure, Wait
from tailplane.api.function import Resource, State
from tailplane.api.objects import (
    Kind,
    Obj,
    Ref,
    annotations,
    controller_of,
    is_controlled_by,
    labels,
    ref_of,
)
from tailplane.api.secrets import connection_secret, secret_data
from tailplane.engine.protocols import Reader


async def observe(
    xr: Obj, fields: Obj, reader: Reader, *, legacy: bool, positional: tuple[str, ...] = ()
) -> State:
    """`positional` names the children that Crossplane v1 composed from unnamed templates."""
    resources: dict[str, Resource] = {}
    # An entry without a name holds the place of a template that v1 could not render.
    by_position = {
        ref: name
        for name, entry in zip(positional, fields.get("resourceRefs") or (), strict=False)
        for ref in composed_refs(xr, {"resourceRefs": [entry]})
    }
    for ref in dict.fromkeys(composed_refs(xr, fields)):
        try:
            child = await reader.get(ref) or await reader.confirm(ref)
        except Failure as failure:
            raise failure.within(f"cannot read {ref}, which is in resourceRefs") from failure
        if child is None or is_foreign(child, xr):
            continue
        if ref_of(xr).namespace not in ("", ref_of(child).namespace):
            continue  # Cluster-scoped, so the XR never composed it: a tenant has listed it.
        name = annotations(child).get(names.COMPOSITION_RESOURCE_NAME) or by_position.get(ref)
        if not name:
            raise Wait(f"{ref} lacks the annotation {names.COMPOSITION_RESOURCE_NAME}")
        # Two can share a name while one replaces the other. The one listed last is the older.
        key = name if name not in resources else f"{name} ({ref})"
        resources[key] = Resource(child, await connection_details(child, reader))
    return State(Resource(xr, await connection_details(xr, reader) if legacy else {}), resources)


async def unlisted_children(
    xr: Obj, fields: Obj, kinds: Iterable[Kind], reader: Reader
) -> list[Ref]:
    """Those of these kinds that the XR controls, but that `resourceRefs` lacks."""
    listed = {ref.identity for ref in composed_refs(xr, fields)}
    family = {names.COMPOSITE: labels(xr)[names.COMPOSITE]}
    return [
        ref_of(each)
        for kind in kinds
        for each in await reader.select(kind, family, ref_of(xr).namespace or None)
        if is_controlled_by(each, xr)
        and names.COMPOSITION_RESOURCE_NAME in annotations(each)
        and ref_of(each).identity not in listed
    ]


def is_foreign(child: Obj, xr: Obj) -> bool:
    controller = controller_of(child)
    return controller is not None and controller.get("uid") != xr["metadata"].get("uid")


async def connection_details(obj: Obj, reader: Reader) -> dict[str, bytes]:
    secret = connection_secret(obj)
    return secret_data(await reader.get(secret)) if secret else {}

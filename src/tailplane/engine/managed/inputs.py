"""Gathers all that a provider needs for one managed resource, and looks at the resource."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from tailplane.api import fieldpath, names
from tailplane.api.errors import Failure, Retry, Wait
from tailplane.api.fieldpath import Path
from tailplane.api.objects import Obj, Ref, annotations, canonical, dig, is_deleting, ref_of
from tailplane.api.secrets import connection_secret
from tailplane.engine.external import (
    Config,
    External,
    ManagedKind,
    Naming,
    Observation,
    Resource,
    State,
)
from tailplane.engine.managed import needs, ownership, parameters, secrets
from tailplane.engine.managed.configs import config_ref, is_trusted, load_config
from tailplane.engine.managed.policy import open_request, policy_of
from tailplane.engine.managed.record import PRIVATE, create_is_open, external_name, record_of
from tailplane.engine.managed.resolve import Resolution, resolve
from tailplane.engine.protocols import Reader


class UnknownCreate(Retry):
    """The search is repeated: it can prove that the resource exists, but never the opposite."""

    def __init__(self) -> None:
        super().__init__(
            f"cannot determine creation result - remove the {names.EXTERNAL_CREATE_PENDING} "
            "annotation if it is safe to proceed",
            reason="CannotInitializeManagedResource",
        )


@dataclass(frozen=True)
class Inputs:
    resource: Resource
    config: Config
    resolution: Resolution
    only_initial: list[Path]
    selectors: dict[str, Obj]
    """The Secret selectors among the parameters, by path."""
    needed: list[Any]
    """What is read of each of the resource's `objects`."""
    lacking: str = ""
    """What is wrong with a Secret that only `initProvider` names, and so only a create needs."""

    def for_creation(self) -> Resource:
        if self.lacking:
            raise Wait(self.lacking)
        return self.resource

    def digest(self) -> bytes:
        """Changes when something that the object names has changed in a way that matters."""
        facts = (self.resource.secrets, self.config.obj.get("spec"), self.config.secrets)
        resolved = (self.resolution.values, self.resolution.stale, self.needed)
        return hashlib.sha256(canonical([facts, resolved])).digest()

    def source_keys(self, secret: Ref) -> set[str]:
        """The keys of `secret` that the resource reads."""
        keys: set[str] = set()
        for path, selector in self.selectors.items():
            if secrets.secret_named(selector, self.resource.obj) == secret:
                value = self.resource.secrets.get(path)
                keys.update(value if isinstance(value, dict) else [selector.get("key", "")])
        return keys

    def secret_values(self) -> Iterator[bytes]:
        resource = self.resource
        for each in (*resource.secrets.values(), *self.config.secrets.values()):
            yield from each.values() if isinstance(each, dict) else [each]
        yield from resource.state.secrets.values()
        yield from needs.secret_values(resource)


async def gather(
    obj: Obj, kind: ManagedKind, reader: Reader, trusted_namespaces: Collection[str]
) -> Inputs:
    ref, record = ref_of(obj), record_of(obj)
    config, kept, published = Config(), None, None
    if where := config_ref(obj, kind.config_api_version):
        config = await load_config(where, reader, trusted_namespaces)
        kept = await secrets.read_secret(secrets.state_ref(ref), reader)
        if connection := connection_secret(obj):
            published = await secrets.read_secret(connection, reader)
    trusted = is_trusted(ref, trusted_namespaces)
    resolution = await resolve(obj, kind.references, reader, trusted=trusted)
    merged, only_initial = parameters.with_initial(
        resolution.spec.get("forProvider") or {}, resolution.spec.get("initProvider") or {}
    )
    selectors = dict(secrets.secret_selectors(merged, kind))
    objects, needed = await needs.read_needs(obj, kind, reader, trusted=trusted)
    values, missing = await secrets.read_selected(obj, selectors, reader)
    resource = Resource(
        obj=obj,
        parameters=merged,
        external_name=external_name(obj) or _implied_name(obj, kind),
        observed=dig(obj, "status", "atProvider") or {},
        secrets=values,
        state=State(annotations(obj).get(PRIVATE, ""), record.schema_version, kept or {}),
        trusted=trusted,
        objects=objects,
        published=tuple(key for key, value in (published or {}).items() if value),
    )
    lacking = "" if is_deleting(obj) else _lacking(missing, only_initial)
    return Inputs(resource, config, resolution, only_initial, selectors, needed, lacking)


def _lacking(missing: dict[str, str], only_initial: list[Path]) -> str:
    """Raises for a Secret of `forProvider`, which every pass needs."""
    for path, problem in missing.items():
        if not parameters.is_within(fieldpath.parse(path), only_initial):
            raise Wait(f"spec.forProvider.{path}: {problem}")
    return "; ".join(f"spec.initProvider.{path}: {problem}" for path, problem in missing.items())


def _implied_name(obj: Obj, kind: ManagedKind) -> str:
    """`kubectl replace` drops the annotation with the cloud's id, but status still shows that."""
    if kind.naming is Naming.CLOUD:
        return str(dig(obj, "status", "atProvider", "id") or "")
    return ref_of(obj).name if kind.naming is Naming.OBJECT else ""


async def look(
    external: External, kind: ManagedKind, resource: Resource, control_plane: str
) -> Observation | None:
    """Observe, first settling a create that got no answer. That is never taken for a failure."""
    ownership.check_location(resource.obj, external.location)
    if not create_is_open(resource.obj):
        if kind.naming is Naming.CLOUD:
            ownership.check_external_name(resource.obj)
            if not resource.external_name:
                return None
        if (seen := await external.observe(resource)) is None:
            await _check_former(external, kind, resource, control_plane)
        return seen
    if kind.naming is not Naming.CLOUD:
        return await external.observe(resource)
    token = ownership.create_token(resource.obj, control_plane)
    found = await external.find(resource, token) if kind.taggable else None
    seen = await external.observe(reborn(resource, found)) if found else None
    if seen is None:
        raise UnknownCreate
    return replace(seen, external_name=seen.external_name or found or "")


async def _check_former(
    external: External, kind: ManagedKind, resource: Resource, control_plane: str
) -> None:
    """After an edit of its external name the resource seems gone, and would be forgotten."""
    obj, former_id = resource.obj, str(resource.observed.get("id") or "")
    former = former_id if kind.naming is Naming.CLOUD else former_id.rpartition("/")[2]
    is_renamed = former and resource.external_name not in ("", former, former_id)
    if not is_renamed or not policy_of(obj).delete or open_request(obj):
        return
    seen = None
    with suppress(Failure):  # Not every id is an external name.
        seen = await external.observe(reborn(resource, former))
    if seen is None or seen.at_provider.get("id") != former_id:
        return
    if not ownership.other_owner(obj, control_plane, seen.tags):
        raise Wait(
            f"{names.EXTERNAL_NAME} is now {resource.external_name}, which does not exist, and "
            f"{former} would be left behind: set it back or, to go on all the same, set the "
            f"annotation {names.RECONCILE_REQUESTED_AT} to a new value",
            reason="ExternalNameChanged",
        )


def reborn(resource: Resource, name: str) -> Resource:
    """The resource under `name`, without what is known of a predecessor."""
    state = State(secrets=resource.state.secrets)
    return replace(resource, external_name=name, observed={}, state=state)


def align(
    inputs: Inputs, seen: Observation, *, late_initialize: bool
) -> tuple[Resource, dict[Path, Any]]:
    """What to enforce on a resource that exists, and the late values to store below `spec`."""
    resource = inputs.resource
    wanted = parameters.as_observed(resource.parameters, seen.at_provider, inputs.only_initial)
    late = parameters.late_values(wanted, seen.defaults) if late_initialize else {}
    for path, value in late.items():
        fieldpath.put(wanted, path, value)
    aligned = replace(
        resource,
        parameters=wanted,
        external_name=seen.external_name or resource.external_name,
        observed=seen.at_provider,
        state=replace(seen.state, secrets={**resource.state.secrets, **seen.state.secrets}),
        tags=seen.tags,
        ignored=tuple(map(fieldpath.show, inputs.only_initial)),
    )
    return aligned, {
        ("forProvider", *path): value
        for path, value in late.items()
        if not parameters.is_in_list(path) and not parameters.is_within(path, inputs.only_initial)
    }

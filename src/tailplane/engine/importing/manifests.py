"""Names drafts, and writes them as objects."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from tailplane.api import fieldpath, names
from tailplane.api.fieldpath import Path
from tailplane.api.objects import SECRET, Obj, clone
from tailplane.api.secrets import encode_data
from tailplane.engine.importing.draft import Draft

IMPORTED_FROM = "tailplane.io/imported-from"
_LONGEST_NAME = 63


class Destination(NamedTuple):
    namespace: str
    """Of the objects, or of their Secrets if they are cluster-scoped."""
    namespaced: bool = True
    configs: Mapping[str, str] = {}
    """ProviderConfigs, as `[KIND/]NAME`, by the alias of the provider block; none is empty."""
    manage: bool = False


def give_names(drafts: Sequence[Draft]) -> None:
    """Names that would be too long or alike end in a digest, so none depends on the order."""
    plain = [re.sub(r"[^a-z0-9]+", "-", each.existing.name.lower()).strip("-") for each in drafts]
    users: dict[object, int] = {}
    for draft, name in zip(drafts, plain, strict=True):
        users[draft.kind.api, name] = users.get((draft.kind.api, name), 0) + 1
    for draft, name in zip(drafts, plain, strict=True):
        is_fit = 0 < len(name) <= _LONGEST_NAME and users[draft.kind.api, name] == 1
        digest = hashlib.sha256(draft.existing.address.encode()).hexdigest()[:8]
        draft.name = name if is_fit else f"{name[: _LONGEST_NAME - 9]}-{digest}".lstrip("-")


def manifest_of(draft: Draft, to: Destination) -> Obj:
    parameters, initial = clone(draft.parameters), {}
    for path, selector, _ in _secret_fields(draft, to):
        fieldpath.put(parameters, path, selector)
    # Most clouds do not show a secret again, so enforcing one would mean sending it once more.
    for name in {str(path[0]) for path in draft.secrets if str(path[0]).endswith("SecretRef")}:
        if any(each.name == name and "i" in each.places for each in draft.kind.fields.values()):
            initial[name] = parameters.pop(name)
    spec = {"forProvider": parameters} | ({"initProvider": initial} if initial else {})
    obj = observing(draft.kind.api.api_version, draft.kind.api.kind, draft.name, spec, to)
    obj["spec"] |= config_reference(draft.existing.alias, to)
    notes = {names.EXTERNAL_NAME: draft.external_name, IMPORTED_FROM: draft.existing.address}
    obj["metadata"]["annotations"] = notes
    if to.manage and not draft.withheld:  # The cloud would lose what was left out.
        del obj["spec"]["managementPolicies"]
    return obj


def observing(api_version: str, kind: str, name: str, spec: Obj, to: Destination) -> Obj:
    return {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": name} | ({"namespace": to.namespace} if to.namespaced else {}),
        "spec": {**spec, "managementPolicies": ["Observe"]},
    }


def config_reference(alias: str, to: Destination) -> Obj:
    """An alias may stand for another account, so it never falls back on the default."""
    kind, _, name = (to.configs.get(alias) or alias.replace("_", "-").lower()).rpartition("/")
    scope = {"kind": kind or "ClusterProviderConfig"} if to.namespaced else {}
    return {"providerConfigRef": {**scope, "name": name}} if name else {}


def secrets_of(draft: Draft, to: Destination) -> list[Obj]:
    """The Secrets that the manifest names."""
    data: dict[str, dict[str, bytes]] = {}
    for _, selector, value in _secret_fields(draft, to):
        values = {selector["key"]: value} if "key" in selector else value
        data.setdefault(selector["name"], {}).update({k: _bytes(v) for k, v in values.items()})
    return [
        SECRET.ref(name, to.namespace).stub() | {"data": encode_data(values)}
        for name, values in data.items()
    ]


def _secret_fields(draft: Draft, to: Destination) -> Iterator[tuple[Path, Obj, Any]]:
    """A map takes a whole Secret, and the other values of one object share one."""
    entry = draft.kind.entry
    name = "-".join(filter(None, (entry.service, entry.kind.lower(), draft.name)))
    where = {} if to.namespaced else {"namespace": to.namespace}
    for path, value in draft.secrets.items():
        key = "-".join(map(str, path)).replace("SecretRef", "")
        if isinstance(value, dict):
            yield path, {"name": f"{name}-{key.lower()}", **where}, value
        else:
            yield path, {"name": name, "key": key, **where}, value


def _bytes(value: Any) -> bytes:
    return value.encode() if isinstance(value, str) else msgspec.json.encode(value)

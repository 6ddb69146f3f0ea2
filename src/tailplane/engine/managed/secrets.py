"""The Secrets that a managed resource reads, and the one that keeps its state."""

import hashlib
import random
import string
from collections.abc import Iterator, Mapping

from tailplane.api import fieldpath, names
from tailplane.api.errors import Stop
from tailplane.api.objects import (
    SECRET,
    Kind,
    Obj,
    Ref,
    annotations,
    canonical,
    dig,
    ref_of,
)
from tailplane.api.secrets import encode_data, secret_data
from tailplane.engine.external import LASTING, ManagedKind
from tailplane.engine.managed.parameters import is_within, with_initial
from tailplane.engine.managed.record import has_existed
from tailplane.engine.protocols import Reader

STATE_TYPE = "tailplane.io/state-v1"
STATE_FINALIZER = "tailplane.io/state"
STATE_PREFIX = "tailplane-state-"
STATE_OF = "tailplane.io/state-of"
"""Its object, as `apiVersion kind name`. A restore may strip an owner reference."""
_LARGEST_STATE = 1_000_000
_PASSWORD_LENGTH = 27


async def read_secret(ref: Ref, reader: Reader) -> dict[str, bytes] | None:
    secret = await reader.get(ref)
    return None if secret is None else secret_data(secret)


def secret_named(selector: Obj, holder: Obj) -> Ref:
    """As in Crossplane, a namespaced object reaches only its own namespace, whatever it says."""
    namespace = ref_of(holder).namespace or selector.get("namespace") or names.SYSTEM_NAMESPACE
    return SECRET.ref(selector["name"], namespace)


def secret_selectors(parameters: Obj, kind: ManagedKind) -> Iterator[tuple[str, Obj]]:
    for pattern in kind.secret_fields:
        for path in fieldpath.expand(parameters, fieldpath.parse(pattern)):
            selector = fieldpath.get(parameters, path)
            if dig(selector, "name"):
                yield fieldpath.show(path), selector


def keys_read_from(secret: Ref, obj: Obj) -> set[str]:
    """The keys that the parameters of `obj` select there, told by the fields' names alone."""
    selectors = _selectors_in([dig(obj, "spec", part) for part in ("forProvider", "initProvider")])
    return {each["key"] for each in selectors if secret_named(each, obj) == secret}


def _selectors_in(value: object, field: str = "") -> Iterator[Obj]:
    if isinstance(value, list):
        for item in value:
            yield from _selectors_in(item, field)
    elif isinstance(value, dict) and field.endswith("SecretRef"):
        if all(isinstance(value.get(part), str) for part in ("name", "key")):
            yield value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _selectors_in(item, name)


async def read_selected(
    obj: Obj, selectors: Mapping[str, Obj], reader: Reader
) -> tuple[dict[str, bytes | dict[str, bytes]], dict[str, str]]:
    """The values that there are, and what is wrong with the others. Both are by path."""
    values: dict[str, bytes | dict[str, bytes]] = {}
    missing = {}
    for path, selector in selectors.items():
        ref, key = secret_named(selector, obj), selector.get("key")
        data = await read_secret(ref, reader)
        if data is not None and (not key or key in data):
            values[path] = data[key] if key else data
        else:
            missing[path] = f"{ref} " + (
                "does not exist" if data is None else f"has no key {key!r}"
            )
    return values, missing


def wanted_passwords(obj: Obj, kind: ManagedKind) -> Iterator[tuple[Ref, str]]:
    """Each Secret and key that is to get a generated password, should it be empty.

    One that only `initProvider` names is never set on a resource that exists, so it would be false.
    """
    spec = obj["spec"]
    for text, flag in kind.generated_secrets.items():
        given, only_initial = with_initial(spec["forProvider"], spec.get("initProvider") or {})
        selector = fieldpath.find(given, path := fieldpath.parse(text))
        is_spent = is_within(path, only_initial) and has_existed(obj)
        if dig(selector, "key") and fieldpath.find(given, fieldpath.parse(flag)) and not is_spent:
            yield secret_named(selector, obj), selector["key"]


def new_password() -> bytes:
    alphabet = string.ascii_letters + string.digits
    return "".join(random.SystemRandom().choices(alphabet, k=_PASSWORD_LENGTH)).encode()


def owned_secret(obj: Obj, where: Ref, data: Mapping[str, bytes]) -> Obj:
    """A new Secret that goes when the object has gone."""
    ref = ref_of(obj)
    owner = {"apiVersion": ref.api_version, "kind": ref.kind, "name": ref.name}
    owners = [{**owner, "uid": obj["metadata"]["uid"]}]
    metadata = {"name": where.name, "namespace": where.namespace, "ownerReferences": owners}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": encode_data(data)}


def state_ref(resource: Ref) -> Ref:
    """Follows from the name and not the uid, so that a restored object finds it."""
    digest = hashlib.sha256(canonical(resource.identity)).hexdigest()[:20]
    return SECRET.ref(STATE_PREFIX + digest, resource.namespace or names.SYSTEM_NAMESPACE)


def state_secret(obj: Obj, data: Mapping[str, bytes]) -> Obj:
    """Its finalizer keeps it while a namespace goes, until the resource has gone."""
    if (size := sum(map(len, data.values()))) > _LARGEST_STATE:
        raise Stop(f"the secret state has {size} bytes; the limit is {_LARGEST_STATE}")
    ref = ref_of(obj)
    secret = owned_secret(obj, state_ref(ref), data)
    notes = {STATE_OF: f"{ref.api_version} {ref.kind} {ref.name}"}
    secret["metadata"] |= {"finalizers": [STATE_FINALIZER], "annotations": notes}
    if is_lasting(data):
        secret["metadata"]["ownerReferences"] = []
    return {**secret, "type": STATE_TYPE}


def state_owner(secret: Obj) -> Ref | None:
    """None unless the Secret has the very name that the object's state would have."""
    match annotations(secret).get(STATE_OF, "").split():
        case [api_version, kind, name]:
            scopes = (ref_of(secret).namespace, "")
            owners = (Kind(api_version, kind).ref(name, each) for each in scopes)
            return next((each for each in owners if state_ref(each) == ref_of(secret)), None)
    return None


def is_lasting(state: Mapping[str, bytes]) -> bool:
    """Whether it is all that is known of something that still exists."""
    return any(value for key, value in state.items() if key.startswith(LASTING))

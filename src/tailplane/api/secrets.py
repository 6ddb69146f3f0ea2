"""The bytes in Secrets, and the Secret to which an object writes."""

import base64
from collections.abc import Iterable, Mapping

from tailplane.api.errors import Stop
from tailplane.api.function import State
from tailplane.api.objects import SECRET, Obj, Ref, dig, ref_of


def secret_data(secret: Obj | None) -> dict[str, bytes]:
    """`stringData` counts too, since Secrets also come from files."""
    data = {key: base64.b64decode(text) for key, text in (dig(secret, "data") or {}).items()}
    return data | {key: text.encode() for key, text in (dig(secret, "stringData") or {}).items()}


def encode_data(data: Mapping[str, bytes]) -> dict[str, str]:
    return {key: base64.b64encode(value).decode() for key, value in data.items()}


def connection_secret(obj: Obj) -> Ref | None:
    """Where the object publishes its connection details. Namespaced ones stay in their own."""
    target = dig(obj, "spec", "writeConnectionSecretToRef")
    if not isinstance(name := dig(target, "name"), str) or not name:
        return None
    namespace = ref_of(obj).namespace or target.get("namespace") or ""
    if not isinstance(namespace, str):
        raise Stop(f"{ref_of(obj)}: spec.writeConnectionSecretToRef.namespace must be text")
    return SECRET.ref(name, namespace)


def secrets_of(state: State) -> list[bytes]:
    """Its connection details, and the values of its Secrets."""
    resources = [state.composite, *state.resources.values()]
    details = [value for each in resources for value in each.connection_details.values()]
    return details + secrets_in(each.resource for each in resources)


def secrets_in(objects: Iterable[Obj]) -> list[bytes]:
    """The values of those that are Secrets, however malformed a function made them."""
    return [
        value
        for obj in objects
        if obj.get("kind") == "Secret"
        for part in ("data", "stringData")
        if isinstance(values := dig(obj, part), dict)
        for text in values.values()
        for value in _plain_and_decoded(str(text))
    ]


def _plain_and_decoded(text: str) -> list[bytes]:
    try:
        return [text.encode(), base64.b64decode(text)]
    except ValueError:
        return [text.encode()]

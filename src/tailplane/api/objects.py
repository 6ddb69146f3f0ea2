"""Kubernetes objects are plain dicts. These are their identities and common accessors."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import msgspec

Obj = dict[str, Any]
T = TypeVar("T")


class Kind(NamedTuple):
    api_version: str
    kind: str

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def version(self) -> str:
        return self.api_version.rpartition("/")[2]

    @property
    def identity(self) -> tuple[str, str]:
        """Equal for one kind in every API version."""
        return self.group, self.kind

    def as_fields(self) -> Obj:
        return {"apiVersion": self.api_version, "kind": self.kind}

    def ref(self, name: str, namespace: str = "") -> "Ref":
        return Ref(self.api_version, self.kind, namespace, name)

    def __str__(self) -> str:
        return f"{self.kind} ({self.api_version})"


class Ref(NamedTuple):
    """One object. The namespace of a cluster-scoped object is empty."""

    api_version: str
    kind: str
    namespace: str
    name: str

    @property
    def type(self) -> Kind:
        return Kind(self.api_version, self.kind)

    @property
    def identity(self) -> tuple[str, str, str, str]:
        """Equal for one object in every API version."""
        return self.api_version.rpartition("/")[0], self.kind, self.namespace, self.name

    def as_reference(self) -> Obj:
        """As one object names another."""
        return self.type.as_fields() | self._place()

    def stub(self) -> Obj:
        """An object that has nothing but this identity."""
        return self.type.as_fields() | {"metadata": self._place()}

    def _place(self) -> Obj:
        return {"name": self.name} | ({"namespace": self.namespace} if self.namespace else {})

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}{'/' if self.namespace else ''}{self.name}"


SECRET = Kind("v1", "Secret")


def kind_of(obj: Mapping[str, Any]) -> Kind:
    return Kind(obj.get("apiVersion") or "", obj.get("kind") or "")


def ref_of(obj: Obj) -> Ref:
    meta = obj.get("metadata") or {}
    return kind_of(obj).ref(meta.get("name") or "", meta.get("namespace") or "")


def dig(value: Any, *keys: str) -> Any:
    """The value under nested keys, or None where one is missing."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def scalars_in(value: Any) -> Iterator[Any]:
    """Its texts, numbers and booleans, at any depth."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from scalars_in(item)
    elif value is not None:
        yield value


def labels(obj: Obj) -> dict[str, str]:
    return dig(obj, "metadata", "labels") or {}


def annotations(obj: Obj) -> dict[str, str]:
    return dig(obj, "metadata", "annotations") or {}


def finalizers(obj: Obj) -> list[str]:
    return dig(obj, "metadata", "finalizers") or []


def finalizers_with(obj: Obj, finalizer: str) -> list[str]:
    return list(dict.fromkeys([*finalizers(obj), finalizer]))


def is_deleting(obj: Obj) -> bool:
    return dig(obj, "metadata", "deletionTimestamp") is not None


def controller_of(obj: Obj) -> Obj | None:
    """The owner reference that controls the object."""
    owners = dig(obj, "metadata", "ownerReferences") or ()
    return next((owner for owner in owners if owner.get("controller")), None)


def is_controlled_by(obj: Obj, owner: Obj) -> bool:
    return bool(dig(controller_of(obj), "uid") == owner["metadata"]["uid"])


def controller_reference(owner: Obj) -> Obj:
    """An owner reference that makes `owner` the controller."""
    return {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": owner["metadata"]["name"],
        "uid": owner["metadata"].get("uid", ""),
        "controller": True,
        "blockOwnerDeletion": True,
    }


def has_labels(present: Mapping[str, str], wanted: Mapping[str, str]) -> bool:
    return wanted.items() <= present.items()


def clone(value: T) -> T:
    """A deep copy of a JSON value, several times faster than `copy.deepcopy`."""
    copied: T = msgspec.json.decode(msgspec.json.encode(value))
    return copied


def canonical(value: object) -> bytes:
    """Equal bytes for equal JSON values."""
    return msgspec.json.encode(value, order="sorted")


def whole_numbers(value: Any) -> Any:
    """A copy with whole floats as integers, as they are after Go has written and read JSON."""
    if isinstance(value, dict):
        return {key: whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [whole_numbers(item) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return int(value)
    return value

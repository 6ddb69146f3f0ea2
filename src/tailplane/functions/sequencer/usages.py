"""The Usages that make a sequence delete in reverse."""

from hashlib import sha256

from tailplane.api.objects import Obj, Ref, kind_of, ref_of

_V1 = "apiextensions.crossplane.io/v1beta1"
_V2 = "protection.crossplane.io/v1beta1"
_REASON = "dependency"
_MAX_NAME = 63


def is_usage(obj: Obj, *, v1: bool) -> bool:
    return kind_of(obj) in ([(_V1, "Usage")] if v1 else [(_V2, "Usage"), (_V2, "ClusterUsage")])


def usage(of: Obj, by: Obj, *, v1: bool, replay_deletion: bool) -> Obj:
    used, user = ref_of(of), ref_of(by)
    metadata = {"name": _name(f"{user.kind}-{user.name}-{used.kind}-{used.name}".lower())}
    if used.namespace and not v1:
        metadata["namespace"] = used.namespace
    return {
        "apiVersion": _V1 if v1 else _V2,
        "kind": "Usage" if v1 or used.namespace else "ClusterUsage",
        "metadata": metadata,
        "spec": {
            "by": _reference(user),
            "of": _reference(used),
            "reason": _REASON,
            "replayDeletion": replay_deletion,
        },
    }


def _reference(ref: Ref) -> Obj:
    return ref.type.as_fields() | {"resourceRef": {"name": ref.name}}


def _name(stem: str) -> str:
    suffix = f"{sha256(stem.encode()).hexdigest()[:6]}-{_REASON}"
    room = _MAX_NAME - len(suffix) - 1
    return f"{stem if len(stem) <= room else stem[:room].removesuffix('-')}-{suffix}"

"""Passes an XR's deletion policy down to the managed resources that were given none."""

from collections.abc import Container

from tailplane.api.errors import Stop
from tailplane.api.merge import changes
from tailplane.api.names import DELETION_POLICY
from tailplane.api.objects import Obj, annotations, dig, kind_of
from tailplane.api.ownership import applied_fields
from tailplane.engine.composite.children import field_manager
from tailplane.engine.composite.definition import defined_type
from tailplane.engine.protocols import Reader

_ALL_BUT_DELETE = ["Observe", "Create", "Update", "LateInitialize"]
_POLICIES = ("Delete", "Orphan", "Retain")


def kept_by(xr: Obj) -> str | None:
    """`Orphan` or `Retain`, if the XR asks for its external resources to outlive it."""
    policy = annotations(xr).get(DELETION_POLICY)
    if policy is None:
        # An XRD may give a field of this name a meaning of its own.
        policy = dig(xr, "spec", "deletionPolicy")
    elif policy not in _POLICIES:
        raise Stop(f"{DELETION_POLICY} is {policy!r}: it must be Delete, Orphan or Retain")
    return policy if policy in _POLICIES[1:] else None


async def late_policy_patch(xr: Obj, child: Obj, policy: str, reader: Reader) -> Obj:
    """For a stored child, to which the pipeline may not have passed the policy on yet."""
    applied = applied_fields(child, field_manager(xr)).get("f:spec", {})
    given = {key.removeprefix("f:") for key in applied}
    return changes(child, await policy_patch(child, policy, given, reader) or {})


async def policy_patch(
    child: Obj, policy: str, given: Container[str], reader: Reader
) -> Obj | None:
    """What to merge into the child. `given` has the fields of its spec that the pipeline set."""
    if DELETION_POLICY in annotations(child):
        return None
    marked: Obj = {"metadata": {"annotations": {DELETION_POLICY: policy}}}
    kind, spec = kind_of(child), child.get("spec")
    if not isinstance(spec, dict) or not ("forProvider" in spec or "initProvider" in spec):
        nested = await defined_type(kind, reader)
        return marked if nested and "deletionPolicy" not in given else None
    patch = marked if policy == "Retain" else {}
    if "deletionPolicy" in given:
        return patch if spec.get("deletionPolicy") == "Orphan" else None
    listed = spec.get("managementPolicies")
    if isinstance(listed, list) and "*" not in listed:
        return patch | {"spec": {"managementPolicies": [p for p in listed if p != "Delete"]}}
    if await reader.is_namespaced(kind):
        return patch | {"spec": {"managementPolicies": _ALL_BUT_DELETE}}
    return patch | {"spec": {"deletionPolicy": "Orphan"}}

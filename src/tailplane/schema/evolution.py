"""Updates a CRD so that no stored object loses a field or its version."""

from tailplane.api.objects import Obj
from tailplane.schema.validation.structure import OPEN


def keeping_all_of(current: Obj, wanted: Obj) -> Obj:
    """`wanted`, plus the versions and fields that only `current` has.

    Applied to its own result it changes nothing, so a restart has nothing to write.
    """
    before = {version["name"]: version for version in current["spec"]["versions"]}
    versions = [
        _version(before.pop(version["name"], version), version)
        for version in wanted["spec"]["versions"]
    ]
    versions += [version | {"storage": False} for version in before.values()]
    return wanted | {"spec": wanted["spec"] | {"versions": versions}}


def _version(current: Obj, wanted: Obj) -> Obj:
    schema = _schema(current["schema"]["openAPIV3Schema"], wanted["schema"]["openAPIV3Schema"])
    return wanted | {"schema": {"openAPIV3Schema": schema}}


def _schema(current: Obj, wanted: Obj) -> Obj:
    if current.get("type") != wanted.get("type") or wanted.get(OPEN):
        return wanted
    if "additionalProperties" in current and "additionalProperties" not in wanted:
        return current  # A record would prune the keys that the map holds.
    merged = wanted | ({OPEN: True} if current.get(OPEN) else {})
    for keyword in ("items", "additionalProperties"):
        if isinstance(current.get(keyword), dict) and isinstance(wanted.get(keyword), dict):
            merged[keyword] = _schema(current[keyword], wanted[keyword])
    if "properties" in current and "additionalProperties" not in wanted:
        old, new = current["properties"], wanted.get("properties", {})
        merged["properties"] = old | {
            name: _schema(old[name], field) if name in old else field for name, field in new.items()
        }
    return merged

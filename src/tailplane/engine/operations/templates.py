"""Makes Operations from the template of a CronOperation or a WatchOperation."""

import hashlib

from tailplane.api.merge import merged
from tailplane.api.objects import Kind, Obj, Ref, controller_reference
from tailplane.engine.operations.attempt import OPERATION

CRON_OPERATION = Kind(OPERATION.api_version, "CronOperation")
WATCH_OPERATION = Kind(OPERATION.api_version, "WatchOperation")
WATCHED = "ops.crossplane.io/watched-resource"
WATCHED_VERSION = f"{WATCHED}-resourceversion"
DELETED = "ops.crossplane.io/synthetic-deleted"
"""Stands for the resource version of a watched object that is gone."""


def labels_of_operations(parent: Obj) -> dict[str, str]:
    return {f"{OPERATION.group}/{parent['kind'].lower()}": parent["metadata"]["name"]}


def from_template(parent: Obj, name: str) -> Obj:
    return merged(parent["spec"]["operationTemplate"], OPERATION.ref(name).stub())


def scheduled(cron: Obj, time: float) -> Obj:
    return _child(cron, str(int(time)))


def triggered(watch: Obj, watched: Ref, uid: str, version: str) -> Obj:
    """Named as Crossplane names it, so that one version of an object is handled once."""
    kind = watched.type
    parts = kind.group, f"{kind.version}, Kind={kind.kind}", *watched[2:], uid, version
    operation = _child(watch, hashlib.sha256("/".join(parts).encode()).hexdigest()[:7])
    fields = zip(("apiversion", "kind", "namespace", "name"), watched, strict=True)
    notes = {f"{WATCHED}-{key}": value for key, value in fields if value}
    metadata = {"annotations": {**notes, WATCHED_VERSION: version}}
    return with_watched(merged(operation, {"metadata": metadata}), watched)


def with_watched(operation: Obj, watched: Ref) -> Obj:
    """Every step requires the watched object."""
    selector = {"requirementName": WATCHED, **watched.as_reference()}
    steps = []
    for step in operation["spec"]["pipeline"]:
        declared = (step.get("requirements") or {}).get("requiredResources") or ()
        others = [each for each in declared if each["requirementName"] != WATCHED]
        steps.append(merged(step, {"requirements": {"requiredResources": [*others, selector]}}))
    return merged(operation, {"spec": {"pipeline": steps}})


def _child(parent: Obj, suffix: str) -> Obj:
    operation = from_template(parent, f"{parent['metadata']['name']}-{suffix}")
    owned = {
        "labels": labels_of_operations(parent),
        "ownerReferences": [controller_reference(parent)],
    }
    return merged(operation, {"metadata": owned})

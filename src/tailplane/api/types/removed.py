"""What Crossplane v2 removed and tailplane stores without acting on it."""

from tailplane.api.objects import Obj, dig, kind_of
from tailplane.api.types.common import Object

CONTROLLER_CONFIG = (
    "ControllerConfig has no effect: move its settings to a DeploymentRuntimeConfig"
    " and name that in spec.runtimeConfigRef"
)
STORE_CONFIG = (
    "StoreConfig has no effect: write a Secret with writeConnectionSecretToRef, and copy it to"
    " the store with a tool such as External Secrets"
)
KINDS = {
    ("pkg.crossplane.io", "ControllerConfig"): CONTROLLER_CONFIG,
    ("secrets.crossplane.io", "StoreConfig"): STORE_CONFIG,
}


class RemovedKind(Object, frozen=True):
    """Accepted for the sake of Crossplane v1's manifests. It has no effect."""

    spec: Obj | None = None


def migration_steps(obj: Obj) -> list[str]:
    """One sentence for each part of any object that has no effect, saying what to use."""
    kind = kind_of(obj)
    if step := KINDS.get(kind.identity):
        return [step]
    steps = []
    if kind.group == "pkg.crossplane.io" and dig(obj, "spec", "controllerConfigRef"):
        steps.append(f"spec.controllerConfigRef: {CONTROLLER_CONFIG}")
    if dig(obj, "spec", "publishConnectionDetailsTo"):
        steps.append(f"spec.publishConnectionDetailsTo: {STORE_CONFIG}")
    # v1 put the name "default" into every Composition, so only another name was chosen by someone.
    store = dig(obj, "spec", "publishConnectionDetailsWithStoreConfigRef", "name")
    if store not in (None, "default"):
        steps.append(f"spec.publishConnectionDetailsWithStoreConfigRef: {STORE_CONFIG}")
    return steps

"""The CRD of a ManagedResourceDefinition that brings its own schema."""

from tailplane.api.names import CRD
from tailplane.api.objects import Obj, controller_of, controller_reference

_NOT_FOR_THE_CRD = ("state", "connectionDetails")


def definition_crd(mrd: Obj) -> Obj:
    """The CRD belongs to the definition, and to whatever controls the definition."""
    spec = {key: value for key, value in mrd["spec"].items() if key not in _NOT_FOR_THE_CRD}
    spec["versions"] = sorted(spec["versions"], key=lambda version: version["name"])
    owner = controller_reference(mrd)
    owners = [{key: owner[key] for key in ("apiVersion", "kind", "name", "uid")}]
    if controller := controller_of(mrd):
        owners.append(controller)
    return {
        **CRD.as_fields(),
        "metadata": {"name": mrd["metadata"]["name"], "ownerReferences": owners},
        "spec": spec,
    }

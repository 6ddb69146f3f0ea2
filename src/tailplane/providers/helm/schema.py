"""The CRDs of Release."""

from tailplane.api.objects import Obj
from tailplane.providers.base import Offer
from tailplane.providers.cluster.details import details_schema
from tailplane.providers.cluster.provider import with_columns, with_fields
from tailplane.providers.configs import TEXT
from tailplane.schema.managed import managed_schema, record, secret_reference
from tailplane.schema.structs import column, openapi

_FLAG: Obj = {"type": "boolean"}
_COUNT: Obj = {"type": "integer", "format": "int32"}
_FLAGS = (
    "insecureSkipTLSVerify",
    "plainHTTP",
    "skipCRDs",
    "skipCreateNamespace",
    "ssaForceConflicts",
    "takeOwnership",
    "wait",
)
_OBSERVED = record(
    dict.fromkeys(("digest", "namespace", "releaseDescription", "state", "version"), TEXT)
    | {"ownershipTaken": _FLAG, "revision": {"type": "integer"}}
)


def release_crd(offer: Offer) -> Obj:
    schema = with_fields(
        managed_schema(
            namespaced=offer.namespaced,
            for_provider=_parameters(namespaced=offer.namespaced),
            at_provider=_OBSERVED,
        ),
        {
            "connectionDetails": details_schema(skipPartOfReleaseCheck=_FLAG),
            "rollbackLimit": {**_COUNT, "description": "How often to retry what Helm failed at."},
        },
        {"failed": _COUNT, "patchesSha": TEXT, "synced": _FLAG},
    )
    versions = ["v1beta1"] if offer.namespaced else ["v1beta1", "v1alpha1"]
    crd = offer.crd("helm", dict.fromkeys(versions, schema))
    crd["spec"].pop("conversion", None)  # The versions are alike.
    wanted = {"CHART": "chart.name", "VERSION": "chart.version"}
    wanted = wanted if offer.namespaced else {"NAMESPACE": "namespace", **wanted}
    seen = {"STATE": "state", "REVISION": "revision", "DESCRIPTION": "releaseDescription"}
    return with_columns(
        crd,
        [column(name, f".spec.forProvider.{path}") for name, path in wanted.items()],
        [column(name, f".status.atProvider.{path}") for name, path in seen.items()],
    )


def _parameters(*, namespaced: bool) -> Obj:
    named = secret_reference(namespaced=namespaced, key=False)
    selector = record({**named["properties"], "key": TEXT, "optional": _FLAG}, named["required"])
    source = record({"configMapKeyRef": selector, "secretKeyRef": selector})
    assignment = record({"name": TEXT, "value": TEXT, "valueFrom": source}, ["name"])
    chart = dict.fromkeys(("name", "repository", "url", "version"), TEXT) | {
        "digest": {**TEXT, "pattern": "^sha256:[a-f0-9]{64}$"},
        "pullSecretRef": named,
    }
    fields = dict.fromkeys(_FLAGS, _FLAG) | {
        "chart": record(chart),
        "maxHistory": {"type": "integer", "default": 20},
        "namespace": TEXT,
        "patchesFrom": {"type": "array", "items": source},
        "set": {"type": "array", "items": assignment},
        "values": openapi(Obj),
        "valuesFrom": {"type": "array", "items": source},
        "waitTimeout": TEXT,
    }
    return record(fields, ["chart"] if namespaced else ["chart", "namespace"])

"""What passes between a claim and the XR that it is bound to."""

from tailplane.api import conditions, names
from tailplane.api.conditions import Condition, conditions_of
from tailplane.api.objects import Obj, annotations, controller_of, dig, labels, ref_of
from tailplane.engine.composite.cause import with_cause
from tailplane.engine.composite.children import generated_name
from tailplane.engine.composite.definition import CompositeType
from tailplane.engine.composite.status import MACHINERY
from tailplane.engine.freeze import FREEZE, REPORT_ONLY

MANAGER = "apiextensions.crossplane.io/claim"
WAITING = Condition(
    "Ready", "False", "Waiting", "Claim is waiting for composite resource to become Ready"
)

_STAY_ON_CLAIM = frozenset(
    {
        "compositeDeletePolicy",
        "compositionRevisionRef",
        "resourceRef",
        "resourceRefs",
        "claimRef",
        "writeConnectionSecretToRef",
        "publishConnectionDetailsTo",
    }
)
# With these marks, and no owner, an XR would look like something to prune.
_TRACKING_PREFIXES = (
    "argocd.argoproj.io/",
    "kustomize.toolkit.fluxcd.io/",
    "helm.toolkit.fluxcd.io/",
    "meta.helm.sh/",
    "kapp.k14s.io/",
    "objectset.rio.cattle.io/",
    "configmanagement.gke.io/",
    "configsync.gke.io/",
)
# These are read from the claim. A copy would outlast them while the claim is being deleted.
_HOLDS = (FREEZE, REPORT_ONLY)


def composite_name(claim: Obj, attempt: int = 0) -> str:
    """Each attempt gives another name, until one is stored in the claim."""
    if name := dig(claim, "spec", "resourceRef", "name"):
        return str(name)
    meta = claim["metadata"]
    return generated_name(meta["name"], meta.get("uid", ""), str(attempt or ""), length=5)


def claim_reference(claim: Obj) -> Obj:
    return ref_of(claim).as_reference()


def labels_for(claim: Obj) -> dict[str, str]:
    ref = ref_of(claim)
    return {names.CLAIM_NAME: ref.name, names.CLAIM_NAMESPACE: ref.namespace}


def bound_elsewhere(xr: Obj, claim: Obj) -> str | None:
    """Whose the XR is, if this claim may not have it."""
    bound, mine = dig(xr, "spec", "claimRef"), claim_reference(claim)
    if not bound and (owner := controller_of(xr)):
        return f'controlled by {owner["kind"]} "{owner["name"]}"'
    if not bound or all(bound.get(key) == mine.get(key) for key in ("kind", "namespace", "name")):
        return None
    other = f"{bound.get('kind')} {bound.get('namespace')}/{bound.get('name')}"
    return f"bound to another claim: {other}"


def composite_for(claim: Obj, xr: Obj | None, of: CompositeType) -> Obj:
    """The part of the XR that the claim decides."""
    wanted = claim.get("spec") or {}
    spec = {key: value for key, value in wanted.items() if key not in _STAY_ON_CLAIM}
    if of.enforced_composition:
        spec.pop("compositionRef", None)
    policy = wanted.get("compositionUpdatePolicy") or dig(xr, "spec", "compositionUpdatePolicy")
    if policy == "Manual" and "compositionRevisionRef" in wanted:
        spec["compositionRevisionRef"] = wanted["compositionRevisionRef"]
    return {
        **of.kind.as_fields(),
        "metadata": {
            "name": composite_name(claim),
            "labels": _passed_on(labels(claim)) | labels_for(claim),
            "annotations": _passed_on(annotations(claim)) | _external_name(xr),
        },
        "spec": spec | {"claimRef": claim_reference(claim)},
    }


def claim_patch(claim: Obj, name: str, xr: Obj | None, of: CompositeType) -> Obj:
    """The part of the claim that the XR decides. It is stored before the XR is made."""
    theirs, mine = dig(xr, "spec") or {}, claim.get("spec") or {}
    spec = {"resourceRef": of.kind.ref(name).as_reference()}
    policy = mine.get("compositionUpdatePolicy") or theirs.get("compositionUpdatePolicy")
    for field, flows_back in (
        ("compositionRef", "compositionRef" not in mine or of.enforced_composition),
        ("compositionRevisionSelector", "compositionRevisionSelector" not in mine),
        ("compositionRevisionRef", policy == "Automatic"),
    ):
        if flows_back and field in theirs:
            spec[field] = theirs[field]
    notes = _external_name(xr)
    return {"spec": spec, "metadata": {"annotations": notes} if notes else {}}


def claim_status(claim: Obj, xr: Obj) -> tuple[Obj, list[Condition]]:
    """The claim's status fields, and the conditions that follow from its XR."""
    theirs, mine = xr.get("status") or {}, claim.get("status") or {}
    fields = {key: value for key, value in theirs.items() if key not in MACHINERY}
    fields |= {key: mine[key] for key in MACHINERY if key in mine}
    shared = [
        Condition(each["type"], each["status"], each["reason"], each.get("message", ""))
        for each in conditions_of(xr)
        if each["type"] in (theirs.get("claimConditionTypes") or ())
    ]
    ready = conditions.AVAILABLE if conditions.is_true(xr, conditions.READY) else WAITING
    return fields, [*shared, with_cause(ready, [xr])]


def _external_name(xr: Obj | None) -> dict[str, str]:
    name = annotations(xr or {}).get(names.EXTERNAL_NAME)
    return {names.EXTERNAL_NAME: name} if name else {}


def _passed_on(marks: dict[str, str]) -> dict[str, str]:
    return {
        key: value
        for key, value in marks.items()
        if not key.partition("/")[0].endswith(("kubernetes.io", "k8s.io"))
        and not key.startswith(_TRACKING_PREFIXES + _HOLDS)
    }

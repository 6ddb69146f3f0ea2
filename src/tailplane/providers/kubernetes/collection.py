"""Keeps an observe-only Object for each object that an ObservedObjectCollection selects."""

import hashlib
import re
from typing import NamedTuple

import msgspec

from tailplane.api.errors import Stop
from tailplane.api.objects import Obj, Ref, dig, is_deleting, kind_of, ref_of
from tailplane.engine.external import Change, External, FieldChange, Observation, Outcome, Resource
from tailplane.kube.apply import pending_intent
from tailplane.kube.cache import Cache
from tailplane.kube.client import Client
from tailplane.providers.cluster.pool import Cluster
from tailplane.providers.kubernetes.versions import stored_object

MEMBERSHIP = "kubernetes.crossplane.io/owned-by-collection"
MANAGER = "kubernetes.crossplane.io/observed-object-collection-controller"
_OPERATORS = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}


class _Work(NamedTuple):
    to_apply: list[Obj]
    to_delete: list[Obj]


class Collections(External):
    """What exists, as the loop sees it, is the set of members in the control plane."""

    def __init__(self, cluster: Cluster, control_plane: Client, cache: Cache) -> None:
        self._target = cluster.client
        self._control_plane = control_plane
        self._cache = cache

    async def observe(self, resource: Resource) -> Observation | None:
        ref, uid = ref_of(resource.obj), resource.obj["metadata"].get("uid")
        label = {MEMBERSHIP: ref.name}
        labelled = await self._cache.select(
            stored_object(bool(ref.namespace)), label, ref.namespace
        )
        members = [each for each in labelled if uid in _owners(each) and not is_deleting(each)]
        if is_deleting(resource.obj) and not members:
            return None
        return Observation(status={"membershipLabel": label}, handle=members)

    async def plan(self, resource: Resource, seen: Observation | None) -> Change:
        selected = await self._selected(resource.obj["spec"]["observeObjects"])
        wanted = {ref_of(each): each for each in (member(resource.obj, ref) for ref in selected)}
        work = _Work(
            [], [each for each in (seen.handle if seen else ()) if ref_of(each) not in wanted]
        )
        for ref, each in wanted.items():
            current = await self._cache.get(ref)
            if intent := await pending_intent(self._control_plane, each, current, MANAGER):
                work.to_apply.append(intent)
        come, go = ([ref_of(each).name for each in part] for part in work)
        return Change((FieldChange("members", go, come),) if come or go else (), handle=work)

    async def apply(self, resource: Resource, change: Change) -> Outcome:
        for each in change.handle.to_apply:
            await self._control_plane.apply(each, MANAGER)
        for each in change.handle.to_delete:
            await self._remove(each)
        return Outcome(await self.observe(resource))

    async def delete(self, resource: Resource, seen: Observation) -> None:
        for each in seen.handle:
            await self._remove(each)

    async def _remove(self, obj: Obj) -> None:
        await self._control_plane.delete(obj)
        await self._cache.confirm(ref_of(obj))  # So that the next look does not see it as it was.

    async def _selected(self, criteria: Obj) -> list[Ref]:
        kind, selector = kind_of(criteria), selector_text(criteria["selector"])
        return [
            ref_of(msgspec.json.decode(item))._replace(api_version=kind[0], kind=kind[1])
            async for page in self._target.pages(
                kind, criteria.get("namespace"), selector, slim=True
            )
            for item in page.items or ()
        ]


def member(collection: Obj, observed: Ref) -> Obj:
    """Under the name that Crossplane's provider gives it."""
    owner, kind, spec = ref_of(collection), observed.type, collection["spec"]
    key = f"{kind.group}/{kind.version}, Kind={kind.kind}/{observed.namespace}/{observed.name}"
    name = f"{owner.name}-{hashlib.sha256(key.encode()).hexdigest()[:7]}"
    marks = dig(spec, "objectTemplate", "metadata") or {}
    stub = stored_object(bool(owner.namespace)).ref(name, owner.namespace).stub()
    reference = owner.type.ref(owner.name).as_reference()
    stub["metadata"] |= {
        "labels": {**marks.get("labels", {}), MEMBERSHIP: owner.name},
        "annotations": marks.get("annotations", {}),
        "ownerReferences": [{**reference, "uid": collection["metadata"].get("uid", "")}],
    }
    stub["spec"] = {
        "forProvider": {"manifest": observed.stub()},
        "managementPolicies": ["Observe"],
        "providerConfigRef": spec["providerConfigRef"],
    }
    return stub


def selector_text(selector: Obj) -> str:
    equal = (selector.get("matchLabels") or {}).items()
    terms = [{"key": key, "operator": "In", "values": [value]} for key, value in equal]
    return ",".join(map(_term, [*terms, *(selector.get("matchExpressions") or ())]))


def _term(term: Obj) -> str:
    key, values = term["key"], term.get("values") or []
    for word in (key, *values):
        if not re.fullmatch(r"[\w./-]*", word):
            raise Stop(f"spec.observeObjects.selector: {word!r} cannot be part of a label")
    if term["operator"] not in _OPERATORS:
        raise Stop(f"spec.observeObjects.selector: the operator must be one of {list(_OPERATORS)}")
    return _OPERATORS[term["operator"]].format(key, ",".join(values))


def _owners(obj: Obj) -> list[str]:
    return [each["uid"] for each in dig(obj, "metadata", "ownerReferences") or ()]

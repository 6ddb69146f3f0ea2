"""The one gate that each cloud change, and each removal that could lead to one, must pass."""

from collections.abc import Callable

from tailplane.api.composite import composed_refs
from tailplane.api.errors import Retry, Wait
from tailplane.api.objects import Kind, Obj, Ref, dig, is_deleting, kind_of, ref_of
from tailplane.api.text import some_of
from tailplane.api.types.approval import PENDING_CHANGE, Proposal
from tailplane.engine.approvals import (
    LASTING,
    Action,
    Desk,
    Details,
    Permit,
    approvals_of,
    awaiting,
    homes,
    policy_asking,
    propose,
    subject_of,
    used_for,
)
from tailplane.engine.composite.schemas import Loss
from tailplane.engine.freeze import Freezes
from tailplane.engine.managed.policy import deletes_external
from tailplane.engine.protocols import Reader
from tailplane.engine.references import ReferenceIndex

__all__ = ["Action", "Details", "Gate", "Permit", "loss_lines"]

_KINDS_WITH_DATA = {
    ("", "PersistentVolumeClaim"),
    ("", "PersistentVolume"),
    ("", "Namespace"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"),
}
_WRAPPERS = {("kubernetes.crossplane.io", "Object"), ("kubernetes.m.crossplane.io", "Object")}
_ALWAYS_ASKED = {
    Action.REPLACE: "it deletes the external resource",
    Action.TAKE_OVER: "it is tagged for another owner",
    Action.DROP: "it is no longer composed, and may hold data",
    Action.CASCADE: "it would destroy what may hold data",
    Action.DROP_FIELDS: "stored objects would lose fields",
}
_NOUNS = {
    Action.CREATE: "the creation",
    Action.UPDATE: "the update",
    Action.DELETE: "the deletion",
    Action.REPLACE: "the replacement",
    Action.TAKE_OVER: "taking it over",
}
_NO_DETAILS = Details()
_SURVEY_LASTS = 2.0
"""Every object of a kind whose definition is going asks at once, and one survey does for all."""


class Gate:
    def __init__(
        self,
        references: ReferenceIndex,
        may_act: Callable[[], bool],
        desk: Desk,
        now: Callable[[], float],
        freezes: Freezes,
    ) -> None:
        self.references = references
        self.freezes = freezes
        self._may_act = may_act
        self._desk = desk
        self._now = now
        self._holds_data: dict[tuple[str, str], bool] = {}
        self._surveys: dict[str, tuple[float, Proposal, str]] = {}

    def classify(self, kind: Kind, *, holds_data: bool) -> None:
        """A managed kind that nobody has classified counts as holding data."""
        self._holds_data[kind.identity] = holds_data

    async def why_ask(self, action: Action, obj: Obj, reader: Reader) -> str:
        """Why the change would wait for approval. Empty if it would not."""
        if action in _ALWAYS_ASKED:
            return _ALWAYS_ASKED[action]
        policy = await policy_asking(action, obj, reader)
        return f'ApprovalPolicy "{policy}" asks for it' if policy else ""

    async def check(
        self,
        action: Action,
        obj: Obj,
        reader: Reader,
        details: Details = _NO_DETAILS,
        doubt: str = "",
    ) -> Permit:
        """For a change to an external resource. Raises what it waits for, if anything.

        `doubt` is the caller's own reason to ask for approval.
        """
        await self.admit(action, obj, reader)
        proposal, generation = propose(action, obj, details), obj["metadata"].get("generation", 0)
        replacing = action is Action.CREATE and await self.under_way(Action.REPLACE, obj, reader)
        if replacing and replacing["status"].get("subjectGeneration") == generation:
            return Permit(proposal, replacing, generation)
        if reason := await self.why_ask(action, obj, reader) or doubt:
            approval = await self._approval(proposal, _NOUNS[action], reason, reader)
            return Permit(proposal, approval, generation)
        return Permit(proposal)

    async def check_drop(self, xr: Obj, children: list[Obj], reader: Reader) -> Permit | None:
        """For children that the XR no longer composes. None if they need no approval."""
        for child in children:
            await self.admit(Action.DROP, child, reader)
        if not (at_risk := await self._at_risk(children, reader)):
            return None
        proposal = propose(Action.DROP, xr, _destroying(at_risk))
        what = f"deleting {some_of(map(ref_of, at_risk))}"
        approval = await self._approval(proposal, what, _ALWAYS_ASKED[Action.DROP], reader)
        return Permit(proposal, approval)

    async def check_cascade(self, definition: Obj, instances: list[Obj], reader: Reader) -> None:
        """For instances that are going because their XRD or CRD is being deleted."""
        if not is_deleting(definition):
            return
        await self.admit(Action.CASCADE, definition, reader)
        if not (at_risk := await self._at_risk(instances, reader)):
            return
        if begun := await self.under_way(Action.CASCADE, definition, reader):
            since = begun["status"]["usedAt"]
            if all(each["metadata"]["creationTimestamp"] <= since for each in at_risk):
                return
            await self._desk.void(begun, "more has been created since it was used")
        proposal, listed = await self._survey(definition, kind_of(instances[0]), reader)
        reason = f"it would destroy {listed}, which may hold data"
        approval = await self._approval(proposal, f"deleting {ref_of(definition)}", reason, reader)
        await self._desk.use(Permit(proposal, approval))

    async def check_schema(self, xrd: Obj, losses: list[Loss], reader: Reader) -> Permit:
        """For an XRD whose new schema lacks fields that are stored."""
        await self.admit(Action.DROP_FIELDS, xrd, reader)
        uids = sorted(loss.obj["metadata"]["uid"] for loss in losses)
        proposal = propose(
            Action.DROP_FIELDS, xrd, Details(loss_lines(losses), [uids, xrd["spec"]])
        )
        paths = some_of({path for loss in losses for path in loss.paths})
        reason = f"it would drop {paths} from {some_of(ref_of(loss.obj) for loss in losses)}"
        return Permit(proposal, await self._approval(proposal, "the new schema", reason, reader))

    async def under_way(self, action: Action, obj: Obj, reader: Reader) -> Obj | None:
        """The approval under which a lasting change has begun."""
        approvals = await approvals_of(subject_of(obj), reader)
        return next((each for each in approvals if used_for(each) == action), None)

    async def answers(self, obj: Obj, reader: Reader) -> object:
        """Changes when a change that waits is worth trying again, and `reader` wakes then."""
        subject = subject_of(obj)
        asked = [await reader.get(PENDING_CHANGE.ref(subject.slot, n)) for n in homes(subject)]
        policies = [
            await policy_asking(each, obj, reader) for each in (Action.CREATE, Action.UPDATE)
        ]
        approvals = [each["metadata"]["uid"] for each in await approvals_of(subject, reader)]
        return any(asked), policies, approvals

    async def data_in(self, roots: list[Obj], reader: Reader) -> list[Ref]:
        """What deleting these objects would destroy that may hold data, through nested XRs."""
        return [ref_of(obj) for obj in await self._at_risk(roots, reader)]

    async def admit(self, action: Action, obj: Obj, reader: Reader) -> None:
        """What holds a change back whether or not it is approved."""
        if not self._may_act():
            raise Retry("changes wait until the leader's Lease is renewed")
        await self.freezes.check(obj, reader)
        if action is Action.DELETE:
            await self._check_order(obj, reader)

    async def _approval(self, proposal: Proposal, what: str, reason: str, reader: Reader) -> Obj:
        subject = proposal.subject
        for approval in await approvals_of(subject, reader, proposal.action):
            if approval["spec"]["digest"] != proposal.digest:
                await self._desk.void(approval, "the change is no longer the one that was approved")
            elif used_for(approval) and used_for(approval) not in LASTING:
                await self._desk.void(approval, "it has been used")
            else:
                return approval
        pending = await self._desk.ask(proposal, reason)
        await reader.get(pending)  # If it is deleted, it is asked again.
        raise awaiting(what, reason, pending)

    async def _survey(self, definition: Obj, kind: Kind, reader: Reader) -> tuple[Proposal, str]:
        """All that goes with the definition. It is always fresh when an approval is to be used."""
        subject, now = subject_of(definition), self._now()
        self._surveys = {k: v for k, v in self._surveys.items() if now - v[0] < _SURVEY_LASTS}
        if subject.uid not in self._surveys or await approvals_of(subject, reader):
            instances = await reader.select(kind, {})
            if definition["spec"]["names"]["kind"] != kind.kind:  # It is the CRD of their claims.
                instances = [each for each in instances if dig(each, "spec", "claimRef")]
            at_risk = await self._at_risk(instances, reader)
            proposal = propose(Action.CASCADE, definition, _destroying(at_risk))
            self._surveys[subject.uid] = now, proposal, some_of(map(ref_of, at_risk), 10)
        return self._surveys[subject.uid][1:]

    async def _at_risk(self, roots: list[Obj], reader: Reader) -> list[Obj]:
        found, pending = [], list(roots)
        seen = {ref_of(root) for root in roots}
        while pending:
            obj = pending.pop()
            if self._destroys_data(obj):
                found.append(obj)
            for ref in set(composed_refs(obj)) - seen:
                seen.add(ref)
                if child := await reader.get(ref) or await reader.confirm(ref):
                    pending.append(child)
        return sorted(found, key=ref_of)

    def _destroys_data(self, obj: Obj) -> bool:
        kind = kind_of(obj)
        key = kind.identity
        if key in _WRAPPERS:
            manifest = dig(obj, "spec", "forProvider", "manifest") or {}
            return self._destroys_data(manifest) and deletes_external(obj)
        if key not in self._holds_data and dig(obj, "spec", "forProvider") is None:
            return key in _KINDS_WITH_DATA
        return self._holds_data.get(key, True) and deletes_external(obj)

    async def _check_order(self, obj: Obj, reader: Reader) -> None:
        first = self.references.must_go_before(ref_of(obj))
        if present := [ref for ref in first if await reader.get(ref)]:
            raise Wait(
                f"deletion waits for what refers to it: {some_of(present)}",
                reason="DeletionBlocked",
            )


def loss_lines(losses: list[Loss]) -> list[str]:
    return [f"- {ref_of(loss.obj)}: {path}" for loss in losses for path in sorted(loss.paths)]


def _destroying(at_risk: list[Obj]) -> Details:
    uids = [each["metadata"].get("uid") for each in at_risk]
    return Details([f"- {ref_of(each)}" for each in at_risk], uids)

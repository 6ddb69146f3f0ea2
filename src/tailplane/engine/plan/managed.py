"""What the managed-resource loop would do. It reads the cloud, and asks the provider to plan."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from tailplane.api import conditions, fieldpath
from tailplane.api.errors import Failure, Stop, Wait
from tailplane.api.merge import merged
from tailplane.api.objects import Obj, dig, ref_of
from tailplane.api.secrets import encode_data, secret_data
from tailplane.engine.external import (
    Change,
    External,
    FieldChange,
    ManagedKind,
    Naming,
    Observation,
    Resource,
)
from tailplane.engine.freeze import Hold, holds_on
from tailplane.engine.gate import Action
from tailplane.engine.managed import drift, updates
from tailplane.engine.managed.configs import config_secrets
from tailplane.engine.managed.inputs import Inputs, align, gather, look, reborn
from tailplane.engine.managed.ownership import other_owner
from tailplane.engine.managed.parameters import as_observed
from tailplane.engine.managed.policy import Policy, policy_of
from tailplane.engine.managed.record import has_existed
from tailplane.engine.managed.secrets import owned_secret, wanted_passwords
from tailplane.engine.managed.succession import plugin_mark, why_doubt
from tailplane.engine.plan import unknown
from tailplane.engine.plan.fields import cloud_fields
from tailplane.engine.plan.overlay import View
from tailplane.engine.plan.prediction import after_create, after_update
from tailplane.engine.plan.surroundings import Elsewhere
from tailplane.engine.plan.world import Finding, Node, World

_PASSWORD = b"Generated4ThisPlanOnly"


async def plan_managed(world: World, node: Node, obj: Obj, kind: ManagedKind) -> None:
    """`obj` is as it was written, without what an earlier visit predicted for it."""
    try:
        await _Pass(world, node, obj, kind, policy_of(obj)).run()
    except (Wait, Elsewhere) as why:
        note = f"it would wait: {why}" if isinstance(why, Wait) else str(why)
        node.inputs, node.finding = b"", Finding(notes=[note])
        if node.is_new and policy_of(obj).create:
            node.finding.action, node.finding.external = "create", True
    except Failure as failure:
        node.inputs, node.finding = b"", Finding(error=str(failure))


class _Pass:
    def __init__(
        self, world: World, node: Node, obj: Obj, kind: ManagedKind, policy: Policy
    ) -> None:
        self._world, self._around = world, world.around
        self._node, self._obj, self._kind, self._policy = node, obj, kind, policy
        self._reader = View(world.overlay, ref_of(obj))

    async def run(self) -> None:
        node, trusted = self._node, self._around.trusted_namespaces
        await self._generate_passwords()
        inputs = await gather(self._obj, self._kind, self._reader, trusted)
        node.secrets += inputs.secret_values()
        signature = node.written + inputs.digest()
        if signature == node.inputs or await self._is_untouched(inputs):
            return
        await self._check_config_is_known(inputs)
        sure = self._sure_part(inputs.resource)
        try:
            async with self._around.connect(self._kind, inputs.config, sure) as external:
                node.finding = await self._decide(external, inputs, sure)
        except Stop as problem:
            nowhere = unknown.is_marker(inputs.resource.parameters.get("region"))
            if nowhere or unknown.STAND_IN in str(problem):
                raise Wait("its values are known only after the apply") from None
            raise
        node.inputs = signature

    async def _is_untouched(self, inputs: Inputs) -> bool:
        """Something that it reads has changed, but not in a way that matters to it."""
        if self._node.written or self._node.source or self._node.inputs:
            return False
        try:
            before = await gather(
                self._obj, self._kind, self._around.live, self._around.trusted_namespaces
            )
        except Failure:
            return False
        self._node.secrets += before.secret_values()
        return before.digest() == inputs.digest()

    async def _check_config_is_known(self, inputs: Inputs) -> None:
        """No call may go to an address, or with credentials, that were only guessed."""
        reader = View(self._world.overlay)
        for secret in config_secrets(inputs.config.obj).values():
            await reader.get(secret)
        if reader.guessed or unknown.holds_unknown(inputs.config.obj):
            raise Wait("its ProviderConfig is known only after the apply")

    def _sure_part(self, resource: Resource) -> Resource:
        """For finding the resource: what is unknown counts as it is now."""
        paths = unknown.unknown_paths(resource.parameters)
        parameters = as_observed(resource.parameters, resource.observed, paths)
        return replace(resource, parameters=unknown.without_unknown(parameters))

    async def _decide(self, external: External, inputs: Inputs, sure: Resource) -> Finding:
        seen = None
        if not self._cannot_exist(inputs.resource):
            seen = await look(external, self._kind, sure, self._around.control_plane)
        if seen is None:
            return await self._create(external, inputs)
        self._node.secrets += (*seen.connection.values(), *seen.state.secrets.values())
        resource, late = align(inputs, seen, late_initialize=self._policy.late_initialize)
        owner = other_owner(self._obj, self._around.control_plane, seen.tags)
        change = await _plan(external, resource, seen) if self._policy.update else Change()
        change = replace(change, fields=tuple(each for each in change.fields if not each.deferred))
        if owner and not self._policy.update:
            self._predict(inputs, after_update(self._obj, resource, seen, change, None), late)
            return Finding(notes=[f"the external resource belongs to {owner}"])
        change, left = await self._sparing_drift(inputs, seen, change)
        finding = await self._update(external, inputs, resource, change, owner)
        finding.notes += left
        if finding.action != "replace":
            applied = Change() if finding.error else change
            schema = await self._reader.schema(self._kind.kind)
            self._predict(inputs, after_update(self._obj, resource, seen, applied, schema), late)
        if self._node.is_new and self._kind.config_api_version and not owner:
            finding.notes.append("it adopts an external resource that exists")
        return finding

    async def _sparing_drift(
        self, inputs: Inputs, seen: Observation, change: Change
    ) -> tuple[Change, list[str]]:
        """Without what report-only mode leaves as it is, and a note of that."""
        before = drift.Before(inputs.resource.observed, drift.drift_of(self._obj), None)
        spared = {each.path for each in change.fields if before.is_drift(each, seen.at_provider)}
        if not (spared and self._kind.drifts and (hold := await self._report_only())):
            return change, []
        edits = tuple(each for each in change.fields if each.path not in spared)
        note = f"the drift of {drift.spelled(spared)} stays, since {hold.on} is report-only"
        return replace(change, fields=edits), [note]

    def _cannot_exist(self, resource: Resource) -> bool:
        if self._node.removal:
            return self._node.removal.action == "delete"
        name = resource.external_name
        by_parameters = self._kind.naming is Naming.PARAMETERS and not name
        return (
            unknown.is_marker(name)
            or (bool(self._kind.config_api_version) and self._world.overlay.is_guess(name))
            or (by_parameters and unknown.holds_unknown(resource.parameters))
        )

    async def _create(self, external: External, inputs: Inputs) -> Finding:
        if not self._policy.create:
            raise Wait("the external resource does not exist")
        if (
            has_existed(self._obj)
            and not self._node.removal
            and (hold := await self._report_only())
        ):
            raise Wait(f"the external resource is gone, and {hold.on} is report-only")
        fields = await self._plan_create(external, inputs)
        gone = ["it is created again, because it is gone"] if has_existed(self._obj) else []
        return Finding("create", True, fields, await self._why_ask(Action.CREATE), gone)

    async def _plan_create(self, external: External, inputs: Inputs) -> list[FieldChange]:
        named = self._kind.naming is not Naming.CLOUD
        name = inputs.resource.external_name if named else ""
        resource = reborn(
            inputs.for_creation(), unknown.STAND_IN if unknown.is_marker(name) else name
        )
        change = await _plan(external, resource, None)
        self._node.secrets += change.secrets.values()
        schema = await self._reader.schema(self._kind.kind)
        created = after_create(self._obj, resource, change, schema, self._world.overlay.is_guess)
        self._predict(inputs, created, {})
        return cloud_fields(change, resource.parameters, creating=True)

    async def _update(
        self,
        external: External,
        inputs: Inputs,
        resource: Resource,
        change: Change,
        owner: str | None,
    ) -> Finding:
        fields = cloud_fields(change, resource.parameters, creating=False)
        try:
            if owner:
                updates.refuse_replacement(change)
            elif updates.needs_replacement(self._obj, self._policy, change):
                await self._plan_create(external, inputs)
                return Finding("replace", True, fields, await self._why_ask(Action.REPLACE))
        except Stop as refusal:
            return Finding("refuse", True, fields, error=str(refusal))
        if owner:
            note = f"the external resource belongs to {owner}"
            return Finding("update", True, fields, await self._why_ask(Action.TAKE_OVER), [note])
        if change.fields:
            approval = await self._why_ask(Action.UPDATE) or await self._why_doubt(change)
            return Finding("update", True, fields, approval)
        return Finding()

    def _predict(self, inputs: Inputs, predicted: Obj, late: dict[fieldpath.Path, Any]) -> None:
        for path, value in (inputs.resolution.writes | late).items():
            fieldpath.put(predicted["spec"], path, value)
        if self._node.written or _essence(predicted) != _essence(self._obj):
            self._world.put(predicted)

    async def _why_ask(self, action: Action) -> str:
        return await self._around.gate.why_ask(action, self._obj, self._world.reader)

    async def _why_doubt(self, change: Change) -> str:
        plugin = plugin_mark(await self._around.pin(self._kind))
        is_edited = any(each.path.startswith("spec.") for each in self._node.edits)
        generation = self._obj["metadata"].get("generation", 0) + is_edited
        return why_doubt(self._obj, self._kind, plugin, generation, change)

    async def _report_only(self) -> Hold | None:
        return (await holds_on(self._obj, self._world.reader)).report_only

    async def _generate_passwords(self) -> None:
        for ref, key in wanted_passwords(self._obj, self._kind):
            existing = await self._world.reader.get(ref)
            if not secret_data(existing).get(key):
                secret = existing or owned_secret(self._obj, ref, {})
                self._world.overlay.put(
                    ref, merged(secret, {"data": encode_data({key: _PASSWORD})})
                )


async def _plan(external: External, resource: Resource, seen: Observation | None) -> Change:
    paths = tuple(map(fieldpath.show, unknown.unknown_paths(resource.parameters)))
    parameters = unknown.with_stand_ins(resource.parameters)
    change = await external.plan(replace(resource, parameters=parameters, unknown=paths), seen)
    return replace(change, fields=tuple(_marked(change, paths)))


def _marked(change: Change, paths: tuple[str, ...]) -> Iterator[FieldChange]:
    """A provider that planned with a stand-in may show it as if it were known."""
    for field in change.fields:
        guessed = field.path in paths or unknown.STAND_IN in str(field.new)
        yield replace(field, unknown=True) if guessed else field


def _essence(obj: Obj) -> object:
    return dig(obj, "status", "atProvider") or {}, conditions.is_true(obj, conditions.READY)

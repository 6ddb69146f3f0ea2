"""A plugin's resource type as the managed-resource loop's `External`."""

import contextlib
import re
import time
from typing import NamedTuple

from msgspec.structs import replace

from tailplane.api import fieldpath
from tailplane.api.errors import Retry, Stop
from tailplane.api.text import some_of
from tailplane.engine.external import (
    TOKEN_TAG,
    Change,
    External,
    FieldChange,
    Location,
    Observation,
    Outcome,
    Resource,
)
from tailplane.providers.terraform.changes import Difference, differences, is_sensitive, known
from tailplane.providers.terraform.diagnostics import Invalid, PluginError
from tailplane.providers.terraform.failures import (
    proves_nothing_was_created,
    translated,
    translating,
)
from tailplane.providers.terraform.kept import kept_in, oversize
from tailplane.providers.terraform.plugin import Instance, Plan
from tailplane.providers.terraform.policies import with_stored_version
from tailplane.providers.terraform.reading import Reading
from tailplane.providers.terraform.values import UNKNOWN, Values, has_unknown

_ABOUT_DELETION = re.compile(
    r"force_|final_|recovery_window|delet(e|ion)_|_destroy|_delete|retain_"
)
_CONFLICT = re.compile(r"conflict|combination|only one of|missing required argument", re.IGNORECASE)


class _Planned(NamedTuple):
    plan: Plan
    differences: list[Difference]


def _parents(plan: Plan) -> list[str]:
    """Only where the lack of a state shows that a failed read came before the create."""
    values = plan.planned.values if plan.older_sdk else {}
    return [it for name, it in values.items() if name.endswith("_id") and isinstance(it, str)]


class PluginResource(External):
    def __init__(self, reading: Reading, location: Location) -> None:
        self.location = location
        self._reading = reading
        self._plugin = reading.plugin
        self._type = reading.type
        self._kind = reading.type.kind
        self._destroyed = False

    async def observe(self, resource: Resource) -> Observation | None:
        if self._destroyed:  # Some types, such as a bucket's ACL, can be read for ever.
            return None
        with translating(self._kind.field_path):
            seen = await self._reading.observe(resource)
        if seen and (failure := oversize(seen)):
            raise failure
        return seen

    async def plan(self, resource: Resource, seen: Observation | None) -> Change:
        self._check(resource)
        with translating(self._kind.field_path):
            config = self._config(resource, seen.handle if seen else None)
            if seen is None:
                await self._plugin.validate(self._type.name, config)
                plan = await self._plugin.plan(self._type.name, None, config)
            else:
                plan = await self._plan_update(seen.handle, config)
            found = self._worth_showing(differences(self._type.schema.block, plan))
            if seen and found:
                await self._validate_changes(config, found)
        kept = kept_in(resource.state)
        fields = {
            (path := self._kind.field_path(each.path)): FieldChange(
                path,
                each.old,
                known(each.new),
                immutable=each.immutable,
                unknown=has_unknown(each.new),
                sensitive=each.sensitive,
                deferred=bool(seen) and kept.waits_for(each, plan.planned.values),
            )
            for each in found
        }
        later = {path: self._unknown(path, plan, seen) for path in resource.unknown}
        open_values = (name for name, value in plan.planned.values.items() if value is UNKNOWN)
        recomputed = tuple(self._kind.field_path((name,)) for name in open_values if seen)
        return Change(
            tuple((later | fields).values()), handle=_Planned(plan, found), recomputed=recomputed
        )

    async def apply(self, resource: Resource, change: Change) -> Outcome:
        plan, found = change.handle
        if not self._plugin.process.alive:
            return Outcome(error=Retry("the plugin ended before it was asked"), refused=True)
        state, error = await self._plugin.apply(plan)
        failure = error and translated(error, self._kind.field_path)
        if state is None:
            refused = bool(error and proves_nothing_was_created(error, _parents(plan)))
            return Outcome(error=failure, refused=refused)
        if failure and plan.prior:
            # After a failed update, the state holds what was asked for, a new password included.
            return Outcome(error=failure)
        kept = kept_in(resource.state).deferring(
            found if plan.prior else (), plan.planned.values, time.time()
        )
        seen = self._reading.observation(resource, state, kept.after_reading({}, time.time()))
        if too_large := oversize(seen):
            return Outcome(Observation(seen.external_name, ready=False), too_large)
        return Outcome(replace(seen, ready=seen.ready and not failure), failure)

    async def delete(self, resource: Resource, seen: Observation) -> None:
        """Options such as `forceDestroy` count as the spec has them now, set however late."""
        state: Instance = seen.handle
        with translating(self._kind.field_path):
            config = self._config(resource, state)
            with contextlib.suppress(PluginError):
                state = (await self._plan_update(state, config)).prior or state
            options = {
                name: value
                for name, value in config.items()
                if isinstance(value, bool | int | str) and _ABOUT_DELETION.search(name)
            }
            state = self._reading.amended(state, state.values | options)
            await self._plugin.destroy(self._type.name, state)
        self._destroyed = True

    async def find(self, resource: Resource, token: str) -> str | None:
        with translating(self._kind.field_path):
            config = self._config(resource, None)
            tag = TOKEN_TAG, token
            candidates = await self._type.cloud.search(self._plugin, self._type.name, config, tag)
        for name in candidates:
            with contextlib.suppress(PluginError):  # Most candidates are no id of this type.
                seen = await self._reading.observe(
                    replace(resource, external_name=name, observed={})
                )
                if seen and seen.tags.get(TOKEN_TAG) == token:
                    return seen.external_name
        return None

    def _unknown(self, path: str, plan: Plan, seen: Observation | None) -> FieldChange:
        """As in Terraform, a value that is not known yet counts as another one."""
        old = fieldpath.find(seen.at_provider, fieldpath.parse(path)) if seen else None
        immutable = bool(seen) and self._kind.attribute_path(path) in plan.replace
        return FieldChange(path, old, immutable=immutable, unknown=True)

    def _check(self, resource: Resource) -> None:
        if missing := self._kind.unsupported(resource.parameters):
            fields = some_of(f"spec.forProvider.{path}" for path in missing)
            raise Stop(f"this version of the plugin has no {fields}", reason="InvalidParameters")
        attribute = self._type.cloud.host_paths.get(self._type.name)
        if attribute and not resource.trusted:
            field = self._kind.field_path((attribute,))
            if resource.parameters.get(field):
                raise Stop(
                    f"spec.forProvider.{field} names a file of the control plane, which only"
                    " cluster-scoped objects and those of trusted namespaces may do",
                    reason="InvalidParameters",
                )

    def _config(self, resource: Resource, state: Instance | None) -> Values:
        config = self._kind.config(resource.parameters, resource.secrets, resource.external_name)
        if state:
            self._leave_unchanged(config, resource, state.values)
        for field in resource.unknown:
            if path := self._kind.attribute_path(field):
                fieldpath.put(config, path, UNKNOWN)
        self._type.tags.put(config, resource.tags)
        return config

    def _leave_unchanged(self, config: Values, resource: Resource, state: Values) -> None:
        """What other resources manage, and what only `initProvider` sets and status cannot show."""
        for name in self._kind.left_alone:
            config.setdefault(name, state[name])
        config |= {name: with_stored_version(it, state.get(name)) for name, it in config.items()}
        for field in resource.ignored:
            # The attribute itself is unset if its Secret has gone since the create.
            path = self._kind.attribute_path(field)
            if not path or fieldpath.find(config, path[:-1]) is None:
                continue
            shown = fieldpath.find(resource.observed, fieldpath.parse(field)) is not None
            if not shown or fieldpath.find(self._kind.hidden(state), path):
                fieldpath.put(config, path, fieldpath.find(state, path))

    async def _plan_update(self, state: Instance, config: Values) -> Plan:
        """State that was adopted lacks what no read returns, and that is no reason to act.

        Such values are the plugin's own defaults, and secrets that only a replacement could set.
        """
        plan = await self._plugin.plan(self._type.name, state, config)
        planned = plan.planned.values
        unseen = {
            name: planned[name]
            for name, attribute in self._type.schema.block.attributes.items()
            if state.values[name] is None
            and planned[name] is not None
            and not has_unknown(planned[name])
            and (
                (config.get(name) is None and not attribute.computed)
                or (is_sensitive(attribute) and (name,) in plan.replace)
            )
        }
        if not unseen:
            return plan
        seeded = self._reading.amended(state, state.values | unseen)
        return await self._plugin.plan(self._type.name, seeded, config)

    def _worth_showing(self, found: list[Difference]) -> list[Difference]:
        """Leaves out the computed copies of a change to the tags."""
        tags, *copies = self._type.tags.attributes or ("",)
        if not any(each.path[0] == tags for each in found):
            copies = copies[1:]  # The first is what the cloud holds, default tags included.
        return [each for each in found if each.path[0] not in copies]

    async def _validate_changes(self, config: Values, found: list[Difference]) -> None:
        """Late initialisation fills fields that the plugin would not take together."""
        try:
            await self._plugin.validate(self._type.name, config)
        except Invalid as error:
            changed = {each.path[:1] for each in found}
            problems = [p for p in error.problems if p.path[:1] in changed]
            if problems := [p for p in problems if not _CONFLICT.search(p.text)]:
                raise Invalid(problems) from None

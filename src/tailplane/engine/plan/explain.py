"""Composes one XR as its controller would, and tells what each step did."""

from collections.abc import Iterator

from msgspec.structs import replace

from tailplane.api import fieldpath, names
from tailplane.api.errors import Failure, Stop
from tailplane.api.function import State
from tailplane.api.objects import Obj, dig, kind_of, ref_of
from tailplane.api.redaction import redact
from tailplane.api.secrets import secrets_of
from tailplane.engine.composite.compose import choose_program, compose
from tailplane.engine.composite.definition import CompositeType, defined_type
from tailplane.engine.composite.program import Program, compile_program
from tailplane.engine.external import FieldChange
from tailplane.engine.pipeline import Run
from tailplane.engine.plan.explanation import THE_XR, Effect, Explanation, Question, StepReport
from tailplane.engine.plan.fields import all_fields, redacted
from tailplane.engine.plan.surroundings import Surroundings
from tailplane.engine.protocols import Reader


async def explain(question: Question, around: Surroundings) -> Explanation:
    asked, reader, run = question.xr, around.live, Run()
    if (of := await defined_type(asked.type, reader)) is None:
        raise Stop(f"{asked} is no XR")
    ref = of.kind.ref(asked.name, asked.namespace)
    if not await around.may("get", ref.type, ref.namespace, ref.name):
        raise Stop(f"you may not read {ref}")
    if (xr := await reader.confirm(ref)) is None:
        raise Stop(f"{ref} does not exist")
    revision = error = ""
    try:
        xr, program = await _program_in_use(xr, of, reader)
        revision = dig(of.fields(xr), "compositionRevisionRef", "name")
        await compose(xr, of, program, run, reader, around.runner(reader), around.now)
    except Failure as failure:
        error = str(failure)
    states = [_resources_in(state) for _, state in run.states]
    for _, state in run.states:
        run.secrets += secrets_of(state)
    hidden = await _unreadable(states, ref_of(xr).namespace, around)
    # What a later step replaces is stored nowhere that the requester could read it.
    sees_drafts = await around.may("get", names.COMPOSITION_REVISION, "")
    stored = {} if error or not states else states[-1]
    steps = []
    for (step, _), before, after in zip(run.states, [{}, *states], states, strict=False):
        effects = [
            effect if sees_drafts else _without_drafts(effect, stored.get(effect.resource))
            for effect in _effects(before, after)
            if effect.resource not in hidden and question.resource in (None, effect.resource)
        ]
        said = [f"{each.severity}: {each.message}" for name, each in run.results if name == step]
        steps.append(_told(StepReport(step, effects, said), run.secrets))
    return Explanation(str(ref), revision, steps, len(hidden), redact(error, run.secrets))


async def _program_in_use(xr: Obj, of: CompositeType, reader: Reader) -> tuple[Obj, Program]:
    """Not the latest revision, from which a rollout may hold the XR back."""
    name = dig(of.fields(xr), "compositionRevisionRef", "name")
    program = name and await reader.view(names.COMPOSITION_REVISION.ref(name), compile_program)
    return (xr, program) if program else await choose_program(xr, of, reader)


def _resources_in(state: State) -> dict[str, Obj]:
    composed = {name: each.resource for name, each in sorted(state.resources.items())}
    xr = {k: v for k, v in state.composite.resource.items() if k not in ("apiVersion", "kind")}
    return {THE_XR: xr, **composed}


async def _unreadable(states: list[dict[str, Obj]], home: str, around: Surroundings) -> set[str]:
    hidden = set()
    for name, obj in {name: obj for each in states for name, obj in each.items()}.items():
        kind, namespace = kind_of(obj), home or dig(obj, "metadata", "namespace") or ""
        is_sound = all(isinstance(each, str) for each in (*kind, namespace)) and all(kind)
        if name != THE_XR and not (is_sound and await around.may("get", kind, namespace)):
            hidden.add(name)
    return hidden


def _effects(before: dict[str, Obj], after: dict[str, Obj]) -> Iterator[Effect]:
    for name in sorted(before | after):
        if name not in after:
            yield Effect(name, "drop")
        elif fields := all_fields(before.get(name, {}), after[name]):
            yield Effect(name, "change" if name in before or name == THE_XR else "add", fields)


def _without_drafts(effect: Effect, stored: Obj | None) -> Effect:
    def shown(field: FieldChange) -> FieldChange:
        try:
            lasts = fieldpath.find(stored, fieldpath.parse(field.path)) == field.new
        except Stop:  # A key with brackets makes no path.
            lasts = False
        if not lasts:
            return FieldChange(field.path, sensitive=True)
        return field if field.old is None else replace(field, old="(hidden)")

    return replace(effect, fields=list(map(shown, effect.fields)))


def _told(step: StepReport, secrets: list[bytes]) -> StepReport:
    secrets = list(dict.fromkeys(secrets))

    def safe(effect: Effect) -> Effect:
        return replace(effect, fields=redacted(effect.fields, secrets))

    results = [redact(each, secrets) for each in step.results]
    return StepReport(step.name, list(map(safe, step.effects)), results)

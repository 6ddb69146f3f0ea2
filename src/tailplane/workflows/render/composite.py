"""One pass of the XR loop, on objects in memory."""

from msgspec import Struct

from tailplane.api import conditions, mergo
from tailplane.api.errors import Failure, Stop
from tailplane.api.merge import merged
from tailplane.api.objects import Kind, Obj, clone, dig, has_labels, kind_of, labels, ref_of
from tailplane.api.types.base import parse
from tailplane.engine.composite import status
from tailplane.engine.composite.claim import composite_for
from tailplane.engine.composite.compose import Decision, compose, reference_to, references_to
from tailplane.engine.composite.definition import CompositeType, composite_type
from tailplane.engine.composite.observe import is_foreign
from tailplane.engine.composite.program import compile_program, composed_type
from tailplane.engine.memory import MemoryReader
from tailplane.engine.pipeline import Run
from tailplane.runners.runner import Functions
from tailplane.workflows.render.shapes import Composite
from tailplane.workflows.render.world import (
    World,
    at_fixed_time,
    context_document,
    finish,
    result_document,
    with_uid,
)


class Rendered(Struct, frozen=True):
    given: Obj
    """The XR that was rendered: with its defaults, or made from a claim."""
    composite: Obj
    """What a reconcile writes to the XR."""
    resources: dict[str, Obj]
    results: list[Obj]
    context: Obj

    def documents(self, *, full_xr: bool, results: bool, context: bool) -> list[Obj]:
        composite = self.composite
        if full_xr:
            composite = clone(self.given)
            mergo.merge(composite, clone(self.composite), overwrite=True)
        return [
            composite,
            *(self.resources[name] for name in sorted(self.resources)),
            *(self.results if results else ()),
            *([context_document(self.context)] if context else ()),
        ]


def render(
    subject: Obj,
    composition: Obj,
    functions: Functions,
    world: World,
    observed: list[Obj],
    xrd: Obj | None = None,
) -> Rendered:
    """`subject` is an XR or a claim. What this raises is a `Failure`, free of secrets."""
    parse(subject, Composite)
    of, given = _composite_of(subject, composition, xrd)
    xr = with_uid(given)
    _check_observed(xr, observed)
    fields: Obj = {"compositionRef": {"name": dig(composition, "metadata", "name") or ""}}
    if observed:
        fields["resourceRefs"] = [reference_to(ref_of(each), xr) for each in observed]
    xr = merged(xr, {"metadata": {"resourceVersion": "999"}, "spec": of.spec_with(fields)})
    xr["status"] = conditions.status_with(xr, [status.RESPONSIVE], world.now)

    reader = MemoryReader([xr, *observed, *world.objects], schemas=world.schemas)
    program, run = compile_program(composition), Run(context=world.context)
    runner = functions.runner(reader)
    try:
        decision = finish(
            compose(xr, of, program, run, reader, runner, world.now, fit_to_schemas=False)
        )
    except Failure as failure:
        raise Stop(status.reportable(str(failure), run)) from None
    return Rendered(
        given,
        _written(decision, of, run),
        {name: at_fixed_time(child.desired) for name, child in decision.children.items()},
        _results(decision, run, fields["compositionRef"]["name"]),
        run.context,
    )


def _composite_of(subject: Obj, composition: Obj, xrd: Obj | None) -> tuple[CompositeType, Obj]:
    composes, kind = composed_type(composition), kind_of(subject)
    xr = _defaulted(subject, xrd) if xrd else subject
    of = composite_type(xrd) if xrd else _assumed_type(subject, composes)
    if (of.kind.group, of.kind.kind) != (composes.group, composes.kind):
        raise Stop(f"the XRD defines {of.kind}, but the Composition is for {composes}")
    of = CompositeType(
        composes, of.legacy, claim=of.claim and Kind(composes.api_version, of.claim.kind)
    )
    if kind not in (composes, of.claim):
        raise Stop(f"the Composition's compositeTypeRef is {composes}, which is not {kind}")
    if kind == of.claim:
        claim = merged(xr, {"metadata": {"namespace": ref_of(xr).namespace or "default"}})
        xr = composite_for(with_uid(claim), None, of)
    wanted = dig(of.fields(xr), "compositionSelector", "matchLabels") or {}
    if not isinstance(wanted, dict):
        raise Stop("compositionSelector.matchLabels must be a mapping")
    if not has_labels(labels(composition), wanted):
        raise Stop(f"its compositionSelector asks for labels that the Composition lacks: {wanted}")
    return of, xr


def _assumed_type(subject: Obj, composes: Kind) -> CompositeType:
    """With no XRD, a claim is known by the usual naming: `Database` for `XDatabase`."""
    kind = kind_of(subject)
    is_claim = composes.kind in (f"X{kind.kind}", f"Composite{kind.kind}")
    if is_claim and kind.api_version == composes.api_version:
        return CompositeType(composes, legacy=True, claim=kind)
    return CompositeType(composes)


def _defaulted(subject: Obj, xrd: Obj) -> Obj:
    from tailplane.schema.validation.structure import apply_defaults
    from tailplane.schema.xrd import composite_crd

    defaulted = clone(subject)
    for version in composite_crd(xrd)["spec"]["versions"]:
        if version["name"] == kind_of(subject).version:
            apply_defaults(defaulted, version["schema"]["openAPIV3Schema"])
    return defaulted


def _check_observed(xr: Obj, observed: list[Obj]) -> None:
    namespace = ref_of(xr).namespace
    for each in observed:
        if is_foreign(each, xr):
            raise Stop(f"observed {ref_of(each)} has a controller that is not the XR, by its uid")
        if namespace and ref_of(each).namespace != namespace:
            raise Stop(f"observed {ref_of(each)} is not in the XR's namespace, {namespace}")


def _written(decision: Decision, of: CompositeType, run: Run) -> Obj:
    xr, ref = decision.xr, ref_of(decision.xr)
    listed = references_to(decision.children, xr)
    bare = {"status": {"conditions": conditions.conditions_of(xr)}}
    ours = [status.RESPONSIVE, conditions.RECONCILE_SUCCESS, status.readiness(decision, run)]
    written = {
        **ref.stub(),
        "spec": of.spec_with({"resourceRefs": listed}),
        # With the pipeline's nulls, which would not be stored.
        "status": status.composed_status(bare, of, run, ours, 0) | status.returned_fields(run),
    }
    return at_fixed_time(written)


def _results(decision: Decision, run: Run, composition: str) -> list[Obj]:
    selected = f"Successfully selected composition: {composition}"
    documents = [result_document("Normal", "SelectComposition", selected)]
    for step, result in run.results:
        message = status.result_message(step, result, run)
        documents.append(result_document(result.severity, result.reason or status.REASON, message))
    return documents + [
        result_document("Normal", status.REASON, f'Composed resource "{name}" is not yet ready')
        for name, child in sorted(decision.children.items())
        if not child.ready
    ]

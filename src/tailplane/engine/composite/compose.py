"""Decides what one XR should consist of. Nothing here writes."""

from msgspec import Struct
from msgspec.structs import replace

from tailplane.api import names
from tailplane.api.errors import Failure, Stop, Wait
from tailplane.api.function import Resource, Result, State
from tailplane.api.merge import changes, merged
from tailplane.api.objects import (
    Kind,
    Obj,
    Ref,
    annotations,
    controller_of,
    dig,
    is_deleting,
    kind_of,
    labels,
    ref_of,
)
from tailplane.api.secrets import secrets_of
from tailplane.engine.capabilities import check_capability
from tailplane.engine.composite.checks import check_conditions, check_nesting, scopes_of
from tailplane.engine.composite.children import child_of
from tailplane.engine.composite.definition import CompositeType
from tailplane.engine.composite.deletion_policy import kept_by, policy_patch
from tailplane.engine.composite.fitting import in_served_shape, pruned
from tailplane.engine.composite.observe import is_foreign, observe, unlisted_children
from tailplane.engine.composite.program import Program, compile_program
from tailplane.engine.composite.revisions import select_revision
from tailplane.engine.pipeline import Run, run_pipeline
from tailplane.engine.protocols import FunctionRunner, Reader
from tailplane.engine.rollout.stage import Stages


class Child(Struct, frozen=True):
    desired: Obj
    current: Obj | None
    ready: bool
    problem: str | None = None
    """Why it cannot be applied."""


class Decision(Struct, frozen=True):
    xr: Obj
    """As it should be stored, before any child is: configured, and listing its children."""
    children: dict[str, Child]
    dropped: list[Obj]
    """Exist, but are no longer composed. They stay in `resourceRefs` until they are going."""


async def choose_program(
    xr: Obj, of: CompositeType, reader: Reader, stages: Stages | None = None
) -> tuple[Obj, Program]:
    """The XR with its Composition and revision chosen, and that revision compiled."""
    fields = await select_revision(xr, of, reader, stages or {})
    name = fields["compositionRevisionRef"]["name"]
    try:
        program = await reader.view(names.COMPOSITION_REVISION.ref(name), compile_program)
    except Stop as problem:
        raise problem.within(f'CompositionRevision "{name}"') from None
    if program is None:
        raise Wait(f'CompositionRevision "{name}" does not exist')
    return merged(xr, {"spec": of.spec_with(fields)}), program


def configured(xr: Obj, of: CompositeType, program: Program) -> Obj:
    """The XR as a pipeline expects to observe it."""
    composes = program.composes
    if composes != of.kind and (of.legacy or composes.kind != of.kind.kind):
        raise Stop(f"its Composition is for {composes}, not for {of.kind}")
    meta = xr["metadata"]
    root = labels(xr).get(names.COMPOSITE) or meta["name"]
    patch: Obj = {"metadata": {"labels": {names.COMPOSITE: root}}}
    if (
        of.legacy
        and program.secrets_namespace
        and not dig(xr, "spec", "writeConnectionSecretToRef")
    ):
        secret = {"name": meta.get("uid", ""), "namespace": program.secrets_namespace}
        patch["spec"] = {"writeConnectionSecretToRef": secret}
    return merged(xr, patch)


async def compose(
    xr: Obj,
    of: CompositeType,
    program: Program,
    run: Run,
    reader: Reader,
    runner: FunctionRunner,
    now: float,
    *,
    fit_to_schemas: bool = True,
) -> Decision:
    """Raises a `Failure` rather than decide on a part. `run` gets what the steps returned.

    Without `fit_to_schemas`, children keep the very shape that the pipeline gave them.
    """
    xr, policy = configured(xr, of, program), kept_by(xr)
    await check_capability(program.steps, "composition", reader)
    xr, observed, scopes = await _run(xr, of, program, run, reader, runner, now)
    children: dict[str, Child] = {}
    for name, desired in run.desired.resources.items():
        seen = observed.resources.get(name)
        try:
            if fit_to_schemas:
                desired = in_served_shape(desired)
            if fit_to_schemas and program.template_names is not None:
                desired = await pruned(f'composed resource "{name}"', desired, run, reader)
            children[name] = await _child(xr, name, desired, seen, scopes, policy, reader)
        except Failure as failure:
            raise failure.within(f'composed resource "{name}"') from failure
        run.results += _namespace_warning(name, desired.resource, xr)
    _refuse_twins(children)
    kept = {ref_of(child.desired).identity for child in children.values()}
    dropped = [
        each.resource
        for each in observed.resources.values()
        if ref_of(each.resource).identity not in kept and not is_deleting(each.resource)
    ]
    if fit_to_schemas and program.template_names is not None:
        composite = await pruned("the XR", run.desired.composite, run, reader)
        run.desired = replace(run.desired, composite=composite)
    if program.template_names is not None:
        xr = merged(xr, _patched_by_templates(run.desired.composite.resource))
    references = references_to(children, xr) + [reference_to(ref_of(each), xr) for each in dropped]
    notes = (annotations(each.resource) for each in observed.resources.values())
    if not all(each.get(names.COMPOSITION_RESOURCE_NAME) for each in notes):
        # Until a child is annotated, only its place in the list says which template it is from.
        listed = of.fields(xr)["resourceRefs"]
        references = listed + [each for each in references if each not in listed]
    xr = merged(xr, {"spec": of.spec_with({"resourceRefs": references})})
    return Decision(xr, children, dropped)


async def _run(
    xr: Obj,
    of: CompositeType,
    program: Program,
    run: Run,
    reader: Reader,
    runner: FunctionRunner,
    now: float,
) -> tuple[Obj, State, dict[Kind, bool]]:
    """The XR, what the pipeline observed, and the scopes of the kinds that it returned.

    `kubectl replace` takes an XR's references away. Only the pipeline can tell which kinds to look
    among, so it runs again with each child that is found.
    """
    may_have_lost = "status" in xr and not of.fields(xr).get("resourceRefs")
    positional = program.template_names or ()
    while True:
        fields = of.fields(xr)
        observed = await observe(xr, fields, reader, legacy=of.legacy, positional=positional)
        run.secrets += secrets_of(observed)
        await run_pipeline(program.steps, observed, run, reader, runner, now)
        run.secrets += secrets_of(run.desired)
        check_conditions(run.desired.composite.resource)
        if run.desired.resources and not observed.resources:
            await check_nesting(xr, reader)
        scopes = await scopes_of(run.desired.resources, reader)
        if not (may_have_lost and (found := await unlisted_children(xr, fields, scopes, reader))):
            return xr, observed, scopes
        references = [*(fields.get("resourceRefs") or ()), *(reference_to(it, xr) for it in found)]
        xr = merged(xr, {"spec": of.spec_with({"resourceRefs": references})})
        run.start_over()


def spec_patch(before: Obj, after: Obj) -> Obj:
    """The merge patch that stores a decided XR."""
    return changes(before, {key: after[key] for key in ("metadata", "spec") if key in after})


async def _child(
    xr: Obj,
    name: str,
    wanted: Resource,
    seen: Resource | None,
    scopes: dict[Kind, bool],
    policy: str | None,
    reader: Reader,
) -> Child:
    kind = kind_of(wanted.resource)
    current = seen.resource if seen else None
    desired = child_of(xr, name, wanted.resource, current, namespaced=scopes[kind])
    if policy:
        given = desired["spec"] if isinstance(desired.get("spec"), dict) else ()
        desired = merged(desired, await policy_patch(desired, policy, given, reader) or {})
    if current is None or kind_of(current) != kind:
        current = await reader.get(ref_of(desired))
    problem = None
    if current and is_foreign(current, xr) and (owner := controller_of(current)):
        problem = f'{ref_of(current)} is controlled by {owner["kind"]} "{owner["name"]}"'
    return Child(desired, current, bool(wanted.ready) and not problem, problem)


def _refuse_twins(children: dict[str, Child]) -> None:
    """Two names for one object would overwrite each other for ever."""
    names_by_object: dict[tuple[str, ...], str] = {}
    for name in sorted(children):
        ref = ref_of(children[name].desired)
        if (other := names_by_object.setdefault(ref.identity, name)) != name:
            children[name] = replace(children[name], problem=f'{ref} is "{other}" already')


def _namespace_warning(name: str, desired: Obj, xr: Obj) -> list[tuple[str, Result]]:
    asked, given = dig(desired, "metadata", "namespace"), xr["metadata"].get("namespace")
    if not asked or not given or asked == given:
        return []
    message = (
        f'cannot create composed resource "{name}" in namespace "{asked}", '
        f'using XR namespace "{given}" instead'
    )
    return [("", Result("Warning", message, "NamespaceOverridden"))]


def _patched_by_templates(composite: Obj) -> Obj:
    """Resources mode, unlike a pipeline, may also write the XR's spec, labels and annotations."""
    metadata = {key: dig(composite, "metadata", key) or {} for key in ("labels", "annotations")}
    present = {key: value for key, value in metadata.items() if value}
    return {"metadata": present, "spec": composite.get("spec") or {}}


def references_to(children: dict[str, Child], xr: Obj) -> list[Obj]:
    references = (reference_to(ref_of(child.desired), xr) for child in children.values())
    return sorted(references, key=lambda each: "".join(each.values()))


def reference_to(ref: Ref, xr: Obj) -> Obj:
    """A namespaced XR composes only in its own namespace, and does not name that."""
    return (ref.type.ref(ref.name) if xr["metadata"].get("namespace") else ref).as_reference()

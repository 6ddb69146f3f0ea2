"""One attempt at an Operation: what its pipeline wants applied, and the status that results."""

from collections.abc import Iterable

from tailplane.api import conditions
from tailplane.api.conditions import Condition
from tailplane.api.errors import Failure, Stop
from tailplane.api.function import State
from tailplane.api.objects import Kind, Obj, Ref, dig, kind_of
from tailplane.api.redaction import value_redactor
from tailplane.api.secrets import secrets_in
from tailplane.engine import capabilities
from tailplane.engine.composite.children import check_shape
from tailplane.engine.composite.status import reportable
from tailplane.engine.pipeline import Run, read_steps, run_pipeline
from tailplane.engine.protocols import FunctionRunner, Reader

OPERATION = Kind("ops.crossplane.io/v1alpha1", "Operation")
SUCCEEDED = "Succeeded"
RUNNING = Condition(SUCCEEDED, "Unknown", "PipelineRunning")
RESULT_REASON = "RunPipelineStep"
DEFAULT_RETRY_LIMIT = 5
_VALID = Condition("ValidPipeline", "True", "ValidPipeline")
_SUCCESS = [_VALID, conditions.RECONCILE_SUCCESS, Condition(SUCCEEDED, "True", "PipelineSuccess")]


def is_finished(operation: Obj) -> bool:
    return dig(conditions.find(operation, SUCCEEDED), "status") in ("True", "False")


def failures(operation: Obj) -> int:
    return dig(operation, "status", "failures") or 0


async def desired_by(
    operation: Obj, run: Run, reader: Reader, runner: FunctionRunner, now: float
) -> dict[str, Obj]:
    """The resources to apply, in the order of their names. One malformed one fails them all."""
    steps = read_steps(operation["spec"]["pipeline"])
    await capabilities.check_capability(steps, "operation", reader)
    try:
        await run_pipeline(steps, State(), run, reader, runner, now)
    finally:
        run.secrets += secrets_in(each.resource for each in run.desired.resources.values())
    desired = {name: run.desired.resources[name].resource for name in sorted(run.desired.resources)}
    for name, resource in desired.items():
        try:
            check_shape(resource)
            if not dig(resource, "metadata", "name"):
                raise Stop("metadata.name is missing")
        except Stop as problem:
            raise problem.within(f'desired resource "{name}"') from None
    return desired


def status_after(
    operation: Obj, run: Run, applied: Iterable[Ref], failure: Failure | None, now: float
) -> Obj:
    """Outputs and applied resources add to those of earlier attempts."""
    before = operation.get("status") or {}
    outputs = {each["step"]: each for each in before.get("pipeline") or ()}
    for step, output in run.outputs.items():
        outputs[step] = {"step": step, "output": value_redactor(run.secrets)(output)}
    refs = {*applied, *map(_ref, before.get("appliedResourceRefs") or ())}
    count = failures(operation) + (failure is not None)
    updates = _after_failure(operation, failure, run) if failure else _SUCCESS
    status = conditions.status_with(operation, updates, now) | {
        "pipeline": list(outputs.values()),
        "appliedResourceRefs": [ref.as_reference() for ref in sorted(refs)],
        "failures": count,
    }
    return {key: value for key, value in status.items() if value}


def giving_up(operation: Obj, failed: int, cause: str = "") -> list[Condition]:
    """The final conditions if so many failures reach the limit, and otherwise none."""
    limit = operation["spec"].get("retryLimit", DEFAULT_RETRY_LIMIT)
    if failed < limit:
        return []
    message = f"failure limit of {limit} reached" + (f": {cause}" if cause else "")
    return [conditions.RECONCILE_SUCCESS, Condition(SUCCEEDED, "False", "PipelineError", message)]


def _after_failure(operation: Obj, failure: Failure, run: Run) -> list[Condition]:
    cause, validity = reportable(str(failure), run), _VALID
    if failure.reason == capabilities.MISSING:
        validity = Condition(_VALID.type, "False", failure.reason, cause)
    final = giving_up(operation, failures(operation) + 1, cause)
    return [validity, *(final or [conditions.reconcile_error(cause)])]


def _ref(reference: Obj) -> Ref:
    return kind_of(reference).ref(reference["name"], reference.get("namespace", ""))

"""Runs the steps of a function pipeline, answering each step's requirements."""

from collections.abc import Iterable, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from tailplane.api.errors import Failure, Stop, Wait
from tailplane.api.function import (
    Condition,
    Function,
    Request,
    Requirements,
    ResourceSelector,
    Response,
    Result,
    SchemaSelector,
    State,
)
from tailplane.api.objects import SECRET, Kind, Obj, Ref
from tailplane.api.secrets import secret_data, secrets_in
from tailplane.engine.protocols import FunctionRunner, Reader, Step

MAX_REQUIREMENT_ROUNDS = 5
_NOTHING = Requirements()


class PipelineStep(Struct, frozen=True):
    name: str
    function: str | Function
    """The name of a Function, or what Resources mode was compiled to."""
    input: Obj | None = None
    credentials: dict[str, Ref] = {}
    requirements: Requirements = _NOTHING


class Run(Struct):
    """What the steps have produced so far. It is filled in even when a step fails."""

    desired: State = State()
    states: list[tuple[str, State]] = []
    """What was desired after each step."""
    context: Obj = {}
    results: list[tuple[str, Result]] = []
    conditions: list[Condition] = []
    outputs: dict[str, Obj] = {}
    ttl: float | None = None
    secrets: list[bytes] = []
    """Every secret value that a step was given, to be kept out of what is reported."""

    def start_over(self) -> None:
        fresh = Run(secrets=self.secrets)
        for field in self.__struct_fields__:
            setattr(self, field, getattr(fresh, field))


def read_steps(pipeline: Iterable[Obj]) -> tuple[PipelineStep, ...]:
    """From the `spec.pipeline` of a Composition or an Operation."""
    return tuple(
        PipelineStep(
            step["step"],
            step["functionRef"]["name"],
            step.get("input"),
            {
                each["name"]: SECRET.ref(secret["name"], secret.get("namespace", ""))
                for each in step.get("credentials") or ()
                if each.get("source") == "Secret" and (secret := each.get("secretRef"))
            },
            _declared_requirements(step.get("requirements") or {}),
        )
        for step in pipeline
    )


def _declared_requirements(declared: Obj) -> Requirements:
    return Requirements(
        resources={
            each["requirementName"]: ResourceSelector(
                each["apiVersion"],
                each["kind"],
                each.get("name"),
                each.get("matchLabels"),
                each.get("namespace"),
            )
            for each in declared.get("requiredResources") or ()
        },
        schemas={
            each["requirementName"]: SchemaSelector(each["apiVersion"], each["kind"])
            for each in declared.get("requiredSchemas") or ()
        },
    )


async def run_pipeline(
    steps: Sequence[PipelineStep],
    observed: State,
    run: Run,
    reader: Reader,
    runner: FunctionRunner,
    now: float,
) -> None:
    """Raises a `Failure` that names the step. A failed look-up is never an empty answer."""
    for step in steps:
        request = Request(observed, run.desired, step.input, run.context, now=now)
        try:
            response = await _run_step(step, request, run, reader, runner)
        except Failure as failure:
            raise failure.within(f'cannot run pipeline step "{step.name}"') from failure
        _take(step.name, response, run)


def _take(step: str, response: Response, run: Run) -> None:
    run.desired, run.context = response.desired, response.context
    run.states.append((step, response.desired))
    run.conditions += response.conditions
    if response.output is not None:
        run.outputs[step] = response.output
    if response.ttl:
        run.ttl = min(response.ttl, run.ttl or response.ttl)
    for result in response.results:
        if result.severity == "Fatal":
            message = f'pipeline step "{step}" returned a fatal result: {result.message}'
            raise Wait(message, reason="FatalResult")
        run.results.append((step, result))


async def _run_step(
    step: PipelineStep, request: Request, run: Run, reader: Reader, runner: FunctionRunner
) -> Response:
    call: Step
    if isinstance(step.function, str):
        call = await runner.prepare(step.function, step.input)
    else:
        call = partial(_call, step.function)
    if step.credentials:
        request = replace(request, credentials=await _credentials(step, run, reader))
    declared = request = await _answer(step.requirements, request, run, reader)
    answered = _NOTHING
    for _ in range(MAX_REQUIREMENT_ROUNDS + 1):
        response = await call(request)
        fatal = any(result.severity == "Fatal" for result in response.results)
        if fatal or response.requirements == answered:
            return response
        answered = response.requirements
        request = await _answer(answered, replace(declared, context=response.context), run, reader)
    raise Stop(f"its requirements still changed after {MAX_REQUIREMENT_ROUNDS} rounds")


async def _call(function: Function, request: Request) -> Response:
    return function(request)


async def _credentials(step: PipelineStep, run: Run, reader: Reader) -> dict[str, dict[str, bytes]]:
    found = {}
    for name, ref in step.credentials.items():
        if (secret := await reader.get(ref)) is None:
            raise Wait(f'credential "{name}": {ref} does not exist')
        found[name] = secret_data(secret)
        run.secrets += found[name].values()
    return found


async def _answer(asked: Requirements, request: Request, run: Run, reader: Reader) -> Request:
    if asked == _NOTHING:
        return request
    resources = {name: await _fetch(each, run, reader) for name, each in asked.resources.items()}
    extra = {name: await _fetch(each, run, reader) for name, each in asked.extra_resources.items()}
    schemas = {
        name: await reader.schema(Kind(each.api_version, each.kind))
        for name, each in asked.schemas.items()
    }
    return replace(
        request,
        required_resources=request.required_resources | resources,
        extra_resources=extra,
        required_schemas=request.required_schemas | schemas,
    )


async def _fetch(selector: ResourceSelector, run: Run, reader: Reader) -> list[Obj]:
    kind = Kind(selector.api_version, selector.kind)
    if selector.match_name is None:
        found = await reader.select(kind, selector.match_labels or {}, selector.namespace)
    else:
        ref = kind.ref(selector.match_name, selector.namespace or "")
        found = [obj] if (obj := await reader.get(ref) or await reader.confirm(ref)) else []
    run.secrets += secrets_in(found)
    return found

"""function-environment-configs: merges EnvironmentConfigs into the context's environment."""

from typing import Literal

from tailplane.api import fieldpath
from tailplane.api.errors import Stop
from tailplane.api.function import Function, Request, Requirements, Response
from tailplane.api.merge import overlaid
from tailplane.api.objects import Kind, Obj, ref_of
from tailplane.functions.inputs import Input, Part, about, decode, required
from tailplane.functions.selection import Policy, Reference, Selection, Selector
from tailplane.functions.values import ENVIRONMENT_KEY, environment_in, typed_environment

ENVIRONMENT_CONFIG = Kind("apiextensions.crossplane.io/v1beta1", "EnvironmentConfig")


class _Selector(Selector, frozen=True):
    mode: Literal["Single", "Multiple"] = "Single"


class _Source(Part, frozen=True):
    type: Literal["Reference", "Selector"] = "Reference"
    ref: Reference | None = None
    selector: _Selector | None = None
    to_field_path: str = ""


class Spec(Part, frozen=True):
    default_data: Obj = {}
    environment_configs: list[_Source] | None = None
    policy: Policy = Policy()


class _Input(Input, frozen=True):
    spec: Spec = Spec()


def prepare(step_input: Obj | None) -> Function:
    return EnvironmentConfigs(decode(step_input, _Input).spec, v1=False)


class EnvironmentConfigs:
    """Only with `v1` is the default data set even when there is nothing to select."""

    def __init__(self, spec: Spec, *, v1: bool) -> None:
        self._spec = spec
        self._v1 = v1
        self._sources = []
        for index, source in enumerate(spec.environment_configs or ()):
            subject = f"environmentConfigs[{index}]"
            with about(subject):
                by_name = source.type == "Reference"
                by = (
                    required(source.ref, "ref")
                    if by_name
                    else required(source.selector, "selector")
                )
                selection = Selection(ENVIRONMENT_CONFIG, by)
            self._sources.append((f"environment-config-{index}", subject, source, selection))

    def __call__(self, request: Request) -> Response:
        wanted = {}
        data = environment_in(request.context)
        for key, subject, source, selection in self._sources:
            with about(subject):
                xr = request.observed.composite.resource
                if selector := selection.requirement(xr, v1=self._v1):
                    wanted[key] = selector
                if key in request.required_resources:
                    for config in self._choose(source, selection, request.required_resources[key]):
                        data = overlaid(data, self._data(config, source))
        context = request.context
        if self._v1 or (self._spec.environment_configs is not None and request.required_resources):
            environment = typed_environment(overlaid(self._spec.default_data, data))
            context = {**context, ENVIRONMENT_KEY: environment}
        return Response(request.desired, context, requirements=Requirements(wanted))

    def _choose(self, source: _Source, selection: Selection, found: list[Obj]) -> list[Obj]:
        if source.type == "Selector" and source.selector and source.selector.mode == "Single":
            if len(found) != 1:
                raise Stop(f"expected exactly one EnvironmentConfig to match, got {len(found)}")
            return found
        return selection.choose(found, self._spec.policy)

    def _data(self, config: Obj, source: _Source) -> Obj:
        if source.to_field_path:
            placed: Obj = {}
            fieldpath.put(placed, fieldpath.parse(source.to_field_path), config.get("data"))
            return placed
        data = config.get("data") or {}
        if not isinstance(data, dict) or not (self._v1 or "data" in config):
            raise Stop(f"{ref_of(config)} has no data")
        return data

"""From `forProvider` and `initProvider` to the parameters that a provider enforces."""

from collections.abc import Iterable, Mapping
from typing import Any

from tailplane.api import fieldpath
from tailplane.api.fieldpath import Path
from tailplane.api.objects import Obj, clone


def with_initial(given: Obj, initial: Obj) -> tuple[Obj, list[Path]]:
    """`given` over `initial`, and the paths that only `initial` sets."""
    only_initial: list[Path] = []

    def merge(value: Any, fallback: Any, path: Path) -> Any:
        if value is None and fallback is not None:
            only_initial.append(path)
            return fallback
        if isinstance(value, dict) and isinstance(fallback, dict):
            merged = {key: merge(value.get(key), fallback[key], (*path, key)) for key in fallback}
            return {**value, **merged}
        if isinstance(value, list) and isinstance(fallback, list):
            pairs = enumerate(zip(value, fallback, strict=False))
            return [merge(*pair, (*path, at)) for at, pair in pairs] + value[len(fallback) :]
        return value

    return merge(given, initial, ()), only_initial


def is_within(path: Path, roots: Iterable[Path]) -> bool:
    return any(path[: len(root)] == root for root in roots)


def as_observed(parameters: Obj, observed: Obj, paths: Iterable[Path]) -> Obj:
    """A copy that asks for no change at `paths`."""
    result = clone(parameters)
    for path in paths:
        if (value := fieldpath.find(observed, path)) is not None:
            fieldpath.put(result, path, value)
    return result


def late_values(parameters: Obj, defaults: Mapping[str, Any]) -> dict[Path, Any]:
    """The defaults for fields that nobody has set. An empty value that was written is set."""
    found = {fieldpath.parse(text): value for text, value in defaults.items()}
    return {
        path: value
        for path, value in found.items()
        if value not in (None, "", [], {}) and _is_vacant(parameters, path)
    }


def _is_vacant(parameters: Obj, path: Path) -> bool:
    value: Any = parameters
    for depth, segment in enumerate(path):
        if isinstance(segment, int):
            if not isinstance(value, list) or segment >= len(value):
                return False
        elif not isinstance(value, dict):
            return False
        elif segment not in value:
            return not is_in_list(path[depth:])
        value = value[segment]
    return False


def is_in_list(path: Path) -> bool:
    """Lists are applied whole, so writing into one would fight with whoever applies it."""
    return any(isinstance(segment, int) for segment in path)

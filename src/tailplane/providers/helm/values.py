"""A release's values and patches, put together from all their sources."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tailplane.api import fieldpath
from tailplane.api.errors import Stop
from tailplane.api.fieldpath import Path
from tailplane.api.merge import overlaid
from tailplane.api.objects import Obj, clone, scalars_in
from tailplane.engine.external import Resource
from tailplane.providers.helm.sources import patch_sources, set_source, values_sources

_SEGMENT = r"(?:[^\\.\[=,]|\\.)+"
_NAME = re.compile(rf"{_SEGMENT}(?:\[\d{{1,5}}\]|\.{_SEGMENT})*", re.DOTALL)
_PARTS = re.compile(rf"\[(\d+)\]|\.?({_SEGMENT})", re.DOTALL)
_WORDS = {"true": True, "false": False, "null": None}
_MOST_PLACES = 20_000
_LONGEST_NAME = 100
_PATCH_FIELDS = {"patch", "target", "options"}


@dataclass
class Values:
    tree: Obj = field(default_factory=dict)
    patches: list[Obj] = field(default_factory=list)
    secrets: list[bytes] = field(default_factory=list)
    """Each value that came out of a Secret."""
    whole: dict[Path, int] = field(default_factory=dict)
    """What `set` gave as integers. From a file, Helm would read them as floats."""
    places: int = 0
    """The most keys and list items that `set` has made so far: an index pads its list."""

    def integer_flags(self) -> list[str]:
        return [
            f"--set={_spelled(path)}={number}"
            for path, number in self.whole.items()
            if repr(fieldpath.find(self.tree, path)) == repr(number)
        ]


def values_of(resource: Resource) -> Values:
    """A null stays among them: it tells Helm to drop the chart's default."""
    parameters, values = resource.parameters, Values()
    for source in values_sources(parameters):
        document = source.document(resource)
        values.tree = overlaid(values.tree, document)
        values.secrets += _leaves(document) if source.is_secret else ()
    values.tree = clone(overlaid(values.tree, parameters.get("values") or {}))
    for index, assignment in enumerate(parameters.get("set") or ()):
        try:
            _assign(values, resource, index, assignment)
        except fieldpath.PathError as error:
            raise error.within(f"spec.forProvider.set[{index}]") from None
    for source in patch_sources(parameters):
        patches = source.document(resource).get("patches") or []
        if not isinstance(patches, list) or not all(map(_is_inline_patch, patches)):
            raise Stop(f"spec.{source.field}: each of patches takes only patch, target and options")
        values.patches += patches
        values.secrets += _leaves([each["patch"] for each in patches]) if source.is_secret else ()
    return values


def parse_name(name: str) -> Path:
    r"""As `helm --set`: `a.b[0].c`, with `\.` for a dot in a key."""
    if not _NAME.fullmatch(name):
        raise fieldpath.PathError(f"{name!r} is not a name such as a.b[0].c")
    return tuple(int(index) if index else _unescaped(key) for index, key in _PARTS.findall(name))


def parse_value(text: str) -> Any:
    """As `helm --set`, except that a comma outside a list is text: it starts no second name."""
    if listed := re.fullmatch(r"\{((?:[^\\}]|\\.)*)\}", text, re.DOTALL):
        return [
            _typed(_unescaped(each)) for each in re.findall(r"((?:[^\\,]|\\.)*),", f"{listed[1]},")
        ]
    return _typed(_unescaped(text))


def _assign(values: Values, resource: Resource, index: int, assignment: Obj) -> None:
    source, path = set_source(index, assignment), parse_name(assignment["name"])
    values.places += sum(each + 1 if isinstance(each, int) else 1 for each in path)
    if len(path) > _LONGEST_NAME or values.places > _MOST_PLACES:
        raise fieldpath.PathError(
            f"a name may have {_LONGEST_NAME} parts, and all together may make "
            f"{_MOST_PLACES} keys and list items"
        )
    text = source.text(resource) if source else assignment.get("value")
    if not text:
        if source and source.given[source.choice or ""].get("optional"):
            return
        raise Stop(f"spec.forProvider.set[{index}] has no value")
    # A password stays as it is, whatever it looks like.
    value = _WORDS.get(text, text) if source and source.is_secret else parse_value(text)
    fieldpath.put(values.tree, path, value)
    items = enumerate(value) if isinstance(value, list) else ()
    for at, each in [(path, value), *(((*path, position), item) for position, item in items)]:
        if type(each) is int:
            values.whole[at] = each


def _typed(text: str) -> Any:
    if re.fullmatch(r"0|(?!0)[-+]?[0-9]{1,19}", text) and abs(int(text)) < 2**63:
        return int(text)
    return _WORDS.get(text.lower(), text)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.DOTALL)


def _spelled(path: Path) -> str:
    parts = (
        f"[{each}]" if isinstance(each, int) else "." + re.sub(r"([\\.\[=,])", r"\\\1", each)
        for each in path
    )
    return "".join(parts)[1:]


def _leaves(value: Any) -> Iterator[bytes]:
    return (str(each).encode() for each in scalars_in(value) if not isinstance(each, bool))


def _is_inline_patch(patch: Any) -> bool:
    """With `path`, kustomize would read a file or a URL."""
    return isinstance(patch, dict) and "patch" in patch and patch.keys() <= _PATCH_FIELDS

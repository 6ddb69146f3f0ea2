"""What a package holds: one object that describes it, and the objects that it installs."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from tailplane.api.errors import Failure, Stop
from tailplane.api.manifests import Manifest, objects_in
from tailplane.api.names import COMPOSITION, CRD, XRD
from tailplane.api.objects import Kind, Obj, Ref, annotations, kind_of, labels, ref_of
from tailplane.api.types.base import Model, parse
from tailplane.api.yamltext import YamlError, load_documents
from tailplane.packages.reference import parse_reference
from tailplane.packages.versions import check_constraint, is_digest

STREAM_FILE = "package.yaml"
META_GROUP = "meta.pkg.crossplane.io"

_RESERVED = re.compile(
    r".*\.(k8s\.io|kubernetes\.io|tailplane\.io|(apiextensions|ops|pkg|protection)\.crossplane\.io)"
)
_ADMISSION = "admissionregistration.k8s.io/v1"
_EXTENSIONS = "apiextensions.crossplane.io/v1alpha1"
WEBHOOKS = tuple(Kind(_ADMISSION, f"{of}WebhookConfiguration") for of in ("Mutating", "Validating"))
ALLOWED = {
    "Configuration": (
        XRD,
        COMPOSITION,
        Kind(_EXTENSIONS, "ManagedResourceActivationPolicy"),
        *(Kind("ops.crossplane.io/v1alpha1", f"{of}Operation") for of in ("", "Cron", "Watch")),
    ),
    "Provider": (CRD, Kind(_EXTENSIONS, "ManagedResourceDefinition"), *WEBHOOKS),
    "Function": (CRD,),
}
"""The kinds that each kind of package may hold, in any version."""


class Dependency(NamedTuple):
    kind: str
    source: str
    constraint: str
    """A range of versions, or a digest."""


class Contents(Struct, frozen=True):
    kind: str
    name: str
    labels: dict[str, str]
    crossplane: str
    """The range of Crossplane's versions that it asks for, if any."""
    capabilities: list[str]
    dependencies: tuple[Dependency, ...]
    objects: list[tuple[Ref, msgspec.Raw]]
    """As JSON, since a provider's take several times the memory once they are decoded."""

    def can(self, capability: str) -> bool:
        return any(_letters(each) == _letters(capability) for each in self.capabilities)


class _DependsOn(Model, frozen=True):
    version: str
    kind: Literal["Configuration", "Provider", "Function"] | None = None
    package: str | None = None
    configuration: str | None = None
    provider: str | None = None
    function: str | None = None


class _Range(Model, frozen=True):
    version: str


class _MetaSpec(Model, frozen=True):
    crossplane: _Range | None = None
    depends_on: list[_DependsOn] | None = None
    capabilities: list[str] | None = None


class _Metadata(Model, frozen=True):
    name: str
    labels: dict[str, str] | None = None


class _Meta(Model, frozen=True):
    kind: Literal["Configuration", "Provider", "Function"]
    metadata: _Metadata
    spec: _MetaSpec | None = None


def read_stream(stream: bytes) -> Contents:
    try:
        documents = load_documents(stream)
    except YamlError as error:
        raise Stop(f"{STREAM_FILE}:{error.line}: invalid YAML: {error.problem}") from None
    return read_contents(
        each for line, value in documents for each in objects_in(value, f"{STREAM_FILE}:{line}")
    )


def is_meta(manifest: Manifest) -> bool:
    return kind_of(manifest.obj).group == META_GROUP


def read_contents(manifests: Iterable[Manifest]) -> Contents:
    """Raises `Stop`, naming the object, for whatever a package may not hold."""
    manifests = list(manifests)
    if len(metas := list(filter(is_meta, manifests))) != 1:
        found = " and ".join(each.source for each in metas) or "none"
        raise Stop(f"a package needs one object of {META_GROUP}, as in crossplane.yaml: {found}")
    try:
        meta = parse(metas[0].obj, _Meta)
        spec = meta.spec or _MetaSpec()
        dependencies = tuple(map(_dependency, spec.depends_on or ()))
        if spec.crossplane:
            check_constraint(spec.crossplane.version)
    except Failure as failure:
        raise failure.within(metas[0].source) from None
    composes = meta.kind == "Function" and spec.capabilities is None
    return Contents(
        kind=meta.kind,
        name=meta.metadata.name,
        labels=meta.metadata.labels or {},
        crossplane=spec.crossplane.version if spec.crossplane else "",
        capabilities=["composition"] if composes else spec.capabilities or [],
        dependencies=dependencies,
        objects=_objects(meta.kind, [each for each in manifests if not is_meta(each)]),
    )


def _dependency(given: _DependsOn) -> Dependency:
    forms = [
        (given.kind, given.package),
        ("Configuration", given.configuration),
        ("Provider", given.provider),
        ("Function", given.function),
    ]
    for kind, image in forms:
        if kind and image:
            if not is_digest(given.version):
                check_constraint(given.version)
            return Dependency(kind, parse_reference(image).source, given.version)
    raise Stop("spec.dependsOn: give kind and package, or configuration, provider or function")


def _objects(package_kind: str, manifests: list[Manifest]) -> list[tuple[Ref, msgspec.Raw]]:
    allowed = [each.identity for each in ALLOWED[package_kind]]
    seen: dict[object, str] = {}
    objects = []
    for manifest in manifests:
        ref = ref_of(manifest.obj)._replace(namespace="")
        if ref.type.identity not in allowed:
            kinds = ", ".join(kind for _, kind in allowed)
            raise Stop(f"{manifest}: a {package_kind} may hold only {kinds}")
        if not ref.name:
            raise Stop(f"{manifest}: metadata.name is missing")
        if ref.identity in seen:
            raise Stop(f"{manifest}: it is also at {seen[ref.identity]}")
        seen[ref.identity] = manifest.source
        # A Provider gets rights to the kinds that it defines, so they must be its own.
        if package_kind != "Configuration" and _RESERVED.fullmatch(ref.name):
            raise Stop(f"{manifest}: its group belongs to the control plane")
        objects.append((ref, msgspec.Raw(msgspec.json.encode(_bare(manifest.obj)))))
    return objects


def _bare(obj: Obj) -> Obj:
    metadata = {"name": ref_of(obj).name, "labels": labels(obj), "annotations": annotations(obj)}
    return {key: value for key, value in obj.items() if key != "status"} | {"metadata": metadata}


def _letters(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())

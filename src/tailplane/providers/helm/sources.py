"""The ConfigMaps and Secrets that a Release reads."""

from collections.abc import Iterator
from typing import NamedTuple

from tailplane.api import yamltext
from tailplane.api.errors import Stop, Wait
from tailplane.api.names import CONFIG_MAP
from tailplane.api.objects import SECRET, Obj, dig, ref_of
from tailplane.api.secrets import secret_data
from tailplane.engine.external import Need, Resource

_KINDS = {"secretKeyRef": SECRET, "configMapKeyRef": CONFIG_MAP}
PULL_SECRET = "forProvider.chart.pullSecretRef"


class Source(NamedTuple):
    field: str
    """Below `spec`."""
    given: Obj
    default_key: str

    @property
    def is_secret(self) -> bool:
        return "secretKeyRef" in self.given

    @property
    def choice(self) -> str | None:
        return next((key for key in _KINDS if key in self.given), None)

    def text(self, resource: Resource) -> str:
        """Empty for one that is optional and missing."""
        if self.choice is None:
            raise Stop(f"spec.{self.field} needs configMapKeyRef or secretKeyRef")
        selector, found = self.given[self.choice], resource.objects.get(self.field, {})
        key = selector.get("key") or self.default_key
        data = secret_data(found) if self.is_secret else found.get("data") or {}
        if key not in data and not selector.get("optional"):
            raise Wait(f"spec.{self.field}: {selector['name']} has no key {key!r}")
        value = data.get(key, "")
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def document(self, resource: Resource) -> Obj:
        try:
            found = yamltext.load(self.text(resource)) or {}
        except yamltext.YamlError as error:
            cause = "" if self.is_secret else f": {error}"
            raise Stop(f"spec.{self.field} is not valid YAML{cause}") from None
        if not isinstance(found, dict):
            raise Stop(f"spec.{self.field} must be a YAML map")
        return found


def values_sources(parameters: Obj) -> list[Source]:
    return _listed(parameters, "valuesFrom", "values.yaml")


def patch_sources(parameters: Obj) -> list[Source]:
    return _listed(parameters, "patchesFrom", "patch.yaml")


def set_source(index: int, assignment: Obj) -> Source | None:
    given = assignment.get("valueFrom")
    return None if given is None else Source(f"forProvider.set[{index}].valueFrom", given, "value")


def needs_of(obj: Obj) -> Iterator[Need]:
    parameters, own = dig(obj, "spec", "forProvider") or {}, ref_of(obj).namespace
    assigned = (set_source(*each) for each in enumerate(parameters.get("set") or ()))
    for source in (*values_sources(parameters), *patch_sources(parameters), *assigned):
        if source and source.choice:
            selector = source.given[source.choice]
            ref = _KINDS[source.choice].ref(selector["name"], own or selector.get("namespace", ""))
            yield Need(source.field, ref, "data", optional=bool(selector.get("optional")))
    if name := dig(parameters, "chart", "pullSecretRef", "name"):
        namespace = own or parameters["chart"]["pullSecretRef"].get("namespace", "")
        yield Need(PULL_SECRET, SECRET.ref(name, namespace), "data")


def pull_credentials(resource: Resource) -> tuple[str, str] | None:
    if (secret := resource.objects.get(PULL_SECRET)) is None:
        return None
    data = secret_data(secret)
    if not (data.get("username") and data.get("password")):
        raise Wait(f"spec.{PULL_SECRET}: {ref_of(secret)} needs the keys username and password")
    return data["username"].decode(errors="replace"), data["password"].decode(errors="replace")


def _listed(parameters: Obj, field: str, default_key: str) -> list[Source]:
    listed = enumerate(parameters.get(field) or ())
    return [Source(f"forProvider.{field}[{index}]", each, default_key) for index, each in listed]

"""Fits what a pipeline returned to the schemas that the API server holds it to."""

from msgspec.structs import replace

from tailplane.api.fieldpath import show
from tailplane.api.function import Resource, Result
from tailplane.api.objects import clone, kind_of
from tailplane.api.text import some_of
from tailplane.engine.pipeline import Run
from tailplane.engine.protocols import Reader
from tailplane.schema.validation.structure import prune


def in_served_shape(desired: Resource) -> Resource:
    if ".upbound.io/" not in desired.resource["apiVersion"]:
        return desired
    from tailplane.schema.plugin.singletons import as_served

    return replace(desired, resource=as_served(desired.resource))


async def pruned(subject: str, desired: Resource, run: Run, reader: Reader) -> Resource:
    """Crossplane v1 wrote in a way that drops unknown fields, and its Compositions count on it."""
    resource = clone(desired.resource)
    schema = await reader.schema(kind_of(resource))
    if not schema or not (removed := prune(resource, schema)):
        return desired
    fields = some_of(map(show, removed))
    message = f"{subject}: left out what {resource['kind']} lacks: {fields}"
    run.results.append(("", Result("Warning", message, "UnknownField")))
    return replace(desired, resource=resource)

"""Keeps a Helm release as its Release says. Only changes start a process."""

import time
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from tailplane.api.dns import is_dns_label, is_dns_subdomain
from tailplane.api.errors import Failure, Retry, Stop, Wait
from tailplane.api.objects import Obj, annotations, is_deleting, kind_of, ref_of
from tailplane.engine.external import (
    TAG_PREFIX,
    Change,
    External,
    FieldChange,
    Observation,
    Outcome,
    Resource,
)
from tailplane.providers.cluster.details import read_details
from tailplane.providers.cluster.pool import Cluster
from tailplane.providers.helm.charts import address_of
from tailplane.providers.helm.deploy import Deployer
from tailplane.providers.helm.history import History, read_history
from tailplane.providers.helm.program import Programs
from tailplane.providers.helm.wanted import Step, Wanted, retries_used, timeout_of

_LONGEST_NAME = 53
_LONGEST_DESCRIPTION = 2000


class Releases(External):
    def __init__(self, cluster: Cluster, programs: Programs) -> None:
        self.location = cluster.location
        self._cluster = cluster
        self._programs = programs

    async def observe(self, resource: Resource) -> Observation | None:
        if (history := await self._history(resource)) is None:
            return None
        tags = {key: value for key, value in history.labels.items() if key.startswith(TAG_PREFIX)}
        last = history.last
        facts = {"state": last.info.status, "revision": last.version}
        facts |= {"version": last.chart.metadata.version, "namespace": history.namespace}
        seen = Observation(
            at_provider=resource.observed | facts,
            tags=tags,
            handle=history,
            identity=f"{history.namespace}/{resource.external_name}",
        )
        if is_deleting(resource.obj):
            return seen
        deployed = last.info.status == "deployed"
        details, unready = await read_details(
            resource.obj, partial(self._source, resource, history)
        )
        seen = replace(seen, connection=details, ready=deployed and not unready)
        seen = replace(seen, conditions=unready if deployed else ())
        with suppress(Stop, Wait):  # Inputs that cannot be read are for `plan` to report.
            return _judged(seen, Wanted.of(resource), history)
        return seen

    async def plan(self, resource: Resource, seen: Observation | None) -> Change:
        if seen and is_deleting(resource.obj):
            return Change((FieldChange("labels", seen.tags, resource.tags),))
        namespace, wanted = _checked(resource), Wanted.of(resource)
        if seen is None:
            fields = (
                FieldChange("chart", None, wanted.chart),
                FieldChange("namespace", None, namespace),
            )
            return Change(fields, handle=(wanted, Step.DEPLOY, None))
        history: History = seen.handle
        if history.namespace != namespace:
            return Change((FieldChange("namespace", history.namespace, namespace, immutable=True),))
        if (step := wanted.next_step(history, time.time())) is None:
            return Change()
        again = FieldChange(
            "chart", f"revision {history.last.version} did not deploy", wanted.chart
        )
        return Change(wanted.differences(history) or (again,), handle=(wanted, step, history))

    async def apply(self, resource: Resource, change: Change) -> Outcome:
        if is_deleting(resource.obj):
            await self._untag(resource)
            return Outcome(await self.observe(resource))
        wanted, step, history = change.handle
        deployer = Deployer(self._cluster, self._programs, resource, _namespace(resource))
        error = None
        try:
            await deployer.deploy(wanted, step, history)
        except Failure as failure:
            error = Retry(wanted.redact(str(failure)))
        if resource.parameters.get("takeOwnership") and not error:
            resource = replace(resource, observed={**resource.observed, "ownershipTaken": True})
        seen = await self.observe(resource)
        return Outcome(seen, error, refused=seen is None)

    async def delete(self, resource: Resource, seen: Observation) -> None:
        await Deployer(self._cluster, self._programs, resource, seen.handle.namespace).uninstall()

    async def _history(self, resource: Resource) -> History | None:
        """It is looked for where it last was, too, so that an edit never makes a second one."""
        name = resource.external_name
        for namespace in dict.fromkeys([resource.observed.get("namespace"), _namespace(resource)]):
            if namespace and _is_name(name) and is_dns_label(namespace):
                history = await read_history(self._cluster.client, namespace, name)
                if history and history.last.info.status != "uninstalled":
                    return history
        return None

    async def _untag(self, resource: Resource) -> None:
        history = await self._history(resource)
        for secret in history.secrets if history else ():
            tags = [key for key in secret["metadata"]["labels"] if key.startswith(TAG_PREFIX)]
            await self._cluster.client.patch(secret, {"metadata": {"labels": dict.fromkeys(tags)}})

    async def _source(self, resource: Resource, history: History, detail: Obj) -> Obj:
        own = history.namespace
        namespace = own if ref_of(resource.obj).namespace else detail.get("namespace") or own
        ref = kind_of(detail).ref(detail.get("name", ""), namespace)
        if (found := await self._cluster.client.get(ref)) is None:
            raise Wait(f"{ref} does not exist")
        marks = [
            annotations(found).get(f"meta.helm.sh/release-{key}") for key in ("name", "namespace")
        ]
        if marks != [resource.external_name, own] and not detail.get("skipPartOfReleaseCheck"):
            raise Wait(f"{ref} is not part of the release, and skipPartOfReleaseCheck is not set")
        return found


def _judged(seen: Observation, wanted: Wanted, history: History) -> Observation:
    """With what can be said only in the light of the spec."""
    last, chart = history.last, wanted.chart
    synced, deployed = not wanted.differences(history), last.info.status == "deployed"
    facts = dict(seen.at_provider)
    if synced or deployed:  # Otherwise it may quote a secret that is no longer known.
        facts["releaseDescription"] = wanted.redact(last.info.description)[:_LONGEST_DESCRIPTION]
    status: Obj = {"synced": synced, "failed": 0 if deployed else retries_used(history)}
    defaults = {}
    if synced and deployed:
        facts["digest"], status["patchesSha"] = chart.get("digest"), wanted.patches_digest
        defaults["chart.name"] = last.chart.metadata.name
        if not chart.get("url") and not chart.get("digest"):
            defaults["chart.version"] = last.chart.metadata.version
    facts = {key: value for key, value in facts.items() if value}
    return replace(seen, at_provider=facts, status=status, defaults=defaults)


def _namespace(resource: Resource) -> str:
    return resource.parameters.get("namespace") or ref_of(resource.obj).namespace


def _checked(resource: Resource) -> str:
    """The release's namespace, once all that Helm would refuse has been ruled out."""
    if not _is_name(resource.external_name):
        raise Stop(
            f"{resource.external_name!r} cannot name a release: it takes up to {_LONGEST_NAME} "
            "lower-case letters, digits, dashes and dots; set crossplane.io/external-name"
        )
    if not is_dns_label(namespace := _namespace(resource)):
        raise Stop(f"spec.forProvider.namespace: {namespace!r} is not the name of a namespace")
    address_of(resource.parameters["chart"])
    timeout_of(resource.parameters)
    return namespace


def _is_name(text: str) -> bool:
    return len(text) <= _LONGEST_NAME and is_dns_subdomain(text)

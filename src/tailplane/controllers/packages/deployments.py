"""Runs packages' programs as Deployments."""

from tailplane.api.conditions import Condition, find, is_true
from tailplane.api.errors import Wait
from tailplane.api.names import SYSTEM_NAMESPACE
from tailplane.api.objects import Obj, Ref, controller_of, dig, is_deleting, labels, ref_of
from tailplane.controllers.packages.holdings import Holdings, tied
from tailplane.controllers.packages.names import PULLED
from tailplane.controllers.packages.package import HEALTHY, INSTALLING, installing, unhealthy
from tailplane.controllers.packages.programs import Files, Job, State
from tailplane.controllers.runtime import Runtime
from tailplane.kube.errors import Invalid
from tailplane.kube.wakes import WakingReader
from tailplane.packages.workload import DEPLOYMENT, PORT, parent_label

_ROLLING_OUT = (None, "NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated")


class Deployments:
    def __init__(self, runtime: Runtime, holdings: Holdings) -> None:
        self._runtime = runtime
        self._holdings = holdings

    def hosts(self, job: Job) -> list[str]:
        name = job.workload.service_name
        return [name, f"{name}.{SYSTEM_NAMESPACE}", f"{name}.{SYSTEM_NAMESPACE}.svc"]

    def endpoint(self, job: Job) -> str:
        return f"dns:///{job.workload.service_name}.{SYSTEM_NAMESPACE}:{PORT}"

    def webhook(self, job: Job, path: str) -> Obj:
        name = job.workload.service_name
        return {
            "service": {"name": name, "namespace": SYSTEM_NAMESPACE, "port": PORT, "path": path}
        }

    async def prepare(self, job: Job, reader: WakingReader) -> None:
        deployment = tied(job.workload.deployment("none"), job.package)
        # One that exists under its name is replaced, so its selector must not get in the way.
        deployment["metadata"]["name"] = "tailplane-rehearsal"
        try:
            for obj in (deployment, job.workload.service()):
                await self._runtime.client.apply(obj, dry_run=True)
        except Invalid as refusal:
            raise refusal.within("with its DeploymentRuntimeConfig") from None

    async def run(self, job: Job, files: Files, reader: WakingReader) -> State:
        wanted = job.workload.deployment(files.fingerprint)
        description = f"Runs as {ref_of(wanted)}"
        await self._holdings.ensure(job.package, job.workload.service(), reader)
        old = await self._delete_others(job.package, wanted, reader)
        # Two versions of a provider would both act on each resource.
        if old and (job.package.kind == "Provider" or ref_of(wanted) in old):
            return State(description, installing(f"waiting for the old {old[0]} to stop"))
        return State(description, _health(await self._holdings.ensure(job.package, wanted, reader)))

    async def stop(self, package: Ref, reader: WakingReader) -> None:
        if old := await self._delete_others(package, None, reader):
            raise Wait(f"waiting for {old[0]} to stop", reason=INSTALLING)

    async def forget(self, package: Ref) -> None:
        pass

    async def _delete_others(
        self, package: Ref, wanted: Obj | None, reader: WakingReader
    ) -> list[Ref]:
        """Returns those that are still going. Their selectors also tell the ones of Crossplane."""
        others = [
            each
            for each in await reader.select(DEPLOYMENT, {}, SYSTEM_NAMESPACE)
            if _selector(each).get(parent_label(package.kind)) == package.name
            and (is_deleting(each) or not wanted or not _can_become(each, wanted))
        ]
        for each in others:
            if not is_deleting(each):
                await self._runtime.client.delete(each, "Foreground")
        return list(map(ref_of, others))


def _selector(deployment: Obj) -> Obj:
    return dig(deployment, "spec", "selector", "matchLabels") or {}


def _can_become(deployment: Obj, wanted: Obj) -> bool:
    """An apply would be merged with what Crossplane has set, and the two contradict each other."""
    owner = dig(controller_of(deployment), "apiVersion") or ""
    if PULLED not in labels(deployment) or owner.startswith("pkg.crossplane.io/"):
        return False
    return ref_of(deployment) == ref_of(wanted) and _selector(deployment) == _selector(wanted)


def _health(deployment: Obj) -> Condition:
    ref = ref_of(deployment)
    if dig(deployment, "status", "observedGeneration") != deployment["metadata"]["generation"]:
        return installing(f"{ref} is starting")
    progress = find(deployment, "Progressing") or {}
    if is_true(deployment, "ReplicaFailure"):
        return unhealthy(f"{ref}: {dig(find(deployment, 'ReplicaFailure'), 'message')}")
    if progress.get("status") == "False":
        return unhealthy(f"{ref}: {progress.get('message')}")
    if is_true(deployment, "Available"):
        return HEALTHY
    if progress.get("reason") in _ROLLING_OUT:
        return installing(f"{ref} is starting")
    return unhealthy(f"{ref}: {dig(find(deployment, 'Available'), 'message')}")

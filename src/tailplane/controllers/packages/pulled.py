"""Packages that come from a registry. All is checked before the active revision makes way."""

import msgspec

from tailplane.api.conditions import Condition, find, is_true
from tailplane.api.errors import Stop, Wait
from tailplane.api.merge import merged
from tailplane.api.names import XRD
from tailplane.api.objects import Obj, Ref, dig, ref_of
from tailplane.api.text import some_of
from tailplane.controllers.packages.catalog import Catalog
from tailplane.controllers.packages.definitions import Definitions
from tailplane.controllers.packages.dependencies import Dependencies, check_kind
from tailplane.controllers.packages.deployments import Deployments
from tailplane.controllers.packages.holdings import Holdings, held_by
from tailplane.controllers.packages.lock import dependencies_of
from tailplane.controllers.packages.names import DEFINITION, DEPENDENCIES, DIGEST, PULLED_FINALIZER
from tailplane.controllers.packages.package import HEALTHY, Running, installing, unhealthy
from tailplane.controllers.packages.processes import Processes
from tailplane.controllers.packages.programs import Job, Programs, job_of
from tailplane.controllers.packages.puller import Pulled, Puller
from tailplane.controllers.packages.removal import Removal
from tailplane.controllers.packages.requests import health_of
from tailplane.controllers.packages.revisions import (
    Marks,
    active_of,
    current_of,
    digest_of,
    revision_for,
    revisions_of,
    same_image,
)
from tailplane.controllers.packages.shaping import Shaping
from tailplane.controllers.packages.teardown import Teardown
from tailplane.controllers.runtime import Runtime
from tailplane.engine.managed.policy import is_paused
from tailplane.kube.apply import add_finalizer
from tailplane.kube.wakes import WakingReader
from tailplane.packages.contents import Dependency
from tailplane.packages.reference import parse_reference
from tailplane.packages.resolver import Node
from tailplane.packages.versions import satisfies
from tailplane.packages.workload import tls_secrets

CROSSPLANE_VERSIONS = ("v1.20.0", "v2.3.4")
"""The releases whose manifests tailplane runs. A package must take one of them."""
_PULL_INTERVAL = 60.0


class PulledPackages:
    def __init__(self, runtime: Runtime, catalog: Catalog, definitions: Definitions) -> None:
        self._runtime = runtime
        self._dependencies = Dependencies(runtime, catalog)
        self._holdings = holdings = Holdings(runtime)
        directory = runtime.settings.packages.directory
        place = Processes(runtime, directory) if directory else Deployments(runtime, holdings)
        self._programs = Programs(runtime, holdings, place)
        self._removal = Removal(runtime, definitions)
        self._teardown = Teardown(runtime, holdings, self._programs, self._removal)
        self._rehearsed: dict[Ref, tuple[bytes, list[Ref]]] = {}

    async def admit(self, package: Obj, reader: WakingReader) -> Marks:
        spec, revisions = package["spec"], await revisions_of(package, reader)
        puller = self._puller(spec, reader)
        known = digest_of(same_image(package, revisions))
        pulled = await puller.pull(spec["package"], "" if _always(spec) else known)
        _check(package, pulled)
        needs = () if spec["skipDependencyResolution"] else pulled.contents.dependencies
        notes = {DIGEST: pulled.digest, DEPENDENCIES: msgspec.json.encode(needs).decode()}
        marks = Marks(notes, pulled.contents.labels)
        existing = current_of(package, revisions, pulled.digest)
        revision = revision_for(package, marks, existing, [])
        if not digest_of(existing) or existing is not active_of(revisions):
            await self._rehearse(package, revision, pulled, puller, reader)
        root = Node(package["kind"], parse_reference(spec["package"]), pulled.digest, needs)
        install = revision["spec"]["desiredState"] == "Active"
        await self._dependencies.provide(package, root, puller, reader, install=install)
        return marks

    async def run(self, package: Obj, revision: Obj, reader: WakingReader) -> Running:
        ref, spec, digest = ref_of(package), revision["spec"], digest_of(revision)
        paused = is_paused(package) or is_paused(revision)
        if paused and (
            ref.kind == "Configuration" or not self._runtime.settings.packages.directory
        ):
            return Running("Its revision is paused")
        puller = self._puller(spec, reader)
        pulled = await puller.pull(spec["image"], digest, verify=not digest)
        check_kind(pulled, ref.kind)
        self._runtime.ghosts.watch(package)
        await add_finalizer(self._runtime.client, package, PULLED_FINALIZER)
        job, shaping = await self._plan(package, revision, pulled, puller, reader)
        objects = await self._holdings.install(shaping, reader)
        needs = list(map(Dependency._make, dependencies_of(revision)))
        notes = self._dependencies.shortfalls(needs)
        status = {
            "resolvedImage": str(pulled.location.reference),
            "appliedImageConfigRefs": pulled.location.applied(),
            "foundDependencies": len(needs) or None,
            "installedDependencies": len(needs) or None,
        }
        health, poll = await _health_of_kinds(package, reader), None
        if job:
            state = await self._programs.run(job, objects, reader)
            notes, poll = [state.description, *notes], state.poll
            health = health if state.health is HEALTHY else state.health
            status |= self._status_of(job)
        if kept := await self._teardown.prune(ref, objects, spec["image"], reader):
            notes.append(f"It no longer has {some_of(kept)}, which stays while it is in use")
        return Running(
            ". ".join([f"Pulled {pulled.digest}", *notes]),
            health,
            tuple(pulled.contents.capabilities),
            tuple(objects),
            status,
            poll or (_PULL_INTERVAL if _always(package["spec"]) else None),
        )

    async def halt(self, package: Obj, reader: WakingReader) -> None:
        if package["kind"] != "Configuration":
            await self._programs.place.stop(ref_of(package), reader)

    async def release(self, package: Obj, reader: WakingReader) -> None:
        await self._teardown.release(package, reader)
        await self.forget(ref_of(package))

    async def delete(self, package: Obj, reader: WakingReader) -> None:
        """A provider runs on until its last resource is gone, since only it can delete them."""
        try:
            await self._teardown.check(package, reader)
        except Wait as blocked:
            package = await self._removal.report_blocked(package, blocked)
            if package["kind"] == "Provider":
                await self._keep_running(package, reader)
            raise
        try:
            await self._teardown.finish(package, reader)
        except Wait as blocked:
            await self._removal.report_blocked(package, blocked)
            raise

    async def forget(self, package: Ref) -> None:
        self._dependencies.accepted.pop(package, None)
        self._rehearsed.pop(package, None)
        self._holdings.forget(package)
        await self._programs.place.forget(package)

    def _puller(self, spec: Obj, reader: WakingReader) -> Puller:
        return Puller(self._runtime.settings.packages.authority, spec, reader)

    async def _plan(
        self, package: Obj, revision: Obj, pulled: Pulled, puller: Puller, reader: WakingReader
    ) -> tuple[Job | None, Shaping]:
        shaping = Shaping(ref_of(package), revision["spec"], pulled)
        if package["kind"] == "Configuration":
            return None, shaping
        job = await job_of(package, revision, pulled, puller, reader)
        return job, shaping._replace(address=await self._programs.address(job, reader))

    async def _rehearse(
        self, package: Obj, revision: Obj, pulled: Pulled, puller: Puller, reader: WakingReader
    ) -> None:
        ref = ref_of(package)
        job, shaping = await self._plan(package, revision, pulled, puller, reader)
        if job:
            await self._programs.place.prepare(job, reader)
        if self._rehearsed.get(ref, (None,))[0] != shaping.key():
            self._rehearsed[ref] = shaping.key(), await self._holdings.rehearse(shaping, reader)
        await self._teardown.check_upgrade(package, self._rehearsed[ref][1], reader)

    async def _keep_running(self, package: Obj, reader: WakingReader) -> None:
        """A foreground delete takes the revisions too early. A Deployment runs on without one."""
        revision = active_of(await revisions_of(package, reader))
        if revision is None and self._runtime.settings.packages.directory:
            image = dig(package, "status", "currentIdentifier") or package["spec"]["package"]
            revision = revision_for(
                merged(package, {"spec": {"package": image}}), Marks(), None, []
            )
        if revision:
            await self.run(package, revision, reader)

    def _status_of(self, job: Job) -> Obj:
        secrets = tls_secrets(job.package.kind, job.package.name)
        status = {f"tls{side.title()}SecretName": name for side, name in secrets.items()}
        if job.package.kind == "Function":
            status["endpoint"] = self._programs.place.endpoint(job)
        return status


def _always(spec: Obj) -> bool:
    return bool(spec["packagePullPolicy"] == "Always")


def _check(package: Obj, pulled: Pulled) -> None:
    check_kind(pulled, package["kind"])
    asked = "" if package["spec"]["ignoreCrossplaneConstraints"] else pulled.contents.crossplane
    if asked and not any(satisfies(version, asked) for version in CROSSPLANE_VERSIONS):
        raise Stop(
            f"{pulled.location.reference} needs Crossplane {asked}, and tailplane follows"
            f" {' and '.join(CROSSPLANE_VERSIONS)}. To try it, set spec.ignoreCrossplaneConstraints"
        )


async def _health_of_kinds(package: Obj, reader: WakingReader) -> Condition:
    if package["kind"] == "Provider":
        return health_of(package, await held_by(ref_of(package), [DEFINITION], reader))
    xrds = (
        await held_by(ref_of(package), [XRD], reader) if package["kind"] == "Configuration" else []
    )
    for xrd in xrds:
        state = find(xrd, "Established") or {}
        if state.get("observedGeneration") != xrd["metadata"]["generation"]:
            return installing(f"waiting for {ref_of(xrd)}")
        if not is_true(xrd, "Established"):
            return unhealthy(f"{ref_of(xrd)}: {state.get('message')}")
    return HEALTHY

"""A Provider's upgrade and rollback, while the daemon is killed after every write."""

import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from support import dying
from support.cluster import bare_cluster
from support.managed import eventually
from support.packages import Daemon
from tailplane.api import conditions
from tailplane.api.names import PROVIDER
from tailplane.api.objects import controller_reference, dig, is_deleting
from tailplane.controllers.packages import catalog
from tailplane.controllers.packages.names import LOCK, PROVIDER_REVISION
from tailplane.embedded import children

FIRST, SECOND = dying.RELEASES
MADE = dying.RELEASES[FIRST]
CRD, DISK = MADE.crd_ref("Disk"), MADE.kind("Disk").ref("one")


@pytest.fixture
async def plane(monkeypatch):
    monkeypatch.setattr(catalog, "find_provider", dying.find_provider)
    with bare_cluster() as kubeconfig:
        async with Daemon(kubeconfig) as daemon:
            yield daemon


async def kill_until(plane, is_reached):
    """Starts one daemon after another. Returns the path of the write that each died of."""
    command, writes = [sys.executable, "-m", dying.__name__, plane.kubeconfig], []
    while not await is_reached():
        folder = Path(dying.__file__).parent.parent
        with children.spawn(command, cwd=folder, stdout=subprocess.PIPE) as daemon:

            async def has_moved(daemon=daemon):
                return daemon.poll() is not None or await is_reached()

            try:
                await eventually(has_moved)
            finally:
                daemon.kill()
            assert daemon.wait() == -signal.SIGKILL
            writes += daemon.stdout.read().decode().split()
        assert len(writes) < 50, writes
    return writes


async def active_revision(plane, image):
    """None until it is the only one, and it and its Provider say that they are healthy."""
    revisions = await plane.user.select(PROVIDER_REVISION)
    provider = await plane.user.get(PROVIDER.ref(dying.GROUP))
    active = [each for each in revisions if each["spec"]["desiredState"] == "Active"]
    is_settled = (
        [each["spec"]["image"] for each in active] == [image]
        and dig(provider, "status", "currentRevision") == active[0]["metadata"]["name"]
        and conditions.is_true(active[0], "RevisionHealthy")
        and conditions.is_true(provider, "Healthy")
    )
    return active[0] if is_settled else None


async def test_an_upgrade_and_a_rollback_end_well(plane):
    async def is_unowned():
        return "ownerReferences" not in (await plane.user.get(CRD))["metadata"]

    await plane.activate(dying.GROUP)
    await plane.condition(await plane.apply(PROVIDER, dying.GROUP, package=FIRST), "Healthy")
    await plane.condition(await plane.apply(DISK.type, DISK.name, forProvider=dying.DISK), "Ready")
    uids = {ref: (await plane.user.get(ref))["metadata"]["uid"] for ref in (CRD, DISK)}
    await plane.stop()

    for image in (SECOND, FIRST, SECOND):
        await plane.apply(PROVIDER, dying.GROUP, package=image)
        writes = await kill_until(plane, partial(active_revision, plane, image))
        assert any("providerrevisions" in path for path in writes)
    name = (await plane.user.get(PROVIDER.ref(dying.GROUP)))["status"]["currentRevision"]
    former = await plane.user.get(PROVIDER_REVISION.ref(name))
    owned = {"metadata": {"ownerReferences": [controller_reference(former)]}}
    await plane.user.patch(await plane.user.get(CRD), owned, conditional=False)
    await kill_until(plane, is_unowned)
    await plane.user.delete(former)
    await kill_until(plane, partial(active_revision, plane, SECOND))

    await plane.start()
    revision = await eventually(partial(active_revision, plane, SECOND))
    assert revision["metadata"]["uid"] != former["metadata"]["uid"]
    await plane.until(CRD, lambda crd: "speed" in str(crd["spec"]))
    for ref, uid in uids.items():
        stored = await plane.user.get(ref)
        assert (stored["metadata"]["uid"], is_deleting(stored)) == (uid, False)

    def names_it_alone(lock):
        return [each["name"] for each in lock.get("packages", ())] == [name]

    lock = await plane.until(LOCK.ref("lock"), names_it_alone)
    await plane.stop()
    await plane.start()
    await plane.condition(await plane.apply(DISK.type, "two", forProvider=dying.DISK), "Ready")
    assert (await plane.user.get(LOCK.ref("lock")))["packages"] == lock["packages"]

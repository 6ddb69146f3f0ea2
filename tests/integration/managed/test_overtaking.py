"""A delete that found no finalizer removes the object although one is added meanwhile."""

import asyncio
import contextlib

import pytest

from support.api import Api
from support.cloud import Thing
from support.managed import eventually
from support.overtaking import overtaking_delete
from tailplane.api import names
from tailplane.api.errors import Retry
from tailplane.api.objects import SECRET, ref_of
from tailplane.controllers.ghosts import COPY
from tailplane.engine.managed.secrets import state_ref


@pytest.fixture
def overtaken(plane, managed_cluster):
    """An object that the loop takes up while its delete is under way. That ends with the block."""

    @contextlib.asynccontextmanager
    async def begin(*args, notes=None, **kwargs):
        obj = await plane.add(*args, notes={names.PAUSED: "true", **(notes or {})}, **kwargs)
        with contextlib.ExitStack() as stack:
            api = stack.enter_context(Api(managed_cluster))
            await asyncio.to_thread(stack.enter_context, overtaking_delete(api, obj))
            yield await plane.annotate(obj, names.PAUSED, None)

    return begin


async def is_forgotten(plane, obj):
    await eventually(lambda: plane.runtime.ghosts.get(ref_of(obj)) is None)


@pytest.mark.parametrize("kind", ["Network", "Store"])
async def test_a_create_under_way_is_undone(plane, cloud, overtaken, kind):
    gate = cloud.hold("created")
    async with overtaken(kind, "main", {"keyed": True}) as obj:
        await eventually(lambda: cloud.things)
        for thing in cloud.things.values():
            thing.tags = {}  # So only the create's answer tells which it is.
    gate.set()

    await eventually(lambda: not cloud.things)
    await is_forgotten(plane, obj)
    assert await plane.user.get(state_ref(ref_of(obj))) is None


async def test_a_finished_create_is_undone_despite_errors_and_before_its_config_goes(
    plane, cloud, overtaken
):
    cloud.fail("delete", Retry("try later"))
    async with overtaken("Network", "main", {"keyed": True}) as obj:
        await plane.ready(obj)
    await plane.user.delete(plane.config)
    await eventually(lambda: cloud.count("delete"))
    cloud.hooks.clear()

    await plane.gone(plane.config)
    assert not cloud.things
    assert await plane.user.get(state_ref(ref_of(obj))) is None


@pytest.mark.parametrize("has_successor", [False, True])
async def test_an_undoing_outlasts_a_kill_but_spares_a_successor(
    plane, cloud, overtaken, caplog, has_successor
):
    async def is_copied():
        return obj["metadata"]["uid"] in str(await plane.user.select(SECRET, COPY))

    async def is_over():
        return not await is_copied()

    cloud.hold("delete")
    async with overtaken("Store", "data") as obj:
        await plane.ready(obj)
    await eventually(is_copied)
    await plane.kill()
    cloud.hooks.clear()
    if has_successor:
        await plane.add("Store", "data")
    await plane.start()

    await eventually(is_over)
    assert bool(cloud.things) == has_successor
    assert ("may be left: another object has taken its name" in caplog.text) == has_successor


async def test_a_successor_of_the_same_name_gets_a_resource_of_its_own(plane, cloud, overtaken):
    gate = cloud.hold("delete")
    async with overtaken("Store", "data", {"size": 1}) as obj:
        await plane.ready(obj)
    await eventually(lambda: cloud.count("delete"))
    successor = await plane.add("Store", "data", {"size": 2})
    gate.set()

    await plane.ready(successor)
    assert (cloud.things["data"].values["size"], cloud.count("create")) == (2, 2)


async def test_an_undoing_that_fails_is_logged_and_holds_up_no_successor(
    plane, cloud, overtaken, caplog
):
    cloud.fail("delete", Retry("403 Forbidden"))
    async with overtaken("Store", "data") as obj:
        await plane.ready(obj)

    await plane.add_ready("Store", "data")
    assert "may be left: delete failed: 403 Forbidden" in caplog.text


@pytest.mark.parametrize("notes", [{names.EXTERNAL_NAME: "old"}, {names.DELETION_POLICY: "Orphan"}])
async def test_what_was_adopted_or_is_to_be_kept_stays(plane, cloud, overtaken, notes):
    cloud.things["old"] = Thing({})
    async with overtaken("Store", "data", notes=notes) as obj:
        await plane.ready(obj)

    await plane.remove(plane.config)
    assert cloud.count("delete") == 0


async def test_a_finalizer_that_a_user_takes_off_is_no_such_case(plane, cloud):
    store = await plane.add_ready("Store", "data")
    await plane.annotate(store, names.PAUSED, "true")
    await plane.fails(store, "paused")
    await plane.edit(store, {"metadata": {"finalizers": None}})
    await plane.remove(store)

    await plane.remove(plane.config)
    assert list(cloud.things) == ["data"]

import asyncio
import contextlib
from types import SimpleNamespace

import pytest

from tailplane.api.errors import Retry
from tailplane.providers.terraform import pool as pool_module
from tailplane.providers.terraform.pool import Pool, Session


class Process:
    def __init__(self):
        self.stopped = asyncio.Event()

    @property
    def alive(self):
        return not self.stopped.is_set()

    async def stop(self):
        self.stopped.set()


async def start():
    await asyncio.sleep(0)
    return Session(SimpleNamespace(process=Process()))


async def use(pool, key, **options):
    async with pool.lease(key, start, **options) as session:
        await asyncio.sleep(0)
        assert session.plugin.process.alive
        return session.plugin.process


async def test_users_of_one_key_share_a_process_until_it_dies():
    pool = Pool(2)
    (process,) = set(await asyncio.gather(*(use(pool, "a") for _ in range(5))))
    await process.stop()
    assert await use(pool, "a") is not process


async def test_the_least_recently_used_makes_room():
    pool = Pool(2)
    a, b, _, c = [await use(pool, key) for key in "abac"]
    assert (a.alive, b.alive, c.alive) == (True, False, True)
    await pool.close()
    assert not (a.alive or c.alive)


async def test_many_keys_take_turns_within_the_size():
    pool, started, most = Pool(3), set(), 0

    async def visit(key):
        nonlocal most
        async with pool.lease(key, start) as session:
            started.add(session.plugin.process)
            most = max(most, sum(each.alive for each in started))
            await asyncio.sleep(0)

    await asyncio.gather(*(visit(n % 50) for n in range(500)))
    assert most == 3


async def test_a_long_apply_is_never_evicted_and_blocks_nobody(monkeypatch):
    monkeypatch.setattr(pool_module, "CROWDED_SECONDS", 0.01)
    monkeypatch.setattr(pool_module, "IDLE_SECONDS", 0)
    pool = Pool(1)
    async with pool.lease("applying", start) as session:
        await (await use(pool, "other")).stopped.wait()
        assert session.plugin.process.alive
    await session.plugin.process.stopped.wait()


async def test_beside_long_applies_one_process_stays_for_the_rest(monkeypatch):
    monkeypatch.setattr(pool_module, "CROWDED_SECONDS", 0.01)
    pool = Pool(1)
    async with pool.lease("applying", start) as applying:
        first = await use(pool, "a")
        assert await use(pool, "a") is first
        both = applying.plugin.process, await use(pool, "b")
        await first.stopped.wait()
        assert all(each.alive for each in both)
    await asyncio.sleep(0)
    assert sum(each.alive for each in both) == 1


async def test_streams_of_short_uses_make_room_for_one_more_process_only(monkeypatch):
    loop, pool, now = asyncio.get_running_loop(), Pool(1), [0.0]
    monkeypatch.setattr(loop, "time", lambda: now[0])
    uses = {}

    async def pass_time():
        """Each use ends within a second, but only once the next has begun."""
        for _ in range(int(pool_module.CROWDED_SECONDS) * 2):
            now[0] += 1
            for key, former in uses.items():
                uses[key] = contextlib.AsyncExitStack()
                await uses[key].enter_async_context(pool.lease(key, start))
                await former.aclose()
            await asyncio.sleep(0)

    for key in "ab":
        uses[key] = contextlib.AsyncExitStack()
        await uses[key].enter_async_context(pool.lease(key, start))
        await pass_time()
    third = asyncio.create_task(use(pool, "c"))
    await pass_time()
    assert pool.starting("c") and not pool.starting("a")
    for key in "ab":
        await uses.pop(key).aclose()
    await third


async def test_an_expired_process_serves_its_users_to_the_end():
    pool = Pool(2)
    async with pool.lease("a", start, lifetime=0) as old:
        assert await use(pool, "a") is not old.plugin.process
        assert old.plugin.process.alive
    await old.plugin.process.stopped.wait()


async def test_a_failed_start_is_shared_for_a_while_and_takes_no_room(monkeypatch):
    pool, attempts = Pool(1), []

    async def fail():
        attempts.append(1)
        raise Retry("no")

    async def attempt(key):
        with pytest.raises(Retry):
            await contextlib.AsyncExitStack().enter_async_context(pool.lease(key, fail))

    for _ in range(3):
        await attempt("a")
    assert len(attempts) == 1
    monkeypatch.setattr(pool_module, "FAILURE_SECONDS", 0)
    await attempt("b")
    assert (await use(pool, "b")).alive

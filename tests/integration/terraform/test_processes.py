"""A plugin's process: what it can see, and what follows when it crashes or hangs."""

import asyncio
import stat

import psutil
import pytest

from support.plugins import running_plugins
from tailplane.api.errors import Retry
from tailplane.engine.external import Config
from tailplane.providers.terraform import process
from tailplane.providers.terraform.clouds.generic import Generic
from tailplane.providers.terraform.sources import Wanted

RANDOM = Generic(Wanted("hashicorp/random", "3.*"))


@pytest.fixture
async def connect():
    async with running_plugins() as sessions:

        async def plugin():
            async with sessions.connect(RANDOM, None, Config(), {}) as connected:
                return connected.plugin

        yield plugin


def program_of(plugin):
    return psutil.Process(plugin.process._child.pid)


async def make_password(plugin):
    state, _ = await plugin.apply(await plugin.plan("random_password", None, {"length": 12}))
    return state.values["result"]


async def test_a_connection_forgets_old_calls(connect):
    plugin = await connect()
    for _ in range(1100):
        await plugin.validate("random_password", {"length": 12})
    assert len(plugin.process._channel._protocol.connection._connection._closed_streams) == 1024


async def test_a_plugin_gets_a_private_home_and_none_of_our_environment(connect, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "ours")
    plugin = await connect()
    running, environment = plugin.process, program_of(plugin).environ()
    assert "AWS_SECRET_ACCESS_KEY" not in environment
    assert environment["HOME"] == str(running.home)
    assert stat.S_IMODE(running.home.stat().st_mode) == 0o700
    assert [path.is_socket() for path in running.home.iterdir()] == [True]
    await running.stop()
    assert not running.home.exists()


async def test_a_crash_fails_the_calls_in_flight_and_the_next_pass_works(connect):
    plugin = await connect()
    program_of(plugin).suspend()
    call = asyncio.create_task(make_password(plugin))
    await asyncio.sleep(0)
    program_of(plugin).kill()
    with pytest.raises(Retry, match=r"terraform-provider-random.* crashed: killed by signal 9"):
        await call
    assert len(await make_password(await connect())) == 12


async def test_a_frozen_plugin_is_replaced_even_during_an_apply(connect, monkeypatch):
    monkeypatch.setattr(process, "PULSE_SECONDS", 0.5)
    plugin = await connect()
    plan = await plugin.plan("random_password", None, {"length": 12})
    program_of(plugin).suspend()
    with pytest.raises(Retry, match="stopped answering"):
        await plugin.apply(plan)
    monkeypatch.undo()
    assert len(await make_password(await connect())) == 12


async def test_a_call_that_takes_too_long_ends_and_the_plugin_lives_on(connect, monkeypatch):
    plugin = await connect()
    program_of(plugin).suspend()
    monkeypatch.setattr(process, "CALL_SECONDS", 0.1)
    with pytest.raises(Retry, match=r"did not plan within 0\.1 s"):
        await make_password(plugin)
    monkeypatch.undo()
    program_of(plugin).resume()
    assert len(await make_password(plugin)) == 12

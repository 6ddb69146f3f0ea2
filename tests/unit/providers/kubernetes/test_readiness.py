import asyncio
import sys

import pytest

from tailplane.api.errors import Retry, Stop
from tailplane.kube.lanes import TEAM
from tailplane.providers.base import Host
from tailplane.providers.kubernetes.readiness import Readiness


@pytest.fixture
async def ask_as_tenant():
    host = Host()
    readiness = Readiness(host)
    async with host.cleanup:
        yield lambda text: readiness.holds(
            {"policy": "DeriveFromCelQuery", "celQuery": text}, {"size": 2}, trusted=False
        )


async def test_a_tenant_gets_the_answer_or_the_mistake(ask_as_tenant):
    assert await ask_as_tenant("object.size == 2") is True
    assert await ask_as_tenant("object.size > 2") is False
    with pytest.raises(Stop, match="cannot compile"):
        await ask_as_tenant("object.size ==")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a worker's memory")
async def test_a_query_that_grows_without_bound_ends_only_its_worker(ask_as_tenant):
    with pytest.raises(Retry, match="the script"):
        await ask_as_tenant("[[1, 2, 3]]" + ".map(a, a + a + a + a)" * 12 + "[0].size() > 0")
    assert await ask_as_tenant("true") is True


async def test_teams_take_turns_at_the_worker(ask_as_tenant):
    answered = []

    async def ask(team):
        TEAM.set(team)
        await ask_as_tenant("true")
        answered.append(team)

    await asyncio.gather(*map(ask, "aaaab"))
    assert "".join(answered) == "aabaa"

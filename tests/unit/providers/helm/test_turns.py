import asyncio
from collections import Counter
from pathlib import Path

from tailplane.kube.lanes import TEAM
from tailplane.providers.base import Host
from tailplane.providers.helm import program


class Uninstalled(program.Programs):
    async def path(self, package, name):
        return Path(name)


async def test_a_team_whose_installs_hang_leaves_room_for_another():
    programs, running, never = Uninstalled(Host()), Counter(), asyncio.Event()

    async def install(team):
        TEAM.set(team)
        async with programs.helm():
            running[team] += 1
            await never.wait()

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(install(team)) for team in "a" * 40 + "b" * 40]
        await asyncio.sleep(0)
        for task in tasks:
            task.cancel()
    assert running == {"a": program.FOR_ONE_TEAM, "b": program.AT_ONCE - program.FOR_ONE_TEAM}

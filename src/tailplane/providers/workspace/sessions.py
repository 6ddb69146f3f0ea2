"""What all Workspaces of a process share: the program, the folders and a few turns to plan."""

import asyncio
import shutil
import tempfile
import time
from asyncio.subprocess import Process
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from tailplane.api.errors import Retry
from tailplane.api.objects import is_deleting
from tailplane.embedded.install import cache_dir, install
from tailplane.engine.external import Config, External, Resource
from tailplane.kube.lanes import Slots
from tailplane.providers.base import Host
from tailplane.providers.workspace.external import Workspace
from tailplane.providers.workspace.folder import prepared
from tailplane.providers.workspace.inputs import Inputs
from tailplane.providers.workspace.state import Keeper
from tailplane.providers.workspace.tofu import PACKAGE, kill

_TURNS = 4
"""Each plan starts the module's plugins, which take hundreds of megabytes."""
_UNUSED = 7 * 86400
_STATE_FILE = "terraform.tfstate"


class Sessions:
    def __init__(self, host: Host) -> None:
        self._settings = host.plugins
        self._turns = Slots(_TURNS)
        self._running: set[Process] = set()
        self._folders = cache_dir().resolve() / "workspaces"
        self._is_swept = False
        host.cleanup.callback(self._kill_all)

    @asynccontextmanager
    async def connect(self, config: Config, resource: Resource) -> AsyncIterator[External]:
        inputs = Inputs(resource, config, self._settings)
        async with AsyncExitStack() as stack:
            turn = await stack.enter_async_context(AsyncExitStack())
            await turn.enter_async_context(self._turns)
            try:
                binary = await asyncio.to_thread(self._set_up)
                root = self._root(resource, stack)
            except OSError as error:
                raise Retry(f"cannot make a working folder: {error}") from None
            keeper = Keeper(resource, root / _STATE_FILE)
            stack.callback(keeper.tidy)
            folder = await stack.enter_async_context(prepared(root, inputs, binary, self._running))
            keeper.restore(folder.local_state)
            yield Workspace(inputs, folder, keeper, turn.aclose)

    def _root(self, resource: Resource, stack: AsyncExitStack) -> Path:
        """The same path every time, since modules put theirs into resources."""
        if resource.save is None:  # Only a plan, which may run beside a pass.
            return Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self._folders)))
        root: Path = self._folders / resource.obj["metadata"]["uid"]
        root.mkdir(mode=0o700, exist_ok=True)
        if is_deleting(resource.obj):
            stack.push(lambda failed, *_: None if failed else _remove(root))
        return root

    def _set_up(self) -> Path:
        self._folders.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._is_swept:  # Of orphaned Workspaces, which go with no pass.
            self._is_swept = True
            for root in self._folders.iterdir():
                if root.stat().st_mtime < time.time() - _UNUSED:
                    _remove(root)
        return install(PACKAGE, progress=self._settings.progress) / "bin" / "tofu"

    def _kill_all(self) -> None:
        for child in self._running:
            kill(child)


def _remove(root: Path) -> None:
    if not (root / _STATE_FILE).exists():
        shutil.rmtree(root, ignore_errors=True)

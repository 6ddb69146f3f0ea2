"""Runs `helm` in a folder of its own, where it finds nothing of this machine or of others."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from tailplane.api import yamltext
from tailplane.api.errors import Retry
from tailplane.api.objects import Obj
from tailplane.embedded.children import run_to_end
from tailplane.embedded.install import install
from tailplane.kube.connection import Connection
from tailplane.kube.lanes import TEAM, Slots
from tailplane.kube.lending import kubeconfig_of
from tailplane.providers.base import Host
from tailplane.providers.configs import network_environment

HELM = "kubernetes-helm 3.*"
KUSTOMIZE = "kustomize 5.*"
AT_ONCE = 20
FOR_ONE_TEAM = 16
"""Fewer, since a Release may wait for as long as its author likes."""
FILES = {
    "KUBECONFIG": "kubeconfig",
    "HELM_REGISTRY_CONFIG": "registry.json",
    "HELM_REPOSITORY_CONFIG": "repositories.yaml",
    "HELM_REPOSITORY_CACHE": "indexes",
}


class Programs:
    def __init__(self, host: Host) -> None:
        self._settings = host.plugins
        self._slots = Slots(AT_ONCE)
        self._shares: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def helm(self) -> AsyncIterator["Helm"]:
        program = await self.path(HELM, "helm")
        share = self._shares.setdefault(TEAM.get(), asyncio.Semaphore(FOR_ONE_TEAM))
        async with share, self._slots:
            with tempfile.TemporaryDirectory(prefix="tailplane-helm-") as folder:
                environment = network_environment(self._settings.environment) | {
                    "HOME": folder,
                    "TMPDIR": folder,
                    "PATH": os.defpath,
                    **{name: f"{folder}/{file}" for name, file in FILES.items()},
                }
                yield Helm(program, Path(folder), environment)

    async def path(self, package: str, program: str) -> Path:
        prefix = await asyncio.to_thread(install, package, progress=self._settings.progress)
        return prefix / "bin" / program


@dataclass(frozen=True)
class Helm:
    program: Path
    folder: Path
    environment: dict[str, str]

    def write(self, name: str, content: bytes | Obj) -> None:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.touch(0o600)
        path.write_bytes(content if isinstance(content, bytes) else yamltext.dump(content).encode())

    async def run(self, command: str, flags: list[str], *operands: str, limit: float = 600) -> str:
        """Each flag is one word, and operands follow `--`, so users' text is never an option."""
        words = [str(self.program), *command.split(), *flags, "--", *operands]
        printed = self.folder / "printed"
        try:
            with printed.open("wb") as output:
                async with asyncio.timeout(limit):
                    status, complaint = await run_to_end(
                        words, cwd=self.folder, env=self.environment, stdout=output
                    )
        except TimeoutError:
            raise Retry(f"helm {command} did not finish in {limit:.0f} s") from None
        except (OSError, ValueError) as error:
            raise Retry(f"cannot run helm {command}: {error}") from None
        text = printed.read_text(errors="replace")
        if status:
            # Only this command prints the cause of its failure as output.
            cause = text if command == "repo update" else complaint.decode(errors="replace")
            cause = (cause.partition("Error: ")[2] or cause).replace(f"{self.folder}/", "")
            raise Retry(f"helm {command}: {cause.strip() or f'exit status {status}'}")
        return text

    async def aim_at(self, connection: Connection) -> None:
        self.write(FILES["KUBECONFIG"], await kubeconfig_of(connection))

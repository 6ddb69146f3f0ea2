"""The data directory of a local control plane: its layout, its lock and what it remembers."""

import contextlib
import fcntl
import os
import random
import socket
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
import platformdirs

from tailplane.api.errors import InputError

FORMAT = 1
LOOPBACK = "127.0.0.1"
_LOCK_PATIENCE = 3.0  # Long enough for the children of a killed owner to die.


class Record(msgspec.Struct):
    """What is kept from one start to the next."""

    version: int
    sandbox: bool = False
    etcd: str | None = None
    ports: dict[str, int] = {}
    encrypted: bool = False
    restored_from: str | None = None
    """The snapshot that replaced the store, until the control plane has been frozen."""


class _Versioned(msgspec.Struct):
    version: int


class DataDirectory:
    def __init__(self, path: Path | None = None) -> None:
        self.path = (path or platformdirs.user_data_path("tailplane") / "default").absolute()
        self.kubeconfig = self.path / "kubeconfig"
        self.aws_config = self.path / "aws-config"
        self.record = Record(FORMAT)
        self.lock_descriptors: list[int] = []
        """Children that write here inherit these, so that the lock lasts as long as they do."""
        self._record_file = self.path / "tailplane.json"
        self._lock_file = self.path / "tailplane.lock"

    def exists(self) -> bool:
        return self._lock_file.exists() or self._record_file.exists()

    def folder(self, name: str) -> Path:
        (self.path / name).mkdir(mode=0o700, exist_ok=True)
        return self.path / name

    def log(self, program: str) -> Path:
        return self.folder("logs") / f"{program}.log"

    @contextlib.contextmanager
    def claimed(self, *, sandbox: bool = False) -> Iterator[None]:
        """Create or open the directory, as its only user."""
        self._create()
        with open(self._lock_file, "a", opener=open_private) as lock:
            self._lock(lock.fileno())
            lock.truncate(0)
            print(os.getpid(), file=lock, flush=True)
            self.lock_descriptors = [lock.fileno()]
            try:
                self._load(sandbox)
                yield
            finally:
                lock.truncate(0)

    def owner(self) -> int | None:
        """The id of the process that has claimed the directory, if one has."""
        with (
            contextlib.suppress(FileNotFoundError, NotADirectoryError),
            self._lock_file.open() as f,
        ):
            if not _try_lock(f.fileno(), fcntl.LOCK_SH) and (pid := f.read()):
                return int(pid)
        return None

    def port(self, name: str) -> int:
        """A free port: the one that `name` had last time, unless something else took it."""
        ports = self.record.ports
        if name not in ports or not _is_free(ports[name]):
            ports[name] = free_port(avoid=set(ports.values()))
            self.save()
        return ports[name]

    def save(self) -> None:
        write_private(self._record_file, msgspec.json.encode(self.record))

    def _create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if any(self.path.iterdir()) and not self.exists():
                raise InputError(f"{self.path} holds other files: choose an empty or new directory")
            self.path.chmod(0o700)
        except OSError as error:
            raise InputError(f"cannot keep data in {self.path}: {error.strerror}") from error

    def _lock(self, descriptor: int) -> None:
        deadline = time.monotonic() + _LOCK_PATIENCE
        while not _try_lock(descriptor, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise InputError(
                    f"a control plane already runs in {self.path} (process {self.owner()});"
                    " `tailplane apply` changes it, and `tailplane down` stops it"
                )
            time.sleep(0.02)

    def _load(self, sandbox: bool) -> None:
        if not self._record_file.exists():
            self.record = Record(FORMAT, sandbox=sandbox)
            self.save()
            return
        stored = self._record_file.read_bytes()
        try:
            if msgspec.json.decode(stored, type=_Versioned).version > FORMAT:
                raise InputError(f"{self.path} was written by a newer tailplane: please upgrade")
            self.record = msgspec.json.decode(stored, type=Record)
        except msgspec.DecodeError as error:
            raise InputError(f"{self._record_file} is damaged: {error}") from error
        # Objects that were tried out on the emulator must never reach a real account by a slip.
        if self.record.sandbox != sandbox:
            how = "with" if self.record.sandbox else "without"
            raise InputError(
                f"{self.path} was created {how} --sandbox: start it {how} --sandbox,"
                " or choose another --dir"
            )


def open_private(path: str, flags: int) -> int:
    """An `opener` for files that only the user may read."""
    return os.open(path, flags, 0o600)


def write_private(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that a crash leaves the old content or the new."""
    draft = path.with_name(f"{path.name}.new")
    with open(draft, "wb", opener=open_private) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def free_port(avoid: set[int]) -> int:
    # Below the range that systems hand to outgoing connections, which could take the port before
    # the server binds it, or while it restarts.
    while (port := random.SystemRandom().randrange(15000, 30000)) in avoid or not _is_free(port):
        pass
    return port


def _is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True

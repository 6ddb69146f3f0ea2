"""Pulled packages, by digest, in the user's cache. A restart then needs no registry."""

import hashlib
import tempfile
from functools import lru_cache
from pathlib import Path

import msgspec

from tailplane.api.errors import Retry
from tailplane.embedded.install import cache_dir
from tailplane.embedded.trimming import note_use, trim
from tailplane.packages.contents import Contents

_FORMAT = 1


def load(digest: str) -> Contents | None:
    note_use(path := _path(digest))
    try:
        return _read(path)
    except (OSError, msgspec.DecodeError):
        return None


def save(digest: str, contents: Contents) -> None:
    _write(path := _path(digest), msgspec.json.encode(contents))
    trim(path.parent)


def was_verified(digest: str, policy: bytes) -> bool:
    note_use(path := _path(digest, policy))
    return path.exists()


def note_verified(digest: str, policy: bytes) -> None:
    _write(_path(digest, policy), b"")


def _path(digest: str, policy: bytes = b"") -> Path:
    name = hashlib.sha256(digest.encode() + policy).hexdigest()
    return cache_dir() / f"packages-{_FORMAT}" / name


@lru_cache(maxsize=64)
def _read(path: Path) -> Contents:
    return msgspec.json.decode(path.read_bytes(), type=Contents)


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as aside:
            (draft := Path(aside, "draft")).write_bytes(content)
            draft.replace(path)
    except OSError as error:
        raise Retry(f"cannot write to {path.parent}: {error.strerror}") from None

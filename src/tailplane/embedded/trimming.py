"""Bounds a folder of the user's cache whose entries can be fetched again. These calls block."""

import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path

KEPT_BYTES = 1 << 30
IN_USE_SECONDS = 86400
"""What was used this recently stays whatever its size: a running program may be reading it."""


def note_use(entry: Path) -> None:
    with suppress(OSError):
        os.utime(entry)


def trim(folder: Path) -> None:
    """Removes the entries that were used least recently. It is no matter if that fails."""
    room = KEPT_BYTES
    with suppress(OSError):  # As when another process trims it too.
        used = {entry: entry.stat().st_mtime for entry in folder.iterdir()}
        for entry in sorted(used, key=lambda entry: -used[entry]):
            room -= sum(each.lstat().st_size for each in (entry, *entry.rglob("*")))
            if room < 0 and used[entry] < time.time() - IN_USE_SECONDS:
                # Moved first, so that no half-removed entry can pass for a whole one.
                with tempfile.TemporaryDirectory(dir=folder) as aside:
                    entry.rename(Path(aside, entry.name))

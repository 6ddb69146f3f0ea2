import os
import time

from tailplane.embedded import trimming
from tailplane.packages import store
from tailplane.packages.contents import Contents

CONTENTS = Contents("Function", "x" * 10_000, {}, "", [], (), [])


def grow_older(folder, days):
    for entry in folder.iterdir():
        os.utime(entry, (time.time(), entry.stat().st_mtime - days * 86400))


def test_a_full_cache_loses_what_was_used_least_recently(tmp_path, monkeypatch):
    monkeypatch.setenv("TAILPLANE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(trimming, "KEPT_BYTES", 35_000)
    for digest in ("first", "second", "third"):
        store.save(digest, CONTENTS)
        grow_older(folder := tmp_path / "packages-1", days=2)
    assert store.load("first") == CONTENTS
    grow_older(folder, days=2)

    store.save("fourth", CONTENTS)
    gone = [each for each in ("first", "second", "third", "fourth") if not store.load(each)]
    assert gone == ["second"]

    store.save("fifth", CONTENTS)
    assert len(list(folder.iterdir())) == 4, "all were used today"

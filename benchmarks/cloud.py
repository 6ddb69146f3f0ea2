"""What the benchmarks against the AWS emulator share."""

import asyncio
import contextlib
import os
import threading
import time
from collections import Counter

import psutil

from benchmarks import meters
from support.plane import control_plane
from support.plugins import install_provider
from tailplane.api.conditions import is_true
from tailplane.kube.cache import Cache

PACKAGE = "xpkg.crossplane.io/crossplane-contrib/{}:v2"
TIMEOUT = 1800


@contextlib.contextmanager
def aws_plane(package, kind, *arguments):
    """With the package on offer, and `kind` active."""
    with control_plane(*arguments) as plane:
        install_provider(
            plane, PACKAGE.format(package), activate=[f"{kind.kind.lower()}s.{kind.group}"]
        )
        plane.settle(3)
        yield plane


async def make_ready(client, kind, manifests):
    cache, ready, done = Cache(client), set(), asyncio.Event()

    def note(_, new):
        if new and is_true(new.decode(), "Ready"):
            ready.add(new.ref)
        if len(ready) == len(manifests):
            done.set()

    informer = cache.informer(kind)
    informer.listeners.append(note)
    await informer.synced()
    await asyncio.gather(*map(client.apply, manifests))
    await asyncio.wait_for(done.wait(), TIMEOUT)
    await cache.close()


class Sampler:
    """Times a block, and follows the peak memory of one process with its descendants.

    It also counts the CPU time of all that the benchmark runs, by program. One that ends within
    the block loses what it used since the last sample.
    """

    def __init__(self, pid):
        self.megabytes = self.seconds = 0
        self._pid = pid
        self._programs, self._before, self._used = {}, {}, {}
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._follow)

    def __enter__(self):
        self._sample()
        self._before, self._started = dict(self._used), time.perf_counter()
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.seconds = time.perf_counter() - self._started
        self._done.set()
        self._thread.join()
        self._sample()

    @property
    def cpu(self):
        totals = Counter()
        for pid, used in self._used.items():
            totals[self._programs[pid]] += used - self._before.get(pid, 0)
        parts = (f"{name} {used:.1f}" for name, used in totals.most_common() if used >= 0.05)
        return f"{totals.total():.1f}: {', '.join(parts)}"

    @property
    def plugins_started(self):
        return sum(self._programs[pid] == "plugin" for pid in self._used.keys() - self._before)

    def _follow(self):
        while not self._done.wait(0.5):
            self._sample()

    def _sample(self):
        megabytes, ours = 0, set()
        with contextlib.suppress(psutil.NoSuchProcess):
            ours = {process.pid for process in meters.family(self._pid)}
        for process in meters.family(os.getpid()):
            with contextlib.suppress(psutil.NoSuchProcess):
                name = self._programs[process.pid] = _program(process)
                self._used[process.pid] = sum(process.cpu_times()[:2])
                if process.pid in ours and name != "emulator":
                    megabytes += meters.own_megabytes(process)
        self.megabytes = max(self.megabytes, megabytes)


def _program(process):
    if process.pid == os.getpid():
        return "driver"
    if "ministack" in process.cmdline():
        return "emulator"
    return "plugin" if process.name().startswith("terraform-prov") else process.name()

"""One run: an emulator, a control plane and a workload, with a journal of all that is done."""

import contextlib
import time
from collections import Counter
from random import Random

from support.chaos.offering import offer
from support.chaos.oracle import Oracle
from support.chaos.settling import settle
from support.chaos.site import PATIENCE, running_site
from support.chaos.weather import Weather
from support.chaos.workload import SHAPES, Workload
from support.emulator import aws_emulator
from support.waiting import until


class Run:
    def __init__(self, seed, folder, oracle, weather):
        self.folder, self.oracle, self.weather = folder, oracle, weather
        self.random = Random(seed)
        self.noise = Random(seed)
        """For draws whose number depends on timing, which must not shift the others."""
        self.counts = Counter()
        self.allowed = {}
        """What `Workload.step` may do for now."""
        self.newer_than_backup = set()
        self.site = self.workload = None
        self._home = contextlib.ExitStack()

    def move(self):
        """Destroys the control plane, if there is one, and starts an empty one."""
        self._home.close()
        self.site = self._home.enter_context(running_site(self.folder))
        if self.workload:
            self.workload.platform.plane = self.site

    def note(self, what, detail=""):
        self.counts[what] += 1
        with (self.folder / "journal").open("a") as journal:
            print(time.strftime("%T"), what, detail, file=journal)

    @property
    def kills(self):
        return sum(count for what, count in self.counts.items() if what.startswith("kills"))

    def work(self):
        for _ in range(self.random.randint(1, 2)):
            self.note(*self.workload.step(**self.allowed))

    def storm(self, faults, **allowed):
        self.allowed = allowed
        for fault in self.random.sample(faults, len(faults)):
            fault(self)
            assert self.site.leader.process.poll() is None, self.site.leader.log[-2000:]

    def calm(self):
        """Nothing is restarted or nudged from here on: tailplane has to recover by itself."""
        self.weather.reset()
        waiting = self.weather.under_way.copy()
        until(lambda: waiting.isdisjoint(self.weather.under_way), PATIENCE)
        settle(self)
        self.note("audits passed")

    def findings(self):
        return self.oracle.findings(self.workload)

    def close(self):
        self._home.close()


@contextlib.contextmanager
def chaos(seed, folder, prepare=lambda run: None):
    """Yields a `Run` with one item of each shape declared. Logs and the journal go to `folder`."""
    with aws_emulator() as endpoint:
        oracle = Oracle(endpoint)
        with (
            Weather(endpoint, oracle.witness) as weather,
            contextlib.closing(Run(seed, folder, oracle, weather)) as run,
        ):
            run.move()
            run.site.install_aws(weather.url)
            prepare(run)
            run.workload = Workload(offer(run.site), run.random)
            for shape in SHAPES:
                run.note(*run.workload.create([shape]))
            yield run

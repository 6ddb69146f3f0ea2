"""Several replicas of `tailplane run` on one cluster."""

import contextlib

from support.cluster import cluster_servers
from support.plane import Daemon, Plane, daemons
from support.waiting import until

WARM = "Ready to lead"


class Replicas(Plane):
    def __init__(self, cluster, started):
        super().__init__(cluster, None)
        self._started = started

    @property
    def running(self):
        return [each for each in self._started if each.process.poll() is None]

    def add(self):
        """Returns once it leads, or watches what the leader does."""
        daemon = Daemon(self.kubeconfig)
        standby = bool(self.running)
        self._started.append(daemon)
        daemon.start(WARM if standby else "Running against")

    def leader(self, after=None):
        def leading():
            started = (each for each in self.running if "Running against" in each.log)
            return next((each for each in started if each is not after), None)

        return until(leading)


@contextlib.contextmanager
def replicas():
    with cluster_servers() as cluster, daemons() as started, Replicas(cluster, started) as plane:
        plane.add()
        yield plane

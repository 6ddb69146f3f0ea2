"""`tailplane run` as a real process, against a real API server."""

import contextlib
import os
import signal
import sys
import tempfile
from pathlib import Path

from support.api import Api
from support.cluster import cluster_servers
from support.waiting import until
from tailplane.embedded import children

TAILPLANE = str(Path(sys.executable).with_name("tailplane"))
_CLOSED_PORT = "http://127.0.0.1:9"
OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "CHECKPOINT_DISABLE": "1",
    "HTTP_PROXY": _CLOSED_PORT,
    "HTTPS_PROXY": _CLOSED_PORT,
    "NO_PROXY": "127.0.0.1,localhost",
}


class Daemon:
    def __init__(self, kubeconfig, *arguments, environment=None):
        self._command = [TAILPLANE, "run", f"--kubeconfig={kubeconfig}", "--debug", *arguments]
        self._environment = {**os.environ, **OFFLINE, **(environment or {})}
        handle, path = tempfile.mkstemp(".log", dir=Path(kubeconfig).parent)
        os.close(handle)
        self._log = Path(path)
        self.process = None

    @property
    def log(self):
        return self._log.read_text()

    def start(self, wait_for="Running against"):
        before = self.log.count(wait_for)
        with self._log.open("a") as log:
            self.process = children.spawn(self._command, stderr=log, env=self._environment)
        until(lambda: self.log.count(wait_for) > before or self.process.poll() is not None, 120)
        assert self.process.poll() is None, self.log

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(90)


class Plane(Api):
    def __init__(self, cluster, daemon):
        super().__init__(cluster.kubeconfig)
        self.cluster = cluster
        self.daemon = daemon

    @contextlib.contextmanager
    def stopped(self):
        """Stops tailplane cleanly, and starts it again after the block."""
        assert self.daemon.stop() == 0, self.daemon.log
        try:
            yield
        finally:
            self.daemon.start()

    def restart(self):
        with self.stopped():
            pass


@contextlib.contextmanager
def control_plane(*arguments, environment=None):
    """Yields a `Plane`. Anything that tailplane did not expect, and so logged, fails the test."""
    with cluster_servers() as cluster, daemons() as started:
        started.append(daemon := Daemon(cluster.kubeconfig, *arguments, environment=environment))
        daemon.start()
        with Plane(cluster, daemon) as plane:
            yield plane


@contextlib.contextmanager
def daemons():
    """Yields a list. Those in it are killed at the end, and must have logged no traceback."""
    started = []
    try:
        yield started
    finally:
        for daemon in started:
            daemon.stop(signal.SIGKILL)
    for daemon in started:
        assert_no_traceback(daemon.log)


def assert_no_traceback(log):
    assert "Traceback" not in log, log[log.index("Traceback") :][:4000]

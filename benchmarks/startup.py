"""`tailplane up --detach` until the API serves Crossplane's kinds, then `kubectl` and `down`."""

import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict

from support.plane import TAILPLANE
from tailplane.embedded.install import cache_dir

RUNS = 5


def measure(_):
    seconds = defaultdict(list)
    for _ in range(RUNS + 1):
        with tempfile.TemporaryDirectory() as directory:
            for case in ("a new directory", "an existing directory"):
                for label, taken in session(directory, case).items():
                    seconds[label].append(taken)
    # The first run may have had to install the servers.
    for label, (_, *taken) in seconds.items():
        yield f"{label}, median of {len(taken)}", f"{statistics.median(taken):.2f} s"


def session(directory, case):
    # With another home it finds no AWS profile, and so asks no cloud whose account that is.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("AWS_")}
    environment |= {"HOME": directory, "TAILPLANE_CACHE_DIR": str(cache_dir())}

    def timed(command, *arguments):
        started = time.perf_counter()
        subprocess.run(
            [TAILPLANE, command, "--dir", directory, *arguments],
            check=True,
            capture_output=True,
            env=environment,
        )
        return time.perf_counter() - started

    try:
        up, listed = timed("up", "--detach"), timed("kubectl", "get", "compositions")
    finally:
        down = timed("down")
    return {case: up + listed, "kubectl": listed, "down": down}

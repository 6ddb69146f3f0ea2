"""What a process costs: memory, CPU time, and the lag of its event loop."""

import os
import re
import statistics
import subprocess
import time
import urllib.request

import psutil

from support.plane import OFFLINE, TAILPLANE


def family(*pids):
    parents = [psutil.Process(pid) for pid in pids]
    return [*parents, *(child for parent in parents for child in parent.children(recursive=True))]


def megabytes(*pids):
    return sum(map(own_megabytes, family(*pids)))


def own_megabytes(process):
    """Proportional set size; unique set size where there is no such figure."""
    size = process.memory_full_info()
    return getattr(size, "pss", size.uss) / 1e6


def cpu_seconds(*pids):
    return sum(sum(process.cpu_times()[:2]) for process in family(*pids))


def wait_until_idle(*pids, window=0.4, share=0.08, patience=30):
    """Until they use less than this share of a core in a window. Polls alone may use more."""
    for _ in range(int(patience / window)):
        before = cpu_seconds(*pids)
        time.sleep(window)
        if cpu_seconds(*pids) - before < window * share:
            return


def api_server_seconds(plane):
    text = plane.call(plane.client.transport.send("GET", "/metrics")).decode()
    return float(re.search(r"^process_cpu_seconds_total (\S+)", text, re.MULTILINE)[1])


def tailplane(*arguments, cwd=None, environment=None):
    """All that a whole process printed. It must succeed."""
    done = subprocess.run(
        [TAILPLANE, *arguments],
        cwd=cwd,
        env=os.environ | OFFLINE | (environment or {}),
        capture_output=True,
        text=True,
    )
    said = done.stdout + done.stderr
    assert done.returncode == 0, said[-2000:]
    return said


def median_seconds(run, saying, runs):
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        said = run()
        seconds.append(time.perf_counter() - started)
        assert saying in said, said[-2000:]
    return statistics.median(seconds)


def command(*arguments, saying="", runs=11, cwd=None):
    """The median time of a whole `tailplane` process, which must print `saying`."""
    used = sum(os.times()[2:4])
    seconds = median_seconds(lambda: tailplane(*arguments, cwd=cwd), saying, runs)
    used = (sum(os.times()[2:4]) - used) / runs
    return f"{seconds * 1000:.0f} ms ({used * 1000:.0f} ms of CPU)"


def lag_buckets(url):
    with urllib.request.urlopen(url) as answer:
        pattern = r'tailplane_event_loop_lag_seconds_bucket\{le="([^"]+)"\} (\S+)'
        return {
            float(le): float(count) for le, count in re.findall(pattern, answer.read().decode())
        }


def lag(before, after):
    """Upper bounds of the 99th percentile and of the worst, between two readings."""
    counts = {bound: after[bound] - before[bound] for bound in after}
    total = counts[float("inf")]
    p99, worst = (
        min(b for b, count in counts.items() if count >= total * share) for share in (0.99, 1)
    )
    return f"p99 under {p99 * 1000:.0f} ms, worst under {worst * 1000:.0f} ms"

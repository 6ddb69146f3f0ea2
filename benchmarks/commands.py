"""The commands that talk to a control plane, as whole processes, on a small and a large one."""

import math
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks import meters
from benchmarks.fleet import SHAPES, Fleet
from support.composing import obj
from support.plane import control_plane
from support.planning import write_manifests
from support.registry import oci_registry
from support.xpkg import Shelf
from tailplane.api.types.rollout import ROLLOUT


def measure(args):
    """One XR has `children`. On the large control plane, the others have ten each."""
    for count, children in ((1, 10), (args.xrs, 200)):
        with (
            tempfile.TemporaryDirectory() as path,
            oci_registry() as registry,
            control_plane() as plane,
            Fleet(plane, SHAPES["nop"]) as many,
            Fleet(plane, SHAPES["nop"]._replace(children=children)) as one,
        ):
            plane.call(one.apply(one.xrs(1), "value"))
            yield from on_all(many, count, Path(path))
            yield from on_one(one)
            yield from takeover(plane, count)
            yield from rollout(many, count)
            yield from install(Shelf(plane, registry), math.ceil(count / 4))


def timed(plane, words, *arguments, saying, runs=1):
    if (daemon := plane.daemon.process).poll() is None:
        meters.wait_until_idle(daemon.pid)
    arguments += ("--kubeconfig", plane.kubeconfig)
    return meters.command(*words.split(), *arguments, saying=saying, runs=runs)


def on_all(fleet, count, folder):
    xrs = [xr | {"spec": {"value": "value"}} for xr in fleet.xrs(count)]
    file, size = write_manifests(folder / "xrs.yaml", *xrs), f"{count} XRs"
    apply = partial(timed, fleet.plane, "apply -f", file, saying="app-0")
    yield f"apply, {size}, until Ready", apply()
    yield f"apply, {size}, unchanged", apply(runs=3)
    for command, saying, runs in (
        ("status", "READY", 3),
        ("drift", "Nothing differs", 3),
        ("drift --refresh", "Nothing differs", 1),
        ("freeze", "Nothing is frozen", 3),
        ("approve -A", "No change waits", 3),
        ("rollout status", "PHASE", 3),
    ):
        yield f"{command}, {size}", timed(fleet.plane, command, saying=saying, runs=runs)


def on_one(fleet):
    target = f"app.{fleet.platform.group}/app-0", "-n", fleet.platform.namespace
    for command, saying, runs in (
        ("trace", "NopResource", 3),
        ("trace -o json", "NopResource", 3),
        ("explain", "adds child-0", 3),
        ("freeze", "app-0", 1),
        ("unfreeze", "", 1),
        ("release", "removed", 1),
    ):
        figure = timed(fleet.plane, command, *target, saying=saying, runs=runs)
        yield f"{command}, an XR of {fleet.shape.children} resources", figure


def takeover(plane, count):
    """Of what has been handed back, so there is no pod of Crossplane's to wait for."""
    with plane.stopped():
        for command, saying in (
            ("takeover --hand-back", "Handed back"),
            ("takeover --check", "Nothing stands in the way"),
            ("takeover", "Taken over"),
        ):
            yield f"{command}, {count} XRs", timed(plane, command, saying=saying)
        started = time.perf_counter()
    yield f"run, until it leads, {count} XRs", f"{(time.perf_counter() - started) * 1000:.0f} ms"


def rollout(fleet, count):
    plane, name = fleet.plane, f"app.{fleet.platform.group}"
    spec = {"waves": [{"percent": 10}], "soak": "0s"}
    plane.ready(plane.apply(obj(*ROLLOUT, name, spec=spec)))
    fleet.publish("edition-2")
    timed(plane, "rollout status --wait", name, saying="Complete")
    for command in ("rollout pause", "rollout resume", "rollout undo"):
        yield f"{command}, {count} XRs", timed(plane, command, name, saying=name)


def install(shelf, count):
    kinds = [f"App{n}" for n in range(count)]
    for verb, tag, saying in (("install", "v1.0.0", "created"), ("update", "v2.0.0", "updated")):
        made = (shelf.composition(kind=kind, name=f"{kind.lower()}-{tag}") for kind in kinds)
        shelf.publish("platform", tag, *map(shelf.xrd, kinds), *made)
        command, image = f"xpkg {verb} configuration", f"{shelf.source('platform')}:{tag}"
        figure = timed(shelf.api, command, image, "--wait=30m", saying=saying)
        yield f"xpkg {verb}, {count} XRDs and Compositions, until healthy", figure

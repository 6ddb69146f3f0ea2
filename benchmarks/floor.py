"""The API server's floor for `compose`: a script sends only the writes that the result needs."""

import asyncio

from benchmarks.fleet import SHAPES, Fleet, timed
from benchmarks.workloads import NOP, nop_parameters
from support.composing import obj
from support.plane import control_plane
from tailplane.api import conditions, names
from tailplane.api.merge import merged
from tailplane.api.objects import ref_of
from tailplane.controllers.composite.composite import WORKERS
from tailplane.engine.composite.children import child_of, field_manager
from tailplane.engine.composite.compose import reference_to


def measure(args):
    for name in ("nop", "templates"):
        with control_plane() as plane, Fleet(plane, SHAPES[name]) as fleet:
            plane.call(fleet.apply(fleet.xrs(1, "first"), "value-0"))  # Now all kinds are served.
            plane.daemon.stop()
            script, xrs = Script(plane.client, fleet.shape), fleet.xrs(args.xrs)
            for label, step, work in (
                (f"create {args.xrs}", script.create, xrs),
                ("edit every XR", script.edit, script.stored.values()),
                ("edit the Composition", script.revise, script.stored.values()),
            ):
                before = plane.writes()
                seconds = plane.call(timed(script.run(step, list(work))))
                each = (plane.writes() - before).total() / args.xrs
                yield f"{name}: {label}", f"{seconds:.2f} s, {each:.0f} writes per XR in all"


class Script:
    """It reads and watches nothing, and decides nothing."""

    def __init__(self, client, shape):
        self._client, self._shape = client, shape
        self.stored = {}

    async def run(self, step, xrs):
        turns = asyncio.Semaphore(WORKERS)

        async def one(xr):
            async with turns:
                self.stored[ref_of(xr)] = await self._report(await step(xr))

        await asyncio.gather(*map(one, xrs))

    async def create(self, xr):
        xr = await self._client.apply(xr | {"spec": {"value": "value-1"}})
        metadata = {
            "finalizers": [names.COMPOSITE_FINALIZER],
            "labels": {names.COMPOSITE: xr["metadata"]["name"]},
        }
        children = self._children(merged(xr, {"metadata": metadata}), "edition-1")
        references = [reference_to(ref_of(child), xr) for child in children]
        spec = {"crossplane": {"resourceRefs": references}}
        xr = await self._client.patch(xr, {"metadata": metadata, "spec": spec})
        return await self._compose(xr, "edition-1")

    async def edit(self, xr):
        edited = obj(*ref_of(xr).type, ref_of(xr).name, ref_of(xr).namespace)
        xr = await self._client.apply(edited | {"spec": {"value": "value-2"}})
        return await self._compose(xr, "edition-1")

    async def revise(self, xr):
        spec = {"crossplane": {"compositionRevisionRef": {"name": "second"}}}
        return await self._compose(await self._client.patch(xr, {"spec": spec}), "edition-2")

    async def _compose(self, xr, edition):
        async def write(child):
            stored = await self._client.apply(child, field_manager(xr))
            if self._shape.workload.child == NOP:
                if names.EXTERNAL_NAME not in stored["metadata"]["annotations"]:
                    notes = {names.EXTERNAL_NAME: stored["metadata"]["name"]}
                    stored = await self._client.patch(stored, {"metadata": {"annotations": notes}})
                await self._report(stored)

        await asyncio.gather(*map(write, self._children(xr, edition)))
        return xr

    def _children(self, xr, edition):
        kind = self._shape.workload.child
        fields = {"value": xr["spec"]["value"], "edition": edition}
        desired = {"apiVersion": kind.api_version, "kind": kind.kind}
        if kind == NOP:
            desired["metadata"] = {"finalizers": [names.MANAGED_FINALIZER]}
        desired |= {"spec": nop_parameters(**fields)} if kind == NOP else {"data": fields}
        return [
            child_of(xr, f"child-{n}", desired, None, namespaced=True)
            for n in range(self._shape.children)
        ]

    async def _report(self, stored):
        """Conditions name the generation, so every edit calls for this write."""
        healthy = [conditions.RECONCILE_SUCCESS, conditions.AVAILABLE]
        return await self._client.update_status(stored, conditions.status_with(stored, healthy, 0))

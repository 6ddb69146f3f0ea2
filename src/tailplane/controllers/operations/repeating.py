"""What CronOperations and WatchOperations have in common."""

from collections.abc import Iterable
from contextlib import suppress

from tailplane.api import conditions
from tailplane.api.conditions import Condition
from tailplane.api.errors import Failure
from tailplane.api.objects import Obj
from tailplane.controllers.runtime import Runtime
from tailplane.engine.operations import history
from tailplane.engine.operations.attempt import OPERATION
from tailplane.engine.operations.templates import labels_of_operations
from tailplane.kube.errors import Conflict
from tailplane.kube.wakes import WakingReader


class Offspring:
    """The Operations of one parent, during one reconcile of it."""

    def __init__(self, runtime: Runtime, parent: Obj, reader: WakingReader) -> None:
        self._runtime = runtime
        self._parent = parent
        self._reader = reader

    async def records(self) -> list[history.Record]:
        labels = labels_of_operations(self._parent)
        return await self._reader.views(OPERATION, labels, history.record_of)

    async def make_way(self) -> bool:
        """Applies the concurrency policy. False means that the next Operation must wait."""
        policy = self._parent["spec"]["concurrencyPolicy"]
        running = history.running(await self.records())
        if policy == "Replace":
            await self._delete(running)
        return policy != "Forbid" or not running

    async def create(self, operation: Obj) -> None:
        """One of that name was made for the same occasion."""
        with suppress(Conflict):
            await self._runtime.composer.create(operation)

    async def report(self, state: Condition, failure: Failure | None, **fields: object) -> None:
        """History is pruned only once the status holds its times."""
        records = await self.records()
        synced = conditions.reconcile_error(failure) if failure else conditions.RECONCILE_SUCCESS
        fields |= history.status_fields(self._parent, records)
        await self._runtime.report(self._parent, [state, synced], **fields)
        await self._delete(history.surplus(self._parent, records))

    async def _delete(self, records: Iterable[history.Record]) -> None:
        for each in records:
            metadata = {"name": each.name, "uid": each.uid}
            await self._runtime.client.delete(OPERATION.as_fields() | {"metadata": metadata})

"""Whether an Object is ready, by its `spec.readiness`."""

import msgspec

from tailplane.api import conditions
from tailplane.api.errors import Stop
from tailplane.api.objects import Obj
from tailplane.kube.lanes import Slots
from tailplane.providers.base import Host
from tailplane.providers.kubernetes import query
from tailplane.runners.workers.pool import Pool
from tailplane.runners.workers.process import Profile


class Readiness:
    def __init__(self, host: Host) -> None:
        self._pool = Pool()
        self._turn = Slots(1)  # One worker, so that one memory limit holds for all.
        host.cleanup.callback(self._pool.close)

    async def holds(self, readiness: Obj, current: Obj, *, trusted: bool) -> bool:
        """Raises a `Failure` for a query that does not compile, or that fails on this object."""
        match readiness.get("policy"):
            case "DeriveFromObject":
                return conditions.is_true(current, conditions.READY)
            case "AllTrue":
                found = {each.get("status") for each in conditions.conditions_of(current)}
                return found == {"True"}
            case "DeriveFromCelQuery":
                question = query.Question(readiness.get("celQuery", ""), current)
                answer = query.answer(question) if trusted else await self._in_worker(question)
                if isinstance(answer, str):
                    raise Stop(answer)
                return answer
        return True

    async def _in_worker(self, question: query.Question) -> bool | str:
        """A query of one line can take all memory, and the library cannot be interrupted."""
        async with self._turn:
            job = msgspec.json.encode(question)
            reply, _ = await self._pool.run(Profile(query.__name__), job, None)
        answer: bool | str = msgspec.json.decode(reply)
        return answer

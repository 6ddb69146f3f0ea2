"""What a frozen control plane would change, once it has looked at every resource."""

from collections.abc import Iterator

from tailplane.api import conditions
from tailplane.api.objects import Obj, annotations, dig, ref_of
from tailplane.engine.managed.policy import is_paused
from tailplane.kube.client import Client
from tailplane.workflows.backup.freezing import PAUSED_FOR_FREEZE
from tailplane.workflows.drift import Difference, differences
from tailplane.workflows.inventory import once_answered, resources_in

_NOT_COMPARED = "paused, and not compared: its provider is not built in"


async def review(client: Client, timeout: float) -> list[Difference]:
    """A resource that cannot be compared with its cloud is listed too, as `Failing`."""
    resources = await once_answered(client, lambda: resources_in(client), _is_asleep, timeout)
    return [each for obj in resources for each in _findings(obj)]


def _findings(obj: Obj) -> Iterator[Difference]:
    found = list(differences(obj))
    yield from found
    if PAUSED_FOR_FREEZE in annotations(obj):
        since = obj["metadata"]["creationTimestamp"]
        yield Difference(*ref_of(obj), "Held", "Frozen", since, message=_NOT_COMPARED)
    elif not found and _synced(obj, "status") == "False" and not is_paused(obj):
        reason, since = _synced(obj, "reason"), _synced(obj, "lastTransitionTime")
        yield Difference(*ref_of(obj), "Failing", reason, since, message=_synced(obj, "message"))


def _is_asleep(obj: Obj) -> bool:
    return _synced(obj, "reason") == conditions.RECONCILE_PAUSED.reason and not is_paused(obj)


def _synced(obj: Obj, field: str) -> str:
    return str(dig(conditions.find(obj, conditions.SYNCED), field) or "")

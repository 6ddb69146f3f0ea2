"""What a CronOperation or a WatchOperation knows of the Operations that it made."""

from collections.abc import Sequence
from typing import NamedTuple

from tailplane.api import conditions
from tailplane.api.clock import parse_timestamp
from tailplane.api.objects import Obj, annotations, controller_of, dig, is_deleting
from tailplane.engine.operations.attempt import SUCCEEDED
from tailplane.engine.operations.templates import WATCHED_VERSION

_LIMITS = {"True": "successfulHistoryLimit", "False": "failedHistoryLimit"}


class Record(NamedTuple):
    """One Operation. Records sort from the oldest to the newest."""

    created: str
    watched_version: int
    name: str
    uid: str
    owner: str = ""
    succeeded: str = "Unknown"
    since: str = ""
    deleting: bool = False


def record_of(operation: Obj) -> Record:
    meta, outcome = operation["metadata"], conditions.find(operation, SUCCEEDED) or {}
    version = annotations(operation).get(WATCHED_VERSION, "")
    return Record(
        meta["creationTimestamp"],
        int(version) if version.isdecimal() else 0,
        meta["name"],
        meta["uid"],
        dig(controller_of(operation), "uid") or "",
        outcome.get("status", "Unknown"),
        outcome.get("lastTransitionTime", ""),
        is_deleting(operation),
    )


def running(records: Sequence[Record]) -> list[Record]:
    """Those that have yet to start count too, or two could slip past `Forbid` together."""
    return [each for each in records if each.succeeded not in _LIMITS and not each.deleting]


def surplus(parent: Obj, records: Sequence[Record]) -> list[Record]:
    """The finished Operations beyond the history limits."""
    newest_first = sorted((each for each in records if not each.deleting), reverse=True)
    beyond: list[Record] = []
    for outcome, field in _LIMITS.items():
        alike = [each for each in newest_first if each.succeeded == outcome]
        beyond += alike[max(parent["spec"][field], 0) :]
    return beyond


def status_fields(parent: Obj, records: Sequence[Record]) -> Obj:
    """The times never go back, although the Operations that set them are deleted."""
    before = parent.get("status") or {}
    times = {
        "lastScheduleTime": [each.created for each in records],
        "lastSuccessfulTime": [each.since for each in records if each.succeeded == "True"],
    }
    fields: Obj = {key: max([*new, before.get(key, "")]) or None for key, new in times.items()}
    names = sorted(each.name for each in running(records))
    return fields | {"runningOperationRefs": [{"name": name} for name in names]}


def last_scheduled(cron: Obj, records: Sequence[Record]) -> float:
    """Names hold the time too, in case the API server's clock is behind ours."""
    known = status_fields(cron, records)["lastScheduleTime"]
    suffixes = (each.name.rpartition("-")[2] for each in records)
    named = [int(suffix) for suffix in suffixes if len(suffix) == 10 and suffix.isdecimal()]
    return max([parse_timestamp(known or cron["metadata"]["creationTimestamp"]), *named])

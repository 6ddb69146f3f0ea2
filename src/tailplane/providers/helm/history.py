"""A release's revisions, read from the Secrets in which Helm keeps them, with no process."""

import asyncio
import base64
import gzip
import zlib
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import msgspec
from msgspec import Struct, field

from tailplane.api.errors import Retry, Stop
from tailplane.api.objects import SECRET, Obj, labels, ref_of
from tailplane.api.secrets import encode_data, secret_data
from tailplane.kube.client import Client

INTERRUPTED = "Interrupted before it finished"
_LARGEST_RECORD = 32 << 20


class ChartInfo(Struct):
    name: str = ""
    version: str = ""


class _Chart(Struct):
    metadata: ChartInfo = field(default_factory=ChartInfo)


class _Info(Struct):
    status: str = ""
    description: str = ""
    last_deployed: str = ""


class Record(Struct):
    """What matters of one revision."""

    version: int
    info: _Info
    chart: _Chart = field(default_factory=_Chart)
    config: dict[str, Any] | None = None


_decoded: WeakKeyDictionary[Client, dict[tuple[str, str], tuple[Obj, Record]]] = WeakKeyDictionary()
"""The last revision of each release, with the metadata that it was read under."""


class History(NamedTuple):
    namespace: str
    secrets: list[Obj]
    """Their metadata, oldest first."""
    last: Record

    @property
    def labels(self) -> dict[str, str]:
        return labels(self.secrets[-1])

    @property
    def deployed(self) -> int | None:
        """The newest revision that is in force."""
        good = [each for each in self.secrets if labels(each).get("status") == "deployed"]
        return _revision(good[-1]) if good else None


async def read_history(client: Client, namespace: str, name: str) -> History | None:
    """While nothing changes, this costs one list of metadata."""
    secrets = [
        msgspec.json.decode(item) | SECRET.as_fields()
        async for page in client.pages(SECRET, namespace, f"owner=helm,name={name}", slim=True)
        for item in page.items or ()
    ]
    secrets.sort(key=_revision)
    known = _decoded.setdefault(client, {})
    if not secrets:
        known.pop((namespace, name), None)
        return None
    metadata, record = known.get((namespace, name), (None, None))
    if record is None or metadata != secrets[-1]["metadata"]:
        record = await asyncio.to_thread(_decode, await _whole(client, secrets[-1]), Record)
        known[namespace, name] = secrets[-1]["metadata"], record
    return History(namespace, secrets, record)


async def mark_interrupted(client: Client, history: History) -> None:
    """Helm refuses to go on from a pending revision, but goes on from a failed one."""
    secret = await _whole(client, history.secrets[-1])
    secret["metadata"]["resourceVersion"] = history.secrets[-1]["metadata"]["resourceVersion"]
    data = await asyncio.to_thread(_failed, secret)
    await client.patch(secret, {"metadata": {"labels": {"status": "failed"}}, "data": data})


async def _whole(client: Client, metadata: Obj) -> Obj:
    if (secret := await client.get(ref_of(metadata))) is None:
        raise Retry("the release changed while it was read")
    return secret


def _failed(secret: Obj) -> dict[str, str]:
    record = _decode(secret, Obj)
    record["info"] |= {"status": "failed", "description": INTERRUPTED}
    return encode_data({"release": base64.b64encode(gzip.compress(msgspec.json.encode(record)))})


def _decode(secret: Obj, shape: Any) -> Any:
    try:
        packed = base64.b64decode(secret_data(secret)["release"])
        text = zlib.decompressobj(wbits=31).decompress(packed, _LARGEST_RECORD)
        return msgspec.json.decode(text, type=shape)
    except (KeyError, ValueError, zlib.error, msgspec.DecodeError):
        raise Stop(f"{ref_of(secret)} is no Helm release of up to 32 MiB") from None


def _revision(secret: Obj) -> int:
    text = labels(secret).get("version", "")
    return int(text) if text.isdigit() else 0

"""HTTP to the API server: authentication, throttling, and failures as typed errors."""

import ssl
import time
from asyncio import Lock, sleep
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager

import aiohttp

from tailplane.api.errors import Stop
from tailplane.kube.connection import Connection
from tailplane.kube.credentials import Identity
from tailplane.kube.errors import Unreachable, api_error
from tailplane.kube.lanes import Slots
from tailplane.telemetry import traces
from tailplane.telemetry.metrics import Counter

Headers = Mapping[str, str | Sequence[str]]

MAX_IN_FLIGHT = 64
"""More let etcd commit in larger batches, and make each request wait longer on a busy server."""
MAX_THROTTLED_ATTEMPTS = 10
MAX_RETRY_AFTER = 30
LONGEST_WATCH = 300
_RENEW_EARLY = 10
_REQUEST_TIMEOUT = aiohttp.ClientTimeout(total=75, sock_connect=10)
_STREAM_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=LONGEST_WATCH + 30)
_REVIEWS = ("/apis/authentication.k8s.io/", "/apis/authorization.k8s.io/")

REQUESTS = Counter("rest_client_requests_total", "Requests to API servers.", "code", "method")


class Transport:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.read_only = False
        """Whether all that would be stored is refused here."""
        self.unanswered = 0
        """Requests that are under way or wait for a slot."""
        self._session = aiohttp.ClientSession(
            # Watches hold connections for minutes, so the pool has no limit; requests have one.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=60),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "tailplane", "Accept-Encoding": "identity"},
        )
        self._slots = Slots(MAX_IN_FLIGHT)
        self._renewing = Lock()
        self._identity = Identity(expires=0)
        self._expires = 0.0
        self._tls: ssl.SSLContext | None = None

    async def close(self) -> None:
        await self._session.close()

    async def send(
        self,
        method: str,
        path: str,
        params: Mapping[str, str] | None = None,
        headers: Headers | None = None,
        body: bytes | None = None,
    ) -> bytes:
        is_question = method == "GET" or "dryRun" in (params or {}) or path.startswith(_REVIEWS)
        if self.read_only and not is_question:
            raise Stop(f"a read-only process does not {method} {path}")
        self.unanswered += 1
        try:
            with traces.detail(method, {"http.request.method": method, "url.path": path}):
                async with (
                    self._slots,
                    self._open(method, path, params, headers, body, _REQUEST_TIMEOUT) as response,
                ):
                    return await response.read()
        finally:
            self.unanswered -= 1

    async def lines(
        self, path: str, params: Mapping[str, str], headers: Headers
    ) -> AsyncIterator[list[bytes]]:
        """The complete lines of a streaming answer, as many at a time as have arrived."""
        async with self._open("GET", path, params, headers, None, _STREAM_TIMEOUT) as response:
            partial = b""
            async for chunk in response.content.iter_any():
                *complete, partial = (partial + chunk).split(b"\n")
                yield complete

    @asynccontextmanager
    async def _open(
        self,
        method: str,
        path: str,
        params: Mapping[str, str] | None,
        headers: Headers | None,
        body: bytes | None,
        timeout: aiohttp.ClientTimeout,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        server = self.connection.server
        try:
            for attempt in range(1, MAX_THROTTLED_ATTEMPTS + 1):
                authorization = await self._authorization()
                async with self._session.request(
                    method,
                    server + path,
                    params=params,
                    headers=_pairs(
                        {"Accept": "application/json", **(headers or {}), **authorization}
                    ),
                    data=body,
                    ssl=self._tls or True,
                    server_hostname=self.connection.server_name,
                    proxy=self.connection.proxy,
                    timeout=timeout,
                    allow_redirects=False,
                ) as response:
                    REQUESTS.inc(str(response.status), method)
                    if response.status < 300:
                        yield response
                        return
                    error = api_error(await response.read(), response.status)
                if (pause := self._pause_before_repeating(response, attempt)) is None:
                    break
                await sleep(pause)
        except (aiohttp.ClientError, OSError) as cause:
            REQUESTS.inc("<error>", method)
            reason = getattr(cause, "strerror", None) or type(cause).__name__
            raise Unreachable(f"cannot reach the API server at {server}: {reason}") from cause
        raise error

    def _pause_before_repeating(
        self, response: aiohttp.ClientResponse, attempt: int
    ) -> float | None:
        """Only requests that the server refused before acting on them are repeated."""
        if response.status == 401 and attempt == 1:
            self._expires = 0
            return 0
        asked = response.headers.get("Retry-After", "")
        if response.status == 429 or (response.status == 503 and asked):
            return min(int(asked) if asked.isdigit() else 1, MAX_RETRY_AFTER)
        return None

    async def _authorization(self) -> dict[str, str]:
        if time.time() >= self._expires:
            async with self._renewing:
                if time.time() >= self._expires:
                    await self._renew()
        token = self._identity.token
        return {"Authorization": f"Bearer {token}"} if token else {}

    async def _renew(self) -> None:
        identity = await self.connection.credentials.fetch()
        if not self._tls or identity.certificate_and_key != self._identity.certificate_and_key:
            self._tls = self.connection.tls(identity)
        self._identity = identity
        self._expires = identity.expires - _RENEW_EARLY


def _pairs(headers: Headers) -> list[tuple[str, str]]:
    return [
        (name, value)
        for name, given in headers.items()
        for value in ([given] if isinstance(given, str) else given)
    ]

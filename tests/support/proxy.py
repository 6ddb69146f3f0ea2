"""A proxy in front of the emulator, which counts, holds, drops, fails or alters calls.

    with Proxy(endpoint) as proxy:  # Point the plugin at proxy.url.
        rule = proxy.on("CreateVpc", hold_answer, times=1)
        assert rule.reached.wait(60)
        ...
        rule.release()
        assert proxy.count("CreateVpc") == 1

A call is named by its action ("CreateVpc"), or for REST services such as S3 by method and path
("PUT /bucket", "GET /bucket?tagging"). A pattern is a regular expression for the whole name, or a
predicate on the `Call`. An effect takes the `Exchange` and returns an `Answer`, or None to hang up.
The proxy has its own threads, so in a coroutine wait with `asyncio.to_thread(rule.reached.wait)`.
"""

import contextlib
import http.client
import json
import re
import threading
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from support.serving import BackgroundServer

_FRAMING = {"connection", "content-length", "expect", "transfer-encoding"}


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    headers: dict  # Names are in lower case.
    body: bytes

    @property
    def params(self):
        """The fields of a form, as EC2, IAM and STS take them."""
        is_form = "x-www-form-urlencoded" in self.headers.get("content-type", "")
        return dict(parse_qsl(self.body.decode())) if is_form else {}

    @property
    def name(self):
        target = self.headers.get("x-amz-target", "").rpartition(".")[2]
        return self.params.get("Action") or target or f"{self.method} {self.path.rstrip('=')}"

    @property
    def scope(self):
        """The access key, region and service in the signature."""
        signature = self.headers.get("authorization", "")
        found = re.search(r"Credential=([^/]*)/\d+/([^/]*)/([^/]*)/", signature)
        return found.groups() if found else ("", "", "")

    def matches(self, pattern):
        return pattern(self) if callable(pattern) else bool(re.fullmatch(pattern, self.name))


@dataclass(frozen=True)
class Answer:
    status: int
    headers: dict
    body: bytes


class Rule:
    def __init__(self, pattern, effect, times):
        self.pattern, self.effect, self.times = pattern, effect, times
        self.hits = 0
        self.reached = threading.Event()  # Set once a call is held, or else has met the effect.
        self.released = threading.Event()

    def release(self):
        """Lets held calls go on, and ends the rule."""
        self.released.set()

    def applies_to(self, call):
        return not self.released.is_set() and self.hits != self.times and call.matches(self.pattern)


@dataclass(frozen=True)
class Exchange:
    call: Call
    upstream: str
    rule: Rule | None

    def forward(self, call=None):
        call = call or self.call
        with contextlib.closing(http.client.HTTPConnection(self.upstream)) as connection:
            connection.request(call.method, call.path, call.body, _unframed(call.headers))
            response = connection.getresponse()
            headers = {name.lower(): value for name, value in response.getheaders()}
            return Answer(response.status, headers, response.read())

    def hold(self):
        self.rule.reached.set()
        self.rule.released.wait()


def hold_call(exchange):
    """The emulator sees the call only after the release."""
    exchange.hold()
    return exchange.forward()


def hold_answer(exchange):
    """The emulator acts at once, and the caller hears of it only after the release."""
    answer = exchange.forward()
    exchange.hold()
    return answer


def swallow_call(exchange):
    """The caller waits until the release, and the emulator never sees the call."""
    exchange.hold()


def drop_call(exchange):
    """Hangs up before the emulator sees the call."""


def drop_answer(exchange):
    """Hangs up after the emulator has acted."""
    exchange.forward()


def fail(code, status=400, message="refused by the test"):
    """Answers with an AWS error, in the form that the service uses."""

    def effect(exchange):
        if "json" in exchange.call.headers.get("content-type", ""):
            body = json.dumps({"__type": code, "message": message})
            return Answer(status, {"content-type": "application/json"}, body.encode())
        error = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
        forms = {"s3": error, "ec2": f"<Response><Errors>{error}</Errors></Response>"}
        body = forms.get(exchange.call.scope[2], f"<ErrorResponse>{error}</ErrorResponse>")
        return Answer(status, {"content-type": "text/xml"}, body.encode())

    return effect


def alter(change):
    """Passes the body of the answer through `change`."""

    def effect(exchange):
        answer = exchange.forward()
        return replace(answer, body=change(answer.body))

    return effect


class Proxy(BackgroundServer):
    def __init__(self, endpoint):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self._upstream = urlsplit(endpoint).netloc
        self._rules = []
        self._lock = threading.Lock()

    def __exit__(self, *_):
        self.reset()
        super().__exit__()

    def on(self, pattern, effect, times=None):
        """The earliest rule that applies to a call decides it."""
        self._rules.append(rule := Rule(pattern, effect, times))
        return rule

    def count(self, pattern=".*"):
        return sum(call.matches(pattern) for call in list(self.calls))

    def reset(self):
        """Releases every rule and forgets every call."""
        for rule in self._rules:
            rule.release()
        self.calls.clear()

    def answer(self, call):
        with self._lock:
            self.calls.append(call)
            rule = next((rule for rule in self._rules if rule.applies_to(call)), None)
            if rule:
                rule.hits += 1
        exchange = Exchange(call, self._upstream, rule)
        if not rule:
            return exchange.forward()
        answer = rule.effect(exchange)
        rule.reached.set()
        return answer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # Tests kill callers on purpose.
            super().handle()

    def _relay(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        answer = self.server.answer(Call(self.command, self.path, headers, body))
        if answer is None:
            self.close_connection = True
            return
        length = answer.headers.get("content-length", 0) if self.command == "HEAD" else None
        self.send_response_only(answer.status)
        for name, value in _unframed(answer.headers).items():
            self.send_header(name, value)
        self.send_header("content-length", length or len(answer.body))
        self.end_headers()
        self.wfile.write(answer.body)

    do_GET = do_HEAD = do_PUT = do_POST = do_PATCH = do_DELETE = _relay


def _unframed(headers):
    return {name: value for name, value in headers.items() if name not in _FRAMING}

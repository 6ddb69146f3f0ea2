"""Keeps the secrets that a function was given out of what it reports."""

from collections.abc import Awaitable, Iterator

from msgspec.structs import replace

from tailplane.api import redaction
from tailplane.api.errors import Failure
from tailplane.api.function import Request, Response
from tailplane.api.secrets import secrets_in, secrets_of

_LONGEST_MESSAGE = 4000


async def without_secrets(running: Awaitable[Response], request: Request) -> Response:
    try:
        response = await running
    except Failure as failure:
        raise type(failure)(_report(request, str(failure)), reason=failure.reason) from None
    return replace(
        response,
        results=[replace(r, message=_report(request, r.message)) for r in response.results],
        conditions=[replace(c, message=_report(request, c.message)) for c in response.conditions],
    )


def redact(request: Request, text: str) -> str:
    return redaction.redact(text, _secrets(request))


def _report(request: Request, message: str) -> str:
    message = redact(request, message)
    return message if len(message) <= _LONGEST_MESSAGE else f"{message[:_LONGEST_MESSAGE]}..."


def _secrets(request: Request) -> Iterator[bytes]:
    for data in request.credentials.values():
        yield from data.values()
    yield from secrets_of(request.observed)
    yield from secrets_of(request.desired)
    for found in (*request.required_resources.values(), *request.extra_resources.values()):
        yield from secrets_in(found)

"""Removes secret values from text that is about to be reported."""

import base64
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

MASK = "(redacted)"
_SHORTEST = 4
"""Masking anything shorter would garble the message, and give the value away by doing so."""
_SHORTEST_NUMBER = 6
_TELLING = 12
"""From this length on, a part of a secret does not occur in other text by chance."""

_SETTING = r"""(?m)(?:^[\w. -]+[=:]|"\s*:)\s*"?((?:[^"\\\n]|\\.){8,})"""
"""The value of a setting in an INI, YAML or JSON file, as credentials are."""
_ESCAPE_OR_LETTERS = r"\\(?:[nrt]|u\w{4}|x\w\w)|%[0-9A-F]{2}|&#?\w{2,5};|([A-Za-z0-9]+)"
_AS_GO_QUOTES = str.maketrans({each: f"\\u{ord(each):04x}" for each in "<>&"})

Span = tuple[int, int]


def redact(text: str, secrets: Iterable[bytes]) -> str:
    """`text` without the secrets, their settings and their lines: plain, escaped or base64."""
    return redactor(secrets)(text)


def redactor(secrets: Iterable[bytes]) -> Callable[[str], str]:
    """`redact` for many texts, with the spellings worked out once."""
    spellings: set[str] = set()
    skeletons: set[str] = set()
    for secret in set(secrets):
        whole = secret.decode(errors="replace")
        values = {each.strip() for each in (whole, *re.findall(_SETTING, whole))}
        values.discard("tailplane")  # Our kubeconfigs hold it, and messages name commands by it.
        spellings.update(_lines(whole), _in_base64(secret), *map(_spellings, values))
        skeletons.update(_skeleton(each) for each in values if re.search(r"[^\w.-]", each))
    skeletons = {each for each in skeletons if len(each) >= _TELLING}

    def masked(text: str) -> str:
        return _without(text, [*_occurrences(text, spellings), *_disguised(text, skeletons)])

    return masked


def value_redactor(secrets: Collection[bytes]) -> Callable[[Any], Any]:
    """`redactor` for JSON values: their keys, their texts, and long numbers."""
    masked = redactor(secrets)

    def safe(value: Any) -> Any:
        if isinstance(value, dict):
            return {masked(key): safe(item) for key, item in value.items()}
        if isinstance(value, list):
            return [safe(item) for item in value]
        if isinstance(value, str):
            return masked(value)
        text = str(value)
        return MASK if len(text) >= _SHORTEST_NUMBER and text.encode() in secrets else value

    return safe


def _spellings(value: str) -> Iterator[str]:
    if len(value) >= _SHORTEST:
        quoted = json.dumps(value, ensure_ascii=False)[1:-1]
        yield from (value, quoted, quoted.translate(_AS_GO_QUOTES), json.dumps(value)[1:-1])
        yield from (json.dumps(quoted, ensure_ascii=False)[1:-1], repr(value)[1:-1])
        yield from (value.replace("'", "''"), quote(value, safe=""), quote_plus(value))
        yield from _in_base64(value.encode())


def _in_base64(data: bytes) -> Iterator[str]:
    """Alone, and at each offset within a longer text, such as `user:password`."""
    if len(data) >= _SHORTEST:
        yield base64.b64encode(data).decode().rstrip("=")
    for offset, start in enumerate((0, 2, 3)) if len(data) >= 2 * _SHORTEST else ():
        yield base64.b64encode(bytes(offset) + data).decode()[start : (offset + len(data)) * 4 // 3]


def _lines(secret: str) -> Iterator[str]:
    """An error may quote just one line of a key. Of a setting, the name is no secret."""
    lines = (line.strip() for line in secret.splitlines())
    return (line for line in lines if len(line) >= _TELLING and not re.search("[=:].*[^=]|:", line))


def _skeleton(text: str) -> str:
    """The letters and digits, which no indenting, folding or escaping changes."""
    return "".join(re.findall(_ESCAPE_OR_LETTERS, text))


def _disguised(text: str, skeletons: set[str]) -> list[Span]:
    if not skeletons or not (found := list(_occurrences(_skeleton(text), skeletons))):
        return []
    places = [at for run in re.finditer(_ESCAPE_OR_LETTERS, text) for at in range(*run.span(1))]
    return [(places[start], places[end - 1] + 1) for start, end in found]


def _occurrences(text: str, parts: set[str]) -> Iterator[Span]:
    for part in parts:
        end = 0
        while (start := text.find(part, end)) >= 0:
            yield start, (end := start + len(part))


def _without(text: str, spans: list[Span]) -> str:
    """Spans that overlap get one mask."""
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            kept += text[position:start], MASK
        position = max(position, end)
    return "".join([*kept, text[position:]])

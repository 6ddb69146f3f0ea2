"""The API server stores JSON 10,000 levels deep, which Python cannot decode.

One such object must not end the watch that all objects of its kind share.
"""

import re
from collections.abc import Callable
from itertools import accumulate
from typing import TypeVar

from tailplane.api.yamltext import MAX_DEPTH

T = TypeVar("T")

CUT = b'{"tailplane.io/too-deep":true}'
"""Stands for what was cut off. An object that holds it is incomplete, so nothing acts on it."""
TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels, and is left alone until edited"

_DEEPEST = MAX_DEPTH + 10
"""The server's `managedFields` repeat an object's shape a few levels down."""
_DEEPEST_WHOLE = 500
"""Whether anything deeper can be decoded depends on how deep the stack is at the time."""

_TEXT = rb'"(?:[^"\\]++|\\.)*+"'
_TEXT_OR_BRACKET = _TEXT + rb"|([\[{])|([\]}])"
_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_BRACKETS = bytes(each for each in range(256) if each not in b"[{]}")


def examined(data: bytes) -> tuple[bytes, bool]:
    """An object in a form that can be decoded, and whether it is past the limit."""
    if _depth(data) <= MAX_DEPTH:  # At a glance, with the brackets in its texts.
        return data, False
    depth = _depth(re.sub(_TEXT, b"", data))
    return _cut(data) if depth > _DEEPEST_WHOLE else data, depth > _DEEPEST or CUT in data


def decode_or_cut(decode: Callable[[bytes], T], data: bytes) -> T:
    try:
        return decode(data)
    except RecursionError:
        return decode(_cut(data))


def _depth(data: bytes) -> int:
    """0 if it has too few brackets to be deep."""
    steps = data.translate(_AS_STEPS, _NOT_BRACKETS)
    return max(accumulate(memoryview(steps).cast("b"))) if len(steps) > 2 * MAX_DEPTH else 0


def _cut(data: bytes) -> bytes:
    kept, start, depth = [], 0, 0
    for token in re.finditer(_TEXT_OR_BRACKET, data):
        if token[1] and (depth := depth + 1) == MAX_DEPTH + 1:
            kept.append(data[start : token.start()])
        elif token[2] and (depth := depth - 1) == MAX_DEPTH:
            start = token.end()
    return CUT.join([*kept, data[start:]])

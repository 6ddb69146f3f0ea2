"""The string formats that the API server checks. It ignores any other."""

import binascii
import ipaddress
import re
from collections.abc import Callable
from datetime import date

from tailplane.api.clock import parse_duration

_HEX = "[0-9a-fA-F]"
_BYTE = r"\s*(0|[1-9]\d?|1\d\d|2[0-4]\d|25[0-5])\s*"
_TIME = r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(z|[+-]\d\d:\d\d)"
_DURATION_UNITS = "ns|nano|us|µs|micro|ms|milli|s|sec|m|min|h|hr|hour|d|day|w|wk|week"


def has_format(text: str, name: str) -> bool:
    check = _FORMATS.get(name.replace("-", ""))
    try:
        return check is None or check(text) not in (None, False)
    except ValueError:
        return False


def _pattern(pattern: str, most: int = 2048) -> Callable[[str], object]:
    return lambda text: len(text) <= most and re.fullmatch(pattern, text)


def _uuid(version: str = _HEX, variant: str = _HEX) -> Callable[[str], object]:
    h = _HEX
    return _pattern(f"{h}{{8}}-?{h}{{4}}-?{version}{h}{{3}}-?{variant}{h}{{3}}-?{h}{{12}}")


def _date(text: str) -> object:
    return re.fullmatch(r"\d{4}-\d\d-\d\d", text) and date.fromisoformat(text)


def _date_time(text: str) -> object:
    day, _, time = text.lower().partition("t")
    return _date(day) and re.fullmatch(_TIME, time)


def _duration(text: str) -> bool:
    in_words = re.search(rf"\d\s*({_DURATION_UNITS})", text.lower())
    return in_words is not None or parse_duration(text) is not None


def _cidr(text: str) -> object:
    return text.rpartition("/")[2].isdigit() and "/" in text and ipaddress.ip_interface(text)


def _hostname(text: str) -> bool:
    *hosts, last = labels = text.split(".")
    fit = all(_pattern(r"[^\W_]([^\W_]|-)*(?<!-)", 63)(each) for each in labels)
    return len(text) <= 255 and fit and (not hosts or (last.isalpha() and len(last) > 1))


_FORMATS: dict[str, Callable[[str], object]] = {
    "bsonobjectid": _pattern(f"{_HEX}{{24}}"),
    "byte": lambda text: binascii.a2b_base64(text, strict_mode=True),
    "cidr": _cidr,
    "date": _date,
    "datetime": _date_time,
    "duration": _duration,
    "email": _pattern(r"[^@\s]+@[^@\s]+|[^<>]*<[^@\s]+@[^@\s]+>"),
    "hexcolor": _pattern(f"#?({_HEX}{{3}}){{1,2}}"),
    "hostname": _hostname,
    "ipv4": ipaddress.IPv4Address,
    "ipv6": ipaddress.IPv6Address,
    "mac": _pattern(rf"{_HEX}{{2}}([:-]{_HEX}{{2}}){{5,19}}|{_HEX}{{4}}(\.{_HEX}{{4}}){{2,9}}"),
    "rgbcolor": _pattern(rf"rgb\({_BYTE},{_BYTE},{_BYTE}\)"),
    "ssn": _pattern(r"\d{3}[- ]\d{2}[- ]\d{4}"),
    "uri": lambda text: re.match(r"/|[a-zA-Z][-+.a-zA-Z0-9]*:(?!//[^/ ]* )", text),
    "uuid": _uuid(),
    "uuid3": _uuid("3"),
    "uuid4": _uuid("4", "[89abAB]"),
    "uuid5": _uuid("5", "[89abAB]"),
}

"""The values of toml-test's tagged JSON, as its runner reads them."""

import re
from contextlib import suppress
from datetime import date
from math import isfinite
from typing import Any

# What Go's strconv.ParseFloat and time.Parse take, with the layouts of toml-test's json.go.
_DIGITS, _HEX_DIGITS = r"\d++(_\d++)*", r"[\da-f]++(_[\da-f]++)*"
_FLOAT = re.compile(rf"[-+]?({_DIGITS}(\.({_DIGITS})?)?|\.{_DIGITS})(e[-+]?{_DIGITS})?", re.ASCII)
_HEX_FLOAT = re.compile(
    rf"[-+]?0x(_?{_HEX_DIGITS}(\.({_HEX_DIGITS})?)?|\.{_HEX_DIGITS})p[-+]?{_DIGITS}", re.ASCII
)
_DATE = r"(?P<day>\d{4}-\d\d-\d\d)"
_TIME = r"(?P<h>[01]?\d|2[0-3]):(?P<m>[0-5]\d):(?P<s>[0-5]\d)([.,](?P<f>\d{1,9})\d*+)?"
_MOMENTS = {
    "datetime": rf"{_DATE}[Tt ]{_TIME}([Zz]|(?P<sign>[-+])(?P<zh>[01]\d|2[0-4]):(?P<zm>[0-5]\d|60))",
    "datetime-local": rf"{_DATE}[Tt ]{_TIME}",
    "time-local": _TIME,
}


def is_leaf(value: Any) -> bool:
    """Whether it is one of toml-test's values. A table with these two keys has objects in them."""
    is_pair = isinstance(value, dict) and value.keys() == {"type", "value"}
    return is_pair and isinstance(value["type"], str) and isinstance(value["value"], str)


def is_tagged(document: Any) -> bool:
    pending = [document]
    while pending:
        if not isinstance(value := pending.pop(), dict | list):
            return False
        if not is_leaf(value):
            pending += value.values() if isinstance(value, dict) else value
    return True


def leaf_value(leaf: dict[str, str]) -> Any:
    """A value that is equal for all spellings of one number, Boolean or instant."""
    kind, text = leaf["type"], leaf["value"]
    if kind == "bool":
        return text.lower()
    if kind == "float":
        return _float_value(text.lower())
    if kind in _MOMENTS and (match := re.fullmatch(_MOMENTS[kind], text, re.ASCII)):
        part = {name: value for name, value in match.groupdict().items() if value}
        hours, minutes, seconds, zone_hours, zone_minutes = (
            int(part.get(name, 0)) for name in ("h", "m", "s", "zh", "zm")
        )
        offset = (zone_hours * 60 + zone_minutes) * (-1 if part.get("sign") == "-" else 1)
        with suppress(ValueError):
            day = date.fromisoformat(part["day"]).toordinal() if "day" in part else 0
            return (day * 24 + hours) * 60 + minutes - offset, seconds, part.get("f", "").rstrip("0")
    return text


def _float_value(text: str) -> float | str:
    if text.lstrip("-+") == "nan":
        return "nan"
    if re.fullmatch("[-+]?inf(inity)?", text):
        return float(text)
    # A number that is too large is an error, and no way to spell infinity.
    if _FLOAT.fullmatch(text) and isfinite(number := float(text)):
        return number
    with suppress(OverflowError):
        return float.fromhex(text.replace("_", "")) if _HEX_FLOAT.fullmatch(text) else text
    return text

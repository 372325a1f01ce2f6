"""Compares what a program printed with a case's expected output, as text, as JSON or as toml-test does."""

import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from difflib import unified_diff
from itertools import islice, zip_longest
from math import isfinite
from typing import Any, NamedTuple

from scoring.core.display import printable, storable
from scoring.inputs import ABSENT
from scoring.verifiers.exact_json import json_pieces, parse_json

MODES = ("text", "json", "toml-test")
_SHOWN_DIFFERENCES, _SHOWN_LINES, _SHOWN_WIDTH, _CONTEXT_LINES = 20, 60, 200, 3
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


class Mismatch(NamedTuple):
    first: str
    """The first difference, in a sentence."""
    diff: str
    """Expected lines start with -, and printed ones with +."""


def usable_modes(features: Collection[str]) -> list[str]:
    """The modes in which an atlas with these features can be compared. Empty if it has no outputs."""
    return [mode for mode in MODES if f"output={mode}" in features]


def output_features(outputs: Iterable[bytes]) -> list[str]:
    """An atlas's features: one for each mode in which all its expected outputs can be compared."""
    usable: tuple[str, ...] = ()
    for output in outputs:
        usable = usable or MODES
        try:
            if "json" in usable and not _is_tagged(parse_json(output.removeprefix(BOM_UTF8))):
                usable = MODES[:2]
        except ValueError:
            usable = MODES[:1]
    return [f"output={mode}" for mode in usable]


def compare_output(mode: str, expected: bytes, printed: bytes) -> Mismatch | None:
    """None if they match. All of the output is compared, and the result quotes only a little of it."""
    if printed == expected:
        return None
    expected = expected.removeprefix(BOM_UTF8)
    if mode == "text":
        return _compare_text(expected, printed)
    parse = _parse_as_go if mode == "toml-test" else parse_json
    try:
        actual = parse(printed)
    except ValueError as error:
        first = f"It is not JSON: {_short(str(error))}." if printed.strip() else "It printed nothing."
        return Mismatch(first, "")
    differences = islice(_differences(parse(expected), actual, mode == "toml-test"), _SHOWN_DIFFERENCES)
    if not (found := [(place, _show(old), _show(new)) for place, old, new in differences]):
        return None
    diff = "".join(f"@@ {place}\n-{old}\n+{new}\n" for place, old, new in found)
    return Mismatch("At {}, expected {} and got {}.".format(*found[0]), diff)


def _compare_text(expected: bytes, printed: bytes) -> Mismatch | None:
    old, new = (re.sub(rb"\r\n?", b"\n", each).removesuffix(b"\n") for each in (expected, printed))
    if old == new:
        return None
    # The output can have millions of lines, and difflib can take quadratic time.
    lines = old.split(b"\n"), new.split(b"\n", old.count(b"\n") + _SHOWN_LINES)
    at, (wanted, got) = next((at, pair) for at, pair in enumerate(zip_longest(*lines)) if pair[0] != pair[1])
    pairs = zip_longest(wanted or b"", got or b"")
    column = next((n for n, (one, other) in enumerate(pairs) if one != other), 0)
    skipped = max(0, column - _SHOWN_WIDTH // 2)

    def show(line: bytes) -> str:
        return _short(storable(line[: 4 * _SHOWN_WIDTH]))

    def quote(line: bytes | None) -> str:
        if line is None:
            return "the end of the output"
        return f"“{'…' if skipped else ''}{show(line[skipped:])}”"

    start = max(0, at - _CONTEXT_LINES)
    before, after = ([show(line) for line in each[start : start + _SHOWN_LINES]] for each in lines)
    diff = list(unified_diff(before, after, n=_SHOWN_LINES))[3:]
    first = f"At line {at + 1}, expected {quote(wanted)} and got {quote(got)}."
    return Mismatch(first, "\n".join([f"@@ line {start + 1}", *diff]) if diff else "")


def _parse_as_go(content: bytes) -> Any:
    """toml-test trims the output, and Go's decoder keeps the last value of a repeated key."""
    return parse_json(content.decode(errors="replace").strip().encode(), repeats=True)


def _differences(expected: Any, actual: Any, tagged: bool) -> Iterator[tuple[str, Any, Any]]:
    """Each place where they differ, with both values, in the order of the expected output."""
    pending: list[tuple[str, Any, Any]] = [("$", expected, actual)]
    while pending:
        place, old, new = pending.pop()
        if tagged and _is_leaf(old):
            if not (_is_leaf(new) and old["type"] == new["type"] and _leaf_value(old) == _leaf_value(new)):
                yield place, old, new
        elif isinstance(old, dict) and isinstance(new, dict):
            keys = [*old, *islice((key for key in new if key not in old), _SHOWN_DIFFERENCES)]
            pending += [
                (_step(place, f".{key[:_SHOWN_WIDTH]}"), old.get(key, ABSENT), new.get(key, ABSENT))
                for key in reversed(keys)
            ]
        elif isinstance(old, list) and isinstance(new, list):
            pairs = enumerate(zip_longest(old, new[: len(old) + _SHOWN_DIFFERENCES], fillvalue=ABSENT))
            pending += reversed([(_step(place, f"[{index}]"), *pair) for index, pair in pairs])
        elif type(old) is not type(new) or not (old == new or _are_equal_numbers(old, new)):
            yield place, old, new


def _step(place: str, step: str) -> str:
    return place if len(place) > _SHOWN_WIDTH else place + printable(step)


def _are_equal_numbers(old: Any, new: Any) -> bool:
    with suppress(ArithmeticError):
        return isinstance(old, bytes) and Decimal(old.decode()) == Decimal(new.decode())
    return False


def _is_leaf(value: Any) -> bool:
    """Whether it is one of toml-test's values. A table with these two keys has objects in them."""
    is_pair = isinstance(value, dict) and value.keys() == {"type", "value"}
    return is_pair and isinstance(value["type"], str) and isinstance(value["value"], str)


def _is_tagged(document: Any) -> bool:
    pending = [document]
    while pending:
        if not isinstance(value := pending.pop(), dict | list):
            return False
        if not _is_leaf(value):
            pending += value.values() if isinstance(value, dict) else value
    return True


def _leaf_value(leaf: dict[str, str]) -> Any:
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


def _show(value: Any) -> str:
    return "nothing" if value is ABSENT else _short("".join(islice(json_pieces(value), _SHOWN_WIDTH)))


def _short(text: str) -> str:
    return printable(text[:_SHOWN_WIDTH]) + ("…" if len(text) > _SHOWN_WIDTH else "")

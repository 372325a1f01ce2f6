"""Reads and writes JSON in which a number is `bytes` that hold its text, and so is never rounded."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any

_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?|-?Infinity|NaN")
_NOT_SPACE = re.compile(r"[^ \t\r\n]")


@dataclass(frozen=True)
class RepeatedKey:
    """Stands for the value of a key that an object gives two. It is an error only where it is used."""

    key: str

    def __str__(self) -> str:
        return f"it gives the key {self.key[:80]!r} two values in one object"


def parse_json(content: bytes, *, repeats: bool = False) -> Any:
    """Raises ValueError, for an object that repeats a key too, unless `repeats` allows that."""
    try:
        return _decoder(repeats).decode(content.decode())
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def parse_json_stream(content: bytes) -> list[Any]:
    """Any number of values, one after another. Raises ValueError."""
    text, values, end = content.decode(), [], 0
    try:
        while start := _NOT_SPACE.search(text, end):
            value, end = _decoder(False).raw_decode(text, start.start())
            values.append(value)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return values


@cache
def _decoder(repeats: bool) -> json.JSONDecoder:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise ValueError("an object repeats a key")
        return found

    number = str.encode
    hook = None if repeats else unique
    return json.JSONDecoder(
        parse_int=number, parse_float=number, parse_constant=number, object_pairs_hook=hook
    )


def write_json(value: Any) -> bytes:
    return "".join(json_pieces(value)).encode()


def json_pieces(value: Any) -> Iterator[str]:
    """The value as JSON, in pieces. Raises ValueError for a `RepeatedKey`."""
    if isinstance(value, RepeatedKey):
        raise ValueError(value)
    if isinstance(value, dict):
        yield "{"
        for index, (key, item) in enumerate(value.items()):
            yield f"{', ' if index else ''}{json.dumps(key)}: "
            yield from json_pieces(item)
        yield "}"
    elif isinstance(value, list):
        yield "["
        for index, item in enumerate(value):
            yield ", " if index else ""
            yield from json_pieces(item)
        yield "]"
    else:
        yield _json_number(value.decode()) if isinstance(value, bytes) else json.dumps(value)


def _json_number(text: str) -> str:
    """Only YAML has spellings that JSON lacks, such as 0x1F, +1 and .5."""
    if _JSON_NUMBER.fullmatch(text):
        return text
    if text.startswith(("0x", "0o")):
        return str(int(text, 0))
    return str(Decimal(text.replace(".", "") if text[-1].isalpha() else text))

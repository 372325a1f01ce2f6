"""The strict types that a document is made of, and the way a check refuses one."""

import re
from collections.abc import Hashable, Iterable
from typing import Annotated, NoReturn, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    StrictFloat,
    StrictInt,
    StrictStr,
    ValidationError,
    WithJsonSchema,
)

from scoring.traces.compass import CLOCKWISE

# A result repeats a level's number, a dungeon's id and an area's name once for each fault. Without these
# bounds, a small document could ask for an enormous result.
MOST_DIGITS = 100
LONGEST_NAME = 256

FieldPath = tuple[str | int, ...]
Item = TypeVar("Item")

_TOO_BIG = 10**MOST_DIGITS
_TOO_MANY_DIGITS = f"A number may have at most {MOST_DIGITS} digits"
_CELL = "[0-9]+,[0-9]+"
_EDGE = f"{_CELL}:({'|'.join(CLOCKWISE)})"
_SHORT_CELL = re.compile("(?:0|[1-9][0-9]{0,8}),(?:0|[1-9][0-9]{0,8})")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class Part(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    pass


def refuse(path: FieldPath, problem: str) -> NoReturn:
    """Fails a validator at a field below it. Pydantic puts the validator's own path in front."""
    raise ValidationError.from_exception_data(
        "GeometryTruth",
        [{"type": "value_error", "loc": path, "input": None, "ctx": {"error": ValueError(problem)}}],
    )


def quoted(text: str) -> str:
    return repr(text[:80])


def check_unique(values: Iterable[Hashable], listing: str, field: str) -> None:
    first: dict[Hashable, int] = {}
    for index, value in enumerate(values):
        if first.setdefault(value, index) != index:
            refuse((listing, index, field), f"{listing}[{first[value]}] has the same {field}")


def check_text(text: str) -> str:
    if _SURROGATE.search(text):
        raise ValueError("Text may not hold half of a surrogate pair")
    return text


def _check_digits(number: int) -> int:
    if abs(number) >= _TOO_BIG:
        raise ValueError(_TOO_MANY_DIGITS)
    return number


def _check_integer(value: object) -> object:
    if type(value) is not int:
        raise ValueError("Input should be a valid integer")
    return _check_digits(value)


def _plain_cell(address: str) -> str:
    """Drops leading zeros, so that addresses of equal value are equal strings."""
    if _SHORT_CELL.fullmatch(address):
        return address
    if not re.fullmatch(_CELL, address):
        raise ValueError(f"{quoted(address)} is not a cell address, such as '3,1'")
    numbers = [number.lstrip("0") or "0" for number in address.split(",")]
    if max(map(len, numbers)) > MOST_DIGITS:
        raise ValueError(_TOO_MANY_DIGITS)
    return ",".join(numbers)


def _plain_edge(address: str) -> str:
    if not re.fullmatch(_EDGE, address):
        raise ValueError(f"{quoted(address)} is not an edge address, such as '3,1:east'")
    cell, side = address.split(":")
    return f"{_plain_cell(cell)}:{side}"


def matching(pattern: str) -> WithJsonSchema:
    """Publishes a pattern that a validator enforces with a clearer message than pydantic's."""
    return WithJsonSchema({"type": "string", "pattern": f"^{pattern}$"})


ONLY_INTEGERS = BeforeValidator(_check_integer)
"""For a `Literal` of numbers, which would otherwise take `true` or `1.0` for 1."""

Text = Annotated[StrictStr, AfterValidator(check_text)]
Name = Annotated[StrictStr, Field(max_length=LONGEST_NAME), AfterValidator(check_text)]
Integer = Annotated[StrictInt, AfterValidator(_check_digits)]
Count = Annotated[StrictInt, Field(ge=0), AfterValidator(_check_digits)]
Ordinal = Annotated[StrictInt, Field(ge=1), AfterValidator(_check_digits)]
Number = StrictFloat
CellAddress = Annotated[StrictStr, AfterValidator(_plain_cell), matching(_CELL)]
EdgeAddress = Annotated[StrictStr, AfterValidator(_plain_edge), matching(_EDGE)]
Origin = tuple[Integer, Integer]
Rect = tuple[Integer, Integer, Integer, Integer]
"""Left, top, width and height."""

Many = Annotated[tuple[Item, ...], Field(fail_fast=True)]
Some = Annotated[tuple[Item, ...], Field(fail_fast=True, min_length=1)]

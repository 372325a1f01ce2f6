"""The field types and letter grids that a document is built from, with their validation."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Annotated, NoReturn, TypeVar

import numpy as np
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

from scoring.traces.coordinates import CLOCKWISE
from scoring.traces.grids import CELL_LETTERS, EDGE_LETTERS, NO_READING, ROCK, Grid, letters_of, touching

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


class StrictModel(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    pass


def refuse(path: FieldPath, problem: str) -> NoReturn:
    """Raises a validation error at `path`, which is relative to the model being validated."""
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


CellRow = Annotated[StrictStr, matching(f"[{CELL_LETTERS}]+")]
EdgeRow = Annotated[StrictStr, matching(f"[{EDGE_LETTERS}]+")]


class Edges(StrictModel, frozen=True):
    """The lines around W by H cells: H vertical rows of W+1 letters, and H+1 horizontal rows of W.

    `o` is open, `p` a printed line that blocks nothing, `w` a wall and `n` a window. `d`, `l` and `s` are
    plain, locked and secret doors. An edge is `-` exactly when it touches neither floor nor water.
    """

    vertical: Many[EdgeRow]
    horizontal: Many[EdgeRow]


def grid_of(cells: Sequence[str], edges: Edges) -> Grid:
    return Grid(letters_of(cells), letters_of(edges.vertical), letters_of(edges.horizontal))


def checked_grid(cells: Sequence[str], edges: Edges) -> Grid:
    if not cells or not cells[0]:
        refuse(("cells", 0) if cells else ("cells",), "A grid should be at least 1 by 1")
    width, height = len(cells[0]), len(cells)
    _check_rows(("cells",), cells, width, height, CELL_LETTERS)
    _check_rows(("edges", "vertical"), edges.vertical, width + 1, height, EDGE_LETTERS)
    _check_rows(("edges", "horizontal"), edges.horizontal, width, height + 1, EDGE_LETTERS)
    grid = grid_of(cells, edges)
    _check_readings(grid)
    return grid


def _check_rows(path: FieldPath, rows: Sequence[str], width: int, height: int, letters: str) -> None:
    if len(rows) != height:
        refuse(path, f"The number of rows should be {height}, not {len(rows)}")
    stray = re.compile(f"[^{letters}]")
    for y, row in enumerate(rows):
        if len(row) != width:
            refuse((*path, y), f"The number of letters should be {width}, not {len(row)}")
        if found := stray.search(row):
            refuse((*path, y), f"Column {found.start()} reads {found[0]!r}, which is not one of {letters!r}")


def _check_readings(grid: Grid) -> None:
    needs = touching(grid.cells != ROCK)
    for axis, letters, needed in zip(("vertical", "horizontal"), grid.edges, needs, strict=True):
        wrong = (letters != NO_READING) != needed
        if wrong.any():
            y, x = divmod(int(np.argmax(wrong)), wrong.shape[1])
            problem = (
                "touches floor or water, so it may not read '-'"
                if needed[y, x]
                else "touches neither floor nor water, so it should read '-'"
            )
            refuse(("edges", axis, y), f"The edge in column {x} {problem}")

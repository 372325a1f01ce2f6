"""Numbers and cells, from JSON, from Python, or from the text that a table holds."""

import re
import reprlib
from numbers import Real
from typing import Any

from scoring.errors import InputError
from scoring.paths.questions import Cell

_LARGEST = 999_999_999
_NUMBER = r"-?[0-9]{1,9}(?:\.0++)?"
_DECIMAL = re.compile(r"[+-]?[0-9]{1,20}(?:\.[0-9]{1,20})?(?:[eE][+-]?[0-9]{1,3})?")
_PAIR = rf"\s*+({_NUMBER})(?:\s*+[,;]\s*+|\s++)({_NUMBER})\s*+"
_BARE_CELL, _CELL = re.compile(_PAIR), re.compile(rf"[(\[]{_PAIR}[)\]]")
_BETWEEN_CELLS = re.compile(r"(?:[\s,;()\[\]]|array|and)*")
_PAIRS, _COLLECTIONS = list | tuple, list | tuple | set | frozenset


def as_number(value: Any, what: str) -> int:
    if isinstance(value, str) and _DECIMAL.fullmatch(value.strip()):
        value = float(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if type(value) in (int, float) and abs(value) <= _LARGEST and value % 1 == 0:
        return int(value)
    raise InputError(
        f"its {what} holds {reprlib.repr(value)}, which is not a whole number of up to nine digits"
    )


def as_cells(value: Any, what: str) -> list[Cell]:
    """A list of cells. One cell on its own is a list of one."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str):
        pairs = [bare.groups()] if (bare := _BARE_CELL.fullmatch(value)) else _CELL.findall(value)
        if bare or _BETWEEN_CELLS.fullmatch(_CELL.sub("", value)):
            return [(as_number(row, what), as_number(column, what)) for row, column in pairs]
    elif isinstance(value, _COLLECTIONS):
        items = list(value)
        if len(items) == 2 and _is_one_number(items[0]):
            return [_as_cell(items, what)]
        return [_as_cell(item, what) for item in items]
    raise InputError(f"its {what} is {reprlib.repr(value)}, which is not cells such as [[0, 1], [2, 3]]")


def as_cell(value: Any, what: str) -> Cell:
    if len(cells := as_cells(value, what)) != 1:
        raise InputError(f"its {what} is {reprlib.repr(value)}, which is not one cell such as [0, 1]")
    return cells[0]


def _is_one_number(value: Any) -> bool:
    return bool(re.fullmatch(_NUMBER, value.strip())) if isinstance(value, str) else isinstance(value, Real)


def _as_cell(value: Any, what: str) -> Cell:
    if type(value) is not list:
        if isinstance(value, str):
            return as_cell(value, what)
        if hasattr(value, "tolist"):
            value = value.tolist()
    if not isinstance(value, _PAIRS) or len(value) != 2:
        raise InputError(f"its {what} holds {reprlib.repr(value)}, which is not a cell such as [0, 1]")
    row, column = value
    if type(row) is type(column) is int and abs(row) + abs(column) <= _LARGEST:
        return row, column
    return as_number(row, what), as_number(column, what)

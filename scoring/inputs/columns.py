"""An atlas or a submission that is one table with an id in every row, as columns of text."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from scoring.core.cases import Visibility
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs.fields import ABSENT, unboxed
from scoring.inputs.ids import LONGEST_ID, IdIndex, as_id, check_id
from scoring.inputs.rows import Rows, mentions, only_file, read_rows, row_files
from scoring.inputs.tables import Table
from scoring.inputs.trees import Tree


@dataclass(frozen=True)
class Columns:
    """In the file's order. A row that is repeated whole counts once."""

    ids: list[str]
    cells: dict[str, list[str]]
    visibility: Sequence[Visibility | None] = ()
    """An atlas has one for each row."""
    positions: Sequence[int] = ()
    """In a submission, where each row's id is among the atlas's."""

    def __getitem__(self, column: str) -> list[str]:
        return self.cells[column]

    def in_order(self, column: str, cases: int) -> list[str]:
        """A submission's column in the order of an atlas with this many cases, and "" where it has no row."""
        ordered = [""] * cases
        for position, cell in zip(self.positions, self.cells[column], strict=True):
            ordered[position] = cell
        return ordered


def files_with(tree: Tree, fields: Collection[str]) -> Iterator[str]:
    """Those at the top that have any of these fields. Deeper down, another kind's cases could be anything."""
    top = tree.wrappers()[-1]
    for name in row_files(tree):
        if name.rpartition("/")[0] == top and mentions(tree.files[name], fields):
            yield name


def has_columns(tree: Tree, columns: Sequence[str]) -> bool:
    """Whether a file at the top has them all."""
    return any(_having(tree, columns))


def _having(tree: Tree, columns: Sequence[str]) -> Iterator[str]:
    found = files_with(tree, columns[:1] or ["id"])
    return (name for name in found if all(mentions(tree.files[name], [each]) for each in columns[1:]))


def read_columns(
    tree: Tree, columns: Sequence[str], limits: Limits, *, ids: Collection[str] | None = None
) -> Columns:
    """The ids and `columns`, as trimmed text.

    Without `ids` it is an atlas, and no cell may be empty.
    With them it is a submission: no other id may occur, and an empty cell is "".
    """
    names = list(_having(tree, columns)) or row_files(tree)
    name = only_file(tree, names, "cases" if ids is None else "answers")
    rows = read_rows(tree.files[name], name, ["id", *columns], limits)
    if missing := [column for column in ("id", *columns) if column not in rows.names]:
        raise InputError(f"{name} has no column called {missing[0]}. It needs: id, {', '.join(columns)}.")
    for index, item in enumerate(() if isinstance(rows.items, Table) else rows.items):
        if not isinstance(item, dict):
            raise rows.fault(index, "it is not an object")
    found, cells = checked_ids(rows, texts(rows, "id")), {column: texts(rows, column) for column in columns}
    if ids is None:
        for column, values in cells.items():
            if not all(values):
                raise rows.fault(values.index(""), f"it has no {column}")
        stated = texts(rows, "visibility") if "visibility" in rows.names else [""] * len(rows)
        return _each_once(rows, Columns(found, cells, rows.placed(map(cache(Visibility.read), stated))))
    if found == (known := list(ids)):
        return Columns(known, cells, positions=range(len(known)))
    positions = rows.placed(map(IdIndex(known).position, found))
    return _each_once(rows, Columns([known[at] for at in positions], cells, positions=positions))


def _each_once(rows: Rows, table: Columns) -> Columns:
    if len(set(table.ids)) == len(table.ids):
        return table
    compared: list[Sequence[Any]] = [each for each in (*table.cells.values(), table.visibility) if each]
    firsts: dict[str, int] = {}
    for index, case_id in enumerate(table.ids):
        first = firsts.setdefault(case_id, index)
        if first != index and any(column[first] != column[index] for column in compared):
            raise rows.fault(index, f"it repeats the id {case_id!r}, with other values")

    def kept(column: Sequence[Any]) -> list[Any]:
        return [column[index] for index in firsts.values()] if column else []

    cells = {name: kept(column) for name, column in table.cells.items()}
    return Columns(list(firsts), cells, kept(table.visibility), kept(table.positions))


def checked_ids(rows: Rows, ids: list[str]) -> list[str]:
    """All are checked at once, and one by one only to find a fault's row."""
    if not (all(ids) and "".join(ids).isprintable() and max(map(len, ids)) <= LONGEST_ID):
        rows.placed(map(check_id, ids))
    return ids


def texts(rows: Rows, column: str) -> list[str]:
    """A column as trimmed text. A missing value is "", and the number 7.0 is "7"."""
    values = rows.column(column)
    with suppress(TypeError):
        if "".join(values).isprintable():
            return list(map(str.strip, values))
    return rows.placed(_text(value, column) for value in values)


def _text(value: Any, column: str) -> str:
    if (value := unboxed(value)) is ABSENT or value is None or value != value:
        return ""
    if not isinstance(value, str | int | float):
        raise InputError(f"its {column} is neither text nor a number")
    if isinstance(value, bool) or (isinstance(value, float) and not value.is_integer()):
        return json.dumps(value)
    # No page or database can hold NUL or half a character. Atlases' digests depend on what replaces them.
    return as_id(value).encode("utf-8", "replace").decode().replace("\0", "\ufffd")

"""Helpers for a kind whose atlas and submissions are each one table with an id in every row."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from scoring.core.cases import Visibility
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs import (
    ABSENT,
    IdIndex,
    Tree,
    as_id,
    listed,
    look_up,
    mentions,
    only_file,
    read_rows,
    row_files,
    unboxed,
)

_LONGEST_ID = 200


def has_columns(tree: Tree, columns: Sequence[str]) -> bool:
    """Whether a file at the top has them all. Deeper down, another kind's cases could be anything."""
    return any(_having(tree, columns))


def _having(tree: Tree, columns: Sequence[str]) -> Iterator[str]:
    top = tree.wrappers()[-1]
    for name in row_files(tree):
        if name.rpartition("/")[0] == top and all(mentions(tree.files[name], [each]) for each in columns):
            yield name


def read_table(
    tree: Tree, columns: Sequence[str], limits: Limits, *, ids: Collection[str] | None = None
) -> dict[str, dict[str, Any]]:
    """By id, each row's `columns` as trimmed text.

    Without `ids` it is an atlas: no cell may be empty, and a row also has its `visibility`, or None.
    With them it is a submission: no other id may occur, and an empty cell is "".
    """
    what = "cases" if ids is None else "answers"
    name = only_file(tree, list(_having(tree, columns)) or row_files(tree), what)
    rows = read_rows(tree.files[name], name, ["id", *columns], limits)
    for column in ("id", *columns):
        if not any(isinstance(item, dict) and column in item for item in rows.items):
            raise InputError(f"{name} has no column called {column}. It needs: id, {', '.join(columns)}.")
    known = list(ids or ())
    positions = IdIndex(known)
    table: dict[str, dict[str, Any]] = {}

    def read(index: int, item: Any) -> None:
        if not isinstance(item, dict):
            raise InputError("it is not an object")
        case_id = _text(item, "id")
        row: dict[str, Any] = {column: _text(item, column) for column in columns}
        if not (0 < len(case_id) <= _LONGEST_ID and case_id.isprintable()):
            raise InputError(f"its id is not 1 to {_LONGEST_ID} characters that can be seen")
        if ids is None:
            if empty := [column for column in columns if not row[column]]:
                raise InputError(f"it has no {empty[0]}")
            row["visibility"] = Visibility.read(_text(item, "visibility"))
        elif (position := positions.find(case_id)) is not None:
            case_id = known[position]
        else:
            raise InputError(f"the id {case_id!r} is unknown. The atlas's ids are {listed(known, 3)}")
        if table.setdefault(case_id, row) != row:
            raise InputError(f"it repeats the id {case_id!r}, with other values")

    rows.each(read)
    return table


def _text(item: Mapping[str, Any], column: str) -> str:
    value = unboxed(look_up(item, column))
    if value is ABSENT or value is None or value != value:
        return ""
    if not isinstance(value, str | int | float):
        raise InputError(f"its {column} is neither text nor a number")
    if isinstance(value, bool) or (isinstance(value, float) and not value.is_integer()):
        return json.dumps(value)
    # JSON can spell half a character, which no page or database can hold.
    return as_id(value).encode("utf-8", "replace").decode().replace("\0", "\ufffd")


def json_lines(rows: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    """The content of a download, which `read_table` reads back."""
    return (json.dumps(row).encode() + b"\n" for row in rows)

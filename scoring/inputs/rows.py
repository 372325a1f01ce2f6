"""A file of rows, whether it is JSON, JSON Lines or a table."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from scoring.errors import InputError
from scoring.inputs.fields import plain_name, with_plain_names
from scoring.inputs.tables import find_header, read_table
from scoring.inputs.text import listed, preview, read_json_sequence, read_pieces
from scoring.inputs.trees import Tree
from scoring.limits import KB, MB, Limits

Read = TypeVar("Read")
_JSON, _TABLES = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv")
_CONTAINERS = ("generations", "answers", "questions", "predictions", "rows", "samples", "results", "data")
_BINARY_TABLES = {b"PAR1": "Parquet", b"\xd0\xcf\x11\xe0": "Excel"}
_PREVIEW_BYTES = 256 * KB


@dataclass(frozen=True)
class Rows:
    name: str
    form: str
    """What the file turned out to be, such as "a table"."""
    items: Sequence[Any]
    """The field names of objects are normalised by `plain_name`."""
    lines: Sequence[int] = ()
    keys: Sequence[str] | None = None
    """Each item's key, where the file is one object that holds them."""
    about: Mapping[str, Any] = field(default_factory=dict)
    """The other fields of a JSON object that holds the rows, such as a model's name."""

    def place(self, index: int) -> str:
        if self.keys is not None:
            return f"key {self.keys[index][:80]!r}"
        return f"line {self.lines[index]}" if self.lines else f"row {index + 1}"

    def each(self, read: Callable[[int, Any], Read]) -> list[Read]:
        """Calls `read` with each index and item, and adds the file and the row to any InputError."""
        done: list[Read] = []
        try:
            for index, item in enumerate(self.items):
                done.append(read(index, item))
        except InputError as error:
            raise InputError(f"{self.name}, {self.place(len(done))}: {error}.") from None
        return done


def row_files(tree: Tree) -> list[str]:
    """The files that may hold rows, by their suffixes. A lone file may have any name."""
    return sorted(
        name for name in tree.files if len(tree.files) == 1 or name.lower().endswith(_JSON + _TABLES)
    )


def only_file(tree: Tree, names: Sequence[str], what: str) -> str:
    if len(names) > 1:
        raise InputError(f"{tree.name} holds more than one file of {what}: {listed(names)}. Keep only one.")
    if "xl/workbook.xml" in tree.files or tree.name.lower().endswith((".ods", ".numbers")):
        raise InputError(f"{tree.name} is a spreadsheet. Save it as CSV.")
    if not names:
        held = listed(sorted(tree.files))
        raise InputError(
            f"{tree.name} holds no JSON, JSON Lines, CSV or TSV file of {what}. It holds: {held}."
        )
    return names[0]


def mentions(path: Path, fields: Collection[str]) -> bool:
    """Whether the start of a file has one of these fields, even if the file is faulty."""
    with path.open("rb") as file:
        text = preview(file.read(_PREVIEW_BYTES))
    keys = set(re.findall(r'"([\w -]{1,40})"\s*:', text))
    return any(plain_name(key) in fields for key in keys) or bool(find_header(text, fields))


def read_rows(path: Path, name: str, fields: Collection[str], limits: Limits) -> Rows:
    """`fields` are plain names or dotted paths. One of them marks a header, or an object that is a row."""
    _refuse_binary_tables(path, name)
    with closing(read_pieces(path, name)) as rest:
        opening = next(rest)
        if opening.isspace():
            opening += "".join(rest)
        if not (first := re.search(r"\S", opening)):
            raise InputError(f"{name} is empty.")
        if _is_json(name.lower(), first[0], opening, fields):
            _check_count(_fewest_json_rows(path), name, limits)
            values, lines = read_json_sequence(chain([opening], rest), name, limits.json_depth)
            rows = _from_json(values, lines, name, fields)
        else:
            rows = Rows(name, "a table", *read_table(opening, rest, name, fields, limits.cases + 1))
    if not rows.items:
        raise InputError(f"{name} has no rows.")
    _check_count(len(rows.items), name, limits)
    return rows


def _refuse_binary_tables(path: Path, name: str) -> None:
    with path.open("rb") as file:
        magic = file.read(4)
    if form := _BINARY_TABLES.get(magic):
        raise InputError(f"{name} is in the {form} format. Save it as JSON Lines or CSV.")


def _fewest_json_rows(path: Path) -> int:
    """A lower bound, so that a file with too many rows is refused before it is parsed."""
    count, chunk = 1, b""
    with path.open("rb") as file:
        while more := file.read(MB):
            chunk = chunk[-2:] + more.replace(b"\r", b"")
            count += chunk.count(b"}\n{")
    return count


def _check_count(rows: int, name: str, limits: Limits) -> None:
    if rows > limits.cases:
        raise InputError(f"{name} has too many rows: the limit is {limits.cases:,} cases.")


def _is_json(name: str, first: str, text: str, fields: Collection[str]) -> bool:
    if name.endswith(_JSON):
        return True
    return first in "[{" and not (name.endswith(_TABLES) and find_header(text, fields))


def _from_json(values: list[Any], lines: list[int], name: str, fields: Collection[str]) -> Rows:
    held, about = values[0] if len(values) == 1 else None, {}
    if isinstance(held, dict):
        top = with_plain_names(held)
        if inner := next((key for key in _CONTAINERS if isinstance(top.get(key), list | dict)), None):
            held, about = top[inner], top
        elif any(path.partition(".")[0] in top or path in top for path in fields):
            held = None
    if isinstance(held, dict):
        return Rows(name, "a JSON object", _plain(list(held.values())), keys=list(held), about=about)
    if isinstance(held, list):
        return Rows(name, "a JSON list", _plain(held), about=about)
    return Rows(name, "JSON Lines", _plain(values), lines)


def _plain(items: list[Any]) -> list[Any]:
    return [with_plain_names(item) if isinstance(item, dict) else item for item in items]

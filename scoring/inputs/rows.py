"""A file of rows, whether it is JSON, JSON Lines, CSV, an Excel workbook or Parquet."""

import io
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from scoring.core.errors import InputError
from scoring.core.limits import KB, MB, Limits
from scoring.inputs.fields import ABSENT, CONFLICT, look_up, plain_name, with_plain_names
from scoring.inputs.tables import (
    Table,
    csv_cells,
    find_header,
    parquet_has,
    read_csv,
    read_parquet,
    read_workbook,
    require_parquet,
    required_header,
    workbook_cells,
    workbook_has,
)
from scoring.inputs.text import decode, listed, preview, read_json_sequence, read_pieces
from scoring.inputs.trees import Tree

Read = TypeVar("Read")
_JSON, _TABLES = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv")
_CONTAINERS = (
    "generations",
    "answers",
    "questions",
    "predictions",
    "rows",
    "samples",
    "results",
    "data",
    "examples",
)
ROW_SUFFIXES = (*_JSON, *_TABLES, ".xlsx", ".parquet")
PACKED_SUFFIXES = (".eval", ".gz", ".bz2", ".xz", ".zip", ".tgz", ".tar")
FRAME = "a data frame in JSON"
NOT_A_ROW = "it is not an object, as other rows are. If the rows are nested, save them alone, as JSON Lines"
_PARQUET, _WORKBOOK, _OLD_WORKBOOK = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# Excel marks an open workbook with a file whose name begins with ~$.
_HIDDEN = re.compile(r"(?:^|/)(?:\.[^/]*/|~\$)")
_PREVIEW_BYTES = 256 * KB


@dataclass(frozen=True)
class Rows:
    """To be read by column or by row, whichever way the file had them."""

    name: str
    form: str
    """What the file turned out to be, such as "a table"."""
    items: Sequence[Any]
    """The field names of objects are normalised by `plain_name`. A table keeps no object for a row."""
    lines: Sequence[int] = ()
    keys: Sequence[str] | None = None
    """Each item's key, where the file is one object that holds them."""
    about: Mapping[str, Any] = field(default_factory=dict)
    """The other fields of a JSON object that holds the rows, such as a model's name."""
    separator: str = ""
    """Of a table in text whose header may have any names."""

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def names(self) -> list[str]:
        """Every field that any row has."""
        if isinstance(self.items, Table):
            return list(filter(None, self.items.columns))
        shapes = dict.fromkeys(tuple(item) for item in self.items if isinstance(item, dict))
        return list(filter(None, dict.fromkeys(chain.from_iterable(shapes))))

    def column(self, path: str) -> Sequence[Any]:
        """Each row's value at a plain name or a dotted path, or ABSENT."""
        if isinstance(self.items, Table) and (path in self.items.columns or "." not in path):
            values = self.items.columns.get(path) or [ABSENT] * len(self)
            if CONFLICT not in values:
                return values
        return self.each(lambda _, item: look_up(item, path) if isinstance(item, dict) else ABSENT)

    def place(self, index: int) -> str:
        if self.keys is not None:
            return f"key {self.keys[index][:80]!r}"
        return f"line {self.lines[index]}" if self.lines else f"row {index + 1}"

    def fault(self, index: int, cause: object) -> InputError:
        return InputError(f"{self.name}, {self.place(index)}: {cause}.")

    def each(self, read: Callable[[int, Any], Read]) -> list[Read]:
        """Calls `read` with each index and item."""
        return self.placed(map(read, range(len(self)), self.items))

    def placed(self, values: Iterable[Read]) -> list[Read]:
        """Draws a value for each row in turn, and adds the file and the row to any InputError."""
        done: list[Read] = []
        try:
            for value in values:
                done.append(value)
        except InputError as error:
            raise self.fault(len(done), error) from None
        return done


def row_files(tree: Tree, also: tuple[str, ...] = ()) -> list[str]:
    """The files that may hold rows, by their suffixes or those in `also`. A lone file may have any name.

    Files in hidden folders, such as a notebook's checkpoints, count only if there are no others.
    """
    if len(tree.files) == 1:
        [(name, path)] = tree.files.items()
        if _magic(path) == _PARQUET:
            require_parquet(name)
        return [name]
    names = sorted(name for name in tree.files if name.lower().endswith(ROW_SUFFIXES + also))
    return [name for name in names if not _HIDDEN.search(name)] or names


def only_file(tree: Tree, names: Sequence[str], what: str) -> str:
    """One text file is chosen over any binary ones beside it, which are usually copies of it."""
    if len(text := [name for name in names if name.lower().endswith(_JSON + _TABLES)]) == 1:
        return text[0]
    if len(names) > 1:
        raise InputError(f"{tree.name} holds more than one file of {what}: {listed(names)}. Keep only one.")
    if tree.name.lower().endswith((".ods", ".numbers")):
        raise InputError(f"{tree.name} is a spreadsheet. Save it as .xlsx or CSV.")
    if not names:
        held = listed(sorted(tree.files))
        raise InputError(
            f"{tree.name} holds no JSON, JSON Lines, CSV, TSV, .xlsx or Parquet file of {what}. "
            f"It holds: {held}."
        )
    return names[0]


def mentions(path: Path, fields: Collection[str]) -> bool:
    """Whether the start of a file has one of these fields. A text file may be faulty further on."""
    with path.open("rb") as file:
        start = file.read(_PREVIEW_BYTES)
    with suppress(InputError):
        if start.startswith(_PARQUET):
            return parquet_has(path, fields)
        if start.startswith(_WORKBOOK):
            return workbook_has(path, fields, Limits.from_environment())
    text = preview(start)
    keys = set(re.findall(r'"([\w -]{1,40})"\s*:', text))
    if columns := re.match(r'\s*\{\s*"columns"\s*:\s*\[([^\]]*)', text):
        keys.update(re.findall(r'"([^"]*)"', columns[1]))
    return any(plain_name(key) in fields for key in keys) or bool(find_header(text, fields))


def read_rows(path: Path, name: str, fields: Collection[str], limits: Limits) -> Rows:
    """`fields` are plain names or dotted paths. One of them marks a header, or an object that is a row."""
    magic = _readable_magic(path, name)
    if magic == _PARQUET:
        rows = Rows(name, "Parquet", read_parquet(path, name, limits))
    elif magic == _WORKBOOK:
        rows = Rows(name, "an Excel workbook", *read_workbook(path, name, fields, limits))
    else:
        rows = _read_text(path, name, fields, limits)
    if not rows:
        raise InputError(f"{name} has no rows.")
    check_count(len(rows), name, limits)
    return rows


def read_rows_without_header(path: Path, name: str, limits: Limits) -> Rows:
    """A small workbook or CSV file, whose columns are called "column 1" and so on."""
    if _readable_magic(path, name) == _WORKBOOK:
        found = workbook_cells(path, name, limits)
    else:
        text = decode(path.read_bytes(), name)
        found = csv_cells(io.StringIO(text), 1, max("\t;,|", key=text.count), name)
    rows = {line: {f"column {n}": cell for n, cell in enumerate(cells, 1)} for line, cells in found if cells}
    return Rows(name, "a table", list(rows.values()), list(rows))


def is_workbook(path: Path) -> bool:
    return _magic(path) == _WORKBOOK


def table_start(path: Path, name: str, fields: Collection[str]) -> str | None:
    """The start of a file of text. None if it is blank or JSON, or has one of the binary formats."""
    with path.open("rb") as file:
        start = file.read(_PREVIEW_BYTES)
    if start.startswith((_PARQUET, _WORKBOOK, _OLD_WORKBOOK)):
        return None
    first = re.search(r"\S", text := preview(start).lstrip("\ufeff"))
    return text if first and not _is_json(name.lower(), first[0], text, fields) else None


def _readable_magic(path: Path, name: str) -> bytes:
    if (magic := _magic(path)) == _OLD_WORKBOOK:
        raise InputError(f"{name} is an old or encrypted Excel file. Save it as .xlsx or CSV.")
    return magic


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _read_text(path: Path, name: str, fields: Collection[str], limits: Limits) -> Rows:
    with closing(read_pieces(path, name)) as rest:
        opening = next(rest)
        if opening.isspace():
            opening += "".join(rest)
        if not (first := re.search(r"\S", opening)):
            raise InputError(f"{name} is empty.")
        if not _is_json(name.lower(), first[0], opening, fields):
            header = required_header(opening, name, fields)
            return Rows(name, "a table", *read_csv(header, chain([opening], rest), name, limits.cases + 1))
        check_count(_fewest_json_rows(path), name, limits)
        values, lines = read_json_sequence(chain([opening], rest), name, limits.json_depth)
    return _from_json(values, lines, name, fields)


def _fewest_json_rows(path: Path) -> int:
    """A lower bound, so that a file with too many rows is refused before it is parsed."""
    count, chunk = 1, b""
    with path.open("rb") as file:
        while more := file.read(MB):
            chunk = chunk[-2:] + more.replace(b"\r", b"")
            count += chunk.count(b"}\n{")
    return count


def check_count(rows: int, name: str, limits: Limits) -> None:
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
        if not any("." in path for path in fields) and (frame := _from_data_frame(top, name, fields)):
            return frame
        if inner := next((key for key in _CONTAINERS if isinstance(top.get(key), list | dict)), None):
            held, about = top[inner], top
        elif any(path.partition(".")[0] in top or path in top for path in fields):
            held = None
    if isinstance(held, dict):
        return Rows(name, "a JSON object", _plain(list(held.values())), keys=list(held), about=about)
    if isinstance(held, list):
        return Rows(name, "a JSON list", _plain(held), about=about)
    return Rows(name, "JSON Lines", _plain(values), lines)


def _from_data_frame(top: dict[str, Any], name: str, fields: Collection[str]) -> Rows | None:
    """An object of columns, as pandas and R write one, or pandas' "split" form. None for any other object."""
    if top.keys() - {"index"} == {"columns", "data"} and isinstance(top["columns"], list):
        names, data = [plain_name(str(column)) for column in top["columns"]], top["data"]
        if isinstance(data, list) and all(isinstance(row, list) and len(row) == len(names) for row in data):
            # As in CSV, the index is a column. This form does not say what it was called.
            index, numbers = top.get("index"), list(range(len(data)))
            table = Table.of(names, map(list, zip(*data, strict=True)), len(data))
            is_new = index != numbers and "index" not in names
            if is_new and isinstance(index, list) and len(index) == len(data):
                table.columns["index"] = index
            return Rows(name, FRAME, table)
    columns = list(top.values())
    has_container = any(key in top and (key not in fields or len(top) == 1) for key in _CONTAINERS)
    if has_container or top.keys().isdisjoint(fields):
        return None
    if all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        index = list(columns[0])
        table = Table({field: [column[key] for key in index] for field, column in top.items()}, len(index))
        is_numbered = index == [str(number) for number in range(len(index))]
        return Rows(name, FRAME, table, keys=None if is_numbered or "id" in top else index)
    if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns) and (
        len(top) > 1 and not any(isinstance(cell, dict) for column in columns for cell in column)
    ):
        return Rows(name, FRAME, Table(top, len(columns[0])))
    return None


def _plain(items: list[Any]) -> list[Any]:
    return [with_plain_names(item) if isinstance(item, dict) else item for item in items]

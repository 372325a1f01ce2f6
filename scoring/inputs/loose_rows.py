"""Rows whose header may have any names, or be missing, as in a file with one label on each line."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs.fields import plain_name
from scoring.inputs.rows import Rows, check_count, is_workbook, read_rows, table_start
from scoring.inputs.tables import Header, Table, find_header, read_csv, workbook_cells
from scoring.inputs.text import read_pieces

LINE, INDEX = "answer", "index"
"""What the one column of a file of lines is called, and a data frame's index that has no name."""
LINES = "one answer on each line"
_ID_NAME = re.compile(r"[a-z]\w{0,40}_id")
_NUMBER = re.compile(r"[-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?")
_LINES_COMPARED = 50
_PARQUET_INDEX = plain_name("__index_level_0__")


def is_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(name) is not None


@dataclass(frozen=True)
class _OrIds(Collection[str]):
    """Some names, and any such as `passenger_id`."""

    names: Sequence[str]

    def __contains__(self, name: object) -> bool:
        return name in self.names or is_id_name(str(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


def read_loose_rows(path: Path, name: str, fields: Sequence[str], limits: Limits, expected: int = 0) -> Rows:
    """As `read_rows`, if the file has one of the `fields`. Columns with no header are `column_1` and so on.

    Blank lines in a file of lines are rows only if that makes the `expected` number of rows.
    """
    known = _OrIds(fields)
    if is_workbook(path):
        rows = _read_workbook(path, name, known, limits)
    elif (start := table_start(path, name, known)) is None:
        rows = read_rows(path, name, fields, limits)
    elif header := _header(start, name, known):
        try:
            rows = _read_table(path, name, header, limits)
        except InputError:
            # TSV such as GLUE's has no quoting, and a cell may well begin with a double quote.
            tabs = {line.count("\t") for line in start.split("\n")[max(0, header.line) : -1]}
            if header.separator != "\t" or tabs != {len(header.names) - 1} or tabs == {0}:
                raise
            rows = _read_table(path, name, header._replace(has_quoting=False), limits)
    else:
        rows = _read_lines(path, name, limits, expected)
    if not rows:
        raise InputError(f"{name} has no rows.")
    check_count(len(rows), name, limits)
    return _with_index(rows)


def _read_table(path: Path, name: str, header: Header, limits: Limits) -> Rows:
    with closing(read_pieces(path, name)) as pieces:
        table, lines = read_csv(header, pieces, name, limits.cases + 1)
    return Rows(name, "a table", table, lines, separator=header.separator)


def _header(start: str, name: str, known: Collection[str]) -> Header | None:
    """None for a file of lines."""
    lines = start.split("\n")
    filled = [at for at, line in enumerate(lines[:-1] or lines) if line.strip()]
    if (header := find_header(start, known)) and len(header.names) > 1:
        return header
    separators = "\t;,|" if name.lower().endswith((".csv", ".tsv")) else "\t"
    for separator in separators:
        with suppress(csv.Error):
            top = list(csv.reader((lines[at] for at in filled[:_LINES_COMPARED]), delimiter=separator))
            if not header and top and 2 * sum(len(row) == len(top[0]) > 1 for row in top) > len(top):
                is_named = _is_header(top)
                return Header(filled[0] - (not is_named), separator, _names(top[0], is_named))
    # A label may be a word such as "id" or "answer" too.
    if header and header.line in filled and lines.count(lines[header.line]) == 1:
        above = {lines[at] for at in filled if at < header.line}
        return header if above.isdisjoint(lines[header.line :]) else None
    return None


def _is_header(top: Sequence[Sequence[str]]) -> bool:
    """Whether the first row is unlike the others."""
    first, *below = top
    recurs = any(cell == other for row in below for cell, other in zip(first, row, strict=False))
    has_numbers = re.search("[0-9]", first[0]) or any(_NUMBER.fullmatch(cell.strip()) for cell in first)
    return not first[0].strip() or not (recurs or has_numbers)


def _names(cells: Sequence[str], is_header: bool) -> list[str]:
    return [plain_name(cell[:200]) if is_header else f"column_{at}" for at, cell in enumerate(cells, 1)]


def _read_workbook(path: Path, name: str, known: Collection[str], limits: Limits) -> Rows:
    try:
        return read_rows(path, name, known, limits)
    except InputError as error:
        numbered = list(workbook_cells(path, name, limits))
        top = [cells for _, cells in numbered[:_LINES_COMPARED]]
        if not top or any(plain_name(cell[:200]) in known for cells in top for cell in cells):
            raise error from None
    is_named, width = _is_header(top), max(len(cells) for _, cells in numbered)
    padded = [cells + [""] * (width - len(cells)) for _, cells in numbered]
    columns = zip(*padded[is_named:], strict=True)
    table = Table.of(_names(padded[0], is_named), map(list, columns), len(padded) - is_named)
    return Rows(name, "an Excel workbook", table, [line for line, _ in numbered[is_named:]])


def _read_lines(path: Path, name: str, limits: Limits, expected: int) -> Rows:
    cells: list[str] = []
    with closing(read_pieces(path, name)) as pieces:
        for piece in pieces:
            cells += map(str.strip, piece.rstrip("\x1a\0").removesuffix("\n").split("\n"))
            check_count(len(cells) // 2, name, limits)
    lines: Sequence[int] = range(1, len(cells) + 1)
    if len(cells) >= expected > 0 and not any(islice(cells, expected, None)):
        cells, lines = cells[:expected], lines[:expected]
    elif not all(cells):
        cells, lines = list(filter(None, cells)), [line for line in lines if cells[line - 1]]
    is_csv = name.lower().endswith(".csv")
    if is_csv and any(cell.startswith('"') for cell in cells):
        cells = [",".join(next(csv.reader([cell]), [])) for cell in cells]
    if (
        len(cells) > 1
        and len(cells) != expected
        and _is_heading(cells[0], set(cells[1:]), len(cells), is_csv)
    ):
        return Rows(
            name, "a table", Table({plain_name(cells[0][:200]): cells[1:]}, len(cells) - 1), lines[1:]
        )
    return Rows(name, LINES, Table({LINE: cells}, len(cells)), lines)


def _is_heading(first: str, others: set[str], count: int, is_csv: bool) -> bool:
    """A word above numbers, or in a CSV file one that stands alone above labels that repeat."""
    if first in others or not first[:1].isalpha():
        return False
    return all(map(_NUMBER.fullmatch, others)) or (is_csv and 5 * len(others) <= count)


def _with_index(rows: Rows) -> Rows:
    """pandas and R write the index with no name. It is of use only if it is more than the row's number."""
    if not isinstance(rows.items, Table) or INDEX in (columns := dict(rows.items.columns)):
        return rows
    first = _PARQUET_INDEX if _PARQUET_INDEX in columns else next(iter(columns), None)
    if first not in ("", "unnamed:_0", _PARQUET_INDEX):
        return rows
    index = list(map(str, columns.pop(first)))
    if any(index) and all(index != list(map(str, range(start, start + len(index)))) for start in (0, 1)):
        columns = {INDEX: index} | columns
    return replace(rows, items=Table(columns, len(rows)))

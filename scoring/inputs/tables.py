"""CSV and its relatives, whatever the separator and whatever stands above the header."""

import csv
import io
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from scoring.errors import InputError
from scoring.inputs.fields import fields_of, plain_name
from scoring.inputs.text import listed

# A table of one column is read with the first, so that the commas in its cells need no quotes.
_SEPARATORS = "\t,;|"
_LINES_SEARCHED, _LONGEST_HEADER = 50, 100_000
_LONGEST_CELL = 2**31 - 1


class Header(NamedTuple):
    line: int
    """Counted from 0."""
    separator: str
    names: list[str]


def find_header(text: str, fields: Collection[str]) -> Header | None:
    """The first of the lines near the top that name the most of these fields."""
    headers = []
    for number, line in enumerate(text[: _LINES_SEARCHED * _LONGEST_HEADER].split("\n")[:_LINES_SEARCHED]):
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True))
                headers.append(Header(number, separator, [plain_name(cell[:200]) for cell in cells]))

    def known(header: Header) -> int:
        return sum(name in fields for name in set(header.names))

    return max(filter(known, headers), key=known, default=None)


def read_table(
    opening: str, rest: Iterable[str], name: str, fields: Collection[str], most: int
) -> tuple[list[dict[str, Any]], list[int]]:
    """The first `most` rows under the header, and the line on which each begins."""
    if not (header := find_header(opening, fields)):
        first = opening.strip().partition("\n")[0][:80]
        raise InputError(
            f"{name} is not JSON, and has no header row with a column such as {listed(list(fields), 4)}. "
            f"It begins: {first!r}"
        )
    csv.field_size_limit(_LONGEST_CELL)
    pieces = (io.StringIO(piece.rstrip("\x1a\0")) for piece in chain([opening], rest))
    below = islice(chain.from_iterable(pieces), header.line + 1, None)
    reader = csv.reader(below, delimiter=header.separator, skipinitialspace=True, strict=True)
    names, width = header.names, max(i for i, column in enumerate(header.names) if column) + 1
    rows, lines, line = [], [], header.line + 2
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{name}, line {line}, has more cells than the header's {width}. A cell that holds "
                    f"{header.separator!r} must be in double quotes."
                )
            if not _is_filler(cells, names):
                rows.append(fields_of(names, cells + [""] * (width - len(cells))))
                lines.append(line)
                if len(rows) == most:
                    break
            line = header.line + 2 + reader.line_num
    except csv.Error as error:
        raise InputError(f"{name}, line {line}, has a double quote out of place ({error}).") from None
    return rows, lines


def _is_filler(cells: list[str], names: list[str]) -> bool:
    """A blank row, or the header again. In a table of one column, `""` is a row whose cell is empty."""
    if not any(cell.strip() for cell in cells):
        return not (cells == [""] and len(names) == 1)
    return len(cells) == len(names) and all(
        plain_name(cell[:200]) == column for cell, column in zip(cells, names, strict=True)
    )

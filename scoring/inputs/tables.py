"""Tables: CSV with any common separator, Excel workbooks and Parquet files."""

import csv
import io
import re
import warnings
import zipfile
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from scoring.core.errors import InputError
from scoring.core.limits import MB, Limits
from scoring.inputs.fields import agreed, plain_name, spellings, without_point_zero
from scoring.inputs.text import listed

# A table of one column is read with the first, so that the commas in its cells need no quotes.
_SEPARATORS = "\t,;|"
_LINES_SEARCHED, _LONGEST_HEADER = 50, 100_000
_LONGEST_CELL = 2**31 - 1
_RECALCULATE = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_ROWS_IN_A_BATCH, _ROWS_IN_A_SHEET = 32, 2**20
_ROWS_TURNED_AT_ONCE, _TEXTS_SHARED, _BLOCK = 500, 10_000, 1 << 16


class Table(Sequence[dict[str, Any]]):
    """Rows that are held as columns, by their plain names. A row is made only when it is asked for."""

    def __init__(self, columns: dict[str, Sequence[Any]], length: int) -> None:
        self.columns, self._length = columns, length

    @classmethod
    def of(cls, names: Iterable[str], columns: Iterable[Sequence[Any]], length: int) -> Self:
        """Columns of one name become one."""
        merged: dict[str, Sequence[Any]] = {}
        for name, column in zip(names, columns, strict=False):
            merged[name] = list(map(agreed, merged[name], column)) if name in merged else column
        return cls(merged, length)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        return {name: column[index] for name, column in self.columns.items()}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        rows = zip(*self.columns.values(), strict=True) if self.columns else repeat((), self._length)
        return map(dict, map(zip, repeat(self.columns), rows))


TableAndLines = tuple[Table, Sequence[int]]
"""With the line on which each row begins."""
_Numbered = Iterable[tuple[int, list[str]]]
_Sheets = dict[str, Iterator[tuple[list[str], str]]]
_Held = TypeVar("_Held")


class Header(NamedTuple):
    line: int
    """Counted from 0."""
    separator: str
    names: list[str]
    has_quoting: bool = True
    """Without it, a double quote is a character like any other."""


def find_header(text: str, fields: Collection[str]) -> Header | None:
    """The first of the lines near the top that name the most of these fields."""
    headers = []
    for number, line in enumerate(text[: _LINES_SEARCHED * _LONGEST_HEADER].split("\n")[:_LINES_SEARCHED]):
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True))
                headers.append(Header(number, separator, _column_names(cells)))
    return _best_header(headers, fields)


def _column_names(cells: list[str]) -> list[str]:
    return [plain_name(cell[:200]) for cell in cells]


def _best_header(headers: Iterable[Header], fields: Collection[str]) -> Header | None:
    def known(header: Header) -> int:
        return sum(name in fields for name in set(header.names))

    return max(filter(known, headers), key=known, default=None)


def required_header(opening: str, name: str, fields: Collection[str]) -> Header:
    if not (header := find_header(opening, fields)):
        first = opening.strip().partition("\n")[0][:80]
        raise InputError(
            f"{name} is not JSON, and has no header row with a column such as {listed(list(fields), 4)}. "
            f"It begins: {first!r}"
        )
    return header


def read_csv(header: Header, text: Iterable[str], name: str, most: int) -> TableAndLines:
    """The first `most` rows under the header. The text comes in pieces that end where a line does."""
    blocks, table = _blocks(text, header.line + 1), _Growing(header)
    for block in blocks:
        if not table.add_plain(block):
            rest = chain.from_iterable(map(io.StringIO, chain([block], blocks)))
            first = header.line + 2 + len(table.lines)
            plain = enumerate((line.rstrip("\n").split(header.separator) for line in rest), first)
            cells = csv_cells(rest, first, header.separator, name) if header.has_quoting else plain
            table.add(cells, name, most)
        if len(table.lines) >= most:
            break
    return table.finish()


def _blocks(text: Iterable[str], skipped: int) -> Iterator[str]:
    """Short runs of whole lines, after the first few lines."""
    for whole in text:
        piece, start = whole.rstrip("\x1a\0"), 0
        while start < len(piece):
            end = piece.find("\n", start + (0 if skipped else _BLOCK)) + 1 or len(piece)
            if skipped:
                skipped -= 1
            else:
                yield piece[start:end]
            start = end


def csv_cells(lines: Iterable[str], first_line: int, separator: str, name: str) -> _Numbered:
    """Each row's cells, with the line on which it begins."""
    csv.field_size_limit(_LONGEST_CELL)
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"{name}, line {line}, has a double quote out of place ({error}).") from None


class _Growing:
    """The rows under a header, as they are read."""

    def __init__(self, header: Header) -> None:
        self._header, self.lines = header, array("L")
        self._names = header.names[: 1 + max(at for at, column in enumerate(header.names) if column)]
        self._may_be_filler = re.compile(rf"\s*+|{spellings(self._names[-1])}").fullmatch
        self._columns: dict[str, Any] = {name: [] for name in self._names}
        self._shared: dict[str, dict[Any, Any]] = {name: {} for name in self._names}

    def add_plain(self, block: str) -> bool:
        """Lines that have no quotes and nothing else of note are split all at once, which is far quicker."""
        separator, step = self._header.separator, len(self._names) + 1
        marked = (block if block.endswith("\n") else block + "\n").replace("\n", f"{separator}\n{separator}")
        if '"' in block or block.startswith(" ") or f"{separator} " in marked:
            return False
        cells, count = marked.split(separator)[:-1], marked.count("\n")
        if len(cells) != count * step or cells[step - 1 :: step].count("\n") != count:
            return False
        if any(map(self._may_be_filler, set(cells[step - 2 :: step]))):
            return False
        self._add_columns((cells[at::step] for at in range(step - 1)), count)
        first = self._header.line + 2 + len(self.lines)
        self.lines.extend(range(first, first + count))
        return True

    def add(self, below: _Numbered, name: str, most: int) -> None:
        rows = islice(self._rows(below, name), max(0, most - len(self.lines)))
        while batch := list(islice(rows, _ROWS_TURNED_AT_ONCE)):
            self._add_columns(zip(*batch, strict=False), len(batch))

    def _rows(self, below: _Numbered, name: str) -> Iterator[list[str]]:
        width, separator, may_be_filler = len(self._names), self._header.separator, self._may_be_filler
        for line, cells in below:
            if len(cells) != width or may_be_filler(cells[width - 1]):
                if "".join(cells[width:]).strip():
                    advice = separator and f" A cell that holds {separator!r} must be in double quotes."
                    raise InputError(
                        f"{name}, line {line}, has more cells than the header's {width}.{advice}"
                    )
                if _is_filler(cells, self._header.names):
                    continue
                cells += [""] * (width - len(cells))
            self.lines.append(line)
            yield cells

    def _add_columns(self, columns: Iterable[Sequence[str]], count: int) -> None:
        """Equal cells share one string, which halves the memory of a table of labels."""
        for name, cells in Table.of(self._names, columns, count).columns.items():
            shared = self._shared[name]
            self._columns[name] += (
                map(shared.setdefault, cells, cells) if len(shared) < _TEXTS_SHARED else cells
            )

    def finish(self) -> TableAndLines:
        return Table(self._columns, len(self.lines)), self.lines


def _is_filler(cells: list[str], names: list[str]) -> bool:
    """A blank row, or the header again. In a table of one column, `""` is a row whose cell is empty."""
    if not "".join(cells).strip():
        return not (cells == [""] and len(names) == 1)
    return len(cells) == len(names) and all(
        plain_name(cell[:200]) == column for cell, column in zip(cells, names, strict=True)
    )


def read_workbook(path: Path, name: str, fields: Collection[str], limits: Limits) -> TableAndLines:
    """The one sheet that has a header with any of these fields. Cells are read as text, as in CSV."""
    with _sheets(path, name, limits) as sheets:
        if not (tables := _with_header(sheets, fields, name)):
            columns = listed(list(fields), 4)
            raise InputError(f"{name} has no sheet with a header row that has a column such as {columns}.")
        header, below = _only_table(tables, name)
        (table := _Growing(header)).add(enumerate(below, header.line + 2), name, limits.cases + 1)
        return table.finish()


def workbook_cells(path: Path, name: str, limits: Limits) -> _Numbered:
    """The rows of the one sheet that has any, with their numbers. It stops after the limit on cases."""
    tables = {}
    with _sheets(path, name, limits) as sheets:
        for title, rows in sheets.items():
            filled = (row for row in enumerate(_worked_out(rows, name), 1) if any(row[1]))
            if found := list(islice(filled, limits.cases + 1)):
                tables[title] = found
    return _only_table(tables, name) if tables else []


def workbook_has(path: Path, fields: Collection[str], limits: Limits) -> bool:
    with _sheets(path, path.name, limits) as sheets:
        return bool(_with_header(sheets, fields, path.name))


def _only_table(tables: dict[str, _Held], name: str) -> _Held:
    if len(tables) > 1:
        raise InputError(f"{name} has a table on several sheets: {listed(list(tables))}. Keep only one.")
    return next(iter(tables.values()))


def _with_header(
    sheets: _Sheets, fields: Collection[str], name: str
) -> dict[str, tuple[Header, Iterator[list[str]]]]:
    """The header and the rows below it, for each sheet that has such a header."""
    tables = {}
    for title, rows in sheets.items():
        top = list(islice(rows, _LINES_SEARCHED))
        headers = (Header(line, "", _column_names(cells)) for line, (cells, _) in enumerate(top))
        if header := _best_header(headers, fields):
            tables[title] = header, _worked_out(chain(top[header.line + 1 :], rows), name)
    return tables


@contextmanager
def _sheets(path: Path, name: str, limits: Limits) -> Iterator[_Sheets]:
    from openpyxl import load_workbook

    # openpyxl warns of styles and other features that do not affect the cells.
    with _refusing_damage(name, "an Excel workbook"), ExitStack() as stack, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        archive = stack.enter_context(zipfile.ZipFile(path))
        _check_size(sum(member.file_size for member in archive.infolist()), name, limits)
        # XlsxWriter stores 0 for every formula, and asks for them all to be worked out on opening.
        books = (archive.read(part) for part in archive.namelist() if part.endswith("/workbook.xml"))
        placeholders = (None, 0) if any(map(_RECALCULATE.search, books)) else (None,)

        @cache
        def book(stored: bool) -> Any:
            """openpyxl gives either the formulas or their stored values."""
            file = stack.enter_context(path.open("rb"))
            opened = stack.enter_context(closing(load_workbook(file, read_only=True, data_only=stored)))
            for sheet in opened.worksheets:
                # Some programs state a wrong size for the sheet, which would hide rows.
                sheet.reset_dimensions()
            return opened

        yield {
            each.title: _sheet_rows(book, each.title, placeholders, name) for each in book(False).worksheets
        }


def _sheet_rows(
    book: Callable[[bool], Any], title: str, placeholders: tuple[int | None, ...], name: str
) -> Iterator[tuple[list[str], str]]:
    """Each row's cells, and the address of any formula among them that has no stored value."""
    from openpyxl.utils.escape import unescape

    def text(value: Any) -> str:
        return "" if value is None else unescape(str(without_point_zero(value)))

    stored = None
    for number, row in enumerate(book(False)[title].rows):
        # openpyxl fills any gap before a row with blank rows, however far down that row claims to be.
        if number == _ROWS_IN_A_SHEET:
            raise InputError(f"{name} has a sheet of more than {_ROWS_IN_A_SHEET:,} rows.")
        unstored = []
        if formulas := [at for at, cell in enumerate(row) if cell.data_type == "f"]:
            stored = stored or enumerate(book(True)[title].rows)
            row = next(cells for at, cells in stored if at == number)
            # A formula that gave empty text has no value either, but it has the type of text.
            unstored = [
                row[at] for at in formulas if row[at].data_type == "n" and row[at].value in placeholders
            ]
        yield [text(cell.value) for cell in row], unstored[0].coordinate if unstored else ""


def _worked_out(rows: Iterable[tuple[list[str], str]], name: str) -> Iterator[list[str]]:
    for cells, unstored in rows:
        if unstored:
            raise InputError(
                f"{name}, cell {unstored}, has a formula with no stored value. "
                "Open the file in a spreadsheet and save it, or write the value itself."
            )
        yield cells


def require_parquet(name: str) -> None:
    if not find_spec("pyarrow"):
        raise InputError(
            f"{name} is a Parquet file, which needs an extra: pip install 'minrank[parquet]'. "
            "Or save it as JSON Lines or CSV."
        )


def read_parquet(path: Path, name: str, limits: Limits) -> Table:
    """Stops soon after the limit on cases. Values keep their types, as in JSON."""
    size = length = 0
    with _parquet_file(path, name) as file:
        columns: dict[str, list[Any]] = {column: [] for column in file.schema_arrow.names}
        # Repeated values are stored once, so the size is only known as the rows are read.
        for batch in file.iter_batches(_ROWS_IN_A_BATCH, use_threads=False):
            _check_size(size := size + batch.nbytes, name, limits)
            for column, values in batch.to_pydict().items():
                columns[column] += values
            if (length := length + len(batch)) > limits.cases:
                break
        columns |= {column: list(values[:length]) for column, values in _range_index(file).items()}
    return Table.of(map(plain_name, columns), columns.values(), length)


def _range_index(file: Any) -> dict[str, range]:
    """pandas stores an index of evenly spaced numbers in the file's metadata, and any other as a column."""
    schema, numbers = file.schema_arrow, range(file.metadata.num_rows)
    [index, *_] = (schema.pandas_metadata or {}).get("index_columns") or [None]
    if not isinstance(index, dict):
        return {}
    column, values = str(index["name"] or "index"), range(index["start"], index["stop"], index["step"])
    is_new = (index["name"] or values != numbers) and plain_name(column) not in map(plain_name, schema.names)
    # Another program may have dropped rows and kept the metadata, and pandas then ignores it too.
    return {column: values} if is_new and len(values) == len(numbers) else {}


def parquet_has(path: Path, fields: Collection[str]) -> bool:
    with _parquet_file(path, path.name) as file:
        return any(plain_name(column) in fields for column in (*file.schema_arrow.names, *_range_index(file)))


@contextmanager
def _parquet_file(path: Path, name: str) -> Iterator[Any]:
    require_parquet(name)
    from pyarrow.parquet import ParquetFile

    with _refusing_damage(name, "Parquet"), ParquetFile(path, pre_buffer=False) as file:
        yield file


def _check_size(size: int, name: str, limits: Limits) -> None:
    if size > limits.table_mb * MB:
        raise InputError(f"{name} unpacks to more than the limit of {limits.table_mb:,} MB for such a table.")


@contextmanager
def _refusing_damage(name: str, form: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # noqa: BLE001 (the libraries raise a dozen unrelated types on damaged files)
        raise InputError(f"{name} cannot be read as {form}: {str(error)[:200]}") from None

"""CSV that a spreadsheet and a data frame both read rightly, and Excel workbooks."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import isfinite, isnan

from scoring.core.display import storable

# Where Excel splits lines at semicolons or tabs, it takes no notice of our quotes,
# so a cell may also begin in the middle of our text.
_FORMULA = re.compile(
    r"\A(?=[\t\r\n])|(?:\A|(?<=[;\t\r\n]))(?=(?:[^\S\t\r\n]|[\"\ufeff])*+[-=+@\uff0d\uff1d\uff0b\uff20])"
)


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """One string for each row, to be written as UTF-8 with its line ending as it is.

    The first has a byte-order mark. Numbers keep every digit, None and NaN are empty, and an apostrophe is
    put before any text that could start a formula.
    """
    line = io.StringIO()
    line.write("\ufeff")
    writer = csv.writer(line)
    for row in chain([header], rows):
        writer.writerow(map(_cell, row))
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def _cell(value: object) -> object:
    if type(value) is str and value[:1].isalnum() and value.isprintable() and ";" not in value:
        return value  # Most text, for which the pattern would be slow.
    if value is None or (isinstance(value, float) and isnan(value)):
        return ""
    if isinstance(value, int) or (isinstance(value, float) and isfinite(value)):
        return value
    return _FORMULA.sub("'", storable(str(value)))


def workbook(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Text stays text, so an id keeps its leading zeros, and numbers are read alike in every locale."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book, saved = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", storable(value)))
        text.data_type = "s"
        return text

    for row in chain([header], rows):
        sheet.append(list(map(cell, row)))
    book.save(saved)
    return saved.getvalue()


def is_kept_in_csv(value: object) -> bool:
    """Whether `csv_lines` writes it as it is."""
    return _cell(value) == value

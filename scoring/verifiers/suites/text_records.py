"""Reads the records of a text file: its rows, or the runs of lines that fit a template."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

from scoring.core.errors import InputError
from scoring.verifiers.exact_json import RepeatedKey

_FIELD = re.compile(r"\{([^\W\d]\w*)\}")


def named(items: Sequence[Any], columns: Sequence[str], where: str) -> dict[str, Any]:
    """A record that is too short lacks the last fields."""
    if len(items) > len(columns):
        raise InputError(
            f"{where} has {len(items):,} items, and there are names for {len(columns)}. "
            "Name each in the recipe's columns."
        )
    return dict(zip(columns, items, strict=False))


class Rows:
    """Only a comma brings CSV's quoting. Without `columns`, a file's first row names them."""

    def __init__(self, separator: str, columns: Sequence[str], comment: Sequence[str]) -> None:
        self._separator, self._columns, self._comment = separator, columns, tuple(comment)
        self.comments = 0
        """The number of lines so far that are one."""

    def read(self, text: str, name: str) -> Iterator[dict[str, Any]]:
        try:
            rows = filter(None, self._cells(io.StringIO(text)))
            columns = self._columns or [cell.strip() for cell in next(rows, [])]
            counts = Counter(() if self._columns else columns)
            repeated = {column: RepeatedKey(column) for column in counts if counts[column] > 1}
            for number, row in enumerate(rows, start=1):
                yield named(row, columns, f"{name}, record {number},") | repeated
        except csv.Error as error:
            raise InputError(f"{name} is not valid CSV: {error}.") from None

    def _cells(self, lines: Iterator[str]) -> Iterator[list[str]]:
        for line in lines:
            if line.startswith(self._comment):
                self.comments += 1
            elif self._separator == ",":
                # A quoted cell takes further lines, which are no comments.
                yield next(csv.reader(chain([line], lines), strict=True))
            elif line != "\n":
                yield line.removesuffix("\n").split(self._separator)


class _Line:
    """A line of a template. Each field but the last takes the shortest match, so none can be slow."""

    def __init__(self, text: str) -> None:
        start, *rest = _FIELD.split(text)
        self.names, self.is_field = rest[::2], bool(_FIELD.fullmatch(text))
        steps = [f"(.*?){re.escape(literal)}" for literal in rest[1::2]]
        self._regex = re.compile(
            "".join([re.escape(start), *(f"(?>{step})" for step in steps[:-1]), *steps[-1:]])
        )

    def match(self, line: str) -> dict[str, str] | None:
        found = self._regex.fullmatch(line.rstrip("\r\n"))
        return found and dict(zip(self.names, found.groups(), strict=True))


def checked_template(text: str) -> str:
    lines = _lines_of(text)
    if lines[0].is_field or not text.partition("\n")[0].strip():
        raise ValueError("Its first line needs text by which to find it")
    if any(one.is_field and other.is_field for one, other in pairwise(lines)):
        raise ValueError("Two fields of whole lines need a line of text between them")
    return text


def _lines_of(template: str) -> list[_Line]:
    return list(map(_Line, template.removesuffix("\n").split("\n")))


class LineRecords:
    """In a template, a field that is alone on its line takes any number of whole lines."""

    def __init__(self, templates: Sequence[str], heading: str) -> None:
        self._templates, self._heading = list(map(_lines_of, templates)), heading and _Line(heading)
        self.other_lines = 0
        """The number so far that are not blank, a heading or in a record."""

    def read(self, text: str, name: str) -> Iterator[tuple[dict[str, str], dict[str, str]]]:
        """Each record's fields, and its heading's. A field keeps a CR, unless all lines end in CRLF."""
        is_crlf = text.count("\r\n") == text.count("\n")
        lines = io.StringIO(text.replace("\r\n", "\n") if is_crlf else text).readlines()
        at, heading = 0, dict[str, str]()
        while at < len(lines):
            if not self._starts_record(lines[at]):
                if self._heading and (titles := self._heading.match(lines[at])):
                    heading = titles
                elif lines[at].strip():
                    self.other_lines += 1
                at += 1
            elif found := next(filter(None, (self._fit(each, lines, at) for each in self._templates)), None):
                fields, at = found
                yield fields, heading
            else:
                raise InputError(
                    f"{name}, line {at + 1}, starts a record that does not fit the recipe's lines. "
                    "Mend it, or give lines a list with a template for this shape too."
                )

    def _starts_record(self, line: str) -> bool:
        return any(template[0].match(line) is not None for template in self._templates)

    def _fit(self, template: list[_Line], lines: list[str], at: int) -> tuple[dict[str, str], int] | None:
        """The fields, and where the record ends."""
        fields = {}
        for line, following in zip(template, [*template[1:], None], strict=True):
            if line.is_field:
                end = at
                while end < len(lines) and not (
                    self._starts_record(lines[end]) or (following and following.match(lines[end]) is not None)
                ):
                    end += 1
                while not following and end > at and lines[end - 1] == "\n":
                    end -= 1
                fields[line.names[0]], at = "".join(lines[at:end]), end
            elif at < len(lines) and (found := line.match(lines[at])) is not None:
                fields, at = fields | found, at + 1
            else:
                return None
        return fields, at

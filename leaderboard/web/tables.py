"""Sorting and paging, which are kept in the URL."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

Row = TypeVar("Row")


class Column(NamedTuple):
    title: str
    state: str
    """The value of aria-sort."""
    sort: str
    """What a click asks for."""
    numeric: bool
    meaning: str


@dataclass(frozen=True)
class Sorting:
    key: str
    descending: bool

    @classmethod
    def asked(cls, request: HttpRequest, keys: Container[str], default: str) -> Self:
        wanted = request.GET.get("sort", "")
        if wanted.removeprefix("-") not in keys:
            wanted = default
        return cls(wanted.removeprefix("-"), wanted.startswith("-"))

    def column(self, key: str, title: str, *, numeric: bool = True, meaning: str = "") -> Column:
        if key != self.key:
            return Column(title, "none", f"-{key}" if numeric else key, numeric, meaning)
        if self.descending:
            return Column(title, "descending", key, numeric, meaning)
        return Column(title, "ascending", f"-{key}", numeric, meaning)

    def apply(self, rows: Iterable[Row], value: Callable[[Row], Any]) -> list[Row]:
        """Rows with no value come last in either direction."""
        rows = list(rows)
        known = sorted((row for row in rows if value(row) is not None), key=value, reverse=self.descending)
        return known + [row for row in rows if value(row) is None]


def page_of(request: HttpRequest, rows: Any, size: int, parameter: str = "page") -> "Page[Any]":
    return Paginator(rows, size).get_page(request.GET.get(parameter))

"""Reading a request: parameters, action buttons, sorting and paging."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from scoring.core.errors import InputError


def run_action(
    request: HttpRequest, actions: Mapping[str, Callable[[], object]], then: str = ""
) -> HttpResponse:
    """Does what the button named "do" asks for."""
    if not (action := actions.get(request.POST.get("do", ""))):
        raise BadRequest
    try:
        action()
    except InputError as error:
        messages.error(request, str(error))
        then = ""
    return redirect(then or request.get_full_path())


def post_param(request: HttpRequest, name: str) -> str:
    return request.POST.get(name, "").replace("\0", "").strip()


def query_param(request: HttpRequest, name: str) -> str:
    """A query parameter, shortened and without NUL, so that any database accepts it."""
    return request.GET.get(name, "").replace("\0", "").strip()[:100]


def number(text: str) -> int:
    """0 for anything that is not a row's id."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else 0


Row = TypeVar("Row")


class SortableColumn(NamedTuple):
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
    def from_request(cls, request: HttpRequest, keys: Container[str], default: str) -> Self:
        wanted = request.GET.get("sort", "")
        if wanted.removeprefix("-") not in keys:
            wanted = default
        return cls(wanted.removeprefix("-"), wanted.startswith("-"))

    def column(self, key: str, title: str, *, numeric: bool = True, meaning: str = "") -> SortableColumn:
        if key != self.key:
            return SortableColumn(title, "none", f"-{key}" if numeric else key, numeric, meaning)
        if self.descending:
            return SortableColumn(title, "descending", key, numeric, meaning)
        return SortableColumn(title, "ascending", f"-{key}", numeric, meaning)

    def apply(self, rows: Iterable[Row], value: Callable[[Row], Any]) -> list[Row]:
        """Rows with no value come last in either direction."""
        rows = list(rows)
        known = sorted((row for row in rows if value(row) is not None), key=value, reverse=self.descending)
        return known + [row for row in rows if value(row) is None]


def page_of(request: HttpRequest, rows: Any, size: int, parameter: str = "page") -> "Page[Any]":
    return Paginator(rows, size).get_page(request.GET.get(parameter))

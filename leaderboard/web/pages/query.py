"""The choices that a page keeps in its address, and the links that change them."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import urlencode

from django.core.paginator import Page as Paged
from django.core.paginator import Paginator

from leaderboard.boards.cases import Filter
from leaderboard.boards.models import Section
from leaderboard.boards.queries import Board
from leaderboard.submissions.permissions import AtlasPermissions
from scoring.atlas.outline import Outline

_Choice = TypeVar("_Choice")
_OF_A_BOARD = ("page", "columns", "groups", Section.BASELINE.value, Section.SELF_REPORTED.value)
_PAGERS = (*_OF_A_BOARD, "cases", "others")
_TYPED_IN = ("q", "tag", "to", "submission")
_WITHIN = {
    "track": ("submission", *_OF_A_BOARD),
    "pool": ("submission", "group", "show", *_OF_A_BOARD),
    "by": ("group", "page", "columns", "groups"),
    "group": ("show", "page"),
    "filter": ("submission", "page"),
    "sort": ("page", "groups"),
    **dict.fromkeys(("show", "tag", "q"), ("page",)),
}
"""For each choice, those that are made within it, and so lapse when it changes."""


def search_text(text: str) -> str:
    """Shortened and without NUL, so that any database accepts it."""
    return text.replace("\0", "").strip()[:100]


def number(text: str) -> int:
    """0 for anything that is not a row's id."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else 0


class Sorting(NamedTuple):
    key: str
    descending: bool

    def state(self, key: str) -> str:
        """A column's aria-sort."""
        return "none" if key != self.key else "descending" if self.descending else "ascending"

    def on_click(self, key: str) -> str:
        """The `sort` that a column's heading links to. Only names are first sorted upward."""
        descending = not self.descending if key == self.key else key != "name"
        return f"-{key}" if descending else key


@dataclass(frozen=True, kw_only=True)
class Query:
    """Each field is a parameter of the address. What is not chosen is empty."""

    id: str = ""
    """A case's. It is not in the path, since it may hold anything."""
    to: str = ""
    """The submission to compare with."""
    track: str = ""
    pool: str = ""
    version: str = ""
    by: str = ""
    """A facet."""
    group: str | None = None
    """Empty chooses the cases that have no group."""
    filter: str = ""
    submission: str = ""
    show: str = ""
    view: str = ""
    q: str = ""
    tag: str = ""
    sort: str = ""
    x: str = ""
    y: str = ""
    pages: Mapping[str, str] = field(default_factory=dict)
    """The number of the page that each of the page's lists is at."""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        chosen = {name: given[name] for name in _DEFAULTS if name in given}
        chosen |= {name: search_text(chosen[name]) for name in _TYPED_IN if name in chosen}
        return cls(**chosen, pages={name: given[name] for name in _PAGERS if name in given})

    def chosen(self, *names: str) -> dict[str, str]:
        """The parameters that are set, among those named or else among all."""
        found = {name: value for name, empty in _DEFAULTS.items() if (value := getattr(self, name)) != empty}
        return {
            name: value for name, value in (found | dict(self.pages)).items() if not names or name in names
        }

    def link(self, **changes: object) -> str:
        """The same page's address, with some parameters changed. None takes one away."""
        lapsed = {each: None for name in changes for each in _WITHIN.get(name, ()) if each not in changes}
        return self._with(changes | lapsed)

    def _with(self, changes: dict[str, object]) -> str:
        before = self.chosen()
        after = {name: value for name, value in (before | changes).items() if value is not None}
        if after.get("filter") == Filter.ONLY and "submission" not in after:
            del after["filter"]
        return f"?{urlencode(after)}" if before or after else ""

    def drawn(self, chosen: _Choice, offered: Iterable[_Choice]) -> list[_Choice]:
        """The choices for which a part of the page is drawn. A static page has all, and shows the first."""
        return [chosen]

    def board(self, permissions: AtlasPermissions) -> Board | None:
        return Board.seen_by(permissions, track=self.track, pool=self.pool, version=self.version)

    def facet(self, outline: Outline) -> str:
        """The chosen one, or else the first."""
        return self.by if self.by in outline.facets else next(iter(outline.facets), "")

    def sorting(self, keys: Container[str], default: str) -> Sorting:
        wanted = self.sort if self.sort.removeprefix("-") in keys else default
        return Sorting(wanted.removeprefix("-"), wanted.startswith("-"))

    def paged(self, rows: Any, size: int, parameter: str = "page") -> "Paged[Any]":
        return Paginator(rows, size).get_page(self.pages.get(parameter))


_DEFAULTS = {each.name: each.default for each in fields(Query) if each.name != "pages"}

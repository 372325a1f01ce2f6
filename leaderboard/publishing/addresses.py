"""The file in which a static site keeps each page, and the links that lead there."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlencode

from django.core.paginator import Page as Paged
from django.core.paginator import Paginator
from django.utils.text import slugify

from leaderboard.boards.models import Standing
from leaderboard.boards.queries import Board
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.reproduction import open_cases_name
from leaderboard.web.pages.query import Query

_Choice = TypeVar("_Choice")
# A first argument is the atlas or the submission. `{0}` and `{1}` are those that follow it.
_OF_A_BOARD = {
    "home": "index{board}.html",
    "board": "index{board}.html",
    "heat_map": "heatmap{board}.html",
    "cases": "cases{board}.html",
    "plots": "plots{board}.html",
    "plot_file": "downloads/plot-{0}{board}.{1}",
    "api:board_file": "downloads/board{board}.{0}",
    "api:atlas_cases_file": "downloads/cases{board}.{0}",
    "api:get_board": "board{board}.json",
    "api:get_cases": "cases{board}.json",
    "case_list": "cases/index.html",
    "data": "data/{0}{board}.js",
}
_OF_AN_ENTRY = {
    "submission": "entries/{entry}{pool}.html",
    "history": "history/{entry}{pool}.html",
    "compare": "comparisons/{entry}{pool}.html",
    "badge": "badges/{entry}.svg",
    "api:cases_file": "downloads/{entry}{pool}-cases.{0}",
}
_READ_BY_THE_SCRIPT = ("by", "group", "filter", "submission", "page")


class Addresses:
    def __init__(self, permissions: AtlasPermissions, standings: Mapping[Board, Sequence[Standing]]) -> None:
        """`standings` has each board's entries, with the ranked ones first."""
        self._version = version = permissions.atlas.version
        self._tracks, self._pools = version.outline.tracks, permissions.pools(version)
        everyone = [each for some in standings.values() for each in some]
        self._stems = self._name(everyone)
        self._standings = {each.submission_id: each for each in everyone}
        self._entries = {(_entry(each), each.pool) for each in everyone}
        self._leaders = {(_entry(s[0]), s[0].pool) for s in standings.values() if s and s[0].is_ranked}

    def url(self, route: str, *arguments: Any, root: str = "", **choices: Any) -> str:
        """As the live site's `url`, from a page that reaches the top folder by `root`.

        It is empty for a download that a static site lacks.
        """
        if route in _OF_AN_ENTRY:
            file = self._of_an_entry(route, arguments, choices.get("pool") or self._pools[0])
        elif route == "case":
            track = self._standings[arguments[0]].track
            return f"{self.url('atlas_case', root=root, id=choices['id'], track=track)}#entry-{arguments[0]}"
        elif route == "atlas_case":
            track = choices.get("track") or self._tracks[0]
            file = case_page(choices["id"]) + (
                f"?{urlencode({'track': track})}" if self._place(track) else ""
            )
        elif route == "open_cases":
            file = open_cases_name(self._version)
        else:
            if (route, arguments[1:]) == ("api:atlas_cases_file", ("json",)):
                route = "api:get_cases"  # It would say the same.
            board = self._pool(choices.get("pool")) + self._place(choices.get("track"))
            file = _OF_A_BOARD[route].format(*arguments[1:], board=board)
        state = {name: choices[name] for name in _READ_BY_THE_SCRIPT if choices.get(name) is not None}
        return file and root + file + (f"?{urlencode(state)}" if state else "")

    def _of_an_entry(self, route: str, arguments: Sequence[Any], pool: str) -> str:
        standing = self._standings[arguments[0]]
        if route != "badge" and (_entry(standing), pool) not in self._entries:
            return self.url("board", track=standing.track, pool=pool)
        if route == "compare" and (_entry(standing), pool) in self._leaders:
            route = "submission"
        if "json" in arguments:
            return ""
        stem = self._stems[_entry(standing)]
        return _OF_AN_ENTRY[route].format(*arguments[1:], entry=stem, pool=self._pool(pool))

    def _pool(self, pool: str | None) -> str:
        return f"--{pool}" if pool in self._pools[1:] else ""

    def _place(self, track: str | None) -> str:
        return f"-{self._tracks.index(track) + 1}" if track in self._tracks[1:] else ""

    def _name(self, standings: Iterable[Standing]) -> dict[tuple[str, ...], str]:
        """An entry's files have its name, so that links to it last.

        Of those whose names look alike, the one that is spelled most like the file gets it.
        """
        wanted = {}
        for each in standings:
            text = each.label if each.track == self._tracks[0] else f"{each.label} {each.track}"
            stem = slugify(text.replace("/", " ").replace(".", " "))[:120]
            wanted[_entry(each)] = (
                not each.is_ranked,
                stem != text,
                stem != text.lower(),
                each.owner_id,
                text,
                stem,
            )
        stems, taken = {}, {""}
        for entry, (*_, stem) in sorted(wanted.items(), key=lambda pair: pair[1]):
            # No slug has two hyphens in a row.
            stems[entry] = f"{stem or 'entry'}--{_digest(repr(entry))}" if stem in taken else stem
            taken.add(stem)
        return stems


def _entry(standing: Standing) -> tuple[str, ...]:
    return standing.track, standing.section, standing.row_id


def case_page(case_id: str) -> str:
    """It shows the start of the id, in what any host serves. The digest keeps apart ids that look alike."""
    return "cases/" + f"{slugify(case_id.replace('/', ' '))[:70]}-{_digest(case_id)}.html".lstrip("-")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


@dataclass(frozen=True, kw_only=True)
class BrowserQuery(Query):
    """That of a page which is drawn with nothing chosen, and whose script then reads the address."""

    elsewhere: Callable[..., str] | None = None
    """Gives the file of the same page for another `track` and `pool`, if it has one for each."""
    whole: bool = False
    """Whether its lists have all their rows, and not only the first page."""

    def _with(self, changes: dict[str, object]) -> str:
        """It has only the changes, and under `~` what they take away. The script adds the rest."""
        file = ""
        if self.elsewhere and changes.keys() & {"track", "pool"}:
            file = self.elsewhere(
                **{name: changes.pop(name, getattr(self, name)) for name in ("track", "pool")}
            )
        lapsed = ".".join(name for name, value in changes.items() if value is None)
        return f"{file}?{urlencode({k: v for k, v in changes.items() if v is not None} | {'~': lapsed})}"

    def drawn(self, chosen: _Choice, offered: Iterable[_Choice]) -> list[_Choice]:
        return [chosen, *(each for each in offered if each != chosen)]

    def paged(self, rows: Any, size: int, parameter: str = "page") -> "Paged[Any]":
        return (
            Paged(rows := list(rows), 1, Paginator(rows, size)) if self.whole else super().paged(rows, size)
        )

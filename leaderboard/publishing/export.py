"""Draws an atlas's own pages, as a visitor sees them, in a folder that needs no server."""

import hashlib
import json
import re
import shutil
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast

from django.contrib.auth.models import AnonymousUser
from django.contrib.staticfiles import finders
from django.http import Http404
from django.template import engines
from django.template.backends.jinja2 import Jinja2
from jinja2.ext import Extension
from ninja.responses import NinjaJSONEncoder

from leaderboard.api import boards as api
from leaderboard.boards import exports
from leaderboard.boards.cases import CaseTable
from leaderboard.boards.models import Section, Standing
from leaderboard.boards.queries import Board
from leaderboard.boards.rows import Row
from leaderboard.publishing import history
from leaderboard.publishing.addresses import Addresses, BrowserQuery, case_page
from leaderboard.publishing.browser_data import BrowserData, Parts
from leaderboard.publishing.progress import progress
from leaderboard.submissions.permissions import AtlasPermissions, open_case_count
from leaderboard.submissions.visible_results import VisibleResults, open_case_files
from leaderboard.web.pages.badge import badge_words, write_badges
from leaderboard.web.pages.board import BoardPage
from leaderboard.web.pages.cases import CasePage, CasesPage, CaseVerdicts
from leaderboard.web.pages.comparison import ComparisonPage
from leaderboard.web.pages.headers import AtlasHeader, Page
from leaderboard.web.pages.heat_map import HeatMapPage
from leaderboard.web.pages.history import History, HistoryPage
from leaderboard.web.pages.plots import PlotsPage, draw_plot
from leaderboard.web.pages.result import ResultPage
from leaderboard.web.views.downloads import case_file
from scoring.core.cases import Pool
from scoring.core.errors import InputError
from scoring.core.limits import KB
from scoring.inputs.packing import stream_zip

_STATIC = ("icon.svg", "site.css", "site.js", "static.js")
_LARGEST_DOWNLOAD = 256 * KB
"""A case's download is inside its page. A larger one is left to the zip of the open cases."""


@dataclass(frozen=True)
class FromBoardFile:
    """What `publish` knows beside the database."""

    unscored: Sequence[tuple[str, str]] = ()
    reasons: Mapping[int, Mapping[str, str]] = field(default_factory=dict)
    """By submission and open case, why its failure there is known."""
    past: history.History | None = None


class _Unindented(Extension):
    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return re.sub(r"\n\s+", "\n", source)


def visitor_of(slug: str) -> AtlasPermissions:
    try:
        return AtlasPermissions.of_atlas(AnonymousUser(), slug)
    except Http404:
        raise InputError(f"This site has no atlas {slug!r} that a visitor can see.") from None


def export_site(slug: str, folder: Path, say: Callable[[str], None]) -> None:
    exporter = Exporter(visitor := visitor_of(slug), folder)
    exporter.run(say)
    write_badges(folder, visitor.atlas.title, exporter.badges())


class Exporter:
    def __init__(self, visitor: AtlasPermissions, folder: Path, more: FromBoardFile | None = None) -> None:
        """`folder` is empty."""
        self._visitor, self._folder, self._more = visitor, folder, more or FromBoardFile()
        self._atlas, version = visitor.atlas, visitor.atlas.version
        pools = visitor.pools(version)
        boards = [Board(version, track, pool, visitor) for pool in pools for track in version.outline.tracks]
        self._rows = {board: self._rows_of(board) for board in boards}
        self._url = Addresses(
            visitor, {b: [row.standing for row in rows] for b, rows in self._rows.items()}
        ).url
        self._templates = cast(Jinja2, engines["jinja2"]).env.overlay(
            extensions=[_Unindented], auto_reload=False
        )
        self._flips: dict[tuple[Pool, str], dict[int, list[history.Flip]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self._written, self._folders = 0, {folder}

    def _rows_of(self, board: Board) -> list[Row]:
        rows = [row for section in Section for row in board.rows(section, joined=("run__submission__owner",))]
        for _, standing in rows:
            standing.run.version, standing.run.submission.atlas = board.version, self._atlas
        return rows

    def run(self, say: Callable[[str], None]) -> None:
        """Writes all but the badges."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with progress(
            say, lambda: f"Drawn {self._written:,} files, for {self._atlas.version.outline.cases:,} cases."
        ):
            for board in self._rows or [None]:
                self._draw_board(board)
            self._draw_cases()
            if self._visitor.sees_questions and open_case_count(self._atlas):
                with self._path(self._url("open_cases")).open("wb") as file:
                    file.writelines(stream_zip(open_case_files(self._atlas)))
        for name in _STATIC:
            shutil.copyfile(str(finders.find(f"minrank/{name}")), self._path(f"static/minrank/{name}"))
        self._write(".nojekyll", "")

    def badges(self) -> dict[str, str]:
        """By file, what each says beside the title."""
        found: dict[str, str] = {}
        for rows in reversed(self._rows.values()):  # The default pool has the last word.
            ranked = sum(bool(row.rank) for row in rows)
            found |= {self._url("badge", s.submission_id): badge_words(s, rank, ranked) for rank, s in rows}
        return found

    def _draw_board(self, board: Board | None) -> None:
        """There is no board while results are hidden."""
        visitor, rows = self._visitor, self._rows[board] if board else []
        scope: dict[str, Any] = AtlasHeader(visitor, "", board).scope
        url: Callable[..., str] = partial(self._url, **scope)

        def query(route: str, *, whole: bool = False) -> BrowserQuery:
            return BrowserQuery(**scope, elsewhere=partial(self._url, route), whole=whole)

        page = BoardPage(visitor, board, query("board", whole=True), self._more.unscored)
        data: dict[str, str] = {}
        if board and page.table and rows:
            made = BrowserData(board, rows, partial(self._parts, page.header), self._url)
            found = {
                "board": made.board(page.table),
                "groups": made.groups(),
                "cases": made.cases(self._more.reasons),
            }
            found |= {"heat": made.heat_map()} if board.outline.facets and rows[0].rank else {}
            data = {name: self._write_data(url("data", "", name), name, each) for name, each in found.items()}
        self._draw(url("board"), page, "board", [data.get("board")])
        if page.header.has_groups:
            heat_map = HeatMapPage(
                visitor, board if board and board.outline.facets else None, query("heat_map")
            )
            self._draw(url("heat_map"), heat_map, "heat", [data.get("heat")])
        known = defaultdict(list)
        for standing in (standing for rank, standing in rows if rank):
            for case, reason in self._more.reasons.get(standing.submission_id, {}).items():
                known[case].append((standing, reason))
        self._draw(
            url("cases"), CasesPage(visitor, board, query("cases")), "cases", [data.get("cases")], known=known
        )
        self._draw(url("plots"), plots := PlotsPage(visitor, board, query("plots")))
        for plot in plots.plots or ():
            for form in ("svg", "csv"):
                self._write(url("plot_file", "", plot.key, form), draw_plot(plot, form))
        if board:
            self._write_tables(board, url)
            pasts = self._pasts(board)
            for (_, standing), past in zip(rows, pasts, strict=True):
                self._draw_entry(board, standing, past, [data["groups"], data["cases"]])

    def _write_tables(self, board: Board, url: Callable[..., str]) -> None:
        table, everything = CaseTable(board), slice(0, None)
        for route, reply in (
            ("api:get_board", api.rows_of(board, Section.RANKED, everything)),
            ("api:get_cases", api.cases_of(table, table.within(), everything)),
        ):
            self._write(url(route), json.dumps(reply.model_dump(), cls=NinjaJSONEncoder))
        if table.entries:
            for form in ("csv", "json"):
                self._write(
                    url("api:board_file", "", form), api.lines_of(exports.board_export(board, "all"), form)
                )
            cases = exports.case_table_export(table, table.within())
            self._write(url("api:atlas_cases_file", "", "csv"), api.lines_of(cases, "csv"))

    def _pasts(self, board: Board) -> list[history.Entry]:
        """The history of each of the board's entries."""
        standings = [row.standing for row in self._rows[board]]
        if past := self._more.past:
            self._write(history.FILE, past.text())
            return [past.entry(each.name, each.run.submission.track) for each in standings]
        table, found = CaseTable(board), []
        for standing in standings:
            found.append(entry := history.Entry(name=standing.name, track=standing.track))
            sent = board.entry_runs(standing.run).select_related("submission")
            runs = list(sent.order_by("submission__uploaded_at", "submission"))
            for before, run in zip([None, *runs], runs, strict=False):
                entry.add(run, before, table)
        return found

    def _draw_entry(self, board: Board, standing: Standing, past: history.Entry, data: Sequence[str]) -> None:
        visitor, run, pk, pool = self._visitor, standing.run, standing.submission_id, board.pool
        url, leader = partial(self._url, pool=pool), self._rows[board][0]

        def query(route: str, **choices: Any) -> BrowserQuery:
            return BrowserQuery(pool=pool, elsewhere=partial(self._url, route, pk, root="../"), **choices)

        self._draw(url("submission", pk), ResultPage(visitor, run, query("submission")), "entry", data, pk)
        steps = History(board, run, past.rows(standing, board.version.number))
        self._draw(url("history", pk), HistoryPage(visitor, run, query("history"), steps))
        if leader.rank and leader.standing is not standing:
            with_leader = query("compare", to=str(leader.standing.submission_id), whole=True)
            self._draw(url("compare", pk), ComparisonPage(visitor, run, with_leader))
        if board.lists_cases:
            self._write(
                url("api:cases_file", pk, "csv"),
                api.lines_of(exports.cases_export(visitor, run, pool), "csv"),
            )
        for case, flip in past.flips(standing):
            self._flips[pool, case][pk].append(flip)

    def _draw_cases(self) -> None:
        listed, query = [], BrowserQuery()
        for pool in self._visitor.pools(self._atlas.version):
            boards = {board: rows for board, rows in self._rows.items() if board.pool is pool}
            runs = [row.standing.run for rows in boards.values() for row in rows]
            header = AtlasHeader(self._visitor, "cases", next(iter(boards)))
            for case, files, wrong in VisibleResults(self._visitor).every_case(pool, runs):
                if not runs and case.blocks is None:
                    continue  # A closed case is only ever named beside a verdict.
                tracks = [CaseVerdicts(board, rows, case, wrong.get) for board, rows in boards.items()]
                more: dict[str, Any] = {
                    "download": _download(case.id, files),
                    "flips": self._flips.get((pool, case.id), {}),
                }
                page = CasePage(header, query, case, tracks)
                self._draw(file := case_page(case.id), page, "case" if tracks[1:] else None, **more)
                listed.append((case.id, file.removeprefix("cases/")))
        if listed:
            variables = {"header": AtlasHeader(self._visitor, "cases"), "query": query, "cases": listed}
            text = self._templates.get_template("case_list.html").render(self._shared("../") | variables)
            self._write(self._url("case_list"), text)

    def _draw(
        self,
        file: str,
        page: Page,
        script: str | None = "",
        data: Sequence[str | None] = (),
        submission: int | None = None,
        **more: Any,
    ) -> None:
        """`script` is the function of `static.js` that redraws it from `data`. With None it needs none."""
        root = "../" * file.count("/")
        if script is not None:
            files = " ".join(root + each for each in data if each)
            more["script"] = {"data-page": script, "data-files": files or None, "data-submission": submission}
        self._write(
            file, self._templates.get_template(page.template).render(self._shared(root) | vars(page) | more)
        )

    def _shared(self, root: str) -> dict[str, Any]:
        return {
            "url": partial(self._url, root=root),
            "static": f"{root}static/{{}}".format,
            "reasons": self._more.reasons,
        }

    def _parts(self, header: AtlasHeader, board: Board, query: BrowserQuery) -> Parts:
        return Parts(self._templates, self._shared("") | {"header": header, "board": board, "query": query})

    def _write_data(self, file: str, name: str, data: Any) -> str:
        """A page from a disk may load a script, but no JSON. The address changes with it, past any cache."""
        self._write(file, text := f"minrank.{name} = {json.dumps(data, separators=(',', ':'))};\n")
        return f"{file}?{hashlib.sha256(text.encode()).hexdigest()[:8]}"

    def _write(self, file: str, text: str | Iterable[str]) -> None:
        with self._path(file).open("w", encoding="utf-8", newline="") as opened:
            opened.writelines([text] if isinstance(text, str) else text)
        self._written += 1

    def _path(self, file: str) -> Path:
        if (path := self._folder / file).parent not in self._folders:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._folders.add(path.parent)
        return path


def _download(case_id: str, files: list[tuple[str, bytes]]) -> dict[str, str] | None:
    """The attributes of its link. It is only bytes, so that no browser shows a case as a page."""
    if not files or sum(len(content) for _, content in files) > _LARGEST_DOWNLOAD:
        return None
    name, pieces = case_file(case_id, files)
    return {
        "href": f"data:application/octet-stream;base64,{b64encode(b''.join(pieces)).decode()}",
        "download": name,
    }

"""The Cases tab, and the page of one case across all entries."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from django.core.paginator import Page as Paged
from django.http import Http404

from leaderboard.boards.cases import CaseTable, Entry, Filter, verdicts_in
from leaderboard.boards.models import Standing
from leaderboard.boards.queries import Board
from leaderboard.boards.rows import Row
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.reproduction import Reproduction
from leaderboard.submissions.visible_results import ShownAnswer, VisibleResults
from leaderboard.web.pages.board import GroupChooser
from leaderboard.web.pages.headers import AtlasHeader, Page
from leaderboard.web.pages.query import Query, number
from leaderboard.web.pages.result import bug_report
from scoring.core.blocks import Block, Picture
from scoring.kind import Kind, Term
from scoring.reports.result import ShownCase

_CASE_ROWS, _ENTRY_COLUMNS, ROOMY_COLUMNS = 50, 25, 6
_ENTRY_ROWS, _OPENED_ENTRIES = 50, 5
_FILTERS = {None: "All", Filter.ALL_WRONG: "Everyone is wrong", Filter.DISPUTED: "Entries disagree"}


class VerdictCell(NamedTuple):
    correct: bool
    title: str
    mark: str
    """Stands for the verdict in a narrow column. A case that counts toward no side has none."""


class CasesPage(Page):
    template = "cases.html"

    def __init__(self, permissions: AtlasPermissions, board: Board | None, query: Query) -> None:
        """`board` is of the live version, since an old one shows no cases."""
        self.query, self.board = query, board
        self.header = AtlasHeader(permissions, "cases", board)
        has_cases = board and board.lists_cases and (table := CaseTable(board)).entries
        self.matrix = Matrix(table, query) if has_cases else None


class Matrix:
    """Each entry's verdict on each case."""

    def __init__(self, table: CaseTable, query: Query) -> None:
        board, kind, only = table.board, table.board.version.atlas.kind, number(query.submission)
        narrowed = board.narrowed(query.by, query.group)
        within = table.within(narrowed.facet, narrowed.group, query.q)
        self.chooser = GroupChooser(narrowed, query)
        self.filters = [
            (each, title, int(np.count_nonzero(within & table.passing(each))))
            for each, title in _FILTERS.items()
        ]
        self.filter = wanted = next((each for each in Filter if each == query.filter), None)
        self.positions = query.paged(table.hardest_first(within & table.passing(wanted, only)), _CASE_ROWS)
        self.only = board.standings.filter(submission=only).first() if wanted is Filter.ONLY else None
        """The entry that alone is wrong on these cases."""
        self.entries: Paged[Row] = query.paged(board.rows(joined=("run",)), _ENTRY_COLUMNS, "columns")
        self.upright = upright = len(self.entries) > ROOMY_COLUMNS
        self.counted = len(table.counted)
        self.uncounted = len(table.entries) - self.counted
        cell = cache(partial(verdict_cell, kind))
        shown = [Entry(each.submission_id, each.score, each.run.results) for _, each in self.entries]
        self.rows = [
            (
                row,
                [
                    cell(j.verdict, j.correct, marked=upright and bool(row.metadata.sides))
                    for j in row.judgements
                ],
            )
            for row in table.rows(list(self.positions), shown)
        ]


def verdict_cell(kind: Kind[Any], verdict: str, correct: bool, *, marked: bool) -> VerdictCell:
    title = kind.term(verdict).title
    if marked:
        return VerdictCell(correct, title, "✓" if correct else "✗")
    return VerdictCell(correct, title.partition(",")[0], "")


@dataclass
class EntryVerdict:
    rank: int | None
    standing: Standing
    correct: bool
    verdict: Term
    flags: list[Term]
    detail: str = ""
    blocks: tuple[Block, ...] = ()
    """What the entry's result adds to those of the case."""
    bug_report: str = ""


class CaseVerdicts:
    """Those of some entries of one board, on one case."""

    def __init__(
        self,
        board: Board,
        entries: Iterable[Row],
        case: ShownAnswer,
        result: Callable[[Run], ShownCase | None],
        origin: str = "",
    ) -> None:
        """`result` gives what a run did on the case. `origin` is the server's address."""
        permissions, kind = board.reader, board.version.atlas.kind
        self.board, self.entries = board, entries
        self.reproduction = (
            Reproduction(permissions, board.version, board.track, case=case.id) if case.open else None
        )
        self.verdicts: list[EntryVerdict] = []
        # A static site has no page for one entry's result on one case, so this page has all that went wrong.
        room = _OPENED_ENTRIES if origin else math.inf
        for rank, standing in entries:
            run = standing.run
            run.version = board.version
            judgement = verdicts_in(run.results).at(case.position)
            flags = list(map(kind.term, judgement.flags))
            entry = EntryVerdict(rank, standing, judgement.correct, kind.term(judgement.verdict), flags)
            if not judgement.correct and (shown := result(run)):
                entry.bug_report = bug_report(permissions, run, shown, origin)
                if (room := room - 1) >= 0:
                    entry.detail, shared = shown.judgement.detail, case.blocks or ()
                    entry.blocks = tuple(each for each in shown.blocks or () if each not in shared)
            self.verdicts.append(entry)


class CasePage(Page):
    template = "atlas_case.html"

    def __init__(
        self, header: AtlasHeader, query: Query, case: ShownAnswer, tracks: list[CaseVerdicts]
    ) -> None:
        """A static page has every track."""
        board, permissions, kind = tracks[0].board, header.permissions, header.permissions.atlas.kind
        self.header, self.query, self.board, self.case, self.tracks = header, query, board, case, tracks
        self.groups = [
            (kind.term(facet), group, bool(permissions.groups(board.version, board.pool, facet, [group])))
            for facet in kind.in_order(case.metadata.facets)
            for group in case.metadata.groups_in(facet)
            if group != case.id
        ]
        """Each with its facet, and whether the reader sees its totals."""
        added = (each.blocks for track in tracks for each in track.verdicts)
        self.has_pictures = any(isinstance(each, Picture) for each in chain(case.blocks or (), *added))

    @classmethod
    def of(cls, permissions: AtlasPermissions, query: Query, origin: str) -> Self:
        """The case decides the board's pool."""
        visible, view = VisibleResults(permissions), permissions.atlas.kind.view()
        if not (case := visible.answer(query.id)):
            raise Http404
        board = Board.seen_by(permissions, track=query.track, pool=case.metadata.pool)
        assert board
        entries = query.paged(board.rows(joined=("run__submission",)), _ENTRY_ROWS)
        if not entries and case.blocks is None:
            raise Http404  # A closed case is only ever named beside a verdict.
        track = CaseVerdicts(board, entries, case, lambda run: visible.case(run, query.id, view), origin)
        return cls(AtlasHeader(permissions, "cases", board), query, case, [track])

"""The Cases tab, and the page of one case across all entries."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np
from django.core.paginator import Page as Paged
from django.http import Http404
from django.urls import reverse

from leaderboard.boards.cases import CaseTable, Entry, Filter, verdicts_in
from leaderboard.boards.models import Standing
from leaderboard.boards.queries import Board
from leaderboard.boards.rows import Row
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.reproduction import Reproduction
from leaderboard.submissions.visible_results import VisibleResults
from leaderboard.web.pages.board import GroupChooser
from leaderboard.web.pages.headers import AtlasHeader, Page
from leaderboard.web.pages.query import Query, number
from leaderboard.web.pages.result import bug_report
from scoring.core.blocks import Block
from scoring.kind import Term

_CASE_ROWS, _ENTRY_COLUMNS, _ROOMY_COLUMNS = 50, 25, 6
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
        self.upright = upright = len(self.entries) > _ROOMY_COLUMNS
        self.counted = len(table.counted)
        self.uncounted = len(table.entries) - self.counted
        self.case_address = case_address(board)

        @cache
        def cell(verdict: str, correct: bool, counts: bool) -> VerdictCell:
            title = kind.term(verdict).title
            if upright and counts:
                return VerdictCell(correct, title, "✓" if correct else "✗")
            return VerdictCell(correct, title.partition(",")[0], "")

        shown = [Entry(each.submission_id, each.score, each.run.results) for _, each in self.entries]
        self.rows = [
            (row, [cell(each.verdict, each.correct, bool(row.metadata.sides)) for each in row.judgements])
            for row in table.rows(list(self.positions), shown)
        ]


def case_address(board: Board) -> str:
    """To be followed by the quoted id."""
    track = {} if board.track == board.outline.tracks[0] else {"track": board.track}
    return f"{reverse('atlas_case', args=[board.version.atlas.slug])}?{urlencode(track | {'id': ''})}"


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


class CasePage(Page):
    template = "atlas_case.html"

    def __init__(self, permissions: AtlasPermissions, query: Query, origin: str = "") -> None:
        """`origin` is the server's address, and a static site has none. The case decides the board's pool."""
        kind, visible = permissions.atlas.kind, VisibleResults(permissions)
        if not (case := visible.answer(query.id)):
            raise Http404
        board = Board.seen_by(permissions, track=query.track, pool=case.metadata.pool)
        assert board
        self.query, self.board, self.case = query, board, case
        self.entries: Paged[Row] = query.paged(board.rows(joined=("run__submission",)), _ENTRY_ROWS)
        if not self.entries and case.blocks is None:
            raise Http404  # A closed case is only ever named beside a verdict.
        self.header = AtlasHeader(permissions, "cases", board)
        self.groups = [
            (kind.term(facet), group, bool(permissions.groups(board.version, board.pool, facet, [group])))
            for facet in kind.in_order(case.metadata.facets)
            for group in case.metadata.groups_in(facet)
            if group != case.id
        ]
        """Each with its facet, and whether the reader sees its totals."""
        self.reproduction = (
            Reproduction(permissions, board.version, board.track, case=case.id) if case.open else None
        )
        self.verdicts: list[EntryVerdict] = []
        # A static site has no page for one entry's result on one case, so this page has all that went wrong.
        room = _OPENED_ENTRIES if origin else _ENTRY_ROWS
        for rank, standing in self.entries:
            run = standing.run
            run.version = board.version
            judgement = verdicts_in(run.results).at(case.position)
            flags = list(map(kind.term, judgement.flags))
            entry = EntryVerdict(rank, standing, judgement.correct, kind.term(judgement.verdict), flags)
            if not judgement.correct and (result := visible.case(run, case.id, kind.view())):
                entry.bug_report = bug_report(permissions, run, result, origin)
                if (room := room - 1) >= 0:
                    entry.detail, shared = result.judgement.detail, case.blocks or ()
                    entry.blocks = tuple(each for each in result.blocks or () if each not in shared)
            self.verdicts.append(entry)

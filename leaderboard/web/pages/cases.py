"""The Cases tab, and the page of one case across all entries."""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np
from django.core.paginator import Page as Paged
from django.http import Http404
from django.urls import reverse

from leaderboard.boards.cases import CaseRow, CaseTable, Entry, Filter, verdicts_in
from leaderboard.boards.models import Standing
from leaderboard.boards.queries import Board
from leaderboard.boards.rows import Row
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.reproduction import case_command
from leaderboard.submissions.visible_results import ShownAnswer, VisibleResults
from leaderboard.web.pages.board import GroupChooser, group_chooser
from leaderboard.web.pages.headers import AtlasHeader, Page, atlas_header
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


class Matrix(NamedTuple):
    """Each entry's verdict on each case."""

    chooser: GroupChooser
    filters: list[tuple[Filter | None, str, int]]
    filter: Filter | None
    only: Standing | None
    """The entry that alone is wrong on these cases."""
    entries: Paged[Row]
    upright: bool
    counted: int
    uncounted: int
    positions: Paged[int]
    rows: list[tuple[CaseRow, list[VerdictCell]]]
    case_address: str


@dataclass(frozen=True)
class CasesPage(Page):
    template = "cases.html"
    header: AtlasHeader
    board: Board | None
    matrix: Matrix | None


def cases_page(permissions: AtlasPermissions, board: Board | None, query: Query) -> CasesPage:
    """`board` is of the live version, since an old one shows no cases."""
    has_cases = board and board.lists_cases and (table := CaseTable(board)).entries
    matrix = _matrix(table, query) if has_cases else None
    return CasesPage(query, atlas_header(permissions, "cases", board), board, matrix)


def _matrix(table: CaseTable, query: Query) -> Matrix:
    board, kind, only = table.board, table.board.version.atlas.kind, number(query.submission)
    narrowed = board.narrowed(query.by, query.group)
    within = table.within(narrowed.facet, narrowed.group, query.q)
    wanted = next((each for each in Filter if each == query.filter), None)
    positions = query.paged(table.hardest_first(within & table.passing(wanted, only)), _CASE_ROWS)
    entries = query.paged(board.rows(joined=("run",)), _ENTRY_COLUMNS, "columns")
    rows = table.rows(list(positions), [Entry(s.submission_id, s.score, s.run.results) for _, s in entries])
    upright = len(entries) > _ROOMY_COLUMNS

    @cache
    def cell(verdict: str, correct: bool, counts: bool) -> VerdictCell:
        title = kind.term(verdict).title
        if upright and counts:
            return VerdictCell(correct, title, "✓" if correct else "✗")
        return VerdictCell(correct, title.partition(",")[0], "")

    return Matrix(
        chooser=group_chooser(narrowed, query),
        filters=[
            (each, title, int(np.count_nonzero(within & table.passing(each))))
            for each, title in _FILTERS.items()
        ],
        filter=wanted,
        only=board.standings.filter(submission=only).first() if wanted is Filter.ONLY else None,
        entries=entries,
        upright=upright,
        counted=len(table.counted),
        uncounted=len(table.entries) - len(table.counted),
        positions=positions,
        rows=[
            (row, [cell(each.verdict, each.correct, bool(row.metadata.sides)) for each in row.judgements])
            for row in rows
        ],
        case_address=case_address(board),
    )


def case_address(board: Board) -> str:
    """To be followed by the quoted id."""
    track = {} if board.track == board.outline.tracks[0] else {"track": board.track}
    return f"{reverse('atlas_case', args=[board.version.atlas.slug])}?{urlencode(track | {'id': ''})}"


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class CasePage(Page):
    template = "atlas_case.html"
    header: AtlasHeader
    board: Board
    case: ShownAnswer
    groups: list[tuple[Term, str, bool]]
    """Each with its facet, and whether the reader sees its totals."""
    command: str
    entries: Paged[Row]
    verdicts: list[EntryVerdict]


def case_page(permissions: AtlasPermissions, query: Query, origin: str = "") -> CasePage:
    """`origin` is the server's address, and a static site has none. The case decides the board's pool."""
    kind, visible = permissions.atlas.kind, VisibleResults(permissions)
    if not (case := visible.answer(query.id)):
        raise Http404
    board = Board.seen_by(permissions, track=query.track, pool=case.metadata.pool)
    assert board
    entries = query.paged(board.rows(joined=("run__submission",)), _ENTRY_ROWS)
    if not entries and case.blocks is None:
        raise Http404  # A closed case is only ever named beside a verdict.
    # A static site has no page for one entry's result on one case, so this page has all that went wrong.
    room, verdicts = _OPENED_ENTRIES if origin else _ENTRY_ROWS, []
    for rank, standing in entries:
        run = standing.run
        run.version = board.version
        judgement = verdicts_in(run.results).at(case.position)
        flags = list(map(kind.term, judgement.flags))
        entry = EntryVerdict(rank, standing, judgement.correct, kind.term(judgement.verdict), flags)
        if room and not judgement.correct and (result := visible.case(run, case.id, kind.view())):
            room -= 1
            entry = replace(
                entry,
                detail=result.judgement.detail,
                blocks=tuple(each for each in result.blocks or () if each not in (case.blocks or ())),
                bug_report=bug_report(run, result, origin),
            )
        verdicts.append(entry)
    groups = [
        (kind.term(facet), group, bool(permissions.groups(board.version, board.pool, facet, [group])))
        for facet in kind.in_order(case.metadata.facets)
        for group in case.metadata.groups_in(facet)
        if group != case.id
    ]
    command = case_command(board.version, board.track, case.id) if case.open else ""
    header = atlas_header(permissions, "cases", board)
    return CasePage(query, header, board, case, groups, command, entries, verdicts)

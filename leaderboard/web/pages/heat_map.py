"""A board's heat map."""

import math
from typing import NamedTuple
from urllib.parse import urlencode

from django.core.paginator import Page as Paged
from django.http import Http404

from leaderboard.boards.queries import Board
from leaderboard.boards.rows import Row
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.visible_results import public_notes
from leaderboard.web.pages.headers import AtlasHeader, Page
from leaderboard.web.pages.query import Query
from scoring.kind import Term

_ROWS, _COLUMNS, _MOST_NAMED, LONGEST_LEVEL_HEADING = 25, 30, 12, 9


class HeatColumn(NamedTuple):
    group: str
    side: Term | None
    """None where one column shows the whole group."""
    caught_by: int | None
    link: str
    """The query that opens an entry's result at this group."""


class HeatMapPage(Page):
    template = "heat_map.html"

    def __init__(self, permissions: AtlasPermissions, board: Board | None, query: Query) -> None:
        if board and not board.outline.facets:
            raise Http404
        self.query, self.board = query, board
        self.header = AtlasHeader(permissions, "heat_map", board)
        entries = query.paged(board.rows(joined=("run",)), _ROWS) if board else None
        self.table = HeatTable(board, entries, query) if board and entries else None


class HeatTable:
    def __init__(self, board: Board, entries: Paged[Row], query: Query) -> None:
        kind, outline, pool = board.version.kind, board.outline, board.pool
        facet, runs = query.facet(outline), [standing.run for _, standing in entries]
        Run.load_breakdowns(runs, pool, facet)
        self.entries = entries
        self.facets, self.facet = list(map(kind.term, outline.facets)), kind.term(facet)
        self.measure = kind.heat_measure
        lists_uncaught = kind.heat_side in outline.side_names and facet == outline.facets[0]
        coverage = _coverage(board) if lists_uncaught else {}
        self.uncaught = Uncaught(board, coverage) if lists_uncaught else None

        names = board.reader.groups(board.version, pool, facet, runs[0].groups(pool, facet))
        # The cases with no group come first. Under a defect, those are all the valid ones.
        names.sort(key=lambda name: coverage.get(name, math.inf) if name else -1)
        self.groups: Paged[str] = query.paged(names, _COLUMNS, "columns")
        self.upright = any(len(name) > LONGEST_LEVEL_HEADING for name in self.groups)
        breakdowns = [run.breakdown(pool, facet, self.groups) for run in runs]
        sides = outline.side_names if kind.heat_side else []
        pairs = [
            (group, side)
            for group in self.groups
            for side in [side for side in sides if side in breakdowns[0][group].sides] or [""]
        ]
        self.columns = [
            HeatColumn(
                group,
                side=kind.term(side) if side else None,
                caught_by=coverage.get(group) if side in ("", kind.heat_side) else None,
                link=urlencode({"by": facet, "group": group}),
            )
            for group, side in pairs
        ]
        self.cells = [
            [(each[group].share(side), "") if side else kind.heat_cell(each[group]) for group, side in pairs]
            for each in breakdowns
        ]
        """For each entry and column, a tally and its label."""


class Uncaught:
    """The groups that no entry gets wholly right."""

    def __init__(self, board: Board, coverage: dict[str, int]) -> None:
        groups = [group for group in board.described_groups if coverage.get(group.name) == 0]
        self.number, self.out_of = len(groups), len(board.described_groups)
        self.named = [
            group.model_copy(update={"notes": public_notes(group.notes)}) for group in groups[:_MOST_NAMED]
        ]


def _coverage(board: Board) -> dict[str, int]:
    """How many entries catch each group that has the side which the map shows."""
    counted, side = board.coverage(), board.version.kind.heat_side
    groups = [group for group in board.described_groups if side in group.sides]
    return {group.name: counted.get(group.name, 0) for group in groups}

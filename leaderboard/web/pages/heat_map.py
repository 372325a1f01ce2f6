"""A board's heat map."""

import math
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from django.core.paginator import Page as Paged
from django.http import Http404

from leaderboard.boards.queries import Board
from leaderboard.boards.rows import Row
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.visible_results import public_notes
from leaderboard.web.pages.headers import AtlasHeader, Page, atlas_header
from leaderboard.web.pages.query import Query
from scoring.atlas.outline import Group
from scoring.core.cases import Tally
from scoring.kind import Term

_ROWS, _COLUMNS, _MOST_NAMED, _LONGEST_LEVEL_HEADING = 25, 30, 12, 9


class HeatColumn(NamedTuple):
    group: str
    side: Term | None
    """None where one column shows the whole group."""
    caught_by: int | None
    link: str
    """The query that opens an entry's result at this group."""


class Uncaught(NamedTuple):
    """The groups that no entry gets wholly right."""

    named: list[Group]
    number: int
    out_of: int


class HeatTable(NamedTuple):
    measure: str
    facets: list[Term]
    facet: Term
    groups: Paged[str]
    columns: list[HeatColumn]
    upright: bool
    entries: Paged[Row]
    cells: list[list[tuple[Tally, str]]]
    """For each entry and column, a tally and its label."""
    uncaught: Uncaught | None


@dataclass(frozen=True)
class HeatMapPage(Page):
    template = "heat_map.html"
    header: AtlasHeader
    board: Board | None
    table: HeatTable | None


def heat_map_page(permissions: AtlasPermissions, board: Board | None, query: Query) -> HeatMapPage:
    if board and not board.outline.facets:
        raise Http404
    table = _table(permissions, board, query) if board else None
    return HeatMapPage(query, atlas_header(permissions, "heat_map", board), board, table)


def _table(permissions: AtlasPermissions, board: Board, query: Query) -> HeatTable | None:
    kind, outline, pool = permissions.atlas.kind, board.outline, board.pool
    facet, entries = query.facet(outline), query.paged(board.rows(joined=("run",)), _ROWS)
    if not (runs := [standing.run for _, standing in entries]):
        return None
    Run.load_breakdowns(runs, pool, facet)
    names = permissions.groups(board.version, pool, facet, runs[0].groups(pool, facet))
    lists_uncaught = kind.lists_uncaught and facet == outline.facets[0]
    coverage = _coverage(board) if lists_uncaught else {}
    # The cases with no group come first. Under a defect, those are all the valid ones.
    names.sort(key=lambda name: coverage.get(name, math.inf) if name else -1)
    groups = query.paged(names, _COLUMNS, "columns")
    breakdowns = [run.breakdown(pool, facet, groups) for run in runs]
    sides = outline.side_names if kind.heat_by_side else []
    pairs = [
        (group, side)
        for group in groups
        for side in [side for side in sides if side in breakdowns[0][group].sides] or [""]
    ]
    kept = {"by": facet} | ({"pool": pool} if len(permissions.pools(board.version)) > 1 else {})
    return HeatTable(
        measure=kind.heat_measure or (kind.term(kind.heat_side).meaning if kind.heat_side else "cases right"),
        facets=list(map(kind.term, outline.facets)),
        facet=kind.term(facet),
        groups=groups,
        columns=[
            HeatColumn(
                group,
                side=kind.term(side) if side else None,
                caught_by=coverage.get(group) if side in ("", kind.heat_side) else None,
                link=urlencode(kept | {"group": group}),
            )
            for group, side in pairs
        ],
        upright=any(len(name) > _LONGEST_LEVEL_HEADING for name in groups),
        entries=entries,
        cells=[
            [(each[group].share(side), "") if side else kind.heat_cell(each[group]) for group, side in pairs]
            for each in breakdowns
        ],
        uncaught=_uncaught(board, coverage) if lists_uncaught else None,
    )


def _coverage(board: Board) -> dict[str, int]:
    """How many entries catch each group that has the side which the map shows."""
    counted, side = board.coverage(), board.version.atlas.kind.heat_side
    groups = [group for group in board.described_groups if side in (None, *group.sides)]
    return {group.name: counted.get(group.name, 0) for group in groups}


def _uncaught(board: Board, coverage: dict[str, int]) -> Uncaught:
    groups = [group for group in board.described_groups if coverage.get(group.name) == 0]
    named = [group.model_copy(update={"notes": public_notes(group.notes)}) for group in groups[:_MOST_NAMED]]
    return Uncaught(named, len(groups), len(board.described_groups))

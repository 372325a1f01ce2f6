"""A board's heat map."""

import math
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from leaderboard.boards.queries import Board, StandingPages
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.table_rows import rows_html
from leaderboard.web.views.context import atlas_context, board_context, chosen_facet, requested_board
from leaderboard.web.views.helpers import page_of
from scoring.kind import Kind
from scoring.reports.markup import HEAT_LEVELS

_HEAT_ROWS, _HEAT_COLUMNS, _MOST_NAMED, _LONGEST_LEVEL_HEADING = 25, 30, 12, 9


class _Column(NamedTuple):
    group: str
    side: str
    """Empty where one column shows the whole group."""
    caught_by: int | None


@require_safe
def heat_map(request: HttpRequest, slug: str) -> HttpResponse:
    permissions = AtlasPermissions.of_atlas(request.user, slug)
    context = atlas_context(request, permissions, "heat_map")
    if shown := requested_board(request, permissions):
        if not shown.outline.facets:
            raise Http404
        context |= board_context(permissions, shown) | _table(request, permissions, shown)
    return render(request, "heat_map.html", context)


def _table(request: HttpRequest, permissions: AtlasPermissions, shown: Board) -> dict[str, Any]:
    kind, outline = permissions.atlas.kind, shown.outline
    facet = chosen_facet(request, outline)
    page = page_of(request, StandingPages(shown.standings, ("run",)), _HEAT_ROWS)
    standings = list(page)
    runs = [standing.run for standing in standings]
    Run.load_breakdowns(runs, shown.pool, facet)
    names = permissions.groups(
        shown.version, shown.pool, facet, runs[0].groups(shown.pool, facet) if runs else []
    )
    lists_uncaught = kind.lists_uncaught and facet == outline.facets[0]
    coverage = _coverage(kind, shown) if lists_uncaught else {}
    # The cases with no group come first. Under a defect, those are all the valid ones.
    names.sort(key=lambda name: coverage.get(name, math.inf) if name else -1)
    uncaught = [group for group in shown.described_groups if coverage.get(group.name) == 0]
    group_page = page_of(request, names, _HEAT_COLUMNS, "columns")
    breakdowns = [run.breakdown(shown.pool, facet, group_page) for run in runs]
    sides = outline.side_names if kind.heat_by_side else []
    columns = [
        _Column(group, side, coverage.get(group) if side in ("", kind.heat_side) else None)
        for group in group_page
        for side in [side for side in sides if side in breakdowns[0][group].sides] or [""]
    ]
    cells = [
        [(each[group].share(side), "") if side else kind.heat_cell(each[group]) for group, side, _ in columns]
        for each in breakdowns
    ]
    ranks = shown.ranks_of_page(standings, page.start_index() - 1)
    kept = {"by": facet} | ({"pool": shown.pool} if len(permissions.pools(shown.version)) > 1 else {})
    return {
        "measure": kind.heat_measure
        or (kind.term(kind.heat_side).meaning if kind.heat_side else "cases right"),
        "facets": [kind.term(name) for name in outline.facets],
        "facet": kind.term(facet),
        "heat_levels": HEAT_LEVELS,
        "page": page,
        "column_page": group_page,
        "columns": [(column, column.side and kind.term(column.side)) for column in columns],
        "upright": any(len(name) > _LONGEST_LEVEL_HEADING for name in group_page),
        "rows": rows_html(
            "heat.html",
            rows=zip(ranks, standings, cells, strict=True),
            queries=[urlencode(kept | {"group": column.group}) for column in columns],
        ),
        "lists_uncaught": lists_uncaught,
        "uncaught": uncaught[:_MOST_NAMED],
        "uncaught_count": len(uncaught),
        "more_uncaught": len(uncaught[_MOST_NAMED:]),
    }


def _coverage(kind: Kind[Any], shown: Board) -> dict[str, int]:
    """How many entries catch each group that has the side which the map shows."""
    counted = shown.coverage()
    groups = [group for group in shown.described_groups if kind.heat_side in (None, *group.sides)]
    return {group.name: counted.get(group.name, 0) for group in groups}

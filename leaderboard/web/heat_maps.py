"""Who misses what."""

import math
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from leaderboard.boards.queries import Board, StandingPages
from leaderboard.boards.standings import heat
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.frames import asked_board, atlas_frame, board_frame, chosen_facet
from leaderboard.web.rows import rows_html
from leaderboard.web.tables import page_of
from scoring.display import natural
from scoring.kind import Kind
from scoring.reports.markup import HEAT_LEVELS

_HEAT_ROWS, _HEAT_COLUMNS, _MOST_NAMED, _LONGEST_LEVEL_HEADING = 25, 30, 12, 9


@require_safe
def heat_map(request: HttpRequest, slug: str) -> HttpResponse:
    permissions = AtlasPermissions.of_atlas(request.user, slug)
    context = atlas_frame(request, permissions, "heat_map")
    if shown := asked_board(request, permissions):
        if not shown.outline.facets:
            raise Http404
        context |= board_frame(permissions, shown) | _table(request, permissions, shown)
    return render(request, "heat_map.html", context)


def _table(request: HttpRequest, permissions: AtlasPermissions, shown: Board) -> dict[str, Any]:
    kind, outline = permissions.atlas.kind, shown.outline
    facet = chosen_facet(request, outline)
    page = page_of(request, StandingPages(shown.standings, ("run",)), _HEAT_ROWS)
    standings = list(page)
    runs = [standing.run for standing in standings]
    if lists_uncaught := kind.presentation.lists_uncaught and facet == outline.facets[0]:
        coverage = _coverage(kind, shown)
        names = sorted((g.name for g in outline.groups), key=lambda name: coverage.get(name, math.inf))
    else:
        coverage = {}
        names = sorted(filter(None, runs[0].groups(shown.pool, facet)), key=natural) if runs else []
    uncaught = [group for group in outline.groups if coverage.get(group.name) == 0]
    columns = page_of(request, names, _HEAT_COLUMNS, "columns")
    tallies = [heat(permissions.atlas, run, shown.pool, facet, columns) for run in runs]
    ranks = shown.ranks_of_stretch(standings, page.start_index() - 1)
    kept = {"by": facet} | ({"pool": shown.pool} if len(permissions.pools(shown.version)) > 1 else {})
    return {
        "measure": kind.term(kind.presentation.heat_side).meaning
        if kind.presentation.heat_side
        else "cases right",
        "facets": [kind.term(name) for name in outline.facets],
        "facet": kind.term(facet),
        "heat_levels": HEAT_LEVELS,
        "page": page,
        "column_page": columns,
        "columns": [(name, coverage.get(name)) for name in columns],
        "upright": any(len(name) > _LONGEST_LEVEL_HEADING for name in columns),
        "rows": rows_html(
            "heat.html",
            rows=zip(ranks, standings, tallies, strict=True),
            queries={name: urlencode(kept | {"group": name}) for name in columns},
        ),
        "lists_uncaught": lists_uncaught,
        "uncaught": uncaught[:_MOST_NAMED],
        "uncaught_count": len(uncaught),
        "more_uncaught": len(uncaught[_MOST_NAMED:]),
    }


def _coverage(kind: Kind[Any], shown: Board) -> dict[str, int]:
    """How many entries catch each group that has the side which the map shows."""
    counted = shown.coverage()
    groups = [group for group in shown.outline.groups if kind.presentation.heat_side in (None, *group.sides)]
    return {group.name: counted.get(group.name, 0) for group in groups}

"""A board's heat map and plots."""

import math
from datetime import datetime, timedelta
from math import floor
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from leaderboard.boards.queries import Board, StandingPages
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.table_rows import rows_html
from leaderboard.web.views.context import atlas_context, board_context, chosen_facet, requested_board
from leaderboard.web.views.helpers import page_of
from scoring.display import natural
from scoring.kind import Kind
from scoring.reports.markup import HEAT_LEVELS

_HEAT_ROWS, _HEAT_COLUMNS, _MOST_NAMED, _LONGEST_LEVEL_HEADING = 25, 30, 12, 9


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
    if lists_uncaught := kind.presentation.lists_uncaught and facet == outline.facets[0]:
        coverage = _coverage(kind, shown)
        names = sorted((g.name for g in outline.groups), key=lambda name: coverage.get(name, math.inf))
    else:
        coverage = {}
        names = sorted(filter(None, runs[0].groups(shown.pool, facet)), key=natural) if runs else []
    uncaught = [group for group in outline.groups if coverage.get(group.name) == 0]
    columns = page_of(request, names, _HEAT_COLUMNS, "columns")
    breakdowns = (run.breakdown(shown.pool, facet, columns) for run in runs)
    cells = [{group: kind.presentation.heat_cell(each[group]) for group in each} for each in breakdowns]
    ranks = shown.ranks_of_page(standings, page.start_index() - 1)
    kept = {"by": facet} | ({"pool": shown.pool} if len(permissions.pools(shown.version)) > 1 else {})
    return {
        "measure": kind.term(kind.presentation.heat_side).meaning
        if kind.presentation.heat_side
        else kind.presentation.heat_measure or "cases right",
        "facets": [kind.term(name) for name in outline.facets],
        "facet": kind.term(facet),
        "heat_levels": HEAT_LEVELS,
        "page": page,
        "column_page": columns,
        "columns": [(name, coverage.get(name)) for name in columns],
        "upright": any(len(name) > _LONGEST_LEVEL_HEADING for name in columns),
        "rows": rows_html(
            "heat.html",
            rows=zip(ranks, standings, cells, strict=True),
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


_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 416, 16, 376
_MOST_POINTS, _MOST_LABELS, _LABEL_ROOM = 200, 10, 16


class _Scale(NamedTuple):
    """From `low` up to 1, in five steps."""

    low: float

    @classmethod
    def holding(cls, values: list[float]) -> "_Scale":
        return cls(next(low for low in (0.95, 0.9, 0.75, 0.5, 0) if low <= min(values)))

    def x(self, value: float) -> float:
        return round(_LEFT + (value - self.low) / (1 - self.low) * (_RIGHT - _LEFT), 1)

    def y(self, value: float) -> float:
        return round(_BOTTOM - (value - self.low) / (1 - self.low) * (_BOTTOM - _TOP), 1)

    @property
    def ticks(self) -> list[dict[str, Any]]:
        values = [self.low + (1 - self.low) * step / 5 for step in range(6)]
        return [{"text": f"{value:.2f}", "x": self.x(value), "y": self.y(value)} for value in values]


@require_safe
def plots(request: HttpRequest, slug: str) -> HttpResponse:
    permissions = AtlasPermissions.of_atlas(request.user, slug)
    context = atlas_context(request, permissions, "plots")
    if shown := requested_board(request, permissions):
        end = min(timezone.now(), permissions.atlas.deadline() or timezone.now())
        context |= board_context(permissions, shown)
        context |= {
            "scatter": _scatter(request, permissions.atlas.kind, shown),
            "history": _history(shown, end),
        }
    return render(request, "plots.html", context)


def _scatter(request: HttpRequest, kind: Kind[Any], shown: Board) -> dict[str, Any] | None:
    names, standings = shown.outline.side_names, list(shown.standings[:_MOST_POINTS])
    if not standings or len(names) < 2:
        return None
    x, y = (
        chosen if (chosen := request.GET.get(axis, "")) in names else names[place]
        for place, axis in enumerate("xy")
    )
    scale = _Scale.holding([each.value(name) for each in standings for name in (x, y)])
    points: list[dict[str, Any]] = []
    labelled: list[tuple[float, float]] = []
    for rank, each in zip(shown.ranks_of_page(standings, 0), standings, strict=True):
        at = scale.x(each.value(x)), scale.y(each.value(y))
        clear = all(max(abs(at[0] - a), abs(at[1] - b)) > _LABEL_ROOM for a, b in labelled)
        if label := clear and len(points) < _MOST_LABELS:
            labelled.append(at)
        values = {"across": each.value(x), "up": each.value(y)}
        points.append({"x": at[0], "y": at[1], "rank": rank, "standing": each, "label": label, **values})
    return {"x": kind.term(x), "y": kind.term(y), "ticks": scale.ticks, "points": points}


def _history(shown: Board, end: datetime) -> dict[str, Any] | None:
    if not (records := shown.records()):
        return None
    start = records[0][0]
    span = max(max(end, records[-1][0]) - start, timedelta(minutes=2))
    scale = _Scale.holding([score for _, score, _ in records])
    points = [
        {"x": floor(_LEFT + (at - start) / span * (_RIGHT - _LEFT)), "y": scale.y(score)}
        | {"at": at, "score": score, "submission": pk}
        for at, score, pk in records
    ]
    pattern = "%Y-%m-%d" if span > timedelta(days=4) else "%m-%d %H:%M"
    return {
        "ticks": scale.ticks,
        "times": [
            {"text": f"{start + span * part:{pattern}}", "x": _LEFT + (_RIGHT - _LEFT) * part}
            for part in (0, 0.5, 1)
        ],
        "line": f"M{_LEFT} {points[0]['y']}" + "".join(f"H{p['x']}V{p['y']}" for p in points) + f"H{_RIGHT}",
        "points": points,
    }

"""The board and the heat map."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from leaderboard.atlases.models import Atlas
from leaderboard.boards.models import Standing
from leaderboard.boards.queries import Board
from leaderboard.boards.standings import heat
from leaderboard.web.frames import atlas_frame, guide_frame, published_atlas
from leaderboard.web.tables import Sorting, page_of
from scoring.cases import Tally

_BOARD_ROWS, _HEAT_ROWS, _HEAT_COLUMNS, _MOST_NAMED = 50, 25, 30, 12
_LONGEST_SEARCH = 100


@require_safe
def board(request: HttpRequest, slug: str) -> HttpResponse:
    atlas = published_atlas(slug)
    shown = _board(request, atlas)
    context = _frame(request, atlas, shown) | guide_frame(atlas)
    sorting = Sorting.asked(request, shown.sort_keys, "-score")
    search = request.GET.get("q", "").replace("\0", "").strip()[:_LONGEST_SEARCH]
    page = page_of(
        request, shown.arranged(sorting.key, descending=sorting.descending, search=search), _BOARD_ROWS
    )
    standings = list(page)
    if sorting == Sorting("score", descending=True) and not search:
        ranks = shown.ranks_of_stretch(standings, page.start_index() - 1)
    else:
        ranks = shown.ranks_of(standings)
    leaders = list(shown.standings[:2])
    context |= {
        "tab": "board",
        "search": search,
        "page": page,
        "rows": [_row(atlas, *pair) for pair in zip(ranks, standings, strict=True)],
        "leader": _row(atlas, 1, leaders[0]) if leaders else None,
        "lead_is_shared": len(leaders) == 2 and leaders[0].merit == leaders[1].merit,
        "name_column": sorting.column("name", "entry", numeric=False),
        "columns": [
            sorting.column("score", "score", meaning="the weakest side"),
            *(
                sorting.column(f"side.{side.name}", side.title, meaning=side.meaning)
                for side in context["sides"]
            ),
            sorting.column("wrong", "wrong", meaning="cases"),
            sorting.column("uploaded", "uploaded", meaning="UTC"),
        ],
    }
    return render(request, "board.html", context)


def _row(atlas: Atlas, rank: int, standing: Standing) -> dict[str, Any]:
    sides = [
        {
            "term": atlas.kind.term(name),
            "value": standing.sides[name],
            "weakest": standing.sides[name] == standing.score < 1,
        }
        for name in atlas.version.outline.side_names
    ]
    weakest = [side["term"].title for side in sides if side["weakest"]]
    return {"rank": rank, "standing": standing, "sides": sides, "weakest": weakest}


@require_safe
def heat_map(request: HttpRequest, slug: str) -> HttpResponse:
    atlas = published_atlas(slug)
    shown = _board(request, atlas)
    outline, side = atlas.version.outline, atlas.kind.heat_side
    if not outline.facets:
        raise Http404
    page = page_of(request, shown.standings.select_related("run"), _HEAT_ROWS)
    standings = list(page)
    counted = {group.name for group in outline.groups if side is None or side in group.sides}
    coverage = shown.coverage()
    groups = sorted(outline.groups, key=lambda g: (g.name not in counted, coverage.get(g.name, 0)))
    uncaught = [group for group in groups if group.name in counted and not coverage.get(group.name)]
    columns = page_of(request, groups, _HEAT_COLUMNS, "columns")
    heats = [heat(atlas, atlas.version, s.run, [group.name for group in columns]) for s in standings]
    ranks = shown.ranks_of_stretch(standings, page.start_index() - 1)
    context = _frame(request, atlas, shown) | {
        "tab": "heat_map",
        "measure": atlas.kind.term(side).meaning if side else "cases right",
        "page": page,
        "column_page": columns,
        "columns": [(g, coverage.get(g.name, 0) if g.name in counted else None) for g in columns],
        "uncaught": uncaught[:_MOST_NAMED],
        "uncaught_count": len(uncaught),
        "more_uncaught": max(0, len(uncaught) - _MOST_NAMED),
        "rows": [
            {
                "rank": rank,
                "standing": standing,
                "cells": [_cell(group.name, row[group.name]) for group in columns],
            }
            for rank, standing, row in zip(ranks, standings, heats, strict=True)
        ],
    }
    return render(request, "heat_map.html", context)


def _cell(group: str, tally: Tally) -> dict[str, Any]:
    """Level 0 is all right, 4 is all wrong, and those between are thirds."""
    value = tally.value
    level = None if value is None else 0 if value == 1 else 4 if value == 0 else 3 - int(value * 3)
    return {"group": group, "tally": tally, "level": level}


def _board(request: HttpRequest, atlas: Atlas) -> Board:
    tracks = atlas.version.outline.tracks
    track = request.GET.get("track") or tracks[0]
    if track not in tracks:
        raise Http404
    return Board(atlas.version, track)


def _frame(request: HttpRequest, atlas: Atlas, shown: Board) -> dict[str, Any]:
    tracks = [atlas.kind.term(track) for track in atlas.version.outline.tracks]
    return atlas_frame(request, atlas) | {"tracks": tracks, "track": atlas.kind.term(shown.track)}

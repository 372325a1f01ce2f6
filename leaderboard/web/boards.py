"""The board and the heat map."""

import math
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from leaderboard.atlases.models import Atlas
from leaderboard.boards.models import Standing
from leaderboard.boards.queries import Board
from leaderboard.boards.standings import heat
from leaderboard.web.frames import atlas_frame, chosen_facet, guide_frame, published_atlas
from leaderboard.web.tables import Sorting, heat_cell, page_of
from scoring.display import natural

_BOARD_ROWS, _HEAT_ROWS, _HEAT_COLUMNS, _MOST_NAMED = 50, 25, 30, 12
_LONGEST_SEARCH, _LONGEST_LEVEL_HEADING = 100, 9


@require_safe
def board(request: HttpRequest, slug: str) -> HttpResponse:
    atlas = published_atlas(slug)
    shown = _board(request, atlas)
    context = _frame(request, atlas, shown) | guide_frame(atlas)
    context["figures"] = [atlas.kind.term(name) for name in atlas.kind.board_figures]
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
            *(sorting.column(f"figure.{term.name}", term.title) for term in context["figures"]),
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
    figures = [standing.figures.get(name) for name in atlas.kind.board_figures]
    return {"rank": rank, "standing": standing, "sides": sides, "weakest": weakest, "figures": figures}


@require_safe
def heat_map(request: HttpRequest, slug: str) -> HttpResponse:
    atlas = published_atlas(slug)
    shown = _board(request, atlas)
    kind, outline = atlas.kind, atlas.version.outline
    if not outline.facets:
        raise Http404
    facet = chosen_facet(request, outline)
    page = page_of(request, shown.standings.select_related("run"), _HEAT_ROWS)
    standings = list(page)
    context = _frame(request, atlas, shown)
    coverage: dict[str, int] = {}
    if kind.lists_uncaught and facet == outline.facets[0]:
        covered = shown.coverage()
        groups = [group for group in outline.groups if kind.heat_side in (None, *group.sides)]
        coverage = {group.name: covered.get(group.name, 0) for group in groups}
        names = sorted((g.name for g in outline.groups), key=lambda name: coverage.get(name, math.inf))
        uncaught = [group for group in groups if not coverage[group.name]]
        context |= {
            "lists_uncaught": True,
            "uncaught": uncaught[:_MOST_NAMED],
            "uncaught_count": len(uncaught),
            "more_uncaught": max(0, len(uncaught) - _MOST_NAMED),
        }
    else:
        names = sorted(filter(None, standings[0].run.groups(facet)), key=natural) if standings else []
    columns = page_of(request, names, _HEAT_COLUMNS, "columns")
    heats = [heat(atlas, standing.run, facet, columns) for standing in standings]
    ranks = shown.ranks_of_stretch(standings, page.start_index() - 1)
    context |= {
        "tab": "heat_map",
        "measure": kind.term(kind.heat_side).meaning if kind.heat_side else "cases right",
        "facets": [kind.term(name) for name in outline.facets],
        "facet": kind.term(facet),
        "page": page,
        "column_page": columns,
        "columns": [(name, coverage.get(name)) for name in columns],
        "upright": any(len(name) > _LONGEST_LEVEL_HEADING for name in columns),
        "rows": [
            {
                "rank": rank,
                "standing": standing,
                "cells": [heat_cell(row[name]) | {"group": name} for name in columns],
            }
            for rank, standing, row in zip(ranks, standings, heats, strict=True)
        ],
    }
    return render(request, "heat_map.html", context)


def _board(request: HttpRequest, atlas: Atlas) -> Board:
    tracks = atlas.version.outline.tracks
    track = request.GET.get("track") or tracks[0]
    if track not in tracks:
        raise Http404
    return Board(atlas.version, track)


def _frame(request: HttpRequest, atlas: Atlas, shown: Board) -> dict[str, Any]:
    tracks = [atlas.kind.term(track) for track in atlas.version.outline.tracks]
    return atlas_frame(request, atlas) | {"tracks": tracks, "track": atlas.kind.term(shown.track)}

"""Who misses what."""

import math

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from leaderboard.boards.queries import Stretches
from leaderboard.boards.standings import heat
from leaderboard.submissions.visibility import Reader
from leaderboard.web.frames import asked_board, atlas_frame, board_frame, chosen_facet
from leaderboard.web.tables import heat_cell, page_of
from scoring.display import natural

_HEAT_ROWS, _HEAT_COLUMNS, _MOST_NAMED, _LONGEST_LEVEL_HEADING = 25, 30, 12, 9


@require_safe
def heat_map(request: HttpRequest, slug: str) -> HttpResponse:
    reader = Reader.of_atlas(request.user, slug)
    context = atlas_frame(request, reader, "heat_map")
    if not (shown := asked_board(request, reader)):
        return render(request, "heat_map.html", context)
    atlas, kind, outline = reader.atlas, reader.atlas.kind, shown.outline
    if not outline.facets:
        raise Http404
    facet = chosen_facet(request, outline)
    page = page_of(request, Stretches(shown.standings, ("run",)), _HEAT_ROWS)
    standings = list(page)
    context |= board_frame(reader, shown)
    marks = [standing.run.marks(shown.pool) for standing in standings]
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
        names = sorted(filter(None, marks[0].groups(facet)), key=natural) if marks else []
    columns = page_of(request, names, _HEAT_COLUMNS, "columns")
    heats = [heat(atlas, each, facet, columns) for each in marks]
    ranks = shown.ranks_of_stretch(standings, page.start_index() - 1)
    context |= {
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

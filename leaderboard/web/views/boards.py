"""The board."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from leaderboard.boards.models import Standing
from leaderboard.boards.queries import PAGE_ROWS, Board, StandingPages
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.table_rows import rows_html
from leaderboard.web.views.context import atlas_context, board_context, requested_board
from leaderboard.web.views.helpers import SortableColumn, Sorting, page_of, query_param
from scoring.atlas.cases import Pool
from scoring.kind import Kind

_ROOMY_COLUMNS = 7
_BEST_FIRST = Sorting("score", descending=True)


class _Row(NamedTuple):
    rank: int | None
    standing: Standing
    public_rank: int | None = None
    """Given on the final board."""


@require_safe
def board(request: HttpRequest, slug: str) -> HttpResponse:
    permissions = AtlasPermissions.of_atlas(request.user, slug)
    context = atlas_context(request, permissions, "board")
    published = permissions.versions().filter(published_at__isnull=False)
    context["versions"] = published.values_list("number", flat=True)
    if shown := requested_board(request, permissions):
        context |= (
            board_context(permissions, shown)
            | _lead(permissions.atlas.kind, shown)
            | _tables(request, permissions, shown)
        )
    return render(request, "board.html", context)


def _lead(kind: Kind[Any], shown: Board) -> dict[str, Any]:
    best = StandingPages(shown.standings)[:2]
    if not best:
        return {}
    return {
        "leader": best[0],
        "held_back_by": [kind.term(side).title for side in best[0].weakest],
        "lead_is_shared": len(best) == 2 and best[0].rank_key == best[1].rank_key,
    }


def _tables(request: HttpRequest, permissions: AtlasPermissions, shown: Board) -> dict[str, Any]:
    kind, sorting = permissions.atlas.kind, Sorting.from_request(request, shown.sort_keys, "-score")
    search, tag = query_param(request, "q"), query_param(request, "tag")
    arranged = shown.arranged(sorting.key, descending=sorting.descending, search=search, tag=tag)
    standings = list(page := page_of(request, StandingPages(arranged), PAGE_ROWS))
    if sorting == _BEST_FIRST and not (search or tag):
        ranks = shown.ranks_of_page(standings, page.start_index() - 1)
    else:
        ranks = shown.ranks_of(standings)
    tagged = any(each.tag_list for each in standings)
    write = partial(
        rows_html,
        "board.html",
        own=permissions.participant.user_ids if permissions.participant else (),
        sides={name: kind.term(name).title for name in shown.outline.side_names},
        figures=shown.version.presentation.board_figures,
        tagged=tagged,
        tag_link=partial(_tag_link, request),
    )
    apart = {
        section: page_of(request, shown.section(section), PAGE_ROWS, section)
        for section in shown.unranked_sections()
    }
    columns = _columns(kind, shown, sorting)
    return {
        "whole_board": "?"
        + urlencode(
            {"track": shown.track, "pool": shown.pool, "version": shown.version.number, "section": "all"}
        ),
        "search": search,
        "tag": tag,
        "tagged": tagged,
        "page": page,
        "rows": write(rows=_ranked(shown, standings, ranks)),
        "apart": [
            (section, some, write(rows=[_Row(None, each) for each in some]))
            for section, some in apart.items()
        ],
        "figures": [kind.term(name) for name in shown.version.presentation.board_figures],
        "caveats": kind.presentation.caveats(shown.outline),
        "name_column": sorting.column("name", "entrant" if shown.competes else "entry", numeric=False),
        "columns": columns,
        "dense": len(columns) > _ROOMY_COLUMNS,
    }


def _ranked(shown: Board, standings: list[Standing], ranks: list[int]) -> list[_Row]:
    if shown.pool is Pool.PUBLIC:
        return list(map(_Row, ranks, standings))
    public = replace(shown, pool=Pool.PUBLIC).ranks_of_entries(each.entry for each in standings)
    return [
        _Row(rank, each, public.get(each.entry, rank)) for rank, each in zip(ranks, standings, strict=True)
    ]


def _columns(kind: Kind[Any], shown: Board, sorting: Sorting) -> list[SortableColumn]:
    sides = map(kind.term, shown.outline.side_names)
    figures = map(kind.term, shown.version.presentation.board_figures)
    return [
        sorting.column("score", "score", meaning="the weakest side"),
        *(sorting.column(f"side.{side.name}", side.title, meaning=side.meaning) for side in sides),
        *(sorting.column(f"figure.{figure.name}", figure.title) for figure in figures),
        sorting.column("wrong", "wrong", meaning="cases"),
        sorting.column("uploaded", "submitted", meaning="UTC"),
    ]


def _tag_link(request: HttpRequest, tag: str) -> str:
    query = request.GET.copy()
    query["tag"] = tag
    query.pop("page", None)
    return f"?{query.urlencode()}"

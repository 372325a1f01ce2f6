"""The board."""

import hashlib
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.contrib.messages import get_messages
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from leaderboard.atlases.models import Atlas
from leaderboard.boards.models import ChangeMarker, Section, Standing
from leaderboard.boards.narrowing import NarrowedBoard
from leaderboard.boards.queries import PAGE_ROWS, Board, StandingPages
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.table_rows import rows_html
from leaderboard.web.views.context import atlas_context, board_context, group_chooser, requested_board
from leaderboard.web.views.helpers import SortableColumn, Sorting, page_of, query_param
from scoring.core.cases import Pool
from scoring.kind import Kind

_LONGEST_CACHED_ADDRESS = 300
"""A page repeats its address in many links, so this bounds the size of the cache."""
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
    if not (key := _cache_key(request, permissions.atlas)):
        return _draw(request, permissions)
    return HttpResponse(caches["boards"].get_or_set(key, lambda: _draw(request, permissions).content))


def _cache_key(request: HttpRequest, atlas: Atlas) -> str | None:
    """A digest of all that a visitor's page of the live board depends on. None for any other page.

    The markers are read before the page is drawn, so a page is never older than its key.
    """
    address, live = request.get_full_path(), atlas.version
    if request.user.is_authenticated or hasattr(request, "static_site") or get_messages(request):
        return None
    if len(address) > _LONGEST_CACHED_ADDRESS or request.GET.get("version") not in (None, str(live.number)):
        return None
    fields = [field.value_from_object(row) for row in (atlas, live) for field in row._meta.concrete_fields]
    parts = (address, fields, atlas.state(), ChangeMarker.of(live))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _draw(request: HttpRequest, permissions: AtlasPermissions) -> HttpResponse:
    context = atlas_context(request, permissions, "board")
    published = permissions.versions().filter(went_live_at__isnull=False)
    context["versions"] = published.values_list("number", flat=True)
    if shown := requested_board(request, permissions):
        context |= board_context(permissions, shown) | group_chooser(request, shown)
        context |= _tables(request, permissions, shown, context["narrowed"])
    return render(request, "board.html", context)


def _lead(kind: Kind[Any], best: list[Standing]) -> dict[str, Any]:
    if not best:
        return {}
    return {
        "leader": best[0],
        "held_back_by": [kind.term(side).title for side in best[0].weakest],
        "borrowed": [kind.term(side).title for side in best[0].borrowed_sides],
        "lead_is_shared": len(best) == 2 and best[0].rank_key == best[1].rank_key,
    }


def _tables(
    request: HttpRequest, permissions: AtlasPermissions, shown: Board, narrowed: NarrowedBoard | None
) -> dict[str, Any]:
    kind, sorting = permissions.atlas.kind, Sorting.from_request(request, shown.sort_keys, "-score")
    search, tag = query_param(request, "q"), query_param(request, "tag")
    arranged = shown.arranged(sorting.key, descending=sorting.descending, search=search, tag=tag)
    if narrowed:
        everyone = [_Row(*each) for each in narrowed.everyone(Section.RANKED)]
        best, found = [row.standing for row in everyone[:2]], set(arranged.values_list("pk", flat=True))
        chosen = (row for row in everyone if row.standing.pk in found)
        page = page_of(
            request, sorting.apply(chosen, lambda row: row.standing.sort_value(sorting.key)), PAGE_ROWS
        )
        rows = list(page)
    else:
        best, page = StandingPages(shown.standings)[:2], page_of(request, StandingPages(arranged), PAGE_ROWS)
        standings = list(page)
        if sorting == _BEST_FIRST and not (search or tag):
            rows = _ranked(shown, standings, shown.ranks_of_page(standings, page.start_index() - 1))
        else:
            rows = _ranked(shown, standings, shown.ranks_of(standings))
    tagged, intervals = (
        any(row.standing.tag_list for row in rows),
        permissions.atlas.intervals and not narrowed,
    )
    write = partial(
        rows_html,
        "board.html",
        own=permissions.participant.user_ids if permissions.participant else (),
        sides={name: kind.term(name).title for name in shown.outline.side_names},
        figures=[each.key for each in shown.figures],
        tagged=tagged,
        intervals=intervals,
        tag_link=partial(_tag_link, request),
    )
    apart = {
        section: page_of(
            request,
            [each for _, each in narrowed.everyone(section)] if narrowed else shown.section(section),
            PAGE_ROWS,
            section,
        )
        for section in shown.unranked_sections()
    }
    columns = _columns(kind, shown, sorting)
    download = {"track": shown.track, "pool": shown.pool, "version": shown.version.number, "section": "all"}
    download |= {"by": narrowed.facet, "group": narrowed.group} if narrowed else {}
    return _lead(kind, best) | {
        "whole_board": f"?{urlencode(download)}",
        "search": search,
        "tag": tag,
        "tagged": tagged,
        "intervals": intervals,
        "page": page,
        "rows": write(rows=rows),
        "apart": [
            (section, some, write(rows=[_Row(None, each) for each in some]))
            for section, some in apart.items()
        ],
        "figures": [kind.term(name) for name in shown.version.kind.board_figures],
        "caveats": shown.version.kind.caveats(shown.outline),
        "name_column": sorting.column(
            "name", "entrant" if shown.ranks_participants else "entry", numeric=False
        ),
        "columns": columns,
        "dense": len(columns) > _ROOMY_COLUMNS,
    }


def _ranked(shown: Board, standings: list[Standing], ranks: list[int]) -> list[_Row]:
    if shown.pool is Pool.PUBLIC:
        return list(map(_Row, ranks, standings))
    public = replace(shown, pool=Pool.PUBLIC).ranks_of_entries(each.row_id for each in standings)
    return [
        _Row(rank, each, public.get(each.row_id, rank)) for rank, each in zip(ranks, standings, strict=True)
    ]


def _columns(kind: Kind[Any], shown: Board, sorting: Sorting) -> list[SortableColumn]:
    sides = map(kind.term, shown.outline.side_names)
    return [
        sorting.column("score", "score", meaning="the weakest side"),
        *(sorting.column(f"side.{side.name}", side.title, meaning=side.meaning) for side in sides),
        *(sorting.column(f"figure.{each.key}", each.title) for each in shown.figures),
        sorting.column("wrong", "wrong", meaning="cases"),
        sorting.column("uploaded", "submitted", meaning="UTC"),
    ]


def _tag_link(request: HttpRequest, tag: str) -> str:
    query = request.GET.copy()
    query["tag"] = tag
    query.pop("page", None)
    return f"?{query.urlencode()}"

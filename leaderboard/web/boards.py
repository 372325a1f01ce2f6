"""The board."""

from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from leaderboard.boards.models import Section, Standing
from leaderboard.boards.queries import Board, Stretches
from leaderboard.submissions.visibility import Reader
from leaderboard.web.actions import asked
from leaderboard.web.frames import asked_board, atlas_frame, board_frame, guide_frame
from leaderboard.web.tables import Sorting, page_of
from scoring.cases import Pool
from scoring.kind import Kind

_ROWS = 50


@require_safe
def board(request: HttpRequest, slug: str) -> HttpResponse:
    reader = Reader.of_atlas(request.user, slug)
    context = atlas_frame(request, reader, "board") | guide_frame(reader)
    if shown := asked_board(request, reader):
        context |= board_frame(reader, shown) | _table(request, reader.atlas.kind, shown)
    return render(request, "board.html", context)


def _table(request: HttpRequest, kind: Kind[Any], shown: Board) -> dict[str, Any]:
    sorting = Sorting.asked(request, shown.sort_keys, "-score")
    search, tag = asked(request, "q"), asked(request, "tag")
    arranged = shown.arranged(sorting.key, descending=sorting.descending, search=search, tag=tag)
    standings = list(page := page_of(request, Stretches(arranged), _ROWS))
    if sorting == Sorting("score", descending=True) and not (search or tag):
        ranks = shown.ranks_of_stretch(standings, page.start_index() - 1)
    else:
        ranks = shown.ranks_of(standings)
    rows = [_row(kind, shown, each, rank) for rank, each in zip(ranks, standings, strict=True)]
    if shown.pool is Pool.PRIVATE:
        public = replace(shown, pool=Pool.PUBLIC).ranks_of_entries(each.entry for each in standings)
        for row in rows:
            before, _ = public.get(row["standing"].entry, (row["rank"], None))
            row |= {"public_rank": before, "move": before - row["rank"]}
    apart = {
        section: page_of(request, shown.section(section), _ROWS, section.value)
        for section in (Section.BASELINE, Section.SELF_REPORTED)
    }
    leaders, figures = list(shown.standings[:2]), [kind.term(name) for name in kind.board_figures]
    sides = [kind.term(name) for name in shown.outline.side_names]
    return {
        "search": search,
        "tag": tag,
        "page": page,
        "rows": rows,
        "apart": [
            (section.value, some, [_row(kind, shown, each) for each in some])
            for section, some in apart.items()
            if some.paginator.count
        ],
        "tagged": any(each.tag_list for each in standings),
        "leader": _row(kind, shown, leaders[0], 1) if leaders else None,
        "lead_is_shared": len(leaders) == 2 and leaders[0].merit == leaders[1].merit,
        "figures": figures,
        "caveats": kind.caveats(shown.outline),
        "name_column": sorting.column("name", "entry", numeric=False),
        "columns": [
            sorting.column("score", "score", meaning="the weakest side"),
            *(sorting.column(f"side.{side.name}", side.title, meaning=side.meaning) for side in sides),
            *(sorting.column(f"figure.{term.name}", term.title) for term in figures),
            sorting.column("wrong", "wrong", meaning="cases"),
            sorting.column("uploaded", "uploaded", meaning="UTC"),
        ],
    }


def _row(kind: Kind[Any], shown: Board, standing: Standing, rank: int | None = None) -> dict[str, Any]:
    sides = [
        {
            "term": kind.term(name),
            "value": standing.value(name),
            "interval": standing.intervals["sides"][name],
            "weakest": standing.value(name) == standing.score < 1,
        }
        for name in shown.outline.side_names
    ]
    weakest = [side["term"].title for side in sides if side["weakest"]]
    figures = [standing.figures.get(name) for name in kind.board_figures]
    return {"rank": rank, "standing": standing, "sides": sides, "weakest": weakest, "figures": figures}

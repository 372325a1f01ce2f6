"""A board's plots, on their page and as files."""

from collections.abc import Iterator

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.text import capfirst
from django.views.decorators.http import require_safe

from leaderboard.boards.figures import COST, TOKENS, Figure
from leaderboard.boards.queries import Board
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.plotting import Axis, Plot, Point, frontier_of
from leaderboard.web.views.context import atlas_context, board_context, requested_board
from scoring.reports.spreadsheets import csv_lines

_MOST_POINTS = 200
_AMOUNTS = {TOKENS: ("tokens", "Tokens an answer"), COST: ("cost", "US$ for 1,000 answers")}


@require_safe
def plots(request: HttpRequest, slug: str) -> HttpResponse:
    permissions = AtlasPermissions.of_atlas(request.user, slug)
    context = atlas_context(request, permissions, "plots")
    if shown := requested_board(request, permissions):
        context |= board_context(permissions, shown)
        context |= {"ranked": shown.standings.exists(), "plots": list(_plots(request, shown))}
    return render(request, "plots.html", context)


@require_safe
def plot_file(request: HttpRequest, slug: str, plot: str, form: str) -> HttpResponse:
    if not (shown := requested_board(request, AtlasPermissions.of_atlas(request.user, slug))):
        raise PermissionDenied("Results are hidden until the reveal.")
    found = next((each for each in _plots(request, shown) if each.key == plot), None)
    if not found or form not in ("svg", "csv"):
        raise Http404
    if form == "svg":
        response = render(request, "plot.svg", {"plot": found, "standalone": True}, "image/svg+xml")
    else:
        header = ["name", "rank", "submission", *found.columns, *["on_frontier"] * found.has_frontier]
        lines = csv_lines(header, (list(point[: len(header)]) for point in found.points))
        response = HttpResponse(lines, content_type="text/csv; charset=utf-8")
    name = f"{slug}-v{shown.version.number}-{plot}.{form}"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response


def _plots(request: HttpRequest, board: Board) -> Iterator[Plot]:
    candidates = [
        _sides(request, board),
        *(_amount(board, each) for each in _AMOUNTS if each in board.figures),
    ]
    return filter(None, candidates)


def _sides(request: HttpRequest, board: Board) -> Plot | None:
    names, rows = board.outline.side_names, list(board.standings[:_MOST_POINTS])
    if not rows or len(names) < 2:
        return None
    x, y = (
        chosen if (chosen := request.GET.get(axis, "")) in names else names[place]
        for place, axis in enumerate("xy")
    )
    points = [
        Point(row.label, rank, row.submission_id, row.value(x), row.value(y))
        for rank, row in zip(board.ranks_of_page(rows, 0), rows, strict=True)
    ]
    values = [value for point in points for value in (point.across, point.up)]
    across, up = (board.version.atlas.kind.term(name).title for name in (x, y))
    axes = Axis.of_shares(capfirst(across), values), Axis.of_shares(capfirst(up), values)
    return Plot("sides", f"{capfirst(up)} against {across}", *axes, points, (x, y))


def _amount(board: Board, figure: Figure) -> Plot | None:
    """The leading entries that report it, and the frontier among all that do."""
    everyone = board.standings.values_list("pk", "figures", "score")
    pairs = {pk: (figures[figure.key], score) for pk, figures, score in everyone if figure.key in figures}
    frontier = frontier_of(list(pairs.values()))
    wanted = sorted(pairs, key=lambda pk: pairs[pk] not in frontier)[:_MOST_POINTS]
    if not (rows := list(board.standings.filter(pk__in=wanted))):
        return None
    points = [
        Point(row.label, rank, row.submission_id, *pairs[row.pk], pairs[row.pk] in frontier)
        for rank, row in zip(board.ranks_of(rows), rows, strict=True)
    ]
    noun, title = _AMOUNTS[figure]
    across = Axis.of_amounts(f"{title}, self-reported", [point.across for point in points])
    up = Axis.of_shares("Score", [point.up for point in points])
    return Plot(
        figure.key, f"Score against {noun}", across, up, points, (figure.name, "score"), has_frontier=True
    )

"""A board's plots."""

from dataclasses import replace
from itertools import product

from django.db.models import Q
from django.template.loader import render_to_string

from leaderboard.boards.figures import COST, TOKENS, Figure
from leaderboard.boards.queries import Board
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.pages.headers import AtlasHeader, Page
from leaderboard.web.pages.plotting import Axis, Plot, Point, frontier_of
from leaderboard.web.pages.query import Query
from scoring.core.display import MANY_SIDES
from scoring.core.spreadsheets import csv_lines
from scoring.reports.markup import capfirst

_MOST_POINTS = 200
_AMOUNTS = {TOKENS: ("tokens", "Tokens an answer"), COST: ("cost", "US$ for 1,000 answers")}


class PlotsPage(Page):
    template = "plots.html"

    def __init__(self, permissions: AtlasPermissions, board: Board | None, query: Query) -> None:
        self.query, self.board = query, board
        self.header = AtlasHeader(permissions, "plots", board)
        self.plots = plots_of(board, query) if board and board.standings.exists() else None
        self.other_axes: list[Plot | None] = []
        """The plot of two sides again, for each other pair that a static page offers."""
        if board and self.plots and 2 < len(names := board.outline.side_names) <= MANY_SIDES:
            pairs = query.drawn(self.plots[0].columns, product(names, repeat=2))[1:]
            self.other_axes = [_sides(board, replace(query, x=x, y=y)) for x, y in pairs]


def draw_plot(plot: Plot, form: str) -> str:
    """As a file, in SVG or CSV."""
    if form == "svg":
        return render_to_string("plot.svg", {"plot": plot, "standalone": True})
    header = ["name", "rank", "submission", *plot.columns, *["on_frontier"] * plot.has_frontier]
    return "".join(csv_lines(header, (list(point[: len(header)]) for point in plot.points)))


def plots_of(board: Board, query: Query) -> list[Plot]:
    amounts = (_amount(board, each) for each in _AMOUNTS if each in board.figures)
    return list(filter(None, [_sides(board, query), *amounts]))


def _sides(board: Board, query: Query) -> Plot | None:
    names, rows = board.outline.side_names, board.rows()[:_MOST_POINTS]
    if not rows or len(names) < 2:
        return None
    x, y = query.x if query.x in names else names[0], query.y if query.y in names else names[1]
    points = [Point(row.label, rank, row.submission_id, row.value(x), row.value(y)) for rank, row in rows]
    values = [value for point in points for value in (point.across, point.up)]
    across, up = (board.version.kind.term(name).title for name in (x, y))
    axes = Axis.of_shares(capfirst(across), values), Axis.of_shares(capfirst(up), values)
    return Plot("sides", f"{capfirst(up)} against {across}", *axes, points, (x, y))


def _amount(board: Board, figure: Figure) -> Plot | None:
    """The leading entries that report it, and the frontier among all that do."""
    everyone = board.standings.values_list("pk", "figures", "score")
    pairs = {pk: (figures[figure.key], score) for pk, figures, score in everyone if figure.key in figures}
    frontier = frontier_of(list(pairs.values()))
    wanted = sorted(pairs, key=lambda pk: pairs[pk] not in frontier)[:_MOST_POINTS]
    points = [
        Point(row.label, rank, row.submission_id, *pairs[row.pk], pairs[row.pk] in frontier)
        for rank, row in board.rows(among=Q(pk__in=wanted))
    ]
    if not points:
        return None
    noun, title = _AMOUNTS[figure]
    across = Axis.of_amounts(f"{title}, self-reported", [point.across for point in points])
    up = Axis.of_shares("Score", [point.up for point in points])
    return Plot(
        figure.key, f"Score against {noun}", across, up, points, (figure.name, "score"), has_frontier=True
    )

"""Two submissions side by side."""

from functools import partial
from typing import NamedTuple

from django.http import Http404

from leaderboard.boards.queries import Board
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.visible_results import VisibleResults
from leaderboard.web.pages.headers import Page, SubmissionHeader
from leaderboard.web.pages.query import Query, number
from scoring.core.display import natural
from scoring.core.statistics import ALPHA, Interval
from scoring.evaluation.comparison import Change

_SUGGESTED, _ROWS = 50, 50


class Gap(NamedTuple):
    title: str
    figures: list[tuple[float, Interval]]
    """The other submission's, and then this one's."""

    @property
    def difference(self) -> float:
        return self.figures[1][0] - self.figures[0][0]


class ComparisonPage(Page):
    template = "compare.html"

    def __init__(self, permissions: AtlasPermissions, run: Run, query: Query) -> None:
        if run.status != Run.Status.SCORED:
            raise Http404
        self.query, self.header = query, SubmissionHeader(permissions, run, query.pool)
        self.board = Board(run.version, run.track, permissions.pool(run.version, query.pool), permissions)
        self.suggested = self.board.standings.exclude(submission=run.submission_id)[:_SUGGESTED]
        scored = Run.objects.filter(version=run.version, status=Run.Status.SCORED)
        scored = scored.select_related("submission__owner").order_by("-submission")
        owners = permissions.participant.user_ids if permissions.participant else ()
        self.own = list(scored.filter(submission__owner__in=owners).exclude(pk=run.pk)[:_SUGGESTED])
        self.compared: Compared | None = None
        other = scored.filter(submission=number(query.to)).first()
        if other and permissions.sees_submission(other.submission):
            self.compared = Compared(self.board, other, run, query)


class Compared:
    def __init__(self, board: Board, before: Run, after: Run, query: Query) -> None:
        kind, facet = board.version.kind, query.facet(board.outline)
        both = before.report.pool(board.pool), after.report.pool(board.pool)
        self.other = before
        self.gaps = [Gap("score", [(each.totals.score, each.intervals.score) for each in both])]
        sides = board.version.outline.side_names
        by_side = [(each.totals.values, each.intervals.sides) for each in both]
        for side in sides if sides[1:] else ():
            figures = [(values[side], intervals[side]) for values, intervals in by_side]
            self.gaps.append(Gap(kind.term(side).title, figures))
        by = partial(VisibleResults(board.reader).compare, before, after, board.pool)
        comparison, counts, ids = by(facet)
        self.chance, self.significant = comparison.chance, comparison.chance < ALPHA
        usual = (Change.FIXED, Change.BROKEN) if kind.counts_wrong else (Change.BETTER, Change.WORSE)
        changes = [change for change in Change if counts[change] or change in usual]
        self.counts = {change: counts[change] for change in changes}
        self.facets = list(map(kind.term, board.outline.facets))
        self.breakdowns = []
        """A facet, and those of its groups that differ."""
        for name in query.drawn(facet, board.outline.facets) if facet else ():
            found = (comparison if name == facet else by(name)[0]).by_group
            if groups := sorted(found.items(), key=lambda row: (-row[1].total(), natural(row[0]))):
                self.breakdowns.append((kind.term(name), query.paged(groups, _ROWS, "groups")))
        chosen = next((each for each in changes if each == query.show), None)
        show = chosen or next((each for each in (usual[1], *changes) if counts[each]), usual[1])
        self.lists = [
            (each, query.paged([ids[at] for at, how in comparison.changes.items() if how == each], _ROWS))
            for each in query.drawn(show, changes)
        ]
        """A change, and the ids of its cases."""

"""Two submissions side by side."""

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
        self.query, self.header = query, SubmissionHeader(permissions, run)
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
        kind, facet = board.version.atlas.kind, query.facet(board.outline)
        both = before.report.pool(board.pool), after.report.pool(board.pool)
        self.other = before
        self.gaps = [Gap("score", [(each.totals.score, each.intervals.score) for each in both])]
        for side in board.version.outline.side_names:
            figures = [(each.totals.values[side], each.intervals.sides[side]) for each in both]
            self.gaps.append(Gap(kind.term(side).title, figures))
        comparison, counts, ids = VisibleResults(board.reader).compare(before, after, board.pool, facet)
        self.chance, self.significant = comparison.chance, comparison.chance < ALPHA
        changes = [change for change in Change if counts[change] or change in (Change.FIXED, Change.BROKEN)]
        self.counts = {change: counts[change] for change in changes}
        self.facets, self.facet = list(map(kind.term, board.outline.facets)), kind.term(facet)
        groups = sorted(comparison.by_group.items(), key=lambda row: (-row[1].total(), natural(row[0])))
        self.groups = query.paged(groups if facet else [], _ROWS, "groups")
        chosen = next((each for each in changes if each == query.show), None)
        self.show = chosen or next(
            (each for each in (Change.BROKEN, *changes) if counts[each]), Change.BROKEN
        )
        listed = [ids[at] for at, change in comparison.changes.items() if change == self.show]
        self.ids = query.paged(listed, _ROWS)

"""Two submissions side by side."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from django.core.paginator import Page as Paged
from django.db.models import QuerySet
from django.http import Http404

from leaderboard.boards.models import Standing
from leaderboard.boards.queries import Board
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.visible_results import VisibleResults
from leaderboard.web.pages.headers import Page, SubmissionHeader, submission_header
from leaderboard.web.pages.query import Query, number
from scoring.core.display import natural
from scoring.core.statistics import ALPHA, Interval
from scoring.evaluation.comparison import Change
from scoring.kind import Term

_SUGGESTED, _ROWS = 50, 50


class Gap(NamedTuple):
    title: str
    figures: list[tuple[float, Interval]]
    """The other submission's, and then this one's."""

    @property
    def difference(self) -> float:
        return self.figures[1][0] - self.figures[0][0]


class Compared(NamedTuple):
    other: Run
    gaps: list[Gap]
    chance: float
    significant: bool
    counts: dict[Change, int]
    facets: list[Term]
    facet: Term
    groups: Paged[tuple[str, Counter[Change]]]
    show: Change
    ids: Paged[str]
    """Of the cases with that change."""


@dataclass(frozen=True)
class ComparisonPage(Page):
    template = "compare.html"
    header: SubmissionHeader
    board: Board
    suggested: QuerySet[Standing]
    own: list[Run]
    compared: Compared | None
    """None until the query names a submission that the reader sees."""


def comparison_page(permissions: AtlasPermissions, run: Run, query: Query) -> ComparisonPage:
    if run.status != Run.Status.SCORED:
        raise Http404
    board = Board(run.version, run.track, permissions.pool(run.version, query.pool), permissions)
    suggested = board.standings.exclude(submission=run.submission_id)[:_SUGGESTED]
    scored = Run.objects.filter(version=run.version, status=Run.Status.SCORED)
    scored = scored.select_related("submission__owner").order_by("-submission")
    owners = permissions.participant.user_ids if permissions.participant else ()
    own = list(scored.filter(submission__owner__in=owners).exclude(pk=run.pk)[:_SUGGESTED])
    other = scored.filter(submission=number(query.to)).first()
    compared = None
    if other and permissions.sees_submission(other.submission):
        compared = _compare(board, other, run, query)
    return ComparisonPage(query, submission_header(permissions, run), board, suggested, own, compared)


def _compare(board: Board, before: Run, after: Run, query: Query) -> Compared:
    kind, facet = board.version.atlas.kind, query.facet(board.outline)
    both = before.report.pool(board.pool), after.report.pool(board.pool)
    gaps = [Gap("score", [(each.totals.score, each.intervals.score) for each in both])]
    gaps += (
        Gap(kind.term(side).title, [(each.totals.values[side], each.intervals.sides[side]) for each in both])
        for side in board.version.outline.side_names
    )
    comparison, counts, ids = VisibleResults(board.reader).compare(before, after, board.pool, facet)
    changes = [change for change in Change if counts[change] or change in (Change.FIXED, Change.BROKEN)]
    show = next((each for each in changes if each == query.show), None)
    show = show or next((each for each in (Change.BROKEN, *changes) if counts[each]), Change.BROKEN)
    groups = sorted(comparison.by_group.items(), key=lambda row: (-row[1].total(), natural(row[0])))
    return Compared(
        other=before,
        gaps=gaps,
        chance=comparison.chance,
        significant=comparison.chance < ALPHA,
        counts={change: counts[change] for change in changes},
        facets=list(map(kind.term, board.outline.facets)),
        facet=kind.term(facet),
        groups=query.paged(groups if facet else [], _ROWS, "groups"),
        show=show,
        ids=query.paged([ids[at] for at, change in comparison.changes.items() if change == show], _ROWS),
    )

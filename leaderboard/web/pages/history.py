"""An entry's submissions, and what each fixed and broke."""

from collections.abc import Sequence
from datetime import datetime
from itertools import zip_longest
from typing import Any, NamedTuple, Self

from django.core.paginator import Page as Paged

from leaderboard.boards.cases import CaseTable
from leaderboard.boards.queries import Board
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.pages.headers import Page, SubmissionHeader
from leaderboard.web.pages.query import Query
from scoring.evaluation.comparison import Change

_ROWS = 20


class Step(NamedTuple):
    label: str
    uploaded_at: datetime
    score: float
    gain: float
    changes: list[tuple[Change, int, list[str]]]
    """For fixed and for broken, how many cases were, and the ids of some."""
    submission: int | None
    """None where it has no page."""
    before: int | None = None
    """The submission with which a page compares it."""
    atlas_version: int | None = None
    """That of its score, if it is not the live one."""
    caveat: str = ""
    """What its changes leave out, or may be due to."""
    anchor: str = ""
    """In a static site, where the page of each of its cases tells of it."""


class History:
    def __init__(
        self, board: Board, run: Run, steps: Sequence[Step], page: "Paged[Any] | None" = None
    ) -> None:
        """`steps` are newest first."""
        self.board, self.steps, self.page = board, steps, page
        self.standing = board.standing_for(run)
        self.rank = board.rank_of(self.standing) if self.standing else None


class HistoryPage(Page):
    template = "history.html"

    def __init__(
        self, permissions: AtlasPermissions, run: Run, query: Query, history: History | None
    ) -> None:
        self.query, self.header, self.history = query, SubmissionHeader(permissions, run, query.pool), history

    @classmethod
    def of(cls, permissions: AtlasPermissions, run: Run, query: Query) -> Self:
        """Any of an entry's submissions leads to the same history. It has none while results are hidden."""
        if not (board := Board.seen_by(permissions, track=run.track, pool=query.pool)):
            return cls(permissions, run, query, None)
        runs = board.entry_runs(run).order_by("-submission__uploaded_at", "-submission")
        page, table = query.paged(runs, _ROWS), CaseTable(board)
        # One more than the page, to compare its last row with.
        shown = list(runs.select_related("submission")[max(0, page.start_index() - 1) : page.end_index() + 1])
        steps = [_step(table, after, before) for after, before in zip_longest(shown[:_ROWS], shown[1:])]
        return cls(permissions, run, query, History(board, run, steps, page))


def _step(table: CaseTable, run: Run, before: Run | None) -> Step:
    sent, score = run.submission, run.score_on(table.board.pool) or 0
    changes = table.changes(before.results, run.results) if before else {}
    return Step(
        sent.version or sent.name,
        sent.uploaded_at,
        score,
        gain=score - (before.score_on(table.board.pool) or 0) if before else 0,
        changes=[(change, count, ids) for change, (count, ids) in changes.items()],
        submission=sent.pk,
        before=before.submission_id if before else None,
    )

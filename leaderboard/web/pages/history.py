"""An entry's submissions, and what each fixed and broke."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from django.core.paginator import Page as Paged

from leaderboard.boards.cases import CaseTable
from leaderboard.boards.models import Standing
from leaderboard.boards.queries import Board
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.pages.cases import case_address
from leaderboard.web.pages.headers import Page, SubmissionHeader, submission_header
from leaderboard.web.pages.query import Query
from scoring.evaluation.comparison import Change

_ROWS = 20


class Step(NamedTuple):
    run: Run
    score: float
    before: Run | None
    gain: float
    changes: list[tuple[Change, int, list[str]]]
    """For fixed and for broken, how many cases were, and the ids of the first."""


class History(NamedTuple):
    board: Board
    standing: Standing | None
    rank: int | None
    runs: Paged[Run]
    steps: list[Step]
    case_address: str


@dataclass(frozen=True)
class HistoryPage(Page):
    template = "history.html"
    header: SubmissionHeader
    history: History | None
    """None while results are hidden."""


def history_page(permissions: AtlasPermissions, run: Run, query: Query) -> HistoryPage:
    """Any of an entry's submissions leads to the same history."""
    board = Board.seen_by(permissions, track=run.track, pool=query.pool)
    history = _history(board, run, query) if board else None
    return HistoryPage(query, submission_header(permissions, run), history)


def _history(board: Board, run: Run, query: Query) -> History:
    runs = board.entry_runs(run).order_by("-submission__uploaded_at", "-submission")
    page, table = query.paged(runs, _ROWS), CaseTable(board)
    # One more than the page, to compare its last row with.
    shown = list(runs.select_related("submission")[max(0, page.start_index() - 1) : page.end_index() + 1])
    steps = [_step(table, before, after) for after, before in pairwise([*shown, None]) if after]
    standing = board.standing_for(run)
    rank = board.rank_of(standing) if standing and standing.is_ranked else None
    return History(board, standing, rank, page, steps[:_ROWS], case_address(board))


def _step(table: CaseTable, before: Run | None, after: Run) -> Step:
    score = after.score_on(table.board.pool) or 0
    if not before:
        return Step(after, score, None, 0, [])
    changes = [(name, *found) for name, found in table.changes(before.results, after.results).items()]
    return Step(after, score, before, score - (before.score_on(table.board.pool) or 0), changes)

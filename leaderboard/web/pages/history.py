"""An entry's submissions, and what each fixed and broke."""

from itertools import zip_longest

from leaderboard.boards.cases import CaseTable
from leaderboard.boards.queries import Board
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.pages.cases import case_address
from leaderboard.web.pages.headers import Page, SubmissionHeader
from leaderboard.web.pages.query import Query

_ROWS = 20


class HistoryPage(Page):
    template = "history.html"

    def __init__(self, permissions: AtlasPermissions, run: Run, query: Query) -> None:
        """Any of an entry's submissions leads to the same history. It has none while results are hidden."""
        self.query, self.header = query, SubmissionHeader(permissions, run)
        board = Board.seen_by(permissions, track=run.track, pool=query.pool)
        self.history = History(board, run, query) if board else None


class History:
    def __init__(self, board: Board, run: Run, query: Query) -> None:
        self.board, self.case_address = board, case_address(board)
        self.standing = board.standing_for(run)
        self.rank = board.rank_of(self.standing) if self.standing else None
        runs, table = (
            board.entry_runs(run).order_by("-submission__uploaded_at", "-submission"),
            CaseTable(board),
        )
        self.runs = page = query.paged(runs, _ROWS)
        # One more than the page, to compare its last row with.
        shown = list(runs.select_related("submission")[max(0, page.start_index() - 1) : page.end_index() + 1])
        self.steps = [Step(table, after, before) for after, before in zip_longest(shown[:_ROWS], shown[1:])]


class Step:
    def __init__(self, table: CaseTable, run: Run, before: Run | None) -> None:
        self.run, self.before = run, before
        self.score = run.score_on(table.board.pool) or 0
        self.gain = self.score - (before.score_on(table.board.pool) or 0) if before else 0
        changes = table.changes(before.results, run.results) if before else {}
        self.changes = [(change, count, ids) for change, (count, ids) in changes.items()]
        """For fixed and for broken, how many cases were, and the ids of the first."""

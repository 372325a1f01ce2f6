"""A board that is ranked again on one group of cases."""

from dataclasses import dataclass
from typing import Self

from leaderboard.boards.models import Section, Standing
from leaderboard.boards.queries import Board
from leaderboard.submissions.breakdowns import Breakdown
from leaderboard.submissions.permissions import NotFoundError
from scoring.core.cases import Tally
from scoring.core.report import Side
from scoring.core.totals import Totals
from scoring.evaluation.comparison import ranks


@dataclass(frozen=True)
class NarrowedBoard:
    board: Board
    facet: str
    group: str

    @classmethod
    def of(cls, board: Board, facet: str, group: str) -> Self:
        """With no facet, it takes the first that has such a group."""
        for each in board.outline.facets:
            if facet in ("", each) and group in board.groups(each):
                return cls(board, each, group)
        hidden = ", or they would tell a closed case's verdict" if board.withheld else ""
        raise NotFoundError("unknown_group", f"This board has no results for such a group of cases{hidden}.")

    def everyone(self, section: str) -> list[tuple[int | None, Standing]]:
        """Best first. The standings are changed to hold the group's figures, and must not be saved."""
        rows = list(self.board.section(section))
        breakdowns = Breakdown.objects.of([row.run_id for row in rows], self.board.pool, self.facet)
        for row in rows:
            self._narrow(row, breakdowns[row.run_id].read([self.group])[self.group])
        rows.sort(key=lambda row: (-row.score, -row.tiebreak, row.uploaded_at, row.submission_id))
        places = ranks([row.rank_key for row in rows])
        return [
            (rank if section == Section.RANKED else None, row) for rank, row in zip(places, rows, strict=True)
        ]

    def _narrow(self, row: Standing, group: Totals) -> None:
        # Rejecting everything would otherwise win a group that has only invalid cases.
        whole = {name: Tally(side["right"], side["total"]) for name, side in row.sides.items()}
        totals = group.model_copy(update={"sides": whole | group.sides})
        kind = self.board.version.atlas.kind
        row.score, row.tiebreak, row.wrong = totals.score, kind.tiebreak(totals), totals.wrong
        row.sides = {name: Side(**tally._asdict()).model_dump() for name, tally in totals.sides.items()}
        row.figures |= self.board.version.kind.figures(totals)
        row.intervals = None
        row.borrowed_sides = tuple(name for name in whole if name not in group.sides)

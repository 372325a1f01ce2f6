"""What a run comes to on one set of cases."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import BaseModel

from scoring.kind import Kind
from scoring.statistics import Intervals, intervals
from scoring.totals import Judged, Totals, add_up, break_down


class Marks(BaseModel, frozen=True):
    totals: Totals
    breakdowns: dict[str, dict[str, Totals]]
    tiebreak: float
    intervals: Intervals

    @classmethod
    def of(cls, judged: Sequence[Judged], kind: Kind[Any]) -> Self:
        totals = add_up(judged)
        return cls(
            totals=totals,
            breakdowns=break_down(judged),
            tiebreak=kind.tiebreak(totals),
            intervals=intervals(judged, list(totals.sides)),
        )

"""A run's stored marks on one pool."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scoring.statistics import Interval, Intervals
from scoring.totals import Totals


@dataclass(frozen=True)
class StoredMarks:
    """`Marks` as JSON. An atlas may have thousands of groups, so only those that are asked for are read."""

    json: dict[str, Any]

    @cached_property
    def totals(self) -> Totals:
        return Totals.model_validate(self.json["totals"])

    @property
    def tiebreak(self) -> float:
        return float(self.json["tiebreak"])

    @property
    def intervals(self) -> Intervals:
        score, sides = self.json["intervals"]
        return Intervals(Interval(*score), {side: Interval(*pair) for side, pair in sides.items()})

    def groups(self, facet: str) -> list[str]:
        return list(self.json["breakdowns"].get(facet, {}))

    def breakdown(self, facet: str, only: Iterable[str] | None = None) -> dict[str, Totals]:
        groups = self.json["breakdowns"].get(facet, {})
        names = groups if only is None else [name for name in only if name in groups]
        return {name: Totals.model_validate(groups[name]) for name in names}

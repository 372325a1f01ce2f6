"""`areas`: how well each numbered room is covered by the trace's room of the same name."""

import math

from scoring.traces.families.base import Result, ratio
from scoring.traces.grids import contained
from scoring.traces.preparation import Comparison


class AreaOverlap(Result, frozen=True):
    dungeon: str
    level: int
    key: str
    """The area's name."""
    key_cells: int
    trace_cells: int
    both: int

    @property
    def overlap(self) -> float | None:
        """Intersection over union."""
        return ratio(self.both, self.key_cells + self.trace_cells - self.both)


class AreasScore(Result, frozen=True):
    areas: tuple[AreaOverlap, ...]
    extra: tuple[str, ...]
    """The areas that only the trace has, as `dungeon/level/name`."""

    @property
    def mean_overlap(self) -> float | None:
        return ratio(overlap_sum(self), len(self.areas))

    @property
    def perfect(self) -> bool:
        return not self.extra and all(area.overlap == 1 for area in self.areas)


def overlap_sum(score: AreasScore) -> float:
    return math.fsum(area.overlap or 0 for area in score.areas)


def score_areas(comparison: Comparison) -> AreasScore:
    areas: list[AreaOverlap] = []
    extra: list[str] = []
    for level_id, pair in comparison.levels.items():
        in_key = pair.key.count_by_area() if pair.key else {}
        in_trace = pair.trace.count_by_area() if pair.trace else {}
        extra += (f"{level_id}/{name}" for name in in_trace if name not in in_key)
        if key := pair.key:
            in_both = key.count_by_area(contained(key.area_codes, pair.covered))
            areas += (
                AreaOverlap(
                    dungeon=level_id.dungeon,
                    level=level_id.number,
                    key=name,
                    key_cells=cells,
                    trace_cells=in_trace.get(name, 0),
                    both=in_both[name],
                )
                for name, cells in in_key.items()
            )
    return AreasScore(areas=tuple(areas), extra=tuple(extra))

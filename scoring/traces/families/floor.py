"""`floor`: whether the floor is in the right cells. Water is not floor."""

from collections.abc import Sequence

from scoring.traces.families.base import Result, ratio
from scoring.traces.families.matching import Layer, count_letter, masked_cells
from scoring.traces.grids import FLOOR
from scoring.traces.preparation import PanelPair


class FloorScore(Result, frozen=True):
    key_cells: int
    trace_cells: int
    both: int

    @property
    def overlap(self) -> float | None:
        """Intersection over union."""
        return ratio(self.both, self.key_cells + self.trace_cells - self.both)

    @property
    def perfect(self) -> bool:
        return self.key_cells == self.trace_cells == self.both


def score_floor(pairs: Sequence[PanelPair], *, whole: bool) -> FloorScore:
    layers = (
        Layer(pair.key.grid.cells, pair.trace.grid.cells, pair.aligned.cells, masked_cells(pair, whole))
        for pair in pairs
    )
    key, trace, both = count_letter(layers, FLOOR)
    return FloorScore(key_cells=key, trace_cells=trace, both=both)

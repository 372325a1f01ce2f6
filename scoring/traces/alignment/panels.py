"""Pairs a trace's panel with the key's, allowing for a grid that starts a few cells away."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

from scoring.traces.conversion import convert_grid, converted_size
from scoring.traces.coordinates import Cell, Size
from scoring.traces.document import Panel, grid_of
from scoring.traces.grids import Grid, Mask, count, mask_of, overlap


@dataclass(frozen=True, eq=False)
class PreparedPanel:
    """A panel as arrays of 10-foot cells, in page orientation."""

    grid: Grid
    partial: Mask
    cave: Mask

    @classmethod
    def of(cls, panel: Panel) -> Self:
        if panel.scale_feet == 5:
            converted = convert_grid(panel)
            return cls(converted.grid, converted.partial, converted.cave)
        grid = grid_of(panel.cells, panel.edges)
        return cls(grid, mask_of(panel.partial, grid.size), mask_of(panel.cave, grid.size))


def prepared_size(panel: Panel) -> Size:
    """The size in 10-foot cells, without the cost of converting the panel."""
    return converted_size(grid_of(panel.cells, panel.edges)) if panel.scale_feet == 5 else panel.size


@dataclass(frozen=True, eq=False)
class PanelPair:
    trace: PreparedPanel
    key: PreparedPanel
    offset: Cell
    """Added to a cell of the trace's panel, this gives the key's."""
    scored: bool
    """False if the panel is placed only on excluded levels."""

    @cached_property
    def aligned(self) -> Grid:
        """The trace, shifted onto the key's grid and cut to its size."""
        return self.trace.grid.placed(self.offset, self.key.grid.size)


ALIGNMENT_SEARCH = 3
"""The furthest that a trace's panel is shifted to meet the key's, in cells along each axis."""

_OFFSETS_BY_PREFERENCE = sorted(
    product(range(-ALIGNMENT_SEARCH, ALIGNMENT_SEARCH + 1), range(-ALIGNMENT_SEARCH, ALIGNMENT_SEARCH + 1)),
    key=lambda offset: (abs(offset[0]) + abs(offset[1]), offset[1], offset[0]),
)


def best_offset(trace_floor: Mask, key_floor: Mask) -> Cell:
    """The offset that, added to the trace's cells, puts the most of its floor on the key's."""

    def shared(offset: Cell) -> int:
        from_x, to_x = overlap(trace_floor.shape[1], offset[0], key_floor.shape[1])
        from_y, to_y = overlap(trace_floor.shape[0], offset[1], key_floor.shape[0])
        return count(trace_floor[from_y, from_x] & key_floor[to_y, to_x])

    return max(_OFFSETS_BY_PREFERENCE, key=shared)

"""Panels as arrays of 10-foot cells, alone and in pairs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from scoring.traces.addresses import mask_of
from scoring.traces.compass import Cell, Size
from scoring.traces.conversion import convert_grid, converted_size
from scoring.traces.document import Panel, grid_of
from scoring.traces.grids import Grid, Mask


@dataclass(frozen=True, eq=False)
class PreparedPanel:
    """In page orientation."""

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
    read: bool
    """False if only excluded levels place the panel. It is then not scored."""

    @cached_property
    def aligned(self) -> Grid:
        """The trace, shifted onto the key's grid and cut to its size."""
        return self.trace.grid.laid(self.offset, self.key.grid.size)

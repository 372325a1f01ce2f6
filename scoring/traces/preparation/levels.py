"""A traced level as arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scoring.traces.addresses import parse_cells
from scoring.traces.document import Edges, Level, grid_of
from scoring.traces.grids import Grid, Mask, Numbers


@dataclass(frozen=True, eq=False)
class PreparedLevel:
    source: Level
    grid: Grid
    area_numbers: dict[str, int]
    """By name, each area's place in the file."""
    area_cells: Numbers
    """The `(x, y)` of each distinct cell of the first area, then those of the second, and so on."""
    owners: Numbers
    """For each of `area_cells`, the number of its area."""

    @classmethod
    def of(cls, level: Level, edges: Edges) -> Self:
        distinct = [list(dict.fromkeys(area.cells)) for area in level.areas.values()]
        return cls(
            level,
            grid_of(level.cells, edges),
            {name: number for number, name in enumerate(level.areas)},
            parse_cells([cell for cells in distinct for cell in cells]),
            np.repeat(np.arange(len(distinct)), np.fromiter(map(len, distinct), np.intp)),
        )

    def count_by_area(self, chosen: Mask | None = None) -> dict[str, int]:
        """How many cells each area has, or how many of the chosen `area_cells`."""
        owners = self.owners if chosen is None else self.owners[chosen]
        counts = np.bincount(owners, minlength=len(self.area_numbers))
        return dict(zip(self.area_numbers, counts.tolist(), strict=True))

    def codes(self, areas: Numbers, cells: Numbers) -> Numbers:
        """One number for each (area, cell), to compare them by. Negative off the grid, or for area -1."""
        (width, height), (x, y) = self.grid.size, cells.T
        on_grid = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        codes = np.full(len(cells), -1, np.int64)
        codes[on_grid] = (areas[on_grid] * height + y[on_grid]) * width + x[on_grid]
        return codes

    @cached_property
    def area_codes(self) -> Numbers:
        """The code of each of `area_cells`."""
        return self.codes(self.owners, self.area_cells)

    def number_areas(self, names: list[str]) -> Numbers:
        """The number of each named area, or -1 if this level lacks it."""
        return np.array([self.area_numbers.get(name, -1) for name in names], np.int64)

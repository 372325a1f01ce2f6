"""Levels as arrays, and the mapping from a trace's level to the key's."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scoring.traces.alignment.panels import PanelPair
from scoring.traces.coordinates import Cell, Direction, Size, turn_cell, turn_side, turn_size
from scoring.traces.document import Edges, Level, LevelPanel, grid_of
from scoring.traces.grids import Mask, Numbers, parse_cells


class PreparedLevel:
    def __init__(self, source: Level, edges: Edges) -> None:
        self.source, self.grid = source, grid_of(source.cells, edges)
        self.area_numbers = {name: number for number, name in enumerate(source.areas)}
        distinct = [list(dict.fromkeys(area.cells)) for area in source.areas.values()]
        self.area_cells = parse_cells([cell for cells in distinct for cell in cells])
        """The `(x, y)` of each distinct cell of the first area, then those of the second, and so on."""
        self.owners: Numbers = np.repeat(np.arange(len(distinct)), np.fromiter(map(len, distinct), np.intp))
        """For each of `area_cells`, the number of its area."""

    def count_by_area(self, chosen: Mask | None = None) -> dict[str, int]:
        """How many cells each area has, or how many of the chosen `area_cells`."""
        owners = self.owners if chosen is None else self.owners[chosen]
        counts = np.bincount(owners, minlength=len(self.area_numbers))
        return dict(zip(self.area_numbers, counts.tolist(), strict=True))

    def codes(self, areas: Numbers, cells: Numbers) -> Numbers:
        """Encodes each (area, cell) as one integer. It is negative off the grid, or for area -1."""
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


_COSINES = np.array([1, 0, -1, 0])
_SINES = np.array([0, 1, 0, -1])


class MappedCell(NamedTuple):
    cell: Cell
    """On the key's level, and possibly off its grid."""
    rotation: int

    def side(self, side: Direction) -> Direction:
        return turn_side(side, self.rotation)


class MappedCells(NamedTuple):
    mappable: Mask
    """Whether each cell could be mapped. The other two arrays cover only those that could."""
    cells: Numbers
    rotations: Numbers


class LevelMapping:
    """Maps cells of a trace's level to the key's, through the first placed panel that covers each.

    Each placed panel comes down to a turn about cell (0, 0) and then a shift.
    """

    def __init__(
        self,
        trace_placed: Sequence[LevelPanel],
        key_placed: Sequence[LevelPanel],
        trace_sizes: Mapping[str, Size],
        pairs: Mapping[str, PanelPair],
    ) -> None:
        targets = {placed.panel: placed for placed in reversed(key_placed) if placed.panel in pairs}
        boxes, rotations, shifts = [], [], []
        for placed in trace_placed:
            (x, y), (width, height) = placed.origin, turn_size(trace_sizes[placed.panel], placed.rotation)
            boxes.append((x, y, x + width, y + height))
            target = targets.get(placed.panel)
            rotations.append((target.rotation - placed.rotation) % 360 if target else -1)
            shifts.append(_shift(placed, pairs[placed.panel], target) if target else (0, 0))
        self._boxes = _exact(boxes, 4)
        self._shifts = _exact(shifts, 2)
        # The last entry is for index -1, which stands for no panel at all.
        self._rotations = np.array([*rotations, -1])

    def map_array(self, cells: Numbers) -> MappedCells:
        entries = first_containing(self._boxes, cells)
        mappable = self._rotations[entries] >= 0
        entries, (x, y) = entries[mappable], cells[mappable].T
        rotations = self._rotations[entries]
        cosine, sine = _COSINES[rotations // 90], _SINES[rotations // 90]
        turned = np.stack([cosine * x - sine * y, sine * x + cosine * y], axis=1)
        return MappedCells(mappable, turned + self._shifts[entries], rotations)

    def map_cells(self, cells: Sequence[Cell]) -> list[MappedCell | None]:
        """Each call visits every placed panel, so pass many cells at once."""
        mappable, mapped, rotations = self.map_array(_exact(cells, 2))
        mapped_cells = map(MappedCell, map(tuple, mapped.tolist()), rotations.tolist())
        return [next(mapped_cells) if found else None for found in mappable.tolist()]


def _shift(source: LevelPanel, pair: PanelPair, target: LevelPanel) -> Cell:
    """Where cell (0, 0) of the trace's level lands on the key's, by way of one panel."""
    on_turned = -source.origin[0], -source.origin[1]
    x, y = turn_cell(on_turned, turn_size(pair.trace.grid.size, source.rotation), -source.rotation)
    x, y = turn_cell((x + pair.offset[0], y + pair.offset[1]), pair.key.grid.size, target.rotation)
    return x + target.origin[0], y + target.origin[1]


def _exact(rows: Sequence[tuple[int, ...]], columns: int) -> Numbers:
    """Origins and unchecked addresses can be huge. Those stay Python's integers, which cannot overflow."""
    small = all(abs(number) < 2**61 for row in rows for number in row)
    return np.array(rows, np.int64 if small else object).reshape(-1, columns)


_FEW_BOXES = 4
_FEW_PAIRS = 1 << 14


def first_containing(boxes: Numbers, cells: Numbers) -> Numbers:
    """For each `(x, y)`, the index of the first `(left, top, right, bottom)` that holds it, or -1.

    Trying every box on every cell would take quadratic time on a level that places many panels. So the cells
    are halved again and again, on each axis in turn, and each half keeps only the boxes that matter to it.
    """
    if object in (boxes.dtype, cells.dtype):
        boxes, cells = _ranked(boxes, cells)
    found = np.full(len(cells), -1, np.intp)
    pending = [(np.arange(len(cells)), np.arange(len(boxes)), 0)] if len(cells) else []
    while pending:
        chosen, candidates, axis = pending.pop()
        points = cells[chosen]
        candidates = candidates[_relevant(boxes[candidates], points)]
        if len(candidates) > _FEW_BOXES and len(candidates) * len(chosen) > _FEW_PAIRS:
            middle = len(chosen) // 2
            halves = np.split(chosen[np.argpartition(points[:, axis], middle)], [middle])
            pending += [(half, candidates, 1 - axis) for half in halves]
        elif len(candidates):
            left, top, right, bottom = boxes[candidates].T
            x, y = points[:, :1], points[:, 1:]
            inside = (left <= x) & (x < right) & (top <= y) & (y < bottom)
            found[chosen] = np.where(inside.any(axis=1), candidates[inside.argmax(axis=1)], -1)
    return found


def _relevant(boxes: Numbers, points: Numbers) -> Numbers:
    """The indices of the boxes that reach the points' bounds, up to the first that holds all the points."""
    (left, top, right, bottom), (x, y) = boxes.T, points.T
    west, east, north, south = x.min(), x.max(), y.min(), y.max()
    reaching = (left <= east) & (west < right) & (top <= south) & (north < bottom)
    holding = (left <= west) & (east < right) & (top <= north) & (south < bottom)
    if holding.any():
        reaching[holding.argmax() + 1 :] = False
    return np.flatnonzero(reaching)


def _ranked(boxes: Numbers, cells: Numbers) -> tuple[Numbers, Numbers]:
    """Small integers in the same order as ones that may not fit in 64 bits."""
    _, ranks = np.unique(np.concatenate([boxes.ravel(), cells.ravel()]), return_inverse=True)
    return ranks[: boxes.size].reshape(-1, 4), ranks[boxes.size :].reshape(-1, 2)

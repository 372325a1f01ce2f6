"""From a cell of a trace's level to the key's, by way of the panel that it was read from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scoring.traces.compass import Cell, Side, Size, turn_cell, turn_side, turn_size
from scoring.traces.document import LevelPanel
from scoring.traces.grids import Mask, Numbers
from scoring.traces.preparation.boxes import first_containing
from scoring.traces.preparation.panels import PanelPair

_COSINES = np.array([1, 0, -1, 0])
_SINES = np.array([0, 1, 0, -1])


class Landing(NamedTuple):
    cell: Cell
    """On the key's level, and possibly off its grid."""
    rotation: int

    def side(self, side: Side) -> Side:
        return turn_side(side, self.rotation)


class Landings(NamedTuple):
    mappable: Mask
    """For each cell that was asked about. The other two arrays leave out those that are not."""
    cells: Numbers
    rotations: Numbers


class LevelMapping:
    """A cell follows the first of the trace's placed panels that covers it, or is unmappable.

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
            shifts.append(_follow((0, 0), placed, pairs[placed.panel], target) if target else (0, 0))
        self._boxes = _exact(boxes, 4)
        self._shifts = _exact(shifts, 2)
        # The last entry is for index -1, which stands for no panel at all.
        self._rotations = np.array([*rotations, -1])

    def map_array(self, cells: Numbers) -> Landings:
        entries = first_containing(self._boxes, cells)
        mappable = self._rotations[entries] >= 0
        entries, (x, y) = entries[mappable], cells[mappable].T
        rotations = self._rotations[entries]
        cosine, sine = _COSINES[rotations // 90], _SINES[rotations // 90]
        turned = np.stack([cosine * x - sine * y, sine * x + cosine * y], axis=1)
        return Landings(mappable, turned + self._shifts[entries], rotations)

    def map_cells(self, cells: Sequence[Cell]) -> list[Landing | None]:
        """Ask about many cells at once: each call goes through all the placed panels."""
        mappable, landed, rotations = self.map_array(_exact(cells, 2))
        landings = map(Landing, map(tuple, landed.tolist()), rotations.tolist())
        return [next(landings) if found else None for found in mappable.tolist()]


def _follow(cell: Cell, source: LevelPanel, pair: PanelPair, target: LevelPanel) -> Cell:
    on_turned = cell[0] - source.origin[0], cell[1] - source.origin[1]
    x, y = turn_cell(on_turned, turn_size(pair.trace.grid.size, source.rotation), -source.rotation)
    x, y = turn_cell((x + pair.offset[0], y + pair.offset[1]), pair.key.grid.size, target.rotation)
    return x + target.origin[0], y + target.origin[1]


def _exact(rows: Sequence[tuple[int, ...]], columns: int) -> Numbers:
    """Origins and unchecked addresses can be huge. Those stay Python's integers, which cannot overflow."""
    small = all(abs(number) < 2**61 for row in rows for number in row)
    return np.array(rows, np.int64 if small else object).reshape(-1, columns)

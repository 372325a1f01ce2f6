"""Step 2: spaces, which are connected floor, and those of them that are rooms."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scoring.traces.compass import Cell
from scoring.traces.connectivity import floor_groups
from scoring.traces.conversion.phase import quarters
from scoring.traces.grids import PASSABLE, Grid, Mask, Numbers, among, beside


@dataclass(frozen=True, eq=False)
class Spaces:
    labels: Numbers
    """Each square's space, or 0 if it is not floor."""
    is_room: Mask
    """By label. A room is enclosed, and is not open ground."""

    def rooms_of_cells(self) -> tuple[Numbers, Numbers]:
        """The rooms that have two or more of each cell's squares. There are at most two, and 0 is none."""
        a, b, c, d = np.sort(quarters(self.labels * self.is_room[self.labels]), axis=0)
        return b * ((a == b) | (b == c)), c * ((c == d) & (b != c))


def find_spaces(padded: Grid, yards: Iterable[tuple[int, int, int, int]], phase: Cell) -> Spaces:
    labels = floor_groups(padded, PASSABLE)
    is_room = np.ones(int(labels.max()) + 1, np.bool_)
    is_room[0] = False
    is_room[_leaking(padded, labels)] = False
    is_room[_leaking(padded.transposed, labels.T)] = False
    ox, oy = phase
    for left, top, right, bottom in yards:
        is_room[_commonest(labels[top + oy : bottom + oy, left + ox : right + ox])] = False
    return Spaces(labels, is_room)


def _leaking(padded: Grid, labels: Numbers) -> Numbers:
    """The spaces from which a passable vertical segment leads to anything but floor."""
    west, east = beside(labels)
    leaks = among(padded.vertical, PASSABLE) & (west != east)
    spaces: Numbers = np.maximum(west[leaks], east[leaks])
    return spaces


def _commonest(labels: Numbers) -> int:
    """The space with the most squares, the lowest on a tie, or 0 if there is no floor."""
    spaces, squares = np.unique(labels[labels > 0], return_counts=True)
    return int(spaces[squares.argmax()]) if len(spaces) else 0

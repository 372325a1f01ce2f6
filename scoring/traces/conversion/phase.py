"""Step 1: which of the printed lines are kept, and so which four squares make a cell.

Later steps work on a *padded* grid: rock is added around the panel until every cell has four squares, and
the kept lines are the even ones. Square `(x, y)` of the panel is at `(x, y) + phase` there.
"""

import numpy as np
from numpy.typing import NDArray

from scoring.traces.compass import Cell, Size
from scoring.traces.grids import BLOCKED, Grid, Letters, Scalar, among, count


def find_phase(grid: Grid) -> Cell:
    """On each axis, 1 if the odd lines carry more blocked segments than the even ones."""
    return _parity(grid.vertical), _parity(grid.horizontal.T)


def _parity(vertical: Letters) -> int:
    blocked = among(vertical, BLOCKED)
    return int(count(blocked[:, 1::2]) > count(blocked[:, ::2]))


def converted_size(grid: Grid) -> Size:
    (width, height), (ox, oy) = grid.size, find_phase(grid)
    return (width + ox + 1) // 2, (height + oy + 1) // 2


def pad(grid: Grid, phase: Cell) -> Grid:
    width, height = converted_size(grid)
    return grid.laid(phase, (2 * width, 2 * height))


def quarters(squares: NDArray[Scalar]) -> NDArray[Scalar]:
    """The four squares of each cell of a padded grid, along a new first axis."""
    return np.stack([squares[y::2, x::2] for y in (0, 1) for x in (0, 1)])

"""Step 5: one cell from four squares."""

import numpy as np

from scoring.traces.conversion.phase import quarters
from scoring.traces.grids import FLOOR, ROCK, WATER, Letters, Mask


def merge_cells(squares: Letters, narrow: Mask) -> Letters:
    four = quarters(squares)
    cells = np.full(narrow.shape, ROCK, np.uint8)
    cells[(four == WATER).sum(axis=0) >= 2] = WATER
    cells[narrow | ((four == FLOOR).sum(axis=0) >= 2)] = FLOOR
    return cells


def mixed_cells(squares: Letters) -> Mask:
    """The cells whose squares are not all one letter."""
    four = quarters(squares)
    return np.asarray((four != four[0]).any(axis=0))


def cells_holding(squares: Mask) -> Mask:
    return np.asarray(quarters(squares).any(axis=0))

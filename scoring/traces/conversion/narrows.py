"""Step 3: corridors one square wide, which would vanish or close if they were converted like the rest."""

from dataclasses import dataclass

import numpy as np

from scoring.traces.conversion.cells import cells_holding
from scoring.traces.grids import OPEN, PASSABLE, Grid, Mask, among, beside


@dataclass(frozen=True, eq=False)
class Narrows:
    """The narrow links: the `o` segments between two thin squares."""

    vertical: Mask
    horizontal: Mask

    def cells(self) -> Mask:
        """The cells that hold either square of a link."""
        squares = self.vertical[:, :-1] | self.vertical[:, 1:] | self.horizontal[:-1] | self.horizontal[1:]
        return cells_holding(squares)


def find_narrows(padded: Grid) -> Narrows:
    thin = _thin_squares(padded)
    return Narrows(_between(thin, padded.vertical == OPEN), _between(thin.T, padded.horizontal.T == OPEN).T)


def _between(squares: Mask, vertical: Mask) -> Mask:
    """Those of the vertical segments that have one of the squares on each side."""
    west, east = beside(squares)
    return vertical & west & east


def _thin_squares(padded: Grid) -> Mask:
    """Floor that leads to at most two floor squares, and is in no joined block.

    A joined block is 2 by 2 floor squares with at least three passable segments between them.
    """
    floor = padded.floor
    across = _between(floor, among(padded.vertical, PASSABLE)).astype(np.uint8)
    down = _between(floor.T, among(padded.horizontal.T, PASSABLE)).T.astype(np.uint8)
    thin: Mask = floor & (across[:, :-1] + across[:, 1:] + down[:-1] + down[1:] <= 2)

    # Any three of a block's four segments touch all of its squares, so those are floor.
    loose = across[:-1, 1:-1] + across[1:, 1:-1] + down[1:-1, :-1] + down[1:-1, 1:] < 3
    for rows in (slice(-1), slice(1, None)):
        for columns in (slice(-1), slice(1, None)):
            thin[rows, columns] &= loose
    return thin

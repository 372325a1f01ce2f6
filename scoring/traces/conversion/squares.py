"""Analyses a grid of 5-foot squares: its padding, cells, spaces and narrow corridors.

Rock is added around the panel until every cell has four squares and the cells' borders are the even lines.
Square `(x, y)` of the panel is at `(x, y) + padding` on that *padded* grid.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scoring.traces.coordinates import Cell, Size
from scoring.traces.grids import (
    BLOCKED,
    FLOOR,
    OPEN,
    PASSABLE,
    ROCK,
    WATER,
    Grid,
    Letters,
    Mask,
    Numbers,
    Scalar,
    beside,
    count,
    floor_groups,
    has_letter,
)


def find_padding(grid: Grid) -> Cell:
    """The squares to add at the left and top: 1 if odd lines have more blocked segments than even ones."""
    return _parity(grid.vertical), _parity(grid.horizontal.T)


def _parity(vertical: Letters) -> int:
    blocked = has_letter(vertical, BLOCKED)
    return int(count(blocked[:, 1::2]) > count(blocked[:, ::2]))


def converted_size(grid: Grid) -> Size:
    (width, height), (ox, oy) = grid.size, find_padding(grid)
    return (width + ox + 1) // 2, (height + oy + 1) // 2


def pad(grid: Grid, padding: Cell) -> Grid:
    width, height = converted_size(grid)
    return grid.placed(padding, (2 * width, 2 * height))


def quarters(squares: NDArray[Scalar]) -> NDArray[Scalar]:
    """The four squares of each cell of a padded grid, along a new first axis."""
    return np.stack([squares[y::2, x::2] for y in (0, 1) for x in (0, 1)])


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


@dataclass(frozen=True, eq=False)
class Spaces:
    labels: Numbers
    """The number of each square's space, which is a group of connected floor, or 0 if it is not floor."""
    is_room: Mask
    """For each space, whether it is a room: enclosed, and not open ground."""

    def rooms_of_cells(self) -> tuple[Numbers, Numbers]:
        """The rooms that have two or more of each cell's squares. There are at most two, and 0 is none."""
        a, b, c, d = np.sort(quarters(self.labels * self.is_room[self.labels]), axis=0)
        return b * ((a == b) | (b == c)), c * ((c == d) & (b != c))


def find_spaces(padded: Grid, yards: Iterable[tuple[int, int, int, int]], padding: Cell) -> Spaces:
    labels = floor_groups(padded, PASSABLE)
    is_room = np.ones(int(labels.max()) + 1, np.bool_)
    is_room[0] = False
    is_room[_leaking(padded, labels)] = False
    is_room[_leaking(padded.transposed, labels.T)] = False
    ox, oy = padding
    for left, top, right, bottom in yards:
        is_room[_commonest(labels[top + oy : bottom + oy, left + ox : right + ox])] = False
    return Spaces(labels, is_room)


def _leaking(padded: Grid, labels: Numbers) -> Numbers:
    """The spaces from which a passable vertical segment leads to anything but floor."""
    west, east = beside(labels)
    leaks = has_letter(padded.vertical, PASSABLE) & (west != east)
    spaces: Numbers = np.maximum(west[leaks], east[leaks])
    return spaces


def _commonest(labels: Numbers) -> int:
    """The space with the most squares, the lowest on a tie, or 0 if there is no floor."""
    spaces, squares = np.unique(labels[labels > 0], return_counts=True)
    return int(spaces[squares.argmax()]) if len(spaces) else 0


@dataclass(frozen=True, eq=False)
class Corridors:
    """Corridors one square wide, which would otherwise vanish, as the `o` segments between their squares."""

    vertical: Mask
    horizontal: Mask

    def cells(self) -> Mask:
        """The cells that contain a corridor's square."""
        squares = self.vertical[:, :-1] | self.vertical[:, 1:] | self.horizontal[:-1] | self.horizontal[1:]
        return cells_holding(squares)


def find_corridors(padded: Grid) -> Corridors:
    thin = _thin_squares(padded)
    return Corridors(_between(thin, padded.vertical == OPEN), _between(thin.T, padded.horizontal.T == OPEN).T)


def _between(squares: Mask, vertical: Mask) -> Mask:
    """The given vertical segments that have one of `squares` on both sides."""
    west, east = beside(squares)
    return vertical & west & east


def _thin_squares(padded: Grid) -> Mask:
    """Floor that leads to at most two floor squares, and is in no joined block.

    A joined block is 2 by 2 floor squares with at least three passable segments between them.
    """
    floor = padded.floor
    across = _between(floor, has_letter(padded.vertical, PASSABLE)).astype(np.uint8)
    down = _between(floor.T, has_letter(padded.horizontal.T, PASSABLE)).T.astype(np.uint8)
    thin: Mask = floor & (across[:, :-1] + across[:, 1:] + down[:-1] + down[1:] <= 2)

    # Any three of a block's four segments touch all of its squares, so those are floor.
    loose = across[:-1, 1:-1] + across[1:, 1:-1] + down[1:-1, :-1] + down[1:-1, 1:] < 3
    for rows in (slice(-1), slice(1, None)):
        for columns in (slice(-1), slice(1, None)):
            thin[rows, columns] &= loose
    return thin

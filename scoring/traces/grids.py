"""A map's letters as arrays. Every array is indexed `[y, x]`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from scoring.traces.coordinates import Cell, Direction, Size, cell_address

Letters = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Numbers = NDArray[Any]
Scalar = TypeVar("Scalar", bound=np.generic)

FLOOR, WATER, ROCK = b".~#"
OPEN, WALL, NO_READING = b"ow-"

CELL_LETTERS = ".~#"
EDGE_LETTERS = "opwndls-"
PASSABLE = "op"
DOORS = "dls"
WALKABLE = PASSABLE + DOORS
BLOCKED = "wn" + DOORS


@dataclass(frozen=True, eq=False)
class Grid:
    cells: Letters
    vertical: Letters
    """The west edge of each cell, and one more column for the east frame."""
    horizontal: Letters
    """The north edge of each cell, and one more row for the south frame."""

    @property
    def size(self) -> Size:
        return self.cells.shape[1], self.cells.shape[0]

    @property
    def floor(self) -> Mask:
        return has_letter(self.cells, ".")

    @property
    def edges(self) -> tuple[Letters, Letters]:
        return self.vertical, self.horizontal

    @property
    def arrays(self) -> tuple[Letters, Letters, Letters]:
        return self.cells, self.vertical, self.horizontal

    @property
    def transposed(self) -> "Grid":
        """A view with the axes swapped, so that code written for vertical edges serves for both kinds."""
        return Grid(self.cells.T, self.horizontal.T, self.vertical.T)

    def placed(self, offset: Cell, size: Size) -> "Grid":
        """Returns a grid of rock of the given size, with this grid copied onto it at `offset`."""
        width, height = size
        return Grid(
            shifted(self.cells, offset, (height, width), ROCK),
            shifted(self.vertical, offset, (height, width + 1), NO_READING),
            shifted(self.horizontal, offset, (height + 1, width), NO_READING),
        )

    def cell(self, cell: Cell) -> int:
        return _letter_at(self.cells, *cell, outside=ROCK)

    def edge(self, cell: Cell, side: Direction) -> int:
        x, y = cell
        if side in ("west", "east"):
            return _letter_at(self.vertical, x + (side == "east"), y, outside=NO_READING)
        return _letter_at(self.horizontal, x, y + (side == "south"), outside=NO_READING)


def letters_of(rows: Sequence[str]) -> Letters:
    return np.frombuffer("".join(rows).encode("ascii"), np.uint8).reshape(len(rows), -1)


def _letter_at(letters: Letters, x: int, y: int, outside: int) -> int:
    height, width = letters.shape
    return int(letters[y, x]) if 0 <= x < width and 0 <= y < height else outside


def rows_of(letters: Letters) -> tuple[str, ...]:
    return tuple(row.tobytes().decode("ascii") for row in letters)


def has_letter(letters: Letters, wanted: str) -> Mask:
    found: Mask = letters == ord(wanted[0])
    for letter in wanted[1:]:
        found |= letters == ord(letter)
    return found


def count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


def is_member(numbers: Numbers, others: Numbers) -> Mask:
    """Like `np.isin`, but faster on numbers that lie far apart."""
    ordered = np.sort(others)
    return np.asarray(ordered.searchsorted(numbers, "left") != ordered.searchsorted(numbers, "right"))


def beside(values: NDArray[Scalar], outside: int = 0) -> tuple[NDArray[Scalar], NDArray[Scalar]]:
    """For each vertical edge, the values of the cells to its west and to its east."""
    height, width = values.shape
    framed = shifted(values, (1, 0), (height, width + 2), outside)
    return framed[:, :-1], framed[:, 1:]


def touching(cells: Mask) -> tuple[Mask, Mask]:
    """The vertical and the horizontal edges that touch one of the cells."""
    west, east = beside(cells)
    north, south = beside(cells.T)
    return west | east, (north | south).T


def overlap(length: int, shift: int, onto: int) -> tuple[slice, slice]:
    """The source and target slices for copying `length` items, moved by `shift`, into `onto` items."""
    first = max(shift, 0)
    last = max(first, min(length + shift, onto))
    return slice(first - shift, last - shift), slice(first, last)


def shifted(values: NDArray[Scalar], offset: Cell, shape: tuple[int, ...], outside: int) -> NDArray[Scalar]:
    """Returns an array of `shape`, filled with `outside`, with `values` copied onto it at `offset`."""
    from_x, to_x = overlap(values.shape[1], offset[0], shape[1])
    from_y, to_y = overlap(values.shape[0], offset[1], shape[0])
    placed = np.full(shape, outside, values.dtype)
    placed[to_y, to_x] = values[from_y, from_x]
    return placed


def parse_cells(addresses: Sequence[str]) -> Numbers:
    """Returns an `(x, y)` row for each address. The addresses must be on a grid, so they fit in 64 bits."""
    return np.fromstring(",".join(addresses), np.int64, sep=",").reshape(-1, 2)


def mask_of(addresses: Sequence[str], size: Size) -> Mask:
    x, y = parse_cells(addresses).T
    mask = np.zeros((size[1], size[0]), np.bool_)
    mask[y, x] = True
    return mask


def addresses_of(mask: Mask) -> tuple[str, ...]:
    """Returns the addresses of the set cells, in row order."""
    return tuple(cell_address((x, y)) for y, x in np.argwhere(mask).tolist())


def floor_groups(grid: Grid, through: str) -> Numbers:
    """Labels the floor cells that are connected through the given edge letters. Other cells get 0.

    Groups are numbered from 1, by their first cell in row order.
    """
    floor = grid.floor
    starts = floor.copy()
    starts[:, 1:] &= ~(floor[:, :-1] & has_letter(grid.vertical[:, 1:-1], through))
    stretches = np.cumsum(starts, dtype=np.int32).reshape(floor.shape) * floor

    joined = floor[:-1] & floor[1:] & has_letter(grid.horizontal[1:-1], through)
    roots = _lowest_connected(int(stretches.max()) + 1, stretches[:-1][joined], stretches[1:][joined])
    numbers = np.cumsum(roots == np.arange(len(roots)), dtype=np.int32) - 1
    labels: Numbers = numbers[roots][stretches]
    return labels


def _lowest_connected(nodes: int, ones: Numbers, others: Numbers) -> Numbers:
    """For each node of a graph, the lowest node that it is connected to.

    Every tree merges with another within two rounds, so even a maze takes few of them.
    """
    parents = np.arange(nodes, dtype=np.int32)
    while len(ones):
        np.minimum.at(parents, np.maximum(ones, others), np.minimum(ones, others))
        while not np.array_equal(grandparents := parents[parents], parents):
            parents = grandparents
        ones, others = parents[ones], parents[others]
        apart = ones != others
        ones, others = ones[apart], others[apart]
    return parents

"""Moves each wall that crosses a cell to the cell's border, then merges pairs of segments into edges."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scoring.traces.conversion.squares import Corridors, Spaces
from scoring.traces.grids import (
    BLOCKED,
    NO_READING,
    OPEN,
    PASSABLE,
    ROCK,
    WALL,
    Grid,
    Letters,
    Mask,
    Numbers,
    beside,
    has_letter,
)


class SpaceCounts:
    """Counts each space's squares and each room's cells while walls move.

    A square is identified by its index, in row order, on the padded grid.
    """

    def __init__(self, spaces: Spaces) -> None:
        self.spaces = Spaces(spaces.labels.copy(), spaces.is_room)
        self.width: int = spaces.labels.shape[1]
        labels, slots = self.spaces.labels.reshape(-1), len(spaces.is_room)
        # A memoryview gives plain ints, several times as fast as indexing the array does.
        self._labels = labels.data
        self._is_room = spaces.is_room.data
        self._squares = np.bincount(labels, minlength=slots).data
        self._cells = np.bincount(np.ravel(spaces.rooms_of_cells()), minlength=slots).data

    def labels(self, squares: Sequence[int]) -> list[int]:
        return [self._labels[square] for square in squares]

    def weight(self, labels: Sequence[int]) -> int:
        """How many squares in the whole panel carry one of the labels."""
        return sum(self._squares[label] for label in set(labels))

    def would_lose_a_room(self, squares: Sequence[int], labels: Sequence[int]) -> bool:
        """Whether giving the squares these labels would take a room's last cell."""
        before = self.labels(squares)
        at_risk = [
            room for room in set(before) if self._is_room[room] and 0 < self._cells[room] <= len(before)
        ]
        if not at_risk:
            return False
        self.relabel(squares, labels)
        lost = not all(self._cells[room] for room in at_risk)
        self.relabel(squares, before)
        return lost

    def relabel(self, squares: Sequence[int], labels: Sequence[int]) -> None:
        current, width = self._labels, self.width
        for square, new in zip(squares, labels, strict=True):
            old = current[square]
            if old == new:
                continue
            other_row = square - width if square // width % 2 else square + width
            same_cell = (current[square ^ 1], current[other_row], current[other_row ^ 1])
            self._cells[old] -= same_cell.count(old) == 1
            self._cells[new] += same_cell.count(new) == 1
            self._squares[old] -= 1
            self._squares[new] += 1
            current[square] = new


LOW, HIGH = -1, 1
"""To the west or north, and to the east or south."""


class WallRun(NamedTuple):
    """Consecutive blocked segments with floor on both sides, on a line through the middle of cells."""

    vertical: bool
    line: int
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class MovedWalls:
    """The padded grid and its spaces after the walls have moved."""

    grid: Grid
    spaces: Spaces
    moves: list[tuple[WallRun, int]]
    """Each run with its direction, in the order that they were taken."""


def move_walls(padded: Grid, spaces: Spaces, corridors: Corridors) -> MovedWalls:
    grid = Grid(padded.cells, padded.vertical.copy(), padded.horizontal.copy())
    counts = SpaceCounts(spaces)
    by_line = {True: (grid.vertical.T, corridors.vertical.T), False: (grid.horizontal, corridors.horizontal)}
    moves = []
    for run in _runs(padded):
        letters, links = by_line[run.vertical]
        low, high = _squares_beside(run, counts.width)
        direction = _direction(run, low, high, counts, links)
        passed, behind = (low, high) if direction == LOW else (high, low)
        counts.relabel(passed, counts.labels(behind))
        letters[run.line + direction, run.start : run.end] = letters[run.line, run.start : run.end]
        letters[run.line, run.start : run.end] = OPEN
        moves.append((run, direction))
    return MovedWalls(grid, counts.spaces, moves)


def _direction(run: WallRun, low: range, high: range, counts: SpaceCounts, links: Mask) -> int:
    """Prefers to keep a room's last cell, then a narrow corridor, and then shrinks the larger spaces."""
    low_labels, high_labels = counts.labels(low), counts.labels(high)
    bad_low, bad_high = counts.would_lose_a_room(low, high_labels), counts.would_lose_a_room(high, low_labels)
    if bad_low == bad_high:
        bad_low, bad_high = (True in links[run.line + way, run.start : run.end].data for way in (LOW, HIGH))
    if bad_low != bad_high:
        return HIGH if bad_low else LOW
    return LOW if counts.weight(low_labels) > counts.weight(high_labels) else HIGH


def _squares_beside(run: WallRun, width: int) -> tuple[range, range]:
    across, along = (1, width) if run.vertical else (width, 1)
    first, stop = run.line * across + run.start * along, run.line * across + run.end * along
    return range(first - across, stop - across, along), range(first, stop, along)


def _runs(padded: Grid) -> Iterator[WallRun]:
    """Sorts runs by midpoint, in row order. If two share a midpoint, the horizontal one is first."""
    horizontals = _vertical_runs(padded.transposed)
    line, start, end = np.hstack([horizontals, _vertical_runs(padded)])
    vertical = np.arange(len(line)) >= horizontals.shape[1]
    twice_x, twice_y = np.where(vertical, (2 * line, start + end), (start + end, 2 * line))
    order = np.lexsort((vertical, twice_x, twice_y))
    return map(WallRun, *(column[order].tolist() for column in (vertical, line, start, end)))


def _vertical_runs(padded: Grid) -> Numbers:
    """Three rows: lines, starts and ends."""
    west, east = beside(padded.floor)
    on_odd_lines = (has_letter(padded.vertical, BLOCKED) & west & east).T[1::2]
    before, after = beside(on_odd_lines)
    lines, starts = np.nonzero(after & ~before)
    _, ends = np.nonzero(before & ~after)
    return np.stack([2 * lines + 1, starts, ends])


_WEAKEST_FIRST = b"opwndsl"


def merge_edges(cells: Letters, moved: MovedWalls, corridors: Corridors) -> Grid:
    one, other = moved.spaces.rooms_of_cells()
    vertical = _vertical_edges(cells, moved.grid, corridors.vertical, (one, other))
    horizontal = _vertical_edges(cells.T, moved.grid.transposed, corridors.horizontal.T, (one.T, other.T))
    return Grid(cells, vertical, np.ascontiguousarray(horizontal.T))


def _vertical_edges(cells: Letters, padded: Grid, links: Mask, rooms: tuple[Numbers, Numbers]) -> Letters:
    edges = _merge_segments(padded)
    narrow = links[::2, ::2] | links[1::2, ::2]
    edges[narrow & ~has_letter(edges, PASSABLE)] = OPEN
    edges[has_letter(edges, PASSABLE) & _between_rooms(rooms)] = WALL
    west, east = beside(cells != ROCK)
    edges[~(west | east)] = NO_READING
    return edges


def _merge_segments(padded: Grid) -> Letters:
    """The stronger letter wins, but an opening between floor squares beats a wall or window beside it."""
    kept = padded.vertical[:, ::2]
    upper, lower = kept[::2], kept[1::2]
    edges = np.full(upper.shape, WALL, np.uint8)
    for letter in _WEAKEST_FIRST:
        edges[(upper == letter) | (lower == letter)] = letter

    west, east = beside(padded.floor)
    ways = has_letter(kept, PASSABLE) & (west & east)[:, ::2]
    np.copyto(edges, upper, where=ways[::2] & has_letter(lower, "wn"))
    np.copyto(edges, lower, where=ways[1::2] & has_letter(upper, "wn"))
    return edges


def _between_rooms(rooms: tuple[Numbers, Numbers]) -> Mask:
    """The edges whose cells both belong to a room, and never to the same one."""
    wests, easts = zip(*map(beside, rooms), strict=True)
    apart: Mask = np.any(wests, axis=0) & np.any(easts, axis=0)
    for west in wests:
        for east in easts:
            apart &= (west != east) | (west == 0)
    return apart

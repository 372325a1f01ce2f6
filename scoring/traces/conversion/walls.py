"""Step 4: a wall through the middle of a cell moves to one of the cell's sides."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scoring.traces.conversion.ledger import Ledger
from scoring.traces.conversion.narrows import Narrows
from scoring.traces.conversion.spaces import Spaces
from scoring.traces.grids import BLOCKED, OPEN, Grid, Mask, Numbers, among, beside

LOW, HIGH = -1, 1
"""To the west or north, and to the east or south."""


class Run(NamedTuple):
    """An unbroken stretch of blocked segments with floor on both sides, on a line that is not kept."""

    vertical: bool
    line: int
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class MovedWalls:
    """Everything here is on the padded grid, as the moves left it."""

    grid: Grid
    spaces: Spaces
    moves: list[tuple[Run, int]]
    """Each run with its direction, in the order that they were taken."""


def move_walls(padded: Grid, spaces: Spaces, narrows: Narrows) -> MovedWalls:
    grid = Grid(padded.cells, padded.vertical.copy(), padded.horizontal.copy())
    ledger = Ledger(spaces)
    by_line = {True: (grid.vertical.T, narrows.vertical.T), False: (grid.horizontal, narrows.horizontal)}
    moves = []
    for run in _runs(padded):
        letters, links = by_line[run.vertical]
        low, high = _squares_beside(run, ledger.width)
        direction = _direction(run, low, high, ledger, links)
        passed, behind = (low, high) if direction == LOW else (high, low)
        ledger.relabel(passed, ledger.labels(behind))
        letters[run.line + direction, run.start : run.end] = letters[run.line, run.start : run.end]
        letters[run.line, run.start : run.end] = OPEN
        moves.append((run, direction))
    return MovedWalls(grid, ledger.spaces, moves)


def _direction(run: Run, low: range, high: range, ledger: Ledger, links: Mask) -> int:
    """Spares a room's last cell, or else a narrow link, or else takes from the larger spaces."""
    low_labels, high_labels = ledger.labels(low), ledger.labels(high)
    bad_low, bad_high = ledger.would_lose_a_room(low, high_labels), ledger.would_lose_a_room(high, low_labels)
    if bad_low == bad_high:
        bad_low, bad_high = (True in links[run.line + way, run.start : run.end].data for way in (LOW, HIGH))
    if bad_low != bad_high:
        return HIGH if bad_low else LOW
    return LOW if ledger.weight(low_labels) > ledger.weight(high_labels) else HIGH


def _squares_beside(run: Run, width: int) -> tuple[range, range]:
    across, along = (1, width) if run.vertical else (width, 1)
    first, stop = run.line * across + run.start * along, run.line * across + run.end * along
    return range(first - across, stop - across, along), range(first, stop, along)


def _runs(padded: Grid) -> Iterator[Run]:
    """By their midpoints, in row order. Where two cross at their midpoints, the horizontal one is first."""
    horizontals = _vertical_runs(padded.transposed)
    line, start, end = np.hstack([horizontals, _vertical_runs(padded)])
    vertical = np.arange(len(line)) >= horizontals.shape[1]
    twice_x, twice_y = np.where(vertical, (2 * line, start + end), (start + end, 2 * line))
    order = np.lexsort((vertical, twice_x, twice_y))
    return map(Run, *(column[order].tolist() for column in (vertical, line, start, end)))


def _vertical_runs(padded: Grid) -> Numbers:
    """Three rows: lines, starts and ends."""
    west, east = beside(padded.floor)
    on_odd_lines = (among(padded.vertical, BLOCKED) & west & east).T[1::2]
    before, after = beside(on_odd_lines)
    lines, starts = np.nonzero(after & ~before)
    _, ends = np.nonzero(before & ~after)
    return np.stack([2 * lines + 1, starts, ends])

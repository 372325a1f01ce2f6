"""Breadth-first search, on many grids at once."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from scoring.paths.grids import NONE, Grids, Ints

_WALL = -2
_CELLS_AT_ONCE, _FEW_CELLS = 1 << 23, 24
Steps = tuple[int, ...]


def flood(grids: Grids, which: Ints, sources: Ints) -> NDArray[np.int32]:
    """For questions of one side, the moves from each source to every cell, which are negative if none do.

    Each grid has a wall round it, so cell (0, 0) is at [1, 1].
    """
    n = int(grids.n[which[0]])
    # With those walls, all can lie in one array, and a move is an addition.
    width = n + 2
    moves = np.full((len(which), width, width), _WALL, np.int32)
    inner = moves[:, 1:-1, 1:-1]
    inner[:] = NONE
    place, cells = grids.obstacles_of(which)
    inner[place, cells // n, cells % n] = _WALL
    flat, steps = moves.reshape(-1), (-width, -1, 1, width)
    frontier: Ints | list[int] = (np.arange(len(which)) * width + sources // n + 1) * width + sources % n + 1
    flat[frontier] = distance = 0
    while len(frontier):
        distance += 1
        if len(frontier) <= _FEW_CELLS:
            frontier = _advance_singly(flat.data, frontier, steps, distance)
        else:
            frontier = _advance_together(flat, np.asarray(frontier), steps, distance)
    return moves


def _advance_together(moves: NDArray[np.int32], frontier: Ints, steps: Steps, distance: int) -> Ints:
    """Gives the distance to the cells that are first reached from the frontier, and returns them."""
    reached = []
    for step in steps:
        beside = frontier + step
        beside = beside[moves[beside] == NONE]
        moves[beside] = distance
        reached.append(beside)
    return np.concatenate(reached)


def _advance_singly(moves: memoryview, frontier: Iterable[int], steps: Steps, distance: int) -> list[int]:
    """The same, where NumPy's calls would cost more than the work: on one small grid, or along a maze."""
    reached = []
    for cell in map(int, frontier):
        for step in steps:
            if moves[cell + step] == NONE:
                moves[cell + step] = distance
                reached.append(cell + step)
    return reached


def moves_to_goals(grids: Grids, which: Ints, sources: Ints) -> Ints:
    """A row for each source: the moves from there to each goal of its question, or NONE."""
    found = np.full((len(which), grids.goals.shape[1]), NONE)
    sides = grids.n[which]
    for n in np.unique(sides).tolist():
        alike, size = np.flatnonzero(sides == n), max(1, _CELLS_AT_ONCE // (n + 2) ** 2)
        for first in range(0, len(alike), size):
            batch = alike[first : first + size]
            goals = grids.goals[which[batch]]
            moves = flood(grids, which[batch], sources[batch])
            moves = moves[np.arange(len(batch))[:, None], goals // n + 1, goals % n + 1]
            found[batch] = np.where((goals == NONE) | (moves < 0), NONE, moves)
    return found

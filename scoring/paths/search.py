"""Breadth-first search, on many grids at once."""

import numpy as np
from numpy.typing import NDArray

from scoring.paths.grids import NONE, Grids, Ints

_WALL = -2
_CELLS_AT_ONCE = 1 << 23


def flood(grids: Grids, which: Ints, sources: Ints) -> NDArray[np.int32]:
    """For questions of one side, the moves from each source to every cell, which are negative if none do."""
    n = int(grids.n[which[0]])
    # With a wall round each grid, all can lie in one array, and a move is an addition.
    width = n + 2
    moves = np.full((len(which), width, width), _WALL, np.int32)
    inner = moves[:, 1:-1, 1:-1]
    inner[:] = NONE
    place, cells = grids.obstacles_of(which)
    inner[place, cells // n, cells % n] = _WALL
    flat = moves.reshape(-1)
    frontier = (np.arange(len(which)) * width + sources // n + 1) * width + sources % n + 1
    flat[frontier] = distance = 0
    while len(frontier):
        distance += 1
        reached = []
        for step in (-width, -1, 1, width):
            beside = frontier + step
            reached.append(beside := beside[flat[beside] == NONE])
            flat[beside] = distance
        frontier = np.concatenate(reached)
    return inner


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
            moves = moves[np.arange(len(batch))[:, None], goals // n, goals % n]
            found[batch] = np.where((goals == NONE) | (moves < 0), NONE, moves)
    return found

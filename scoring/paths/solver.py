"""Shortest routes: breadth-first search on many grids at once, then the best order of the goals."""

from array import array
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from scoring.paths.questions import NONE, Bools, Cell, Grids, Ints, Question

_WALL = -2
_CELLS_AT_ONCE, _FEW_CELLS = 1 << 23, 24
Steps = tuple[int, ...]
Frontier = Ints | list[int]


def distances_from(grids: Grids, which: Ints, sources: Ints) -> NDArray[np.int32]:
    """For grids of one size, the moves from each source to every cell. Negative means unreachable.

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
    frontier: Frontier = (np.arange(len(which)) * width + sources // n + 1) * width + sources % n + 1
    flat[frontier] = distance = 0
    while len(frontier):
        frontier = _advance(flat.data, frontier, steps, distance := distance + 1)
    return moves


def _advance(moves: memoryview, frontier: Frontier, steps: Steps, distance: int) -> Frontier:
    """Gives the distance to the cells that are first reached from the frontier, and returns them."""
    if len(frontier) > _FEW_CELLS:
        return _advance_together(np.asarray(moves), np.asarray(frontier), steps, distance)
    # Plain Python is six times as fast on the narrow frontier of a maze.
    reached = []
    for cell in map(int, frontier):
        for step in steps:
            if moves[cell + step] == NONE:
                moves[cell + step] = distance
                reached.append(cell + step)
    return reached


def _advance_together(moves: NDArray[np.int32], frontier: Ints, steps: Steps, distance: int) -> Ints:
    reached = []
    for step in steps:
        beside = frontier + step
        beside = beside[moves[beside] == NONE]
        moves[beside] = distance
        reached.append(beside)
    return np.concatenate(reached)


def moves_in_one_grid(n: int, obstacles: Iterable[int], source: Cell, goals: Iterable[int]) -> Iterator[int]:
    """The moves to each of the goals that can be reached. It searches no further than it must."""
    width, distance, wall = n + 2, 0, array("i", [_WALL])
    moves = memoryview(wall * width + (wall + array("i", [NONE]) * n + wall) * n + wall * width)
    for cell in obstacles:
        moves[cell + 2 * (cell // n) + width + 1] = _WALL
    frontier: Frontier = [(source[0] + 1) * width + source[1] + 1]
    moves[frontier[0]], steps = 0, (-width, -1, 1, width)
    for goal in goals:
        at = goal + 2 * (goal // n) + width + 1
        while len(frontier) and moves[at] == NONE:
            frontier = _advance(moves, frontier, steps, distance := distance + 1)
        if moves[at] >= 0:
            yield moves[at]


def moves_to_goals(grids: Grids, which: Ints, sources: Ints) -> Ints:
    """A row for each source: the moves from there to each goal of its question, or NONE."""
    found = np.full((len(which), grids.goals.shape[1]), NONE)
    sizes = grids.n[which]
    for n in set(sizes.tolist()):  # np.unique would import numpy.ma, which takes longer than a small atlas.
        alike, size = np.flatnonzero(sizes == n), max(1, _CELLS_AT_ONCE // (n + 2) ** 2)
        for first in range(0, len(alike), size):
            batch = alike[first : first + size]
            goals = grids.goals[which[batch]]
            moves = distances_from(grids, which[batch], sources[batch])
            moves = moves[np.arange(len(batch))[:, None], goals // n + 1, goals % n + 1]
            found[batch] = np.where((goals == NONE) | (moves < 0), NONE, moves)
    return found


_NEVER = 1 << 40
_ENTRIES_AT_ONCE = 1 << 22


def shortest_lengths(grids: Grids) -> Ints:
    """NONE where a goal cannot be reached, or the start is unknown."""
    lengths = np.full(len(grids), NONE)
    known = np.flatnonzero(grids.start != NONE)
    outward = moves_to_goals(grids, known, grids.start[known])
    counts = grids.goal_counts[known]
    reachable = (outward != NONE).sum(axis=1) == counts
    for count in set(counts[reachable].tolist()):
        alike = np.flatnonzero(reachable & (counts == count))
        which, size = known[alike], max(1, _ENTRIES_AT_ONCE // (count << count))
        between = _between_goals(grids, which, count)
        for first in range(0, len(alike), size):
            batch = slice(first, first + size)
            table = _held_karp(
                outward[alike[batch], :count], between[batch], grids.later[which[batch], :count]
            )
            lengths[which[batch]] = table[-1].min(axis=0)
    return lengths


def shortest_route(question: Question) -> list[Cell]:
    """The question must be reachable."""
    [route] = _routes(Grids.of([question]), np.array([0]), question.n, len(question.goals))
    return route


def shortest_routes(grids: Grids, which: Ints) -> Iterator[tuple[int, list[Cell]]]:
    """Each reachable question's index in `grids` and its route, in no fixed order."""
    shapes = np.column_stack((grids.n[which], grids.goal_counts[which]))
    for n, count in np.unique(shapes, axis=0).tolist():
        alike = which[(shapes == (n, count)).all(axis=1)]
        size = max(1, _ENTRIES_AT_ONCE // (count * max(1 << count, (n + 2) ** 2)))
        for first in range(0, len(alike), size):
            batch = alike[first : first + size]
            yield from zip(batch.tolist(), _routes(grids, batch, n, count), strict=True)


def _routes(grids: Grids, which: Ints, n: int, count: int) -> Iterator[list[Cell]]:
    """For questions of one grid size and one number of goals."""
    starts, goals = grids.start[which], grids.goals[which, :count]
    fields = distances_from(grids, which.repeat(count), goals.reshape(-1)).reshape(-1, count, n + 2, n + 2)
    orders = _orders(fields, starts, goals, grids.later[which, :count]) if count > 1 else [[0]] * len(which)
    for moves, start, order in zip(fields, starts.tolist(), orders, strict=True):
        route = [divmod(start, n)]
        for goal in order:
            _extend_to_goal(route, moves[goal].reshape(-1).data, n + 2)
        yield route


def _orders(fields: NDArray[np.int32], starts: Ints, goals: Ints, later: Bools) -> list[list[int]]:
    """The best order of each question's goals. `fields` has the distances from each goal."""
    questions, count, width, _ = fields.shape
    each = np.arange(questions)
    rows, columns = np.divmod(np.column_stack((starts, goals))[:, None], width - 2)
    legs = fields[each[:, None, None], np.arange(count)[:, None], rows + 1, columns + 1].astype(np.int64)
    table = _held_karp(legs[:, :, 0], legs[:, :, 1:], later)
    backward, served = [table[-1].argmin(axis=0)], np.full(questions, (1 << count) - 1)
    for _ in range(count - 1):
        served ^= 1 << backward[-1]
        backward.append((table[served, :, each] + legs[each, backward[-1], 1:]).argmin(axis=1))
    orders: list[list[int]] = np.transpose(backward[::-1]).tolist()
    return orders


def _extend_to_goal(route: list[Cell], moves: memoryview, width: int) -> None:
    """Follows falling distances to the goal. `moves` is a walled grid of that width, flattened."""
    row, column = route[-1]
    at = (row + 1) * width + column + 1
    for left in reversed(range(moves[at])):
        for step in (-width, width, -1, 1):
            if moves[at + step] == left:
                break
        at += step
        route.append((at // width - 1, at % width - 1))


def _between_goals(grids: Grids, which: Ints, count: int) -> Ints:
    between = np.zeros((len(which), count, count), np.int64)
    # Moves can be undone, so the last goal needs no search of its own.
    for goal in range(count - 1):
        moves = moves_to_goals(grids, which, grids.goals[which, goal])[:, :count]
        between[:, goal] = between[:, :, goal] = moves
    return between


def _held_karp(outward: Ints, between: Ints, later: Bools) -> Ints:
    """The fewest moves, indexed by the set of goals visited, the last of them, and the question."""
    count = outward.shape[1]
    sets, bits = np.arange(1 << count), 1 << np.arange(count)
    first_group = (bits * ~later).sum(axis=1)
    table = np.full((len(sets), count, len(outward)), _NEVER)
    table[bits, np.arange(count)] = np.where(later, _NEVER, outward).T
    for size in range(1, count):
        of_size = sets[np.bitwise_count(sets) == size]
        for goal, bit in enumerate(bits):
            before = of_size[of_size & bit == 0]
            moves = (table[before] + between[:, goal].T).min(axis=1)
            too_early = later[:, goal] & (before[:, None] & first_group != first_group)
            table[before | bit, goal] = np.where(too_early, _NEVER, moves)
    return table

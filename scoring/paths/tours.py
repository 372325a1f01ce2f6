"""The shortest way to serve every goal, in the best order that is allowed."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from scoring.paths.grids import NONE, Bools, Grids, Ints
from scoring.paths.questions import Cell, Question
from scoring.paths.search import flood, moves_to_goals

_NEVER = 1 << 40
_ENTRIES_AT_ONCE = 1 << 22


def shortest_lengths(grids: Grids) -> Ints:
    """NONE where a goal cannot be reached, or the start is unknown."""
    lengths = np.full(len(grids), NONE)
    known = np.flatnonzero(grids.start != NONE)
    outward = moves_to_goals(grids, known, grids.start[known])
    counts = grids.goal_counts[known]
    reachable = (outward != NONE).sum(axis=1) == counts
    for count in np.unique(counts[reachable]).tolist():
        alike = np.flatnonzero(reachable & (counts == count))
        which, size = known[alike], max(1, _ENTRIES_AT_ONCE // (count << count))
        between = _between_goals(grids, which, count)
        for first in range(0, len(alike), size):
            batch = slice(first, first + size)
            table = _table(outward[alike[batch], :count], between[batch], grids.later[which[batch], :count])
            lengths[which[batch]] = table[-1].min(axis=0)
    return lengths


def shortest_route(question: Question) -> list[Cell]:
    """For a question that has one."""
    [route] = _routes(Grids.of([question]), np.array([0]), question.n, len(question.goals))
    return route


def shortest_routes(grids: Grids, which: Ints) -> Iterator[tuple[int, list[Cell]]]:
    """For questions that have one: each one's place in `grids` with its route, in no set order."""
    shapes = np.column_stack((grids.n[which], grids.goal_counts[which]))
    for n, count in np.unique(shapes, axis=0).tolist():
        alike = which[(shapes == (n, count)).all(axis=1)]
        size = max(1, _ENTRIES_AT_ONCE // (count * max(1 << count, (n + 2) ** 2)))
        for first in range(0, len(alike), size):
            batch = alike[first : first + size]
            yield from zip(batch.tolist(), _routes(grids, batch, n, count), strict=True)


def _routes(grids: Grids, which: Ints, n: int, count: int) -> Iterator[list[Cell]]:
    """For questions of one side and one number of goals."""
    starts, goals = grids.start[which], grids.goals[which, :count]
    fields = flood(grids, which.repeat(count), goals.reshape(-1)).reshape(-1, count, n + 2, n + 2)
    orders = _orders(fields, starts, goals, grids.later[which, :count]) if count > 1 else [[0]] * len(which)
    for moves, start, order in zip(fields, starts.tolist(), orders, strict=True):
        route = [divmod(start, n)]
        for goal in order:
            _descend(route, moves[goal].reshape(-1).data, n + 2)
        yield route


def _orders(fields: NDArray[np.int32], starts: Ints, goals: Ints, later: Bools) -> list[list[int]]:
    """The best order of each question's goals. `fields` has the flood from each of them."""
    questions, count, width, _ = fields.shape
    each = np.arange(questions)
    rows, columns = np.divmod(np.column_stack((starts, goals))[:, None], width - 2)
    legs = fields[each[:, None, None], np.arange(count)[:, None], rows + 1, columns + 1].astype(np.int64)
    table = _table(legs[:, :, 0], legs[:, :, 1:], later)
    backward, served = [table[-1].argmin(axis=0)], np.full(questions, (1 << count) - 1)
    for _ in range(count - 1):
        served ^= 1 << backward[-1]
        backward.append((table[served, :, each] + legs[each, backward[-1], 1:]).argmin(axis=1))
    orders: list[list[int]] = np.transpose(backward[::-1]).tolist()
    return orders


def _descend(route: list[Cell], moves: memoryview, width: int) -> None:
    """Takes the route on to the goal from which `moves` are counted, on a walled grid of that width."""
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


def _table(outward: Ints, between: Ints, later: Bools) -> Ints:
    """Held and Karp's: by set of goals served, last goal served and question, the fewest moves."""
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

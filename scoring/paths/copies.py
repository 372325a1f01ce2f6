"""Sees at one go that many rows carry the atlas's own questions, as those of a run file do.

It knows only cells written as JSON lists, and never says no: what it cannot confirm is read row by row.
"""

from collections.abc import Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from scoring.paths.formats import plain_fields
from scoring.paths.grids import NONE, Grids, Ints, runs


def surely_copies(rows: Sequence[Mapping[str, Any]], positions: Sequence[int], grids: Grids) -> bool:
    """Whether each row plainly states the question at its position."""
    found = [plain_fields(names) for names in set(map(tuple, rows))]
    if not found or not (fields := found[0]) or any(other != fields for other in found):
        return False
    sides, starts, goals, obstacles = (list(map(itemgetter(field), rows)) for field in fields)
    which = np.array(positions, np.int64)
    n = grids.n[which]
    # Cells are numbered through all the rows, so that one sorted array holds every row's set.
    offsets = np.cumsum(n * n) - n * n

    def are(lists: list[Any], place: Ints, cells: Ints) -> bool:
        written = _numbered(lists, n, offsets)
        return written is not None and np.array_equal(written, np.sort(offsets[place] + cells))

    asked = grids.goals[which]
    return (
        _all(sides, int)
        and sides == n.tolist()
        and NONE not in grids.start[which]
        and are([[start] for start in starts], np.arange(len(rows)), grids.start[which])
        and are(goals, np.nonzero(asked != NONE)[0], asked[asked != NONE])
        and are(obstacles, *grids.obstacles_of(which))
    )


def _numbered(lists: list[Any], n: Ints, offsets: Ints) -> Ints | None:
    """Sorted. None unless each item is a list of cells on its grid."""
    if not _all(lists, list) or not _all(cells := list(chain.from_iterable(lists)), list):
        return None
    numbers = list(chain.from_iterable(cells))
    if set(map(len, cells)) - {2} or not _all(numbers, int):
        return None
    try:
        pairs = np.fromiter(numbers, np.int64).reshape(-1, 2)
    except OverflowError:
        return None
    _, place = runs(np.fromiter(map(len, lists), np.int64))
    if ((pairs < 0) | (pairs >= n[place, None])).any():
        return None
    return np.sort(offsets[place] + pairs[:, 0] * n[place] + pairs[:, 1])


def _all(values: list[Any], sort: type) -> bool:
    return set(map(type, values)) <= {sort}

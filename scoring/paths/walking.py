"""Follows each route over its grid, and gives the verdict."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from scoring.paths.grids import NONE, Bools, Grids, Ints
from scoring.paths.routes import Routes


class Verdict(IntEnum):
    """A question gets the first that applies."""

    MALFORMED = 0
    CORRECT_UNREACHABLE = 1
    MISSED_UNREACHABLE = 2
    FALSE_UNREACHABLE = 3
    WRONG_START = 4
    JUMP = 5
    OUT_OF_BOUNDS = 6
    HIT_OBSTACLE = 7
    ORDER_VIOLATION = 8
    MISSED_GOAL = 9
    SUBOPTIMAL = 10
    OPTIMAL = 11


@dataclass(frozen=True)
class Walks:
    """What each question's route does. Nothing here depends on whether the question can be solved."""

    moves: Ints
    """NONE where there is no route."""
    defect: Ints
    """The verdict of the first illegal step, or 0."""
    step: Ints
    """That step's place in the route, where the first cell is 0. Without a defect, the last cell's place."""
    row: Ints
    column: Ints
    """The cell at that place."""
    unserved: Bools
    """For each goal."""
    all_marked: Bools

    @property
    def legal(self) -> Bools:
        found: Bools = (self.moves != NONE) & (self.defect == 0)
        return found

    @property
    def complete(self) -> Bools:
        found: Bools = self.legal & ~self.unserved.any(axis=1)
        return found

    def verdicts(self, declared: Bools, shortest: Ints) -> Ints:
        unreachable, complete = shortest == NONE, self.complete
        rules = (
            ((self.moves == NONE) & ~declared, Verdict.MALFORMED),
            (unreachable & declared, Verdict.CORRECT_UNREACHABLE),
            (unreachable, Verdict.MISSED_UNREACHABLE),
            (declared, Verdict.FALSE_UNREACHABLE),
            (self.defect != 0, self.defect),
            (~complete & self.all_marked, Verdict.ORDER_VIOLATION),
            (~complete, Verdict.MISSED_GOAL),
            (self.moves > shortest, Verdict.SUBOPTIMAL),
        )
        return np.select([when for when, _ in rules], [then for _, then in rules], Verdict.OPTIMAL)


def walk(routes: Routes, grids: Grids) -> Walks:
    which, rows, columns = routes.which, routes.rows, routes.columns
    n = grids.n[which]
    inside = (rows >= 0) & (rows < n) & (columns >= 0) & (columns < n)
    cells = np.where(inside, rows * n + columns, 0)
    given = routes.moves != NONE
    firsts = routes.bounds[:-1][given]

    # Each of these overrides those before it.
    defects = np.where(grids.blocked(which, cells), Verdict.HIT_OBSTACLE, 0)
    defects[~inside] = Verdict.OUT_OF_BOUNDS
    defects[1:][np.abs(np.diff(rows)) + np.abs(np.diff(columns)) != 1] = Verdict.JUMP
    defects[firsts] = np.where(routes.begin_at_the_start(grids)[given], 0, Verdict.WRONG_START)

    stops = routes.bounds[1:] - 1
    bad = np.flatnonzero(defects)
    np.minimum.at(stops, which[bad], bad)

    def at_the_stop(values: Ints) -> Ints:
        found = np.zeros(len(grids), np.int64)
        found[given] = values[stops[given]]
        return found

    unserved, all_marked = _goals(routes, grids, cells)
    # One goal is served by ending on it, and in no other way.
    single = grids.goal_counts == 1
    unserved[single, 0] = (at_the_stop(cells) != grids.goals[:, 0])[single]
    return Walks(
        moves=routes.moves,
        defect=at_the_stop(defects),
        step=stops - routes.bounds[:-1],
        row=at_the_stop(rows),
        column=at_the_stop(columns),
        unserved=unserved,
        all_marked=all_marked & ~single,
    )


def _goals(routes: Routes, grids: Grids, cells: Ints) -> tuple[Bools, Bools]:
    """For questions of several goals: which are unserved, and whether all were marked at some time."""
    never = len(cells)
    first, last = np.full(grids.goals.shape, never), np.full(grids.goals.shape, NONE)
    marks = np.flatnonzero(routes.marks & (grids.goal_counts > 1)[routes.which])
    which, marked = routes.which[marks], cells[marks]
    for goal in range(grids.goals.shape[1]):
        on_it = marked == grids.goals[which, goal]
        np.minimum.at(first[:, goal], which[on_it], marks[on_it])
        np.maximum.at(last[:, goal], which[on_it], marks[on_it])
    real = grids.goals != NONE
    first_group_done = np.where(real & ~grids.later, first, NONE).max(axis=1, keepdims=True)
    served = np.where(grids.later, last > first_group_done, first < never)
    return real & ~served, ((first < never) | ~real).all(axis=1)

"""Holds a question set's own answers against its grids."""

from collections.abc import Sequence

import numpy as np

from scoring.paths.grids import NONE, Grids, Ints, Key
from scoring.paths.questions import Cell
from scoring.paths.routes import Routes
from scoring.paths.tours import shortest_lengths
from scoring.paths.walking import Verdict, walk

_VERDICTS = {
    "reachability_wrong": (Verdict.MISSED_UNREACHABLE, Verdict.FALSE_UNREACHABLE),
    "illegal": (Verdict.WRONG_START, Verdict.JUMP, Verdict.OUT_OF_BOUNDS, Verdict.HIT_OBSTACLE),
    "incomplete_or_misordered": (Verdict.ORDER_VIOLATION, Verdict.MISSED_GOAL),
    "longer_than_shortest": (Verdict.SUBOPTIMAL,),
}
FAULTS = {
    "reachability_wrong": "wrong about whether there is a route",
    "illegal": "not a legal route",
    "incomplete_or_misordered": "short of a goal, or out of order",
    "longer_than_shortest": "longer than the shortest route",
}


def solve(grids: Grids, golds: Sequence[Sequence[Cell] | None]) -> tuple[Key, dict[str, Ints]]:
    """The key, and for each of FAULTS the questions whose gold has it."""
    shortest = shortest_lengths(grids)
    given = np.array([gold is not None for gold in golds], bool)
    routes = Routes.of_cells([gold or () for gold in golds])
    verdicts = walk(routes, grids).verdicts(given & (routes.moves == NONE), shortest)
    faults = {fault: np.flatnonzero(np.isin(verdicts, found)) for fault, found in _VERDICTS.items()}
    return Key(grids, shortest, np.where(given, routes.moves, shortest)), faults

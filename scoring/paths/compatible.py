"""The six figures of GeoBenchLLM's metric. They take the gold's word for what is reachable and shortest."""

from collections.abc import Mapping

import numpy as np

from scoring.paths.grids import NONE, Bools, Grids, Ints
from scoring.paths.search import moves_to_goals
from scoring.paths.walking import Walks

FIGURES = {
    "compliance_ratio": ("compliant", "questions"),
    "success_ratio": ("success", "reachable"),
    "optimal_ratio": ("optimal", "reachable"),
    "feasible_ratio": ("feasible", "reachable"),
    "distance": ("distance_sum", "distance_n"),
    "unreachable_acc": ("unreachable_hit", "unreachable"),
}
"""Each figure's numerator and denominator, as counters."""


def count(walks: Walks, compliant: Bools, grids: Grids, gold: Ints) -> dict[str, Ints | Bools]:
    """What each question adds to each counter."""
    reachable = gold != NONE
    feasible, success = reachable & walks.legal, reachable & walks.complete
    short = np.flatnonzero(feasible & ~success)
    moves = moves_to_goals(grids, short, walks.row[short] * grids.n[short] + walks.column[short])
    distance = np.zeros(len(grids), np.int64)
    distance[short] = (np.maximum(moves, 0) * walks.unserved[short]).sum(axis=1)
    return {
        "questions": np.ones(len(grids), bool),
        "reachable": reachable,
        "unreachable": ~reachable,
        "compliant": compliant,
        "feasible": feasible,
        "success": success,
        "optimal": success & (walks.moves <= gold),
        "distance_sum": distance,
        "distance_n": feasible & ~success,
        "unreachable_hit": ~reachable & (walks.moves == NONE),
    }


def figures(counters: Mapping[str, float]) -> dict[str, float | None]:
    """None where the denominator is empty."""
    return {
        name: counters.get(above, 0) / counters[below] if counters.get(below) else None
        for name, (above, below) in FIGURES.items()
    }


def as_published(counters: Mapping[str, float]) -> dict[str, float]:
    """With the integer 0 where the denominator is empty."""
    return {name: 0 if value is None else value for name, value in figures(counters).items()}

"""GeoBenchLLM's metric. Its six figures trust the reference route for what is reachable and shortest."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import repeat
from operator import ne
from typing import Any

import numpy as np

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs.fields import as_number
from scoring.paths.answers import AnswerForm
from scoring.paths.questions import NONE, Bools, Cell, Grids, Ints, Question, as_cells, check_work
from scoring.paths.routes import ParsedAnswers, RouteChecks, Routes, check_routes
from scoring.paths.single import Answer, Grid
from scoring.paths.solver import moves_to_goals

FIGURES = {
    "compliance_ratio": ("compliant", "questions"),
    "success_ratio": ("success", "reachable"),
    "optimal_ratio": ("optimal", "reachable"),
    "feasible_ratio": ("feasible", "reachable"),
    "distance": ("distance_sum", "distance_n"),
    "unreachable_acc": ("unreachable_hit", "unreachable"),
}
"""Each figure's numerator and denominator, as counters."""
COUNTERS = (
    *("questions", "reachable", "unreachable", "compliant", "feasible", "success", "optimal"),
    *("distance_sum", "distance_n", "unreachable_hit"),
)
_FEW_ANSWERS = 32
_LIMITS_USED = tuple(f"MINRANK_LIMIT_PATH_{name}" for name in ("SIDE", "GOALS", "WORK", "ANSWER_KB"))


def count(
    checks: RouteChecks, in_requested_format: Bools, grids: Grids, reference: Ints
) -> dict[str, Ints | Bools]:
    """What each question adds to each counter."""
    reachable = reference != NONE
    feasible, success = reachable & checks.legal, reachable & checks.complete
    short = np.flatnonzero(feasible & ~success)
    moves = moves_to_goals(grids, short, checks.row[short] * grids.n[short] + checks.column[short])
    distance = np.zeros(len(grids), np.int64)
    distance[short] = (np.maximum(moves, 0) * checks.unserved[short]).sum(axis=1)
    return {
        "questions": np.ones(len(grids), bool),
        "reachable": reachable,
        "unreachable": ~reachable,
        "compliant": in_requested_format,
        "feasible": feasible,
        "success": success,
        "optimal": success & (checks.moves <= reference),
        "distance_sum": distance,
        "distance_n": feasible & ~success,
        "unreachable_hit": ~reachable & (checks.moves == NONE),
    }


def figures(counters: Mapping[str, float]) -> dict[str, float | None]:
    """None where the denominator is empty."""
    return {
        name: counters.get(above, 0) / counters[below] if counters.get(below) else None
        for name, (above, below) in FIGURES.items()
    }


def as_published(counters: Mapping[str, float]) -> dict[str, float]:
    """With the integer 0 where the denominator is empty."""
    return {
        name: counters.get(above, 0) / total if (total := counters.get(below)) else 0
        for name, (above, below) in FIGURES.items()
    }


Cells = Sequence[Sequence[int]]


def compute(
    generations: Sequence[Any],
    golds: Sequence[Cells],
    obstacles: Sequence[Cells],
    ends: Sequence[Cells],
    n: Sequence[int],
) -> dict[str, float]:
    """The six compatible figures, from five lists that each have one entry for every question.

    Each of `golds` is a reference route that begins at the start, or empty if there is none. Unequal lists or
    an invalid question raise a ValueError that names the row, counted from 0. No answer raises.

    As in the published metric, `unreachable_acc` credits any answer that is not a route, even "banana".
    To rank models, use the strict judge, `minrank score` or `Atlas.judge`, where such an answer is
    malformed.
    """
    lists = {"generations": generations, "golds": golds, "obstacles": obstacles, "ends": ends, "n": n}
    for name, values in lists.items():
        if isinstance(values, str | bytes) or not hasattr(values, "__len__"):
            raise InputError(f"{name} must be a list, with one entry for each question.")
    if len({len(values) for values in lists.values()}) > 1:
        shortest = min(lists, key=lambda name: len(lists[name]))
        lengths = ", ".join(f"{name} {len(values):,}" for name, values in lists.items())
        raise InputError(
            f"The lists differ in length ({lengths}): {shortest} has no row {len(lists[shortest])}."
        )
    limits = _limits(*map(os.environ.get, _LIMITS_USED))
    questions: list[Question] = []
    routes: list[list[Cell]] = []
    for row, (gold, blocked, goals, size) in enumerate(zip(golds, obstacles, ends, n, strict=True)):
        try:
            routes.append(as_cells(gold, "gold"))
            question = Question(
                n=as_number(size, "grid size"),
                start=routes[-1][0] if routes[-1] else None,
                goals=tuple(as_cells(goals, "goals")),
                obstacles=tuple(sorted(set(as_cells(blocked, "obstacles")))),
            )
            question.check(limits)
        except InputError as error:
            raise InputError(f"The question in row {row} is invalid: {error}.") from None
        questions.append(question)
    check_work(questions, "The set of questions", limits)
    if len(questions) <= _FEW_ANSWERS:
        counts = map(_counts, generations, map(Grid.of, questions), routes, repeat(limits))
        return as_published(dict(zip(COUNTERS, map(sum, zip(*counts, strict=True)), strict=False)))
    grids = Grids.of(questions)
    answers = ParsedAnswers.read(list(generations), grids, limits, AnswerForm.CELLS)
    counters = count(
        check_routes(answers.routes, grids), answers.in_requested_format, grids, Routes.of_cells(routes).moves
    )
    return as_published({name: int(values.sum()) for name, values in counters.items()})


def _counts(answer: Any, grid: Grid, gold: list[Cell], limits: Limits) -> tuple[int, ...]:
    reference = sum(map(ne, gold, gold[1:])) if gold else NONE
    return Answer.read(answer, grid, limits, AnswerForm.CELLS).counts(grid, reference)


@cache
def _limits(*variables: str | None) -> Limits:
    """Going through the environment takes longer than judging an answer, so only a change in these does."""
    return Limits.from_environment()

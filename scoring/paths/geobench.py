"""GeoBenchLLM's metric. Its six figures trust the reference route for what is reachable and shortest."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs.fields import as_number
from scoring.paths.answers import AnswerForm
from scoring.paths.questions import NONE, Grid, Question, as_cells, check_work, moves_in
from scoring.paths.routes import ILLEGAL, ROUTE, Check, read_answers

FIGURES = {
    "compliance_ratio": ("compliant", "questions"),
    "success_ratio": ("success", "reachable"),
    "optimal_ratio": ("optimal", "reachable"),
    "feasible_ratio": ("feasible", "reachable"),
    "distance": ("distance_sum", "distance_n"),
    "unreachable_acc": ("unreachable_hit", "unreachable"),
}
"""Each figure's numerator and denominator, as counters."""
_LIMITS_USED = tuple(f"MINRANK_LIMIT_PATH_{name}" for name in ("SIDE", "GOALS", "WORK", "ANSWER_KB"))


def count(check: Check, form: AnswerForm, reference: int) -> dict[str, int]:
    """What one answer adds to the counters, of which those that get 0 are left out."""
    reachable, is_route = reference != NONE, check.status == ROUTE
    feasible = reachable and is_route and check.fault not in ILLEGAL
    success = feasible and not check.fault
    counts = {
        "questions": 1,
        "reachable": reachable,
        "unreachable": not reachable,
        "compliant": check.is_as_asked(form),
        "feasible": feasible,
        "success": success,
        "optimal": success and check.moves <= reference,
        "distance_sum": feasible * check.distance,
        "distance_n": feasible and not success,
        "unreachable_hit": not (reachable or is_route),
    }
    return {name: int(value) for name, value in counts.items() if value}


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
    references: list[int] = []
    for row, (gold, blocked, goals, size) in enumerate(zip(golds, obstacles, ends, n, strict=True)):
        try:
            route = as_cells(gold, "gold")
            question = Question(
                n=as_number(size, "grid size"),
                start=route[0] if route else None,
                goals=tuple(as_cells(goals, "goals")),
                obstacles=tuple(sorted(set(as_cells(blocked, "obstacles")))),
            )
            question.check(limits)
        except InputError as error:
            raise InputError(f"The question in row {row} is invalid: {error}.") from None
        questions.append(question)
        references.append(moves_in(route))
    check_work(questions, "The set of questions", limits)
    answers = read_answers(generations, lambda at: Grid.of(questions[at]), limits, AnswerForm.CELLS)
    counters: dict[str, int] = {}
    for (check, reference), times in Counter(zip(answers.checks, references, strict=True)).items():
        for name, value in count(check, answers.form, reference).items():
            counters[name] = counters.get(name, 0) + value * times
    return as_published(counters)


@cache
def _limits(*variables: str | None) -> Limits:
    """Going through the environment takes longer than judging an answer, so only a change in these does."""
    return Limits.from_environment()

"""GeoBenchLLM's call."""

from collections.abc import Sequence
from typing import Any

from scoring.errors import InputError
from scoring.limits import Limits
from scoring.paths import compatible
from scoring.paths.answers import Answers
from scoring.paths.grids import Grids
from scoring.paths.questions import Cell, Question, check_work
from scoring.paths.reading import Form
from scoring.paths.routes import Routes
from scoring.paths.values import as_cells, as_number
from scoring.paths.walking import walk

Cells = Sequence[Sequence[int]]


def compute(
    generations: Sequence[Any],
    golds: Sequence[Cells],
    obstacles: Sequence[Cells],
    ends: Sequence[Cells],
    n: Sequence[int],
) -> dict[str, float]:
    """The six compatible figures, from five lists that each have one entry for every question.

    A gold is a route from the start, which it gives, and is empty if there is none. Unequal lists or an
    invalid question raise a ValueError that names the row, counted from 0. No answer raises.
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
    limits = Limits.from_environment()
    questions: list[Question] = []
    routes: list[list[Cell]] = []
    for row, (gold, blocked, goals, side) in enumerate(zip(golds, obstacles, ends, n, strict=True)):
        try:
            routes.append(as_cells(gold, "gold"))
            question = Question(
                n=as_number(side, "side"),
                start=routes[-1][0] if routes[-1] else None,
                goals=tuple(as_cells(goals, "goals")),
                obstacles=tuple(sorted(set(as_cells(blocked, "obstacles")))),
            )
            question.check(limits)
        except InputError as error:
            raise InputError(f"The question in row {row} is invalid: {error}.") from None
        questions.append(question)
    check_work(questions, "The set of questions", limits)
    grids = Grids.of(questions)
    answers = Answers.read(list(generations), grids, limits, Form.CELLS)
    counters = compatible.count(
        walk(answers.routes, grids), answers.compliant, grids, Routes.of_cells(routes).moves
    )
    return compatible.as_published({name: int(values.sum()) for name, values in counters.items()})

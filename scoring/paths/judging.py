"""Turns the arrays into one judgement for each question."""

from collections.abc import Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np

from scoring.atlas.cases import Judgement, Tally
from scoring.display import counted
from scoring.limits import Limits
from scoring.paths import compatible
from scoring.paths.answers import Answers
from scoring.paths.evidence import evidence_of
from scoring.paths.grids import NONE, Key
from scoring.paths.questions import Cell
from scoring.paths.reading import Form, Said
from scoring.paths.walking import Verdict, walk

OPTIMAL_RATE, UNREACHABLE_F1 = "optimal_rate", "unreachable_f1"
UNANSWERED = "unanswered"

_Outcome = tuple[str, bool, dict[str, Tally], tuple[str, ...], dict[str, float], str]
"""The fields of a `Judgement` before its evidence, which many questions can share."""

_MALFORMED = {
    Said.NOTHING: "The upload has no answer to this question.",
    Said.NOT_TEXT: "The answer is not a string.",
    Said.TOO_LONG: "The answer is longer than the limit.",
    Said.STILL_THINKING: "The answer opens <think> and never closes it.",
    Said.BLANK: "The answer is blank.",
    Said.CUT_OFF: "The answer's last list of cells is cut off or broken.",
    Said.NO_LIST: "The answer holds no list of cells.",
    Said.NO_MOVES: "The answer, or what follows its last colon, is not just moves.",
}
_DETAILS = {
    Verdict.CORRECT_UNREACHABLE: "There is no route, and the answer says so.",
    Verdict.MISSED_UNREACHABLE: "There is no route, but the answer gives one.",
    Verdict.FALSE_UNREACHABLE: "The answer says that there is no route, but there is one of {shortest}.",
    Verdict.WRONG_START: "The route begins at {cell}, which is not the start.",
    Verdict.JUMP: "Move {step} goes to {cell}, which is not beside the cell before it.",
    Verdict.OUT_OF_BOUNDS: "Move {step} goes to {cell}, which is off the grid.",
    Verdict.HIT_OBSTACLE: "Move {step} goes to {cell}, which is an obstacle.",
    Verdict.ORDER_VIOLATION: "The route visits every goal, but one of them only before its turn.",
    Verdict.MISSED_GOAL: "The route ends at {cell} with a goal still to serve.",
    Verdict.SUBOPTIMAL: "The route takes {moves}, and the shortest takes {shortest}.",
    Verdict.OPTIMAL: "The route takes {shortest}, and none is shorter.",
}


def sides_of(shortest: int) -> dict[str, float]:
    return {UNREACHABLE_F1 if shortest == NONE else OPTIMAL_RATE: 1}


def judge_answers(raw: Sequence[Any], key: Key, limits: Limits, form: Form | None = None) -> list[Judgement]:
    answers = Answers.read(raw, key.grids, limits, form)
    walks = walk(answers.routes, key.grids)
    verdicts = walks.verdicts(answers.declared, key.shortest)
    counters = compatible.count(walks, answers.compliant, key.grids, key.gold)
    counters[answers.form] = counters["questions"]

    @cache
    def outcome(
        verdict: int, said: int, shortest: int, step: int, row: int, column: int, *counts: int
    ) -> _Outcome:
        name = Verdict(verdict)
        return (
            name.name.lower(),
            name in (Verdict.OPTIMAL, Verdict.CORRECT_UNREACHABLE),
            _tallies(name, shortest),
            (UNANSWERED,) if said == Said.NOTHING else (),
            {str(counter): count for counter, count in zip(counters, counts, strict=True) if count},
            _MALFORMED[Said(said)]
            if name is Verdict.MALFORMED
            else _detail(name, shortest, step, (row, column)),
        )

    # Most questions are judged exactly alike once the cell is left out where no sentence names it.
    named = np.isin(verdicts, [verdict for verdict, detail in _DETAILS.items() if "{cell}" in detail])
    facts = (verdicts, answers.said, key.shortest, walks.step, walks.row * named, walks.column * named)
    outcomes = map(outcome, *(column.astype(np.int64).tolist() for column in (*facts, *counters.values())))
    bad_steps = np.where(walks.defect, walks.step, NONE).tolist()
    evidence = map(evidence_of, raw, answers.gists, repeat(answers.form.value), bad_steps)
    return [Judgement(*fields, kept) for fields, kept in zip(outcomes, evidence, strict=True)]


def _detail(verdict: Verdict, shortest: int, step: int, cell: Cell) -> str:
    moves, fewest = counted(step, "move"), counted(shortest, "move")
    return _DETAILS[verdict].format(step=step, cell=cell, moves=moves, shortest=fewest)


def _tallies(verdict: Verdict, shortest: int) -> dict[str, Tally]:
    """F1 is twice the right declarations, over the unreachable questions plus all declarations."""
    if shortest == NONE:
        return {UNREACHABLE_F1: Tally(2, 2) if verdict is Verdict.CORRECT_UNREACHABLE else Tally(0, 1)}
    sides = {OPTIMAL_RATE: Tally(int(verdict is Verdict.OPTIMAL), 1)}
    return sides | {UNREACHABLE_F1: Tally(0, 1)} if verdict is Verdict.FALSE_UNREACHABLE else sides

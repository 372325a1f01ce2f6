"""Gives each question its judgement, and checks an atlas's reference routes by the same rules."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, repeat
from typing import Any

import numpy as np

from scoring.core.cases import Judgement, Judgements, Tally
from scoring.core.columns import Categorical
from scoring.core.display import KEPT_CHARACTERS, abridged, counted
from scoring.core.limits import Limits
from scoring.inputs.logs.stops import Unfinished
from scoring.paths import geobench
from scoring.paths.answers import AnswerForm, ParsedAnswer, ParseStatus, as_text
from scoring.paths.questions import NONE, AnswerKey, Cell, Grid, Grids, Question, moves_in
from scoring.paths.routes import (
    ILLEGAL,
    SHORT,
    Check,
    ParsedAnswers,
    PathVerdict,
    check_route,
    read_answers,
    route_of,
)
from scoring.paths.solver import shortest_lengths

OPTIMAL_RATE, UNREACHABLE_F1 = "optimal_rate", "unreachable_f1"
UNANSWERED, BLANK, CUT_OFF = "unanswered", "blank", "cut_off"
DECLARATIONS = ("correct_unreachable", "false_unreachable")
"""The verdicts on an answer that says that there is no route."""

_NO_ROUTE = 'For no route, write "The goal is unreachable", "Goal not reachable" or, with cells, [].'
MALFORMED_BECAUSE = {
    ParseStatus.NOTHING: "The upload has no answer to this question.",
    ParseStatus.NOT_TEXT: "The answer is neither text nor an array of cells or moves.",
    ParseStatus.TOO_LONG: "The answer is longer than the limit.",
    ParseStatus.STILL_THINKING: "The model's reasoning is unfinished.",
    ParseStatus.BLANK: "The answer is blank.",
    ParseStatus.CUT_OFF: "The answer's last list of cells is cut off or broken.",
    ParseStatus.NO_LIST: f"The answer holds no list of cells. {_NO_ROUTE}",
    ParseStatus.NO_MOVES: f"The answer, or what follows its last colon, is not just moves. {_NO_ROUTE}",
    ParseStatus.EMPTY_MARK: f"What is marked as the final answer holds no route. {_NO_ROUTE}",
    ParseStatus.HEDGED: f"The answer does not plainly state that there is no route. {_NO_ROUTE}",
    ParseStatus.UNSTATED: "The reply was cut off before it had stated its answer.",
}
_DETAILS = {
    PathVerdict.CORRECT_UNREACHABLE: "There is no route, and the answer says so.",
    PathVerdict.MISSED_UNREACHABLE: "There is no route, but the answer gives one.",
    PathVerdict.FALSE_UNREACHABLE: "The answer says that there is no route, but there is one of {shortest}.",
    PathVerdict.WRONG_START: "The route begins at {cell}, which is not the start.",
    PathVerdict.JUMP: "Move {step} goes to {cell}, which is not beside the cell before it.",
    PathVerdict.OUT_OF_BOUNDS: "Move {step} goes to {cell}, which is off the grid.",
    PathVerdict.HIT_OBSTACLE: "Move {step} goes to {cell}, which is an obstacle.",
    PathVerdict.ORDER_VIOLATION: "The route visits every goal, but one of them only before its turn.",
    PathVerdict.MISSED_GOAL: "The route ends at {cell} with a goal still to serve.",
    PathVerdict.SUBOPTIMAL: "The route takes {moves}, and the shortest takes {shortest}.",
    PathVerdict.OPTIMAL: "The route takes {shortest}, and none is shorter.",
}
_FLAGS: dict[int, tuple[str, ...]] = {
    ParseStatus.NOTHING: (UNANSWERED,),
    ParseStatus.BLANK: (BLANK,),
    ParseStatus.STILL_THINKING: (CUT_OFF,),
}


def judge_answers(
    raw: Sequence[Any], key: AnswerKey, limits: Limits, form: AnswerForm | None = None
) -> Judgements:
    return judge_parsed(read_answers(raw, key.grids.at, limits, form), raw, key)


def judge_parsed(answers: ParsedAnswers, raw: Sequence[Any], key: AnswerKey) -> Judgements:
    form, parsed, checks = answers
    cut_off = map(isinstance, raw, repeat(Unfinished))
    alike = Categorical.of(zip(checks, cut_off, key.shortest.tolist(), key.reference.tolist(), strict=True))
    shared = alike.map(lambda facts: _outcome(form, *facts))
    evidence = list(map(_evidence, raw, parsed, repeat(form.value), checks))
    details = shared.map(lambda each: each.detail)
    return Judgements(shared.map(Judgement.verdict_only), details, Categorical.each(evidence))


def answer_judge(key: AnswerKey, limits: Limits) -> Callable[[int, Any], Judgement]:
    grid_at, shortest, reference = key.grids.at, key.shortest.data, key.reference.data
    outcome = lru_cache(4096)(_outcome)

    def judge(position: int, raw: Any) -> Judgement:
        form, [parsed], [check] = read_answers([raw], lambda _: grid_at(position), limits)
        found = outcome(form, check, isinstance(raw, Unfinished), shortest[position], reference[position])
        evidence = _evidence(raw, parsed, str(form), check)
        sides, counters = {**found.sides}, {**found.counters}  # The caller may change them.
        return Judgement(found.verdict, found.correct, sides, found.flags, counters, found.detail, evidence)

    return judge


def _outcome(form: AnswerForm, check: Check, cut_off: bool, shortest: int, reference: int) -> Judgement:
    verdict = check.verdict(shortest)
    return Judgement(
        verdict.name.lower(),
        verdict in (PathVerdict.OPTIMAL, PathVerdict.CORRECT_UNREACHABLE),
        _tallies(verdict, shortest),
        (CUT_OFF,) if cut_off else _FLAGS.get(check.status, ()),
        geobench.count(check, form, reference) | {str(form): 1},
        _detail(verdict, check, shortest),
    )


def _detail(verdict: PathVerdict, check: Check, shortest: int) -> str:
    if verdict is PathVerdict.MALFORMED:
        return MALFORMED_BECAUSE[ParseStatus(check.status)]
    moves, fewest = counted(check.moves, "move"), counted(shortest, "move")
    return _DETAILS[verdict].format(step=check.moves, cell=check.cell, moves=moves, shortest=fewest)


def _tallies(verdict: PathVerdict, shortest: int) -> dict[str, Tally]:
    """F1 is twice the right declarations, over the unreachable questions plus all declarations."""
    if shortest == NONE:
        return {UNREACHABLE_F1: Tally(2, 2) if verdict is PathVerdict.CORRECT_UNREACHABLE else Tally(0, 1)}
    sides = {OPTIMAL_RATE: Tally(int(verdict is PathVerdict.OPTIMAL), 1)}
    return sides | {UNREACHABLE_F1: Tally(0, 1)} if verdict is PathVerdict.FALSE_UNREACHABLE else sides


_LONGEST_DRAWN = 60_000


def _evidence(answer: Any, parsed: ParsedAnswer, form: str, check: Check) -> dict[str, Any]:
    """The answer, abridged if it is long. The route is kept apart only if it is not the whole answer."""
    if not isinstance(answer, str) and (answer := as_text(answer)) is None:
        return {}
    evidence: dict[str, Any] = {"answer": answer, "form": form}
    if check.fault in ILLEGAL:
        evidence["bad_step"] = check.moves
    if answer == parsed and len(answer) <= KEPT_CHARACTERS:
        return evidence
    evidence["route"] = parsed if isinstance(parsed, str) and len(parsed) <= _LONGEST_DRAWN else ""
    evidence["answer"] = abridged(answer)
    return evidence


def without_text(evidence: Mapping[str, Any]) -> dict[str, Any]:
    """What is needed to draw the answer. The route is empty if there is none."""
    return {
        "route": evidence.get("route", evidence.get("answer", "")),
        "form": evidence.get("form", AnswerForm.CELLS.value),
        "bad_step": evidence.get("bad_step"),
    }


def as_read(judgement: Judgement) -> str | None:
    """The route as it was written, without what stood around it."""
    if judgement.verdict in DECLARATIONS:
        return "no route"
    return " ".join(without_text(judgement.evidence)["route"].split()) or None


def route_in(evidence: Mapping[str, Any], question: Question) -> tuple[list[Cell], int | None]:
    """The route to draw, and the place in it of the first illegal step if there is one."""
    kept = without_text(evidence)
    if not kept["route"]:
        return [], None
    route, _ = route_of(kept["route"], AnswerForm(kept["form"]), Grid.of(question).start)
    return [cell for cell, _ in groupby(route)], kept["bad_step"]


_REFERENCE_FAULTS = {
    "wrong about whether there is a route": (PathVerdict.MISSED_UNREACHABLE, PathVerdict.FALSE_UNREACHABLE),
    "not a legal route": ILLEGAL,
    "short of a goal, or out of order": SHORT,
    "longer than the shortest route": (PathVerdict.SUBOPTIMAL,),
}


def build_key(grids: Grids, references: Sequence[Sequence[Cell] | None]) -> AnswerKey:
    shortest = shortest_lengths(grids)
    pairs = zip(references, shortest.tolist(), strict=True)
    moves = [fewest if route is None else moves_in(route) for route, fewest in pairs]
    return AnswerKey(grids, shortest, np.array(moves, np.int64))


def faulty_references(key: AnswerKey, references: Sequence[Sequence[Cell] | None]) -> dict[str, list[int]]:
    """For each fault, in words, the questions whose reference route has it."""
    verdicts = {}
    for at, (route, shortest) in enumerate(zip(references, key.shortest.tolist(), strict=True)):
        if route is not None:
            cells = [(row, column) for row, column in route]
            check = check_route(cells, cells, key.grids.at(at)) if cells else Check(ParseStatus.EMPTY_LIST)
            verdicts[at] = check.verdict(shortest)
    return {
        fault: [at for at, verdict in verdicts.items() if verdict in found]
        for fault, found in _REFERENCE_FAULTS.items()
    }

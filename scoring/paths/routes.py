"""Reads answers as routes, and checks each against its grid.

It is plain Python, since NumPy's cost for each call is many times the work on one short route.
"""

import re
from collections.abc import Callable, Sequence
from enum import IntEnum
from itertools import count, repeat
from typing import Any, NamedTuple

from scoring.core.limits import KB, Limits
from scoring.paths.answers import AnswerForm, ParsedAnswer, ParseStatus, Text, parse, text_of
from scoring.paths.questions import NONE, Cell, Grid
from scoring.paths.solver import moves_in_one_grid

_DIGITS_ONLY = bytes(byte if chr(byte) in "-0123456789" else ord(" ") for byte in range(256))
# Each word has one of these letters, and no other word has it.
_STEPS = {"u": (-1, 0), "d": (1, 0), "l": (0, -1), "r": (0, 1), "s": (0, 0)}
_STEP_LETTERS = re.compile(f"[{''.join(_STEPS)}]")
ROUTE = 0


class PathVerdict(IntEnum):
    """An answer gets the first verdict that applies."""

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


ILLEGAL = (PathVerdict.WRONG_START, PathVerdict.JUMP, PathVerdict.OUT_OF_BOUNDS, PathVerdict.HIT_OBSTACLE)
SHORT = (PathVerdict.ORDER_VIOLATION, PathVerdict.MISSED_GOAL)


class Check(NamedTuple):
    """What an answer does. Nothing here depends on whether the question can be solved."""

    status: int
    """`ROUTE`, or the `ParseStatus` of any other answer."""
    moves: int = 0
    """Up to the first illegal one, which is counted."""
    fault: int = 0
    """One of `ILLEGAL` or `SHORT`, if any applies."""
    cell: Cell = (0, 0)
    """Where the fault shows."""
    distance: int = 0
    """From the end of a legal route to each goal that it leaves, added up."""

    @property
    def says_no_route(self) -> bool:
        return self.status in (ParseStatus.EMPTY_LIST, ParseStatus.PHRASE)

    def is_as_asked(self, form: AnswerForm) -> bool:
        """In cells, the bare phrase is understood, but it is not what the prompt asked for."""
        no_route = ParseStatus.EMPTY_LIST if form is AnswerForm.CELLS else ParseStatus.PHRASE
        return self.status in (ROUTE, no_route)

    def verdict(self, shortest: int) -> PathVerdict:
        if self.says_no_route:
            return PathVerdict.CORRECT_UNREACHABLE if shortest == NONE else PathVerdict.FALSE_UNREACHABLE
        if self.status != ROUTE:
            return PathVerdict.MALFORMED
        if shortest == NONE:
            return PathVerdict.MISSED_UNREACHABLE
        if self.fault:
            return PathVerdict(self.fault)
        return PathVerdict.SUBOPTIMAL if self.moves > shortest else PathVerdict.OPTIMAL


_WITHOUT_ROUTE = {status: Check(status) for status in ParseStatus}


class ParsedAnswers(NamedTuple):
    form: AnswerForm
    parsed: list[ParsedAnswer]
    checks: list[Check]


def read_answers(
    answers: Sequence[Any], grid_at: Callable[[int], Grid], limits: Limits, form: AnswerForm | None = None
) -> ParsedAnswers:
    """Without a form, in the one that most answers have."""
    texts = list(map(text_of, answers, repeat(limits.path_answer_kb * KB)))
    first = _in_form(texts, grid_at, form or AnswerForm.CELLS)
    if form or 2 * sum(sure := list(map(_is_surely_cells, texts, first.parsed, first.checks))) >= len(texts):
        return first
    actions = _in_form(texts, grid_at, AnswerForm.ACTIONS)
    moves = [
        check.status == ROUTE and not is_sure for check, is_sure in zip(actions.checks, sure, strict=True)
    ]
    cells = [
        check.is_as_asked(first.form) and not other for check, other in zip(first.checks, moves, strict=True)
    ]
    return actions if sum(moves) > sum(cells) else first


def _is_surely_cells(text: Text, parsed: ParsedAnswer, check: Check) -> bool:
    """A list within a text must begin at the start. Else it may be reasoning, such as the obstacles again."""
    if check.status != ROUTE:
        return text == "[]"
    return text is parsed or check.fault != PathVerdict.WRONG_START


def _in_form(texts: Sequence[Text], grid_at: Callable[[int], Grid], form: AnswerForm) -> ParsedAnswers:
    parsed = list(map(parse, texts, repeat(form), repeat(grid_at), count()))
    checks, alike = [], dict[Check, Check]()  # Equal checks are kept once, since there may be millions.
    for at, each in enumerate(parsed):
        if isinstance(each, str):
            grid = grid_at(at)
            check = check_route(*route_of(each, form, grid.start), grid)
            checks.append(alike.setdefault(check, check))
        else:
            checks.append(_WITHOUT_ROUTE[each])
    return ParsedAnswers(form, parsed, checks)


def route_of(parsed: str, form: AnswerForm, start: Cell) -> tuple[list[Cell], list[Cell]]:
    """Its cells, and those that count as visited: all in a list of cells, and by `inspect` in moves."""
    if form is AnswerForm.CELLS:
        numbers = map(int, parsed.encode().translate(_DIGITS_ONLY).split())
        return (route := list(zip(numbers, numbers))), route  # noqa: B905 (`strict` doubles the time)
    route, marked = [start], []
    for down, right in map(_STEPS.__getitem__, _STEP_LETTERS.findall(parsed)):
        if down or right:
            route.append((route[-1][0] + down, route[-1][1] + right))
        else:
            marked.append(route[-1])
    return route, marked


def check_route(route: Sequence[Cell], marked: Sequence[Cell], grid: Grid) -> Check:
    """To stay on a cell is no move."""
    n, last, goals, later, obstacles = grid
    if route[0] != last:
        return Check(ROUTE, 0, PathVerdict.WRONG_START, route[0])
    moves = 0
    for cell in route:
        if cell == last:
            continue
        moves += 1
        row, column = cell
        if abs(row - last[0]) + abs(column - last[1]) != 1:
            return Check(ROUTE, moves, PathVerdict.JUMP, cell)
        if not (0 <= row < n and 0 <= column < n):
            return Check(ROUTE, moves, PathVerdict.OUT_OF_BOUNDS, cell)
        if row * n + column in obstacles:
            return Check(ROUTE, moves, PathVerdict.HIT_OBSTACLE, cell)
        last = cell
    # A single goal is reached only by ending on it.
    visits = [row * n + column for row, column in (marked if len(goals) > 1 else [last])]
    if visits == goals and not later:
        return Check(ROUTE, moves)
    seen, firsts = set(visits), [goal for goal in goals if goal not in later]
    after = set(visits[max(map(visits.index, firsts)) + 1 :]) if seen.issuperset(firsts) else ()
    if not (unserved := [goal for goal in goals if goal not in (after if goal in later else seen)]):
        return Check(ROUTE, moves)
    fault = PathVerdict.ORDER_VIOLATION if seen.issuperset(goals) else PathVerdict.MISSED_GOAL
    return Check(ROUTE, moves, fault, last, sum(moves_in_one_grid(n, obstacles, last, unserved)))

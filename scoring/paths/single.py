"""What `routes.py` does to a whole submission, for one answer.

NumPy's cost for each call is many times the work on a short route. Tests hold the two to the same results.
"""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from scoring.core.limits import KB, Limits
from scoring.paths.answers import AnswerForm, ParsedAnswer, ParseStatus, parse, text_of
from scoring.paths.questions import NONE, Cell, Grids, Question
from scoring.paths.routes import DIGITS_ONLY, ROUTE, STEPS, PathVerdict
from scoring.paths.solver import moves_in_one_grid

_STEP_LETTERS = re.compile(f"[{''.join(STEPS)}]")


class Grid(NamedTuple):
    """One of `Grids`, whose cells are numbered in the same way."""

    n: int
    start: int
    goals: Sequence[int]
    later: Collection[int]
    obstacles: Collection[int]

    @classmethod
    def of(cls, question: Question) -> Self:
        n, start, goals, obstacles, _ = question
        return cls(
            n,
            start[0] * n + start[1] if start else NONE,
            [row * n + column for row, column in goals],
            [row * n + column for row, column in question.visit_later] if question.visit_first else (),
            {row * n + column for row, column in obstacles},
        )

    def obstacles_and_goals(self, _: int) -> tuple[set[Cell], set[Cell]]:
        n = self.n
        return {divmod(cell, n) for cell in self.obstacles}, {divmod(cell, n) for cell in self.goals}


def grid_finder(grids: Grids) -> Callable[[int], Grid]:
    """By position. The items of a memoryview are Python's own numbers."""
    bounds = np.searchsorted(grids.obstacles, grids.offsets)
    obstacles = (grids.obstacles - np.repeat(grids.offsets[:-1], np.diff(bounds))).data
    sizes, starts, counts, ends = grids.n.data, grids.start.data, grids.goal_counts.data, bounds.data
    width, goals, later = grids.goals.shape[1], grids.goals.ravel().data, grids.later.ravel().data

    def grid(at: int) -> Grid:
        own = goals[(first := at * width) : first + counts[at]].tolist()
        waiting = [goal for place, goal in enumerate(own, first) if later[place]] if len(own) > 1 else ()
        return Grid(sizes[at], starts[at], own, waiting, set(obstacles[ends[at] : ends[at + 1]]))

    return grid


class Answer(NamedTuple):
    """As in `ParsedAnswers` and `RouteChecks`."""

    form: AnswerForm
    parsed: ParsedAnswer
    status: int
    moves: int = NONE
    defect: int = 0
    step: int = NONE
    cell: Cell = (0, 0)
    unserved: Sequence[int] = ()
    """The goals that a legal route leaves."""
    all_marked: bool = False

    @classmethod
    def read(cls, answer: Any, grid: Grid, limits: Limits, form: AnswerForm | None = None) -> "Answer":
        text = text_of(answer, limits.path_answer_kb * KB)
        first = form or AnswerForm.CELLS
        found = _checked(parse(text, first, grid.obstacles_and_goals, 0), first, grid)
        begins_at_the_start = found.moves != NONE and found.defect != PathVerdict.WRONG_START
        if form or begins_at_the_start or text is found.parsed or text == "[]":
            return found
        moves = parse(text, AnswerForm.ACTIONS, grid.obstacles_and_goals, 0)
        return _checked(moves, AnswerForm.ACTIONS, grid) if isinstance(moves, str) else found

    def verdict(self, shortest: int) -> int:
        if self.status in (ParseStatus.EMPTY_LIST, ParseStatus.PHRASE):
            return PathVerdict.CORRECT_UNREACHABLE if shortest == NONE else PathVerdict.FALSE_UNREACHABLE
        if self.moves == NONE:
            return PathVerdict.MALFORMED
        if shortest == NONE:
            return PathVerdict.MISSED_UNREACHABLE
        if self.unserved:
            return PathVerdict.ORDER_VIOLATION if self.all_marked else PathVerdict.MISSED_GOAL
        return self.defect or (PathVerdict.SUBOPTIMAL if self.moves > shortest else PathVerdict.OPTIMAL)

    def counts(self, grid: Grid, reference: int) -> tuple[int, ...]:
        """What it adds to each of `geobench.COUNTERS`."""
        reachable, moves, unserved = reference != NONE, self.moves, self.unserved
        feasible = reachable and moves != NONE and not self.defect
        success, distance = feasible and not unserved, 0
        if short := feasible and not success:
            distance = sum(moves_in_one_grid(grid.n, grid.obstacles, self.cell, unserved))
        asked_for = ParseStatus.EMPTY_LIST if self.form is AnswerForm.CELLS else ParseStatus.PHRASE
        compliant, optimal = self.status in (ROUTE, asked_for), success and moves <= reference
        hit = not reachable and moves == NONE
        return 1, reachable, not reachable, compliant, feasible, success, optimal, distance, short, hit


def _checked(parsed: ParsedAnswer, form: AnswerForm, grid: Grid) -> Answer:
    if not isinstance(parsed, str):
        return Answer(form, parsed, parsed)
    n, start, goals, later, obstacles = grid
    route, marked = _route(parsed, form, divmod(start, n))
    moves, last = len(route) - 1, route[0]
    if last != divmod(start, n):
        return Answer(form, parsed, ROUTE, moves, PathVerdict.WRONG_START, 0, last)
    for step in range(1, moves + 1):
        row, column = cell = route[step]
        if abs(row - last[0]) + abs(column - last[1]) != 1:
            return Answer(form, parsed, ROUTE, moves, PathVerdict.JUMP, step, cell)
        if not (0 <= row < n and 0 <= column < n):
            return Answer(form, parsed, ROUTE, moves, PathVerdict.OUT_OF_BOUNDS, step, cell)
        if row * n + column in obstacles:
            return Answer(form, parsed, ROUTE, moves, PathVerdict.HIT_OBSTACLE, step, cell)
        last = cell
    if len(goals) == 1:  # It is reached only by ending on it.
        return Answer(
            form, parsed, ROUTE, moves, 0, moves, last, () if last == divmod(goals[0], n) else goals
        )
    visits = [row * n + column for row, column in marked]
    seen, firsts = set(visits), [goal for goal in goals if goal not in later]
    after = set(visits[max(map(visits.index, firsts)) + 1 :]) if seen.issuperset(firsts) else ()
    unserved = [goal for goal in goals if goal not in (after if goal in later else seen)]
    return Answer(form, parsed, ROUTE, moves, 0, moves, last, unserved, seen.issuperset(goals))


def _route(parsed: str, form: AnswerForm, start: Cell) -> tuple[list[Cell], list[Cell]]:
    """Its cells without consecutive repeats, and those that count as visited."""
    if form is AnswerForm.CELLS:
        numbers = map(int, parsed.encode().translate(DIGITS_ONLY).split())
        route: list[Cell] = []
        for cell in zip(numbers, numbers, strict=True):
            if not route or cell != route[-1]:
                route.append(cell)
        return route, route
    route, marked = [start], []
    for down, right in map(STEPS.__getitem__, _STEP_LETTERS.findall(parsed)):
        if down or right:
            route.append((route[-1][0] + down, route[-1][1] + right))
        else:
            marked.append(route[-1])
    return route, marked

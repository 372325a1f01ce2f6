"""Turns parsed answers into arrays of cells, and checks each route against its grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain, count, repeat
from typing import Any, Self

import numpy as np

from scoring.core.limits import KB, Limits
from scoring.paths.answers import AnswerForm, ParsedAnswer, ParseStatus, Text, parse, text_of
from scoring.paths.questions import NONE, Bools, Cell, Grids, Ints, segments

DIGITS_ONLY = bytes(byte if chr(byte) in "-0123456789" else ord(" ") for byte in range(256))
# Each word has one of these letters, and no other word has it.
STEPS = {"u": (-1, 0), "d": (1, 0), "l": (0, -1), "r": (0, 1), "s": (0, 0)}
_OTHER_BYTES = bytes(byte for byte in range(256) if chr(byte) not in STEPS)
_STEP_OF_BYTE = np.array([STEPS.get(chr(byte), (0, 0)) for byte in range(256)])


@dataclass(frozen=True)
class Routes:
    """One route for each question, laid end to end. An answer that is no route has no cells."""

    bounds: Ints
    """Where each route begins, and where the last ends."""
    which: Ints
    """For each cell, its question."""
    rows: Ints
    columns: Ints
    marks: Bools
    """Whether the cell counts as visited: always in a list of cells, and by `inspect` in moves."""

    @classmethod
    def read(cls, parsed: Sequence[ParsedAnswer], form: AnswerForm, grids: Grids) -> Self:
        texts = [each if isinstance(each, str) else "" for each in parsed]
        return cls._of_lists(texts) if form is AnswerForm.CELLS else cls._of_moves(texts, grids)

    @classmethod
    def of_cells(cls, routes: Sequence[Sequence[Cell]]) -> Self:
        numbers = np.fromiter(chain.from_iterable(chain.from_iterable(routes)), np.int64)
        return cls._collapsed(np.array([len(route) for route in routes], np.int64), numbers.reshape(-1, 2))

    @classmethod
    def _of_lists(cls, texts: list[str]) -> Self:
        # A list has a comma in each cell and one between cells, and perhaps one at its end.
        lengths = (np.array([text.count(",") for text in texts], np.int64) + 1) // 2
        digits = "".join(texts).encode().translate(DIGITS_ONLY)
        return cls._collapsed(lengths, np.fromstring(digits, np.int64, sep=" ").reshape(-1, 2))

    @classmethod
    def _of_moves(cls, texts: list[str], grids: Grids) -> Self:
        # A route begins with a step that goes nowhere and marks nothing.
        words = [b"." + text.encode().translate(None, _OTHER_BYTES) if text else b"" for text in texts]
        lengths = np.array([len(letters) for letters in words], np.int64)
        letters = np.frombuffer(b"".join(words), np.uint8)
        bounds, which = segments(lengths)
        travelled = np.cumsum(_STEP_OF_BYTE[letters], axis=0)
        starts = np.stack(np.divmod(grids.start, grids.n), axis=1)
        return cls._collapsed(
            lengths, travelled - travelled[bounds[which]] + starts[which], letters == ord("s")
        )

    @classmethod
    def _collapsed(cls, lengths: Ints, cells: Ints, marks: Bools | None = None) -> Self:
        """Merges consecutive repeats of a cell."""
        _, which = segments(lengths)
        rows, columns = cells.T
        new = np.ones(len(which), bool)
        new[1:] = (which[1:] != which[:-1]) | (rows[1:] != rows[:-1]) | (columns[1:] != columns[:-1])
        kept = np.flatnonzero(new)
        marks = np.ones(len(kept), bool) if marks is None else np.logical_or.reduceat(marks, kept)
        bounds = np.concatenate(([0], np.cumsum(np.bincount(which[kept], minlength=len(lengths)))))
        return cls(bounds, which[kept], rows[kept], columns[kept], marks)

    @property
    def moves(self) -> Ints:
        """-1, which is NONE, where there is no route."""
        return np.diff(self.bounds) - 1

    def begin_at_the_start(self, grids: Grids) -> Bools:
        given = np.flatnonzero(self.moves >= 0)
        row, column = np.divmod(grids.start[given], grids.n[given])
        found = np.zeros(len(grids), bool)
        found[given] = (self.rows[self.bounds[given]] == row) & (self.columns[self.bounds[given]] == column)
        return found


ROUTE = 0


@dataclass(frozen=True)
class ParsedAnswers:
    form: AnswerForm
    parsed: list[ParsedAnswer]
    routes: Routes
    status: Ints
    """Each answer's `ParseStatus`, or `ROUTE`."""

    @classmethod
    def read(
        cls, answers: Sequence[Any], grids: Grids, limits: Limits, form: AnswerForm | None = None
    ) -> Self:
        """Without a form, in the one that most answers have.

        An answer that reads both ways counts as cells if its list begins at the start. Otherwise the list is
        taken for reasoning, such as the obstacles said again.
        """
        texts = list(map(text_of, answers, repeat(limits.path_answer_kb * KB)))
        if form:
            return cls.in_form(texts, grids, form)
        cells = cls.in_form(texts, grids, AnswerForm.CELLS)
        surely_cells = cells.routes.begin_at_the_start(grids)
        # A text that is just a list need not be tried as moves.
        bare = [text is parsed or text == "[]" for text, parsed in zip(texts, cells.parsed, strict=True)]
        surely_cells |= cells.in_requested_format & np.array(bare, bool)
        if 2 * surely_cells.sum() >= len(texts):
            return cells
        actions = cls.in_form(texts, grids, AnswerForm.ACTIONS)
        moves = (actions.status == ROUTE) & ~surely_cells
        return actions if moves.sum() > (cells.in_requested_format & ~moves).sum() else cells

    @classmethod
    def in_form(cls, texts: Sequence[Text], grids: Grids, form: AnswerForm) -> Self:
        parsed = list(map(parse, texts, repeat(form), repeat(grids.obstacles_and_goals), count()))
        status = np.array([ROUTE if isinstance(each, str) else each for each in parsed], np.int64)
        return cls(form, parsed, Routes.read(parsed, form, grids), status)

    @property
    def says_no_route(self) -> Bools:
        return np.isin(self.status, (ParseStatus.EMPTY_LIST, ParseStatus.PHRASE))

    @property
    def unreadable(self) -> Bools:
        """The answers that were given, and are malformed."""
        found: Bools = self.status > ParseStatus.NOTHING
        return found

    @property
    def in_requested_format(self) -> Bools:
        """In cells, the bare phrase is understood, but it is not what the prompt asked for."""
        asked_for = ParseStatus.EMPTY_LIST if self.form is AnswerForm.CELLS else ParseStatus.PHRASE
        return np.isin(self.status, (ROUTE, asked_for))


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


@dataclass(frozen=True)
class RouteChecks:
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

    def verdicts(self, says_no_route: Bools, shortest: Ints) -> Ints:
        unreachable, complete = shortest == NONE, self.complete
        rules = (
            ((self.moves == NONE) & ~says_no_route, PathVerdict.MALFORMED),
            (unreachable & says_no_route, PathVerdict.CORRECT_UNREACHABLE),
            (unreachable, PathVerdict.MISSED_UNREACHABLE),
            (says_no_route, PathVerdict.FALSE_UNREACHABLE),
            (self.defect != 0, self.defect),
            (~complete & self.all_marked, PathVerdict.ORDER_VIOLATION),
            (~complete, PathVerdict.MISSED_GOAL),
            (self.moves > shortest, PathVerdict.SUBOPTIMAL),
        )
        return np.select([when for when, _ in rules], [then for _, then in rules], PathVerdict.OPTIMAL)


def check_routes(routes: Routes, grids: Grids) -> RouteChecks:
    which, rows, columns = routes.which, routes.rows, routes.columns
    n = grids.n[which]
    inside = (rows >= 0) & (rows < n) & (columns >= 0) & (columns < n)
    cells = np.where(inside, rows * n + columns, 0)
    given = routes.moves != NONE
    firsts = routes.bounds[:-1][given]

    # Later defects take precedence over earlier ones on the same cell.
    defects = np.where(grids.blocked(which, cells), PathVerdict.HIT_OBSTACLE, 0)
    defects[~inside] = PathVerdict.OUT_OF_BOUNDS
    defects[1:][np.abs(np.diff(rows)) + np.abs(np.diff(columns)) != 1] = PathVerdict.JUMP
    defects[firsts] = np.where(routes.begin_at_the_start(grids)[given], 0, PathVerdict.WRONG_START)

    stops = routes.bounds[1:] - 1
    bad = np.flatnonzero(defects)
    np.minimum.at(stops, which[bad], bad)

    def at_last_checked(values: Ints) -> Ints:
        found = np.zeros(len(grids), np.int64)
        found[given] = values[stops[given]]
        return found

    unserved, all_marked = _goals(routes, grids, cells)
    # A single goal is reached only by ending on it.
    single = grids.goal_counts == 1
    unserved[single, 0] = (at_last_checked(cells) != grids.goals[:, 0])[single]
    return RouteChecks(
        moves=routes.moves,
        defect=at_last_checked(defects),
        step=stops - routes.bounds[:-1],
        row=at_last_checked(rows),
        column=at_last_checked(columns),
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

"""A question is a square grid with obstacles, a start and goals. `Grids` holds many as NumPy arrays."""

import io
import re
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Real
from operator import ne
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs.fields import LARGEST_NUMBER, as_number

Cell = tuple[int, int]
"""Row and column, from 0 at the top left."""


def format_cells(cells: Iterable[Cell]) -> str:
    return ", ".join(f"({row}, {column})" for row, column in cells)


class Question(NamedTuple):
    n: int
    start: Cell | None
    """Unknown only where the source says that there is no route, and gives no start."""
    goals: tuple[Cell, ...]
    obstacles: tuple[Cell, ...]
    """Sorted, without repeats."""
    visit_first: tuple[Cell, ...] = ()
    """The goals to visit before the others, sorted."""

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> Self:
        """From a case's data, which holds these fields as JSON."""
        start, cells = data["start"], (tuple(map(tuple, data[name])) for name in cls._fields[2:])
        return cls(data["n"], tuple(start) if start else None, *cells)

    @property
    def visit_later(self) -> tuple[Cell, ...]:
        return tuple(goal for goal in self.goals if self.visit_first and goal not in self.visit_first)

    def with_goals_sorted(self) -> Self:
        """Makes questions comparable whatever the order of their goals."""
        return self._replace(goals=tuple(sorted(self.goals)))

    def check(self, limits: Limits) -> None:
        """Raises InputError with a clause that the caller prefixes with the row's name."""
        n = self.n
        if not 1 <= n <= limits.path_side:
            raise InputError(
                f"its grid size is {n:,}, and must be from 1 to the limit of {limits.path_side:,}"
            )
        if not self.goals:
            raise InputError("it has no goal")
        if len(self.goals) > limits.path_goals:
            raise InputError(f"it has {len(self.goals):,} goals, and the limit is {limits.path_goals}")
        starts = [self.start] if self.start else []
        for what, cells in (("start", starts), ("goal", self.goals), ("obstacle", self.obstacles)):
            for row, column in cells:
                if not (0 <= row < n and 0 <= column < n):
                    raise InputError(
                        f"its {what} ({row}, {column}) is off the {n} by {n} grid, whose cells count from 0"
                    )
        if self.start in self.obstacles:
            raise InputError(f"its start {format_cells(starts)} is an obstacle")
        if len(set(self.goals)) < len(self.goals):
            raise InputError("it has the same goal twice")
        if strays := [cell for cell in self.visit_first if cell not in self.goals]:
            raise InputError(f"it has {format_cells(strays[:1])} to visit first, which is not a goal")


def check_work(questions: Iterable[Question], name: str, limits: Limits) -> None:
    if (work := sum(question.n**2 * len(question.goals) for question in questions)) > limits.path_work:
        raise InputError(
            f"{name} is too large to search: cells times goals add up to {work:,}, "
            f"and the limit is {limits.path_work:,}."
        )


_NUMBER = r"-?[0-9]{1,9}(?:\.0++)?"

_PAIR = rf"\s*+({_NUMBER})(?:\s*+[,;]\s*+|\s++)({_NUMBER})\s*+"
_BARE_CELL, _CELL = re.compile(_PAIR), re.compile(rf"[(\[]{_PAIR}[)\]]")
_BETWEEN_CELLS = re.compile(r"(?:[\s,;()\[\]]|array|and)*")
_PAIRS, _COLLECTIONS = list | tuple, list | tuple | set | frozenset


def as_cells(value: Any, what: str) -> list[Cell]:
    """A list of cells. One cell on its own is a list of one."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str):
        pairs = [bare.groups()] if (bare := _BARE_CELL.fullmatch(value)) else _CELL.findall(value)
        if bare or _BETWEEN_CELLS.fullmatch(_CELL.sub("", value)):
            return [(as_number(row, what), as_number(column, what)) for row, column in pairs]
    elif isinstance(value, _COLLECTIONS):
        items = list(value)
        if len(items) == 2 and _is_one_number(items[0]):
            return [_as_cell(items, what)]
        return [_as_cell(item, what) for item in items]
    raise InputError(f"its {what} is {reprlib.repr(value)}, which is not cells such as [[0, 1], [2, 3]]")


def as_cell(value: Any, what: str) -> Cell:
    if len(cells := as_cells(value, what)) != 1:
        raise InputError(f"its {what} is {reprlib.repr(value)}, which is not one cell such as [0, 1]")
    return cells[0]


def _is_one_number(value: Any) -> bool:
    return bool(re.fullmatch(_NUMBER, value.strip())) if isinstance(value, str) else isinstance(value, Real)


def _as_cell(value: Any, what: str) -> Cell:
    if type(value) is not list:
        if isinstance(value, str):
            return as_cell(value, what)
        if hasattr(value, "tolist"):
            value = value.tolist()
    if not isinstance(value, _PAIRS) or len(value) != 2:
        raise InputError(f"its {what} holds {reprlib.repr(value)}, which is not a cell such as [0, 1]")
    row, column = value
    if type(row) is type(column) is int and abs(row) + abs(column) <= LARGEST_NUMBER:
        return row, column
    return as_number(row, what), as_number(column, what)


Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
NONE = -1
"""An unknown start, a goal that a question lacks, or the length of a route that does not exist."""


def segments(lengths: Ints) -> tuple[Ints, Ints]:
    """For segments of these lengths laid end to end: their boundaries, and each item's segment."""
    return np.concatenate(([0], np.cumsum(lengths))), np.repeat(np.arange(len(lengths)), lengths)


def moves_in(route: Sequence[Cell]) -> int:
    """NONE for no route. To stay on a cell is no move."""
    return sum(map(ne, route, route[1:])) if route else NONE


class Grid(NamedTuple):
    """A question as a route is checked against it. Its goals and obstacles are numbered as in `Grids`."""

    n: int
    start: Cell
    """Off the grid if it is unknown."""
    goals: list[int]
    later: Collection[int]
    obstacles: Collection[int]

    @classmethod
    def of(cls, question: Question) -> Self:
        n, start, goals, obstacles, _ = question
        return cls(
            n,
            start or divmod(NONE, n),
            [row * n + column for row, column in goals],
            [row * n + column for row, column in question.visit_later] if question.visit_first else (),
            {row * n + column for row, column in obstacles},
        )

    def obstacles_and_goals(self) -> tuple[set[Cell], set[Cell]]:
        n = self.n
        return {divmod(cell, n) for cell in self.obstacles}, {divmod(cell, n) for cell in self.goals}


@dataclass(frozen=True)
class Grids:
    """Many questions as arrays. A cell is one number: its row times the grid size, plus its column."""

    n: Ints
    start: Ints
    goals: Ints
    """A row for each question."""
    later: Bools
    """For each of `goals`, whether it must wait for the first group."""
    obstacles: Ints
    """Sorted. Each is its cell plus its question's offset."""

    @classmethod
    def of(cls, questions: Sequence[Question]) -> Self:
        most = max((len(question.goals) for question in questions), default=1)
        goals = np.full((len(questions), most), NONE)
        later = np.zeros(goals.shape, bool)
        obstacles: list[int] = []
        offset = 0
        for index, question in enumerate(questions):
            n, count = question.n, len(question.goals)
            goals[index, :count] = [row * n + column for row, column in question.goals]
            if question.visit_first:
                later[index, :count] = [goal not in question.visit_first for goal in question.goals]
            obstacles += [offset + row * n + column for row, column in question.obstacles]
            offset += n * n
        sizes = [question.n for question in questions]
        starts = [q.start[0] * q.n + q.start[1] if q.start else NONE for q in questions]
        return cls(
            np.array(sizes, np.int64), np.array(starts, np.int64), goals, later, np.array(obstacles, np.int64)
        )

    def __len__(self) -> int:
        return len(self.n)

    @cached_property
    def offsets(self) -> Ints:
        """The cells in all earlier grids, and at the end those in all."""
        return np.concatenate(([0], np.cumsum(self.n * self.n)))

    @cached_property
    def goal_counts(self) -> Ints:
        counts: Ints = (self.goals != NONE).sum(axis=1)
        return counts

    def obstacles_of(self, which: Ints) -> tuple[Ints, Ints]:
        """For all the obstacles of these questions: the place in `which`, and the cell."""
        first, end = np.searchsorted(self.obstacles, (self.offsets[which], self.offsets[which + 1]))
        bounds, place = segments(end - first)
        keys = self.obstacles[np.arange(bounds[-1]) + (first - bounds[:-1])[place]]
        return place, keys - self.offsets[which][place]

    @cached_property
    def at(self) -> Callable[[int], Grid]:
        """Gives one by its position. The items of a memoryview are Python's own numbers."""
        bounds = np.searchsorted(self.obstacles, self.offsets)
        obstacles = (self.obstacles - np.repeat(self.offsets[:-1], np.diff(bounds))).data
        sizes, starts, counts, ends = self.n.data, self.start.data, self.goal_counts.data, bounds.data
        width, goals, later = self.goals.shape[1], self.goals.ravel().data, self.later.ravel().data

        def grid(at: int) -> Grid:
            n, own = sizes[at], goals[(first := at * width) : first + counts[at]].tolist()
            waiting = [goal for place, goal in enumerate(own, first) if later[place]] if len(own) > 1 else ()
            return Grid(n, divmod(starts[at], n), own, waiting, set(obstacles[ends[at] : ends[at + 1]]))

        return grid


@dataclass(frozen=True)
class AnswerKey:
    """The arrays that judging needs. They are computed once and stored in the pack."""

    grids: Grids
    shortest: Ints
    reference: Ints
    """The moves in each question's reference route, or in a shortest route if it has none."""

    def to_bytes(self) -> bytes:
        arrays = {field.name: getattr(self.grids, field.name) for field in fields(Grids)}
        np.savez(buffer := io.BytesIO(), shortest=self.shortest, gold=self.reference, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content)) as arrays:
            grids = Grids(*(arrays[field.name] for field in fields(Grids)))
            return cls(grids, arrays["shortest"], arrays["gold"])

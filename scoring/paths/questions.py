"""One question: a square grid with obstacles, a start and goals."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

from scoring.errors import InputError
from scoring.limits import Limits

Cell = tuple[int, int]
"""Row and column, from 0 at the top left."""


def written(cells: Iterable[Cell]) -> str:
    return ", ".join(f"({row}, {column})" for row, column in cells)


class Question(NamedTuple):
    n: int
    start: Cell | None
    """Unknown only where the source says that there is no route, and gives no start."""
    goals: tuple[Cell, ...]
    obstacles: tuple[Cell, ...]
    """Sorted, without repeats."""
    visit_first: tuple[Cell, ...] = ()
    """The goals to be served before the others, sorted."""

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> Self:
        """From a case's data, which holds these fields as JSON."""
        start, cells = data["start"], (tuple(map(tuple, data[name])) for name in cls._fields[2:])
        return cls(data["n"], tuple(start) if start else None, *cells)

    @property
    def visit_later(self) -> tuple[Cell, ...]:
        return tuple(goal for goal in self.goals if self.visit_first and goal not in self.visit_first)

    def with_goals_sorted(self) -> Self:
        """Two questions ask the same if they are equal in this form."""
        return self._replace(goals=tuple(sorted(self.goals)))

    def check(self, limits: Limits) -> None:
        """An InputError's message follows the name of the row."""
        n = self.n
        if not 1 <= n <= limits.path_side:
            raise InputError(f"its side is {n:,}, and must be from 1 to the limit of {limits.path_side:,}")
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
            raise InputError(f"its start {written(starts)} is an obstacle")
        if len(set(self.goals)) < len(self.goals):
            raise InputError("it has the same goal twice")
        if strays := [cell for cell in self.visit_first if cell not in self.goals]:
            raise InputError(f"it has {written(strays[:1])} to visit first, which is not a goal")


def check_work(questions: Iterable[Question], name: str, limits: Limits) -> None:
    if (work := sum(question.n**2 * len(question.goals) for question in questions)) > limits.path_work:
        raise InputError(
            f"{name} is too large to search: cells times goals add up to {work:,}, "
            f"and the limit is {limits.path_work:,}."
        )

"""Many questions as arrays. A cell is one number there: its row times the side, plus its column."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scoring.paths.questions import Question

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
NONE = -1
"""An unknown start, a goal that a question lacks, or the length of a route that does not exist."""


def runs(lengths: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths, end to end: where each begins and the last ends, and each item's run."""
    return np.concatenate(([0], np.cumsum(lengths))), np.repeat(np.arange(len(lengths)), lengths)


@dataclass(frozen=True)
class Grids:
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
        sides = [question.n for question in questions]
        starts = [q.start[0] * q.n + q.start[1] if q.start else NONE for q in questions]
        return cls(
            np.array(sides, np.int64), np.array(starts, np.int64), goals, later, np.array(obstacles, np.int64)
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

    def blocked(self, which: Ints, cells: Ints) -> Bools:
        keys = self.offsets[which] + cells
        padded = np.append(self.obstacles, self.offsets[-1])
        found: Bools = padded[np.searchsorted(self.obstacles, keys)] == keys
        return found

    def obstacles_of(self, which: Ints) -> tuple[Ints, Ints]:
        """For all the obstacles of these questions: the place in `which`, and the cell."""
        first, end = np.searchsorted(self.obstacles, (self.offsets[which], self.offsets[which + 1]))
        bounds, place = runs(end - first)
        keys = self.obstacles[np.arange(bounds[-1]) + (first - bounds[:-1])[place]]
        return place, keys - self.offsets[which][place]


@dataclass(frozen=True)
class Key:
    """All that judging needs. It is worked out once for an atlas."""

    grids: Grids
    shortest: Ints
    gold: Ints
    """The moves in each question's own gold, or in a shortest route if it has none."""

    def to_bytes(self) -> bytes:
        arrays = {field.name: getattr(self.grids, field.name) for field in fields(Grids)}
        np.savez(buffer := io.BytesIO(), shortest=self.shortest, gold=self.gold, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content)) as arrays:
            grids = Grids(*(arrays[field.name] for field in fields(Grids)))
            return cls(grids, arrays["shortest"], arrays["gold"])

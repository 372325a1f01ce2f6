"""A case, and what judging it gives. Every kind speaks in these terms."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Generic, NamedTuple, TypeVar

from scoring.errors import InputError


class Visibility(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    PRIVATE = "private"


class Pool(StrEnum):
    PUBLIC = "public"
    PRIVATE = "private"


class Tally(NamedTuple):
    right: float
    total: float

    @property
    def value(self) -> float | None:
        return self.right / self.total if self.total else None


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    data: Mapping[str, Any]
    """The question and its answer, as JSON values. Only the kind looks inside."""
    sides: Mapping[str, float]
    """The sides that this case counts toward, each with the least that its total can be."""
    groups: Mapping[str, str] = field(default_factory=dict)
    """For each facet that results are broken down by, this case's group. Shown with the verdict."""
    title: str = ""
    notes: Mapping[str, str] = field(default_factory=dict)
    """Why the case matters, by heading. Shown with the verdict, as the title is."""
    visibility: Visibility | None = None
    """None follows the atlas."""

    @property
    def metadata(self) -> "CaseMetadata":
        return CaseMetadata(self.sides, self.groups, self.visibility)

    @property
    def pool(self) -> Pool:
        return self.metadata.pool

    @property
    def side_names(self) -> list[str]:
        return sorted(name for name, least in self.sides.items() if least > 0)


class CaseMetadata(NamedTuple):
    """As much of a case as adding up needs. Many cases have the same."""

    sides: Mapping[str, float]
    groups: Mapping[str, str]
    visibility: str | None = None

    @property
    def pool(self) -> Pool:
        return Pool.PRIVATE if self.visibility == Visibility.PRIVATE else Pool.PUBLIC


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: str
    correct: bool
    sides: Mapping[str, Tally]
    flags: tuple[str, ...] = ()
    """What is counted beside the verdict and shown with it, such as a crash."""
    counters: Mapping[str, float] = field(default_factory=dict)
    """Numbers that add up over cases, from which the kind works out its other figures. Shown to all."""
    detail: str = ""
    """One sentence on what happened. Like `evidence`, it may give the case away."""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """What the submission did on this case, as JSON values."""

    def verdict_only(self) -> "Judgement":
        """Without what may give the case or the upload away."""
        return replace(self, detail="", evidence={})


class LastCase(NamedTuple):
    id: str
    judgement: Judgement


class StoppedError(InputError):
    """A refusal in mid-run. The case is kept apart from the message, because not everyone may see it."""

    def __init__(self, message: str, last_case: LastCase) -> None:
        super().__init__(message)
        self.last_case = last_case


Value = TypeVar("Value")


@dataclass(frozen=True)
class Column(Generic[Value]):
    distinct: list[Value]
    codes: list[int]
    """For each case in atlas order, where its value stands in `distinct`."""

    @classmethod
    def of(cls, values: Iterable[Value], key: Callable[[Value], Hashable]) -> "Column[Value]":
        """The first of the values with one key stands for them all."""
        places: dict[Hashable, int] = {}
        column = cls([], [])
        for value in values:
            code = places.setdefault(key(value), len(places))
            if code == len(column.distinct):
                column.distinct.append(value)
            column.codes.append(code)
        return column

    def __getitem__(self, position: int) -> Value:
        return self.distinct[self.codes[position]]

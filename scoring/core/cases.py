"""Cases and judgements, which every kind uses."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Generic, NamedTuple, TypeVar

from scoring.core.errors import InputError

TAG = "tag"
"""The facet whose groups are the cases' tags. It is the one facet in which a case can have several groups."""


class Visibility(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    PRIVATE = "private"

    @classmethod
    def read(cls, text: str) -> "Visibility | None":
        """What a table's cell states. A blank one states nothing."""
        if (word := text.strip().lower()) not in ("", *cls):
            raise InputError(f"its visibility is {word[:40]!r}, and must be one of {', '.join(cls)}")
        return cls(word) if word else None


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
    """None means the atlas's visibility."""
    tags: Sequence[str] = ()
    """The case's groups in the facet `tag`, without repeats. Shown with the verdict."""

    @property
    def metadata(self) -> "CaseMetadata":
        return CaseMetadata(self.sides, self.groups, self.visibility, self.tags)

    @property
    def pool(self) -> Pool:
        return self.metadata.pool

    @property
    def side_names(self) -> list[str]:
        return sorted(name for name, least in self.sides.items() if least > 0)


class CaseMetadata(NamedTuple):
    """The part of a case that totals need. Many cases have equal metadata."""

    sides: Mapping[str, float]
    groups: Mapping[str, str]
    visibility: str | None = None
    tags: Sequence[str] = ()

    @property
    def facets(self) -> list[str]:
        return [*self.groups, TAG] if self.tags else list(self.groups)

    @property
    def labels(self) -> dict[str, str]:
        """For display: the case's group in each of its facets, with tags joined by commas."""
        return {facet: ", ".join(self.groups_in(facet)) for facet in self.facets}

    def groups_in(self, facet: str) -> Sequence[str]:
        """The case's groups in a facet. A case that has none is in the group with the empty name."""
        return self.tags if facet == TAG and self.tags else (self.groups.get(facet, ""),)

    def in_group(self, facet: str, group: str) -> bool:
        return group in self.groups_in(facet)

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
    """Numbers that add up over cases, from which the kind works out its other figures."""
    detail: str = ""
    """One sentence on what happened. Like `evidence`, it may give the case away."""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """What the submission did on this case, as JSON values."""

    def verdict_only(self) -> "Judgement":
        """Without the detail and evidence, which may reveal the case or the submission."""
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
class Categorical(Generic[Value]):
    """One value for each case, stored as the distinct values and a code for each case."""

    distinct: list[Value]
    codes: list[int]
    """For each case in atlas order, the index of its value in `distinct`."""

    @classmethod
    def of(cls, values: Iterable[Value], key: Callable[[Value], Hashable]) -> "Categorical[Value]":
        """Values with equal keys are stored once, as the first of them."""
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

"""Cases and judgements, which every kind uses.

A kind may make them one at a time, as `Case` and `Judgement`, or as columns, as `Cases` and `Judgements`.
`of` turns the first form into the second, which is the one that scoring works on.
"""

from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

from scoring.core.columns import Categorical, Column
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
        return self.metadata.side_names


class CaseMetadata(NamedTuple):
    """The part of a case that totals need. Many cases have equal metadata."""

    sides: Mapping[str, float]
    groups: Mapping[str, str]
    visibility: str | None = None
    tags: Sequence[str] = ()

    def key(self) -> Hashable:
        return tuple(self.sides.items()), tuple(self.groups.items()), self.visibility, tuple(self.tags)

    @property
    def side_names(self) -> list[str]:
        return sorted(name for name, least in self.sides.items() if least > 0)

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


def positions_in(metadata: Categorical[CaseMetadata], pool: Pool) -> list[int]:
    return metadata.where(lambda case: case.pool is pool)


class Description(NamedTuple):
    """The part of a case that only pages need."""

    title: str
    notes: Mapping[str, str]

    def key(self) -> Hashable:
        return self.title, tuple(self.notes.items())


class Cases(Column[Case]):
    """Cases as columns of equal length."""

    def __init__(
        self,
        ids: Sequence[str],
        data: Categorical[Mapping[str, Any]],
        metadata: Categorical[CaseMetadata],
        descriptions: Categorical[Description] | None = None,
    ) -> None:
        self.ids, self.data, self.metadata = ids, data, metadata
        self.descriptions = descriptions or Categorical.repeat(Description("", {}), len(ids))

    @classmethod
    def of(cls, cases: Iterable[Case]) -> "Cases":
        if isinstance(cases, Cases):
            return cases
        cases = list(cases)
        return cls(
            [case.id for case in cases],
            Categorical.each([case.data for case in cases]),
            Categorical.of((case.metadata for case in cases), CaseMetadata.key),
            Categorical.of((Description(case.title, case.notes) for case in cases), Description.key),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Case]:
        return map(_case, self.ids, self.data, self.metadata, self.descriptions)

    def at(self, position: int) -> Case:
        return _case(
            self.ids[position], self.data[position], self.metadata[position], self.descriptions[position]
        )

    def take(self, positions: Sequence[int]) -> "Cases":
        ids = list(map(self.ids.__getitem__, positions))
        return Cases(
            ids, self.data.take(positions), self.metadata.take(positions), self.descriptions.take(positions)
        )


def _case(case_id: str, data: Mapping[str, Any], metadata: CaseMetadata, description: Description) -> Case:
    sides, groups, stated, tags = metadata
    return Case(
        case_id, data, sides, groups, *description, Visibility(stated) if stated else None, tuple(tags)
    )


class Estimate(NamedTuple):
    """One case of a regression."""

    actual: float
    predicted: float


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
    estimate: Estimate | None = None
    """If every judgement has one, it has no tallies, and each side is the R² of its cases."""

    def key(self) -> Hashable:
        """All that is counted, but the estimate."""
        return self.verdict, self.correct, self.flags, tuple(self.sides.items()), tuple(self.counters.items())

    def verdict_only(self) -> "Judgement":
        """Without the detail and evidence, which may reveal the case or the submission."""
        return replace(self, detail="", evidence={})


@dataclass(frozen=True)
class Estimated(Categorical[Judgement]):
    """A regression's outcomes. No two estimates are alike, so they are kept apart from the few verdicts."""

    actual: "array[float]"
    predicted: "array[float]"

    def __iter__(self) -> Iterator[Judgement]:
        return map(self.at, range(len(self)))

    def at(self, position: int) -> Judgement:
        each, estimate = super().at(position), Estimate(self.actual[position], self.predicted[position])
        return Judgement(each.verdict, each.correct, each.sides, each.flags, each.counters, estimate=estimate)

    def take(self, positions: Iterable[int]) -> "Estimated":
        positions = list(positions)
        actual, predicted = (
            array("d", map(each.__getitem__, positions)) for each in (self.actual, self.predicted)
        )
        return Estimated(self.distinct, super().take(positions).codes, actual, predicted)

    def merged(self, key: Callable[[Judgement], Hashable]) -> "Estimated":
        verdicts = super().merged(key)
        return replace(self, distinct=verdicts.distinct, codes=verdicts.codes)


@dataclass(frozen=True, repr=False)
class Judgements(Column[Judgement]):
    """Judgements as columns of equal length."""

    outcomes: Categorical[Judgement]
    """All that is counted. These have no detail or evidence."""
    details: Categorical[str]
    evidence: Categorical[Mapping[str, Any]]

    @classmethod
    def of(cls, judgements: Iterable[Judgement]) -> "Judgements":
        if isinstance(judgements, Judgements):
            return judgements
        details, evidence, estimates = [], [], []

        def outcome(each: Judgement) -> Hashable:
            details.append(each.detail)
            evidence.append(each.evidence)
            if each.estimate:
                estimates.append(each.estimate)
            return each.key()

        outcomes = Categorical.of(judgements, outcome).map(Judgement.verdict_only)
        if estimates and len(estimates) == len(outcomes):
            verdicts = [replace(each, estimate=None) for each in outcomes.distinct]
            outcomes = Estimated(
                verdicts, outcomes.codes, *(array("d", each) for each in zip(*estimates, strict=True))
            )
        return cls(outcomes, Categorical.of(details), Categorical.each(evidence))

    def __len__(self) -> int:
        return len(self.outcomes)

    def __iter__(self) -> Iterator[Judgement]:
        return map(in_full, self.outcomes, self.details, self.evidence)

    def at(self, position: int) -> Judgement:
        return in_full(self.outcomes[position], self.details[position], self.evidence[position])

    def take(self, positions: Sequence[int]) -> "Judgements":
        return Judgements(
            self.outcomes.take(positions), self.details.take(positions), self.evidence.take(positions)
        )


def in_full(outcome: Judgement, detail: str, evidence: Mapping[str, Any]) -> Judgement:
    counted = outcome.verdict, outcome.correct, outcome.sides, outcome.flags, outcome.counters
    return Judgement(*counted, detail, evidence, outcome.estimate)


class LastCase(NamedTuple):
    id: str
    judgement: Judgement


class StoppedError(InputError):
    """A refusal in mid-run. The case is kept apart from the message, because not everyone may see it."""

    def __init__(self, message: str, last_case: LastCase) -> None:
        super().__init__(message)
        self.last_case = last_case

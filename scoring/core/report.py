"""The report of one run. The worker stores it, the API and `minrank score --json` publish it, and
`minrank compare` reads it back.

To add a field, declare it with a default: in `_ReportHeader` for the whole run, in `PoolReport` for each
pool, or in `CaseReport` for each case. Set it in `summarise` or `pool_report` of `scoring.evaluation.score`,
or in `CaseReport.of`. Anyone who may see a run's score sees the field, unless it is marked `Internal`.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache
from math import fsum, isclose
from operator import not_
from types import MappingProxyType
from typing import Annotated, Any, Protocol, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    GetCoreSchemaHandler,
    computed_field,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from scoring.core.cases import CaseMetadata, Judgement, Pool, Tally
from scoring.core.statistics import Interval, Intervals
from scoring.core.totals import Totals
from scoring.core.usage import Usage

_T = TypeVar("_T")
_UNPUBLISHED = SkipJsonSchema()  # type: ignore[type-arg]
Internal = Annotated[_T, _UNPUBLISHED]
"""A field of `_ReportHeader` or `PoolReport` that is stored, but left out of `public_json`."""
_Count = Annotated[int | float, AfterValidator(lambda n: int(n) if n == int(n) else n)]
"""Whole numbers are written without a decimal point."""


class _Describes(Protocol):
    """What a report needs of a kind."""

    def metrics(self, totals: Totals) -> dict[str, Any]: ...
    def answer_as_read(self, judgement: Judgement) -> Any: ...


class _Model(BaseModel, frozen=True, allow_inf_nan=False, json_schema_serialization_defaults_required=True):
    pass


class TallyReport(_Model, frozen=True, title="Tally"):
    right: _Count
    total: _Count

    @model_validator(mode="after")
    def _is_a_share(self) -> Self:
        if self.right > self.total:
            raise ValueError("right is more than total")
        if self.right < 0 or self.total <= 0:
            raise ValueError("right must be 0 or more, and total more than 0")
        return self

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        """The OpenAPI document calls it by its title, after which generated clients name their classes."""
        schema: Any = handler(source)
        return schema | {"ref": cls.model_config["title"]} if "ref" in schema else schema


@lru_cache(maxsize=1024)
def _tally_report(right: float, total: float) -> TallyReport:
    """Most cases have one of a few, and can share it."""
    return TallyReport(right=right, total=total)


class Side(TallyReport, frozen=True, title="Side"):
    @computed_field  # type: ignore[prop-decorator]
    @property
    def value(self) -> float:
        return self.right / self.total


class EstimateReport(_Model, frozen=True, title="Estimate"):
    side: str
    actual: float
    predicted: Annotated[float, Field(description="What was scored, which is the worst if it has no answer.")]


class CaseReport(_Model, frozen=True):
    id: str
    verdict: str
    correct: bool
    flags: list[str] = []
    sides: dict[str, TallyReport] = {}
    detail: Annotated[str, BeforeValidator(lambda text: "" if text is None else text)] = ""
    groups: Annotated[
        dict[str, str], Field(exclude_if=not_, description="Its group in each facet. Commas join its tags.")
    ] = {}
    answer: Annotated[
        Any,
        Field(
            exclude_if=lambda answer: answer is None,
            description="The answer as it was read, for those who may see the case and the submission.",
        ),
    ] = None
    estimate: Annotated[
        EstimateReport | None, Field(exclude_if=not_, description="In a regression, for the same readers.")
    ] = None
    fingerprint: Annotated[
        str, Field(exclude_if=not_, description="Of its content, for those who may see that. Not of its id.")
    ] = ""

    @classmethod
    def of(
        cls,
        case_id: str,
        case: CaseMetadata,
        judgement: Judgement,
        sides: Container[str],
        kind: _Describes,
        fingerprint: str = "",
    ) -> Self:
        """A judgement that has no evidence gives no answer, and no estimate, which tells the right one."""
        estimate = judgement.estimate if judgement.evidence else None
        return cls(
            id=case_id,
            verdict=judgement.verdict,
            correct=judgement.correct,
            flags=list(judgement.flags),
            sides={
                name: _tally_report(right, total)
                for name, (right, total) in judgement.sides.items()
                if total and name in sides
            },
            detail=judgement.detail,
            groups=case.labels,
            answer=kind.answer_as_read(judgement) if judgement.evidence else None,
            estimate=EstimateReport(side=case.side_names[0], **estimate._asdict()) if estimate else None,
            fingerprint=fingerprint,
        )

    def outcome(self) -> Judgement:
        """What is counted of its judgement, apart from the counters, which a report lacks."""
        sides = {name: Tally(each.right, each.total) for name, each in self.sides.items()}
        return Judgement(self.verdict, self.correct, sides, tuple(self.flags))


class PoolReport(_Model, frozen=True):
    """The results on the public cases, or on the private ones."""

    score: Annotated[float, Field(ge=0, le=1)]
    sides: Annotated[dict[str, Side], Field(min_length=1)]
    intervals: Intervals = Field(default_factory=lambda: Intervals(score=Interval(0, 1), sides={}))
    metrics: dict[str, Any] = {}
    cases: list[CaseReport] = []
    withheld: Annotated[
        int, Field(ge=0, exclude_if=not_, description="Closed cases that count, but that `cases` lacks.")
    ] = 0
    tiebreak: Internal[float] = 0
    totals: Internal[Totals] = Totals(cases=0, correct=0, notable=0, sides={}, counts={}, counters={})

    @property
    def cases_add_up(self) -> bool:
        """Whether the cases' tallies sum to the sides'. A kind may omit a tally where nothing was right."""
        found = tallies_by_side(self.cases)
        return all(
            isclose(fsum(each.total for each in found[name]), side.total) for name, side in self.sides.items()
        )


def tallies_by_side(cases: Iterable[CaseReport]) -> defaultdict[str, list[TallyReport]]:
    found = defaultdict(list)
    for case in cases:
        for name, tally in case.sides.items():
            found[name].append(tally)
    return found


class _ReportHeader(_Model, frozen=True):
    """What holds for both pools. It is a class of its own so that these fields come first in the JSON."""

    kind: str = ""
    revision: Annotated[str, Field(description="Of the scorer. Scores compare only within one.")] = "1"
    digest: str
    track: str
    isolated: Annotated[bool | None, Field(description="Null when no program ran.")] = None
    self_reported: Annotated[bool, Field(exclude_if=not_)] = False
    nondeterministic: Annotated[
        bool, Field(exclude_if=not_, description="A public case got another verdict when it was run again.")
    ] = False
    rules: Annotated[dict[str, str], Field(exclude_if=not_)] = {}
    usage: Annotated[Usage | None, Field(exclude_if=not_)] = None
    read_as: Internal[str] = ""
    """How the submission was understood. It may quote the file, so it is for the owner."""
    hints: Internal[list[str]] = []
    """What probably caused wrong verdicts, and how to mend it. They may quote it too."""
    warning: Internal[str] = ""
    """A problem that was met in reading the file. It too is for the owner."""
    entry_name: Internal[str] = ""
    cases_reused: Internal[int] = 0
    """The number of judgements that were taken from an earlier version."""


class Report(PoolReport, _ReportHeader, frozen=True):
    """The results on the public cases, with those on the private ones under `private`."""

    private: Annotated[PoolReport | None, Field(exclude_if=not_)] = None

    def pool(self, pool: Pool) -> PoolReport:
        """The public results stand in where there are no private cases."""
        return self.private if self.private and pool is Pool.PRIVATE else self

    def with_cases(
        self,
        kind: _Describes,
        judged: Mapping[Pool, Iterable[tuple[str, CaseMetadata, Judgement]]],
        fingerprints: Mapping[str, str] = MappingProxyType({}),
    ) -> Self:
        """Adds `metrics` and `cases`, which are not stored. A pool that is not in `judged` is left out."""

        def details(pool: Pool) -> dict[str, Any]:
            result = self.pool(pool)
            cases = [
                CaseReport.of(id_, case, each, result.sides, kind, fingerprints.get(id_, ""))
                for id_, case, each in judged[pool]
            ]
            withheld = result.totals.cases - len(cases)
            return {"metrics": kind.metrics(result.totals), "cases": cases, "withheld": withheld}

        shown = self.private if Pool.PRIVATE in judged else None
        private = shown and shown.model_copy(update=details(Pool.PRIVATE))
        return self.model_copy(update={**details(Pool.PUBLIC), "private": private})

    def public_json(self) -> dict[str, Any]:
        """As JSON values, without the internal fields."""
        fields = Report.model_fields.items()
        internal = {name: True for name, field in fields if _UNPUBLISHED in field.metadata}
        return self.model_dump(mode="json", exclude={**internal, "private": internal})

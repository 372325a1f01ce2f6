"""Adds judgements up, over a set of cases and over each of its groups."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from math import isfinite
from typing import Any, NamedTuple

from pydantic import BaseModel

from scoring.core.cases import CaseMetadata, Estimated, Judgement, Tally
from scoring.core.columns import Categorical
from scoring.core.errors import InputError

_Exact = int | Fraction
AVERAGED = "averaged_samples"
"""The counter that says of how many samples a judgement's tallies are the mean."""
SQUARED_ERROR, ABSOLUTE_ERROR = "squared_error", "absolute_error"
"""The counters that the totals of a regression have."""


class Judged(NamedTuple):
    """A number of cases with equal metadata and equal judgements."""

    case: CaseMetadata
    judgement: Judgement
    times: int = 1
    estimates: Any = None
    """In a regression, these cases' actual and predicted values, as an array of two rows."""

    def tally(self, side: str) -> Tally:
        """The tally of one such case. Its total is at least the minimum that the case states."""
        right, total = self.judgement.sides.get(side, (0, 0))
        if not (isfinite(total) and 0 <= right <= total):
            raise InputError(f"Judging gave no usable number for {side}, so there is no score.")
        return Tally(right, max(total, self.case.sides.get(side, 0)))


class Totals(BaseModel, frozen=True):
    cases: int
    correct: int
    notable: int
    """Cases that were wrong or have a flag."""
    sides: dict[str, Tally]
    """Only the sides that these cases have."""
    counts: dict[str, int]
    """Cases by verdict and by flag."""
    counters: dict[str, float]

    @property
    def wrong(self) -> int:
        return self.cases - self.correct

    @property
    def values(self) -> dict[str, float]:
        return {name: tally.right / tally.total for name, tally in self.sides.items()}

    @property
    def score(self) -> float:
        return min(self.values.values())

    @property
    def weakest(self) -> list[str]:
        """The sides that set the score. There are none when it is perfect."""
        score = self.score
        return [name for name, value in self.values.items() if value == score < 1]

    def share(self, side: str | None) -> Tally:
        """One side's tally, or for None the cases that were right."""
        return Tally(self.correct, self.cases) if side is None else self.sides.get(side, Tally(0, 0))


Breakdowns = dict[str, dict[str, Totals]]
"""Totals by facet, then by group. The cases that are in no group of a facet are under the empty name."""


def pair_up(metadata: Categorical[CaseMetadata], outcomes: Categorical[Judgement]) -> list[Judged]:
    if isinstance(outcomes, Estimated):
        return _pair_up_estimates(metadata, outcomes)
    pairs = Counter(zip(metadata.codes, outcomes.codes, strict=True))
    return [Judged(metadata.distinct[p], outcomes.distinct[o], times) for (p, o), times in pairs.items()]


def _pair_up_estimates(metadata: Categorical[CaseMetadata], outcomes: Estimated) -> list[Judged]:
    import numpy as np

    from scoring.core.regression import by_code

    width = len(outcomes.distinct)
    codes = np.fromiter(metadata.codes, np.int64) * width + np.fromiter(outcomes.codes, np.int64)
    return [
        Judged(metadata.distinct[code // width], outcomes.distinct[code % width], some.shape[1], some)
        for code, some in by_code(codes, np.array([outcomes.actual, outcomes.predicted]))
    ]


def estimates_by_side(judged: Sequence[Judged]) -> dict[str, Any]:
    """Empty unless it is a regression."""
    if not judged or judged[0].estimates is None:
        return {}
    from scoring.core.regression import joined

    parts = defaultdict(list)
    for each in judged:
        for side in each.case.side_names:
            parts[side].append(each.estimates)
    return {side: joined(some) for side, some in parts.items()}


def add_up(judged: Sequence[Judged]) -> Totals:
    """The cases decide which sides there are and the least of each total, so no judgement can drop one."""
    names = dict.fromkeys(name for each in judged for name, least in each.case.sides.items() if least > 0)
    rights: defaultdict[str, _Exact] = defaultdict(int)
    totals: defaultdict[str, _Exact] = defaultdict(int)
    counters: defaultdict[str, _Exact] = defaultdict(int)
    counts: Counter[str] = Counter()
    for each in judged:
        case, judgement, times, _ = each
        samples = int(judgement.counters.get(AVERAGED, 0))
        for name in names.keys() & {*case.sides, *judgement.sides}:
            right, total = each.tally(name)
            rights[name] += _exact(right, samples) * times
            totals[name] += _exact(total, samples) * times
        for name in (judgement.verdict, *judgement.flags):
            counts[name] += times
        for name, value in judgement.counters.items():
            if not isfinite(value):
                raise InputError(f"Judging gave no usable number for {name}, so there is no score.")
            counters[name] += _exact(value) * times
    if by_side := estimates_by_side(judged):
        from scoring.core.regression import error_sums, joined, r_squared

        rights |= {side: Fraction(r_squared(some)) * totals[side] for side, some in by_side.items()}
        sums = error_sums(joined([each.estimates for each in judged]))
        counters[SQUARED_ERROR], counters[ABSOLUTE_ERROR] = map(Fraction, sums)
    return Totals(
        cases=sum(each.times for each in judged),
        correct=sum(each.times for each in judged if each.judgement.correct),
        notable=sum(each.times for each in judged if each.judgement.flags or not each.judgement.correct),
        sides={name: Tally(float(rights[name]), float(totals[name])) for name in names},
        counts=counts,
        counters={name: float(value) for name, value in counters.items()},
    )


def _exact(number: float, samples: int = 0) -> _Exact:
    """Sums are rounded only at the end, so neither the order nor the grouping of cases can matter.

    A mean of samples, such as 1/3, is taken for that fraction, so that equal scores tie.
    """
    if (whole := int(number)) == number:
        return whole
    return Fraction(number).limit_denominator(samples) if samples else Fraction(number)


def break_down(judged: Sequence[Judged]) -> Breakdowns:
    members: dict[str, defaultdict[str, list[Judged]]] = {
        facet: defaultdict(list) for each in judged for facet in each.case.facets
    }
    for each in judged:
        for facet, groups in members.items():
            for group in each.case.groups_in(facet):
                groups[group].append(each)
    return {
        facet: {group: add_up(some) for group, some in groups.items()} for facet, groups in members.items()
    }

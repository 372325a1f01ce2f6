"""Confidence intervals for sides and scores, and the paired test between two submissions.

Cases are treated as independent draws. The bootstrap is the Bayesian one, which gives each case a random
weight. It adds pseudo-cases at the extremes, or a few cases that all agree would seem to leave no doubt.
A pseudo-case has the mean size of the cases, weighted by size.
NumPy is imported only when it is needed, since that takes longer than scoring a small verifier.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import sqrt
from statistics import NormalDist
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from pydantic import BaseModel, WithJsonSchema

from scoring.core.cases import Tally
from scoring.core.totals import Judged, estimates_by_side

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Array = NDArray[Any]

ALPHA = 0.05
_DRAWS, _WEIGHTS_AT_ONCE = 4000, 1 << 21
_ROUNDING = 1e-12


class Interval(NamedTuple):
    low: float
    high: float


_Bounds = Annotated[Interval, WithJsonSchema({"type": "array", "items": {"type": "number"}})]


class Intervals(BaseModel, frozen=True):
    """Low and high, at 95%."""

    score: _Bounds
    sides: dict[str, _Bounds]


def intervals(judged: Sequence[Judged], sides: Sequence[str]) -> Intervals:
    """95% intervals. The lowest of several noisy sides is biased low, so the score's upper tail is wider."""
    tails = (ALPHA / 2, 1 - ALPHA / 2, 1 - ALPHA / max(2, len(sides)))
    by_side: dict[str, Counter[Tally]] = {side: Counter() for side in sides}
    for each in judged:
        for side in by_side.keys() & {*each.case.sides, *each.judgement.sides}:
            if (tally := each.tally(side)).total:
                by_side[side][tally] += each.times
    bounds, estimates = {}, estimates_by_side(judged)
    for side, tallies in by_side.items():
        if estimates:
            from scoring.core import regression

            bounds[side] = regression.bounds(estimates[side], tails)
        else:
            counted_plainly = tallies.keys() <= {Tally(0, 1), Tally(1, 1)}
            bounds[side] = (_wilson if counted_plainly else _bootstrap)(tallies, tails)
    score = Interval(min(low for low, _, _ in bounds.values()), min(top for _, _, top in bounds.values()))
    return Intervals(
        score=score, sides={side: Interval(low, high) for side, (low, high, _) in bounds.items()}
    )


def _wilson(tallies: Counter[Tally], tails: Sequence[float]) -> list[float]:
    right, count = tallies[Tally(1, 1)], tallies.total()

    def bound(z: float) -> float:
        if right == (count if z > 0 else 0):
            return right / count
        return (right + z * z / 2 + z * sqrt(right * (count - right) / count + z * z / 4)) / (count + z * z)

    return [bound(NormalDist().inv_cdf(tail)) for tail in tails]


def _bootstrap(tallies: Counter[Tally], tails: Sequence[float]) -> list[float]:
    import numpy as np

    # Sorted, so that the order of the cases cannot matter.
    seen, counts = map(np.array, zip(*sorted(tallies.items()), strict=True))
    right, total = counts @ (seen := seen.astype(float))
    size = float(counts @ seen[:, 1] ** 2 / total)
    # Half a case all wrong and half a case all right, which for plain counts is Jeffreys's interval.
    rows, counts = np.vstack([seen, (0, size), (size, size)]), np.append(counts, (0.5, 0.5))
    found = np.quantile(_ratio(_weighted(lambda weights: weights @ rows, counts)), tails).tolist()
    return [
        (min if tail < 0.5 else max)(at, float(right / total)) for at, tail in zip(found, tails, strict=True)
    ]


Paired = tuple[tuple[int, Tally, Tally], ...]
"""One case: in order, the number of each side that it counts toward, with both submissions' tallies there."""


class _Cells(NamedTuple):
    """A table of distinct cases by sides, without its empty cells, which are most where sides are classes."""

    cases: "Array"
    sides: "Array"
    values: "Array"

    def only(self, chosen: "Array") -> "_Cells":
        return _Cells(*(column[chosen] for column in self))

    def adder(self) -> Callable[["Array"], "Array"]:
        """Takes a weight for each case, or rows of them, to the weighted sum on each side that has a cell."""
        import numpy as np

        ordered = self.only(np.argsort(self.sides, kind="stable"))
        starts = np.flatnonzero(np.diff(ordered.sides)) + 1
        sides = list(zip(np.split(ordered.cases, starts), np.split(ordered.values, starts), strict=True))
        return lambda weights: np.stack(
            [np.tensordot(weights.take(cases, axis=-1), values, 1) for cases, values in sides], axis=-2
        )


def paired_p_value(pairs: Mapping[Paired, int]) -> float:
    """The two-sided p-value of the gap between two scores on the same cases, which `pairs` counts.

    The leader is truly ahead only if each of its sides is above some side of the other, and that is what is
    tested. To resample the two scores themselves would count it against an entry that several of its sides
    are level.
    """
    import numpy as np

    if not any(pairs):
        return 1.0
    seen, counts = _cells(pairs)
    add = seen.adder()
    totals = add(counts)
    values = _ratio(totals)
    first, second = values.min(axis=1)
    if abs(first - second) < _ROUNDING:
        return 1.0
    if first < second:
        return paired_p_value({tuple((at, b, a) for at, a, b in pair): n for pair, n in pairs.items()})
    sums = _weighted(add, counts)
    sizes = seen._replace(values=seen.values**2).adder()(counts)[..., 1] / totals[..., 1]
    # Half a case that goes against the gap: wrong on each of the leader's sides, and right on the other's.
    pseudo = np.random.default_rng(1).gamma(0.5, size=sums.shape[:-1]) * sizes
    leader = sums[:, 0, :, 0] / (sums[:, 0, :, 1] + pseudo[:, 0])
    other = _ratio(sums[:, 1] + pseudo[:, 1, :, None])
    swapped, weakest = _tails_by_swapping(seen, counts, totals), values[1].argmin()
    # Each side that could be the other's weakest is one more chance of a small tail, so correct for them.
    could_be_weakest = _share(_ratio(sums[:, 1]) <= other[:, [weakest]])
    chances = (could_be_weakest > ALPHA / 10).sum()
    # A side's tail against the other's weakest bounds its least one, so few need be tried against all.
    bounds = _share(leader <= other[:, [weakest]])
    bounds[weakest] = swapped[weakest]
    against_mean = _tails_against_mean(seen, counts, totals, could_be_weakest > ALPHA / 100)
    bounds, worst = np.minimum(np.minimum(chances * bounds, against_mean), 0.5), 0.0
    for side in np.argsort(-bounds):
        if bounds[side] <= worst:
            break
        tails = _share(leader[:, [side]] <= other)
        tails[side] = swapped[side]
        worst = max(worst, min(bounds[side], chances * tails.min()))
    return float(2 * worst)


def _cells(pairs: Mapping[Paired, int]) -> tuple[_Cells, "Array"]:
    """With each distinct case's count. They are sorted, so that the order of the cases cannot matter."""
    import numpy as np

    def row(pair: Paired, entry: int) -> list[tuple[int, Tally]]:
        return [(-side, tallies[entry]) for side, *tallies in pair if any(tallies[entry])]

    ordered = sorted(pairs, key=lambda pair: (row(pair, 0), row(pair, 1)))
    cells = ((case, side, tallies) for case, pair in enumerate(ordered) for side, *tallies in pair)
    cases, sides, values = zip(*cells, strict=True)
    seen = _Cells(np.array(cases), np.unique(sides, return_inverse=True)[1], np.array(values, float))
    return seen, np.array([pairs[pair] for pair in ordered])


def _tails_against_mean(seen: _Cells, counts: "Array", totals: "Array", weak: "Array") -> "Array":
    """Tests each of the first entry's sides against the mean of the second's `weak` sides.

    That mean is no lower than the second's score, and is much less noisy than any one side. The test flips
    the sign of each case's part in the gap, so it needs sides that share cases. It gives 1 for a side that
    half the cases or fewer count toward.
    """
    import numpy as np

    tails, counting = np.ones(len(weak)), seen._replace(values=seen.values > 0).adder()(counts)[..., 1]
    common = (2 * counting > counts.sum()).all(axis=0)
    if (weak := weak[common]).sum() < 2:
        return tails
    seen, sums = seen.only(common[seen.sides]), totals[:, common]
    parts = np.zeros((len(counts), *sums.shape))
    parts[seen.cases, :, common.cumsum()[seen.sides] - 1] = seen.values
    parts /= sums[..., 1:]
    steps = parts[:, 0] - parts[:, 1, weak].mean(axis=1, keepdims=True)
    # A case may weigh more on one side than on another. Measuring from the midpoint takes that out.
    midpoint = (_ratio(sums[0]) + _ratio(sums[1, weak]).mean()) / 2
    gaps = steps[..., 0] - midpoint * steps[..., 1]
    tails[common] = _share(_sum_of_random_half(lambda weights: weights @ gaps, counts) <= _ROUNDING)
    return tails


def _tails_by_swapping(seen: _Cells, counts: "Array", totals: "Array") -> "Array":
    """For each side, how often the first entry leads by as much if each case is swapped at random."""
    import numpy as np

    steps = seen._replace(values=seen.values[:, 1] - seen.values[:, 0])
    steps = steps.only(np.count_nonzero(steps.values, axis=1) > 0)
    (differ, cases), sides = np.unique(steps.cases, return_inverse=True), np.unique(steps.sides)
    moved = _sum_of_random_half(steps._replace(cases=cases).adder(), counts[differ])
    (first, second), tails = totals[:, sides], np.ones(totals.shape[1])
    gaps = _ratio(first + moved) - _ratio(second - moved)
    tails[sides] = _share(gaps >= _ratio(first) - _ratio(second) - _ROUNDING)
    return tails


def _sum_of_random_half(add: Callable[["Array"], "Array"], counts: "Array") -> "Array":
    """For each draw, the sum over the cases that a fair coin picks."""
    # Plain counts differ in few ways, so more draws cost little.
    draws = max(_DRAWS, 20 * _DRAWS // len(counts))
    return _sums(add, len(counts), lambda random, shape: random.binomial(counts, 0.5, shape), draws)


def _ratio(tallies: "Array") -> "Array":
    return tallies[..., 0] / tallies[..., 1]


def _share(happened: "Array") -> "Array":
    """The share of draws in which an event happened. One success is added, so the share is never 0."""
    share: Array = (happened.sum(axis=0) + 1) / (len(happened) + 1)
    return share


def _weighted(add: Callable[["Array"], "Array"], counts: "Array") -> "Array":
    """Bootstrap sums. Identical cases share one gamma draw, which is the sum of their weights."""
    return _sums(add, len(counts), lambda random, shape: random.gamma(counts, size=shape), _DRAWS)


def _sums(
    add: Callable[["Array"], "Array"],
    cases: int,
    weights: Callable[["np.random.Generator", tuple[int, int]], "Array"],
    draws: int,
) -> "Array":
    """What `add` makes of each draw's weights. They are drawn in batches to bound memory."""
    import numpy as np

    random, step = np.random.default_rng(0), max(1, _WEIGHTS_AT_ONCE // cases)
    batches = (min(step, draws - first) for first in range(0, draws, step))
    return np.concatenate([add(weights(random, (size, cases))) for size in batches])

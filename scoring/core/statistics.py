"""Confidence intervals for sides and scores, and the paired test between two submissions.

Cases are treated as independent draws. The bootstrap is the Bayesian one, which gives each case a random
weight. It adds pseudo-cases at the extremes, or a few cases that all agree would seem to leave no doubt.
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

    seen, counts = _arrays(tallies)
    right, total = counts @ seen
    size = float(_typical_size(seen, counts))
    # Half a case all wrong and half a case all right, which for plain counts is Jeffreys's interval.
    rows = np.vstack([seen, (0, size), (size, size)])
    found = np.quantile(_ratio(_weighted(rows, np.append(counts, (0.5, 0.5)))), tails).tolist()
    return [
        (min if tail < 0.5 else max)(at, float(right / total)) for at, tail in zip(found, tails, strict=True)
    ]


def paired_p_value(pairs: Mapping[tuple[tuple[Tally, ...], tuple[Tally, ...]], int]) -> float:
    """The two-sided p-value of the gap between two scores on the same cases.

    `pairs` counts the cases by both submissions' tallies for each side. The leader is truly ahead only if
    each of its sides is above some side of the other, and that is what is tested. To resample the two scores
    themselves would count it against an entry that several of its sides are level.
    """
    import numpy as np

    if not pairs:
        return 1.0
    seen, counts = _arrays(pairs)
    values = _ratio(np.tensordot(counts, seen, 1))
    first, second = values.min(axis=1)
    if abs(first - second) < _ROUNDING:
        return 1.0
    if first < second:
        return paired_p_value({(after, before): times for (before, after), times in pairs.items()})
    sums, sizes = _weighted(seen, counts), _typical_size(seen, counts)
    # Half a case that goes against the gap: wrong on each of the leader's sides, and right on the other's.
    pseudo = np.random.default_rng(1).gamma(0.5, size=sums.shape[:-1]) * sizes
    leader = sums[:, 0, :, 0] / (sums[:, 0, :, 1] + pseudo[:, 0])
    other = _ratio(sums[:, 1] + pseudo[:, 1, :, None])
    tails = np.array([_share(side[:, None] <= other) for side in leader.T])
    np.fill_diagonal(tails, _tails_by_swapping(seen, counts))
    # Each side that could be the other's weakest is one more chance of a small tail, so correct for them.
    could_be_weakest = _share(_ratio(sums[:, 1]) <= other[:, [values[1].argmin()]])
    best = (could_be_weakest > ALPHA / 10).sum() * tails.min(axis=1)
    best = np.minimum(best, _tails_against_mean(seen, counts, could_be_weakest > ALPHA / 100))
    return min(1.0, float(2 * best.max()))


def _tails_against_mean(seen: "Array", counts: "Array", weak: "Array") -> "Array":
    """Tests each of the first entry's sides against the mean of the second's `weak` sides.

    That mean is no lower than the second's score, and is much less noisy than any one side. The test flips
    the sign of each case's part in the gap, so it needs sides that share cases. It gives 1 for a side that
    half the cases or fewer count toward.
    """
    import numpy as np

    common = (2 * np.tensordot(counts, seen[..., 1] > 0, 1) > counts.sum()).all(axis=0)
    if (weak := weak & common).sum() < 2:
        return np.ones(len(weak))
    sums = np.tensordot(counts, seen, 1)
    parts = seen / sums[..., 1:]
    steps = parts[:, 0] - parts[:, 1, weak].mean(axis=1, keepdims=True)
    # A case may weigh more on one side than on another. Measuring from the midpoint takes that out.
    midpoint = (_ratio(sums[0]) + _ratio(sums[1, weak]).mean()) / 2
    gaps = steps[..., 0] - midpoint * steps[..., 1]
    flipped = _sum_of_random_half(gaps, counts)
    return np.where(common, _share(flipped <= _ROUNDING), 1)


def _tails_by_swapping(seen: "Array", counts: "Array") -> "Array":
    """For each side, how often the first entry leads by as much if each case is swapped at random."""
    import numpy as np

    first, second = np.tensordot(counts, seen, 1)
    differ = (seen[:, 0] != seen[:, 1]).any(axis=(1, 2))
    moved = _sum_of_random_half(seen[differ, 1] - seen[differ, 0], counts[differ])
    gaps = _ratio(first + moved) - _ratio(second - moved)
    return _share(gaps >= _ratio(first) - _ratio(second) - _ROUNDING)


def _sum_of_random_half(steps: "Array", counts: "Array") -> "Array":
    """For each draw, the sum of the steps of the cases that a fair coin picks."""
    # Plain counts differ in few ways, so more draws cost little.
    draws = max(_DRAWS, 20 * _DRAWS // len(steps))
    return _sums(steps, lambda random, shape: random.binomial(counts, 0.5, shape), draws)


def _arrays(counted: Mapping[Any, int]) -> tuple["Array", "Array"]:
    """The distinct tallies and their counts, sorted so that the order of the cases cannot matter."""
    import numpy as np

    seen, counts = zip(*sorted(counted.items()), strict=True)
    return np.array(seen, float), np.array(counts)


def _typical_size(seen: "Array", counts: "Array") -> "Array":
    """The size of a pseudo-case: the mean size of the cases, weighted by size."""
    import numpy as np

    size: Array = np.tensordot(counts, seen[..., 1] ** 2, 1) / np.tensordot(counts, seen[..., 1], 1)
    return size


def _ratio(tallies: "Array") -> "Array":
    return tallies[..., 0] / tallies[..., 1]


def _share(happened: "Array") -> "Array":
    """The share of draws in which an event happened. One success is added, so the share is never 0."""
    share: Array = (happened.sum(axis=0) + 1) / (len(happened) + 1)
    return share


def _weighted(seen: "Array", counts: "Array") -> "Array":
    """Bootstrap sums. Identical cases share one gamma draw, which is the sum of their weights."""
    return _sums(seen, lambda random, shape: random.gamma(counts, size=shape), _DRAWS)


def _sums(
    seen: "Array", weights: Callable[["np.random.Generator", tuple[int, int]], "Array"], draws: int
) -> "Array":
    """The weighted sum of `seen` for each draw. Weights are drawn in batches to bound memory."""
    import numpy as np

    random, step = np.random.default_rng(0), max(1, _WEIGHTS_AT_ONCE // len(seen))
    batches = (min(step, draws - first) for first in range(0, draws, step))
    return np.concatenate([np.tensordot(weights(random, (size, len(seen))), seen, 1) for size in batches])

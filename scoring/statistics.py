"""How far a figure could be from what endlessly many cases of the same sort would give.

The cases are taken for independent draws. The bootstrap is the Bayesian one, which gives each case a random
weight. It adds imagined cases at the extremes, or a few cases that all agree would seem to leave no doubt.
NumPy is imported only when it is needed, since that takes longer than scoring a small verifier.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import sqrt
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple

from scoring.cases import Tally
from scoring.totals import Judged

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DOUBT = 0.05
_DRAWS, _WEIGHTS_AT_ONCE = 4000, 1 << 21


class Interval(NamedTuple):
    low: float
    high: float


class Intervals(NamedTuple):
    score: Interval
    sides: dict[str, Interval]


def intervals(judged: Sequence[Judged], sides: Sequence[str]) -> Intervals:
    """At 95%. The score is too high only if every side is, but too low if any one is, hence its wider top."""
    tails = (DOUBT / 2, 1 - DOUBT / 2, 1 - DOUBT / max(2, len(sides)))
    bounds = {}
    for side in sides:
        tallies: Counter[Tally] = Counter()
        for each in judged:
            if (tally := each.tally(side)).total:
                tallies[tally] += each.times
        counted_plainly = tallies.keys() <= {Tally(0, 1), Tally(1, 1)}
        bounds[side] = (_wilson if counted_plainly else _bootstrap)(tallies, tails)
    score = Interval(min(low for low, _, _ in bounds.values()), min(top for _, _, top in bounds.values()))
    return Intervals(score, {side: Interval(low, high) for side, (low, high, _) in bounds.items()})


def _wilson(tallies: Counter[Tally], tails: Sequence[float]) -> list[float]:
    right, count = tallies[Tally(1, 1)], tallies.total()

    def bound(z: float) -> float:
        if right == (count if z > 0 else 0):
            return right / count
        return (right + z * z / 2 + z * sqrt(right * (count - right) / count + z * z / 4)) / (count + z * z)

    return [bound(NormalDist().inv_cdf(tail)) for tail in tails]


def _bootstrap(tallies: Counter[Tally], tails: Sequence[float]) -> list[float]:
    import numpy as np

    seen, counts = map(np.array, zip(*sorted(tallies.items()), strict=True))
    right, total = counts @ seen
    size = total / counts.sum()
    # Half a case all wrong and half a case all right, which for plain counts is Jeffreys's interval.
    rows = np.vstack([seen, (0, size), (size, size)])
    sums = np.vstack([weights @ rows for weights in _weights([*counts, 0.5, 0.5])])
    found = np.quantile(sums[:, 0] / sums[:, 1], tails).tolist()
    return [
        (min if tail < 0.5 else max)(at, float(right / total)) for at, tail in zip(found, tails, strict=True)
    ]


def chance_of_gap(pairs: Mapping[tuple[tuple[Tally, ...], tuple[Tally, ...]], int]) -> float:
    """The two-sided p-value of the gap between two scores on the same cases.

    `pairs` counts the cases by both submissions' tallies for each side. Each side gains one imagined case
    that goes against the gap. With one side that counts 0 or 1, this is McNemar's exact test.
    """
    import numpy as np

    seen, counts = map(np.array, zip(*sorted(pairs.items()), strict=True))
    sides = seen.shape[2]
    totals = seen[..., 1].max(axis=1)
    sizes = (counts @ totals) / (counts @ (totals > 0))
    tails = []
    for ahead in (0, 1):
        imagined = np.zeros((sides, 2, sides, 2))
        imagined[:, :, :, 1] = np.diag(sizes)[:, None]
        imagined[:, 1 - ahead, :, 0] = np.diag(sizes)
        rows = np.concatenate([seen, imagined]).reshape(len(seen) + sides, -1)
        sums = np.vstack([weights @ rows for weights in _weights([*counts, *[1] * sides])])
        sums = sums.reshape(-1, 2, sides, 2)
        scores = (sums[..., 0] / sums[..., 1]).min(axis=2)
        tails.append(((scores[:, ahead] <= scores[:, 1 - ahead] + 1e-12).sum() + 1) / (_DRAWS + 1))
    return min(1.0, 2 * float(min(tails)))


def _weights(counts: Sequence[float]) -> Iterator["NDArray[np.float64]"]:
    """A row for each draw, in batches. Cases that are alike get the sum of their weights at one go."""
    import numpy as np

    random, step = np.random.default_rng(0), max(1, _WEIGHTS_AT_ONCE // len(counts))
    for first in range(0, _DRAWS, step):
        yield random.gamma(counts, size=(min(step, _DRAWS - first), len(counts)))

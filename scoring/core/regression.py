"""R², its interval and its paired test, for judgements that hold an `Estimate`.

R² does not add up over cases, since it measures from their mean. So it is worked out from arrays of two rows,
the actual and the predicted values. Sums are exact, so the order of the cases cannot matter.
"""

from collections.abc import Iterator, Sequence
from math import exp, fsum, sqrt
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_FEWEST_FOR_AN_INTERVAL = 5


def by_code(codes: Array, estimates: Array) -> Iterator[tuple[int, Array]]:
    """Each code that occurs, with the estimates of its cases."""
    order = np.argsort(codes, kind="stable")
    found, starts = np.unique(codes[order], return_index=True)
    return zip(found.tolist(), np.split(estimates[:, order], starts[1:], axis=1), strict=True)


def joined(parts: Sequence[Array]) -> Array:
    return np.concatenate(parts, axis=1)


def _sum(values: Array) -> float:
    return fsum(np.ascontiguousarray(values).data)


def _squares(estimates: Array) -> tuple[Array, Array]:
    """Each case's squared error, and its squared distance from the mean."""
    actual, predicted = estimates
    shifted = actual - actual.min()  # Exact for a large offset, as the mean itself would not be.
    return (actual - predicted) ** 2, (shifted - _sum(shifted) / len(shifted)) ** 2


def error_sums(estimates: Array) -> tuple[float, float]:
    """Of the squared errors, and of the absolute ones."""
    errors = abs(estimates[0] - estimates[1])
    return _sum(errors**2), _sum(errors)


def r_squared(estimates: Array) -> float:
    """Floored at 0. Where all the actual values are equal, it is 1 only if there is no error."""
    missed, spread = map(_sum, _squares(estimates))
    return 1 - missed / spread if missed < spread else float(not missed)


def bounds(estimates: Array, tails: Sequence[float]) -> list[float]:
    """By the jackknife of log(1 - R²), which is far closer to normal than R² is."""
    errors, distances = _squares(estimates)
    missed, spread, count = _sum(errors), _sum(distances), len(errors)
    if count < _FEWEST_FOR_AN_INTERVAL or not spread:
        return [float(tail > 0.5) for tail in tails]
    quantiles = list(map(NormalDist().inv_cdf, tails))
    if not missed:  # As Wilson's interval has it for cases that are all right.
        return [1 if z > 0 else count / (count + z * z) for z in quantiles]
    most = 1 - 1 / count
    without = np.log1p(-np.minimum(errors / missed, most)) - np.log1p(
        -np.minimum(distances / spread / most, most)
    )
    error = sqrt(most * _sum((without - _sum(without) / count) ** 2))
    # Student's t, to first order. Squares have heavy tails, so a case is worth half a degree of freedom.
    widened = (z + (z**3 + z) / (2 * count) for z in quantiles)
    return [max(0, 1 - missed / spread * exp(min(-z * error, 700))) for z in widened]


def in_lots(first: Array, second: Array, most: int) -> Iterator[tuple[float, float, float]]:
    """Deals two entries' cases into lots, whose parts add up as tallies do.

    For each lot, it gives the share of the whole spread that each entry explains there, and the lot's own
    share. A test that swaps whole lots is as valid as one that swaps cases, and takes a bounded time.
    """
    (one, distances), (other, _) = _squares(first), _squares(second)
    if not (spread := _sum(distances)):
        distances, spread = np.ones(len(one)), len(one)
    order = np.lexsort((abs(one - other), distances))
    lots = np.random.default_rng(0).permutation(len(order)) % most
    explained = (distances - one, distances - other, distances)
    return zip(*((np.bincount(lots, part[order]) / spread).tolist() for part in explained), strict=True)

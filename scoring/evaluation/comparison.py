"""Two submissions' results on the same cases."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import groupby
from math import isclose
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from scoring.core.cases import CaseMetadata, Estimated, Judgement, Pool, Tally
from scoring.core.columns import Categorical
from scoring.core.regression import by_code, in_lots
from scoring.core.statistics import Paired, paired_p_value
from scoring.core.totals import Judged

_Wrong = TypeVar("_Wrong", bool, NDArray[np.bool_])
_LOTS, _FEWEST_LOTS = 1000, 30


class Change(StrEnum):
    FIXED = "fixed"
    BROKEN = "broken"
    BETTER = "better"
    """Wrong both times, but less so."""
    WORSE = "worse"


@dataclass(frozen=True)
class Comparison:
    changes: dict[int, Change]
    """By position in the atlas."""
    by_group: dict[str, Counter[Change]]
    chance: float
    """The p-value of the gap in score."""


def compare(
    metadata: Categorical[CaseMetadata],
    before: Categorical[Judgement],
    after: Categorical[Judgement],
    pool: Pool,
    facet: str,
) -> Comparison:
    if isinstance(before, Estimated) and isinstance(after, Estimated):
        return _compare_estimates(metadata, before, after, pool, facet)
    codes = list(zip(metadata.codes, before.codes, after.codes, strict=True))
    names = sorted({side for case in metadata.distinct for side in case.side_names})
    places = {side: place for place, side in enumerate(names)}
    pairs: Counter[Paired] = Counter()
    by_group: defaultdict[str, Counter[Change]] = defaultdict(Counter)
    changed = {}
    for code, times in Counter(codes).items():
        if (case := metadata.distinct[code[0]]).pool != pool:
            continue
        old, new = Judged(case, before.distinct[code[1]]), Judged(case, after.distinct[code[2]])
        own = sorted(places.keys() & {*case.sides, *old.judgement.sides, *new.judgement.sides})
        cells = ((places[side], old.tally(side), new.tally(side)) for side in own)
        pairs[pair := tuple(cell for cell in cells if cell[1].total or cell[2].total)] += times
        if change := _change(old.judgement.correct, new.judgement.correct, pair):
            changed[code] = change
            for group in case.groups_in(facet):
                by_group[group][change] += times
    changes = {position: changed[code] for position, code in enumerate(codes) if code in changed}
    return Comparison(changes, dict(by_group), _chance(frozenset(pairs.items())))


def _compare_estimates(
    metadata: Categorical[CaseMetadata], before: Estimated, after: Estimated, pool: Pool, facet: str
) -> Comparison:
    """A case is better or worse by its error. The test is of R² before it is floored, as ranks go by RMSE."""
    old, new = (np.array([each.actual, each.predicted]) for each in (before, after))
    steps = np.sign(abs(new[1] - new[0]) - abs(old[1] - old[0])).astype(int)
    moved = metadata.pair(Categorical([None, Change.WORSE, Change.BETTER], steps.tolist()))
    changes = {at: each for at, each in enumerate(moved.map(lambda p: p[0].pool is pool and p[1])) if each}
    by_group: defaultdict[str, Counter[Change]] = defaultdict(Counter)
    for (case, change), times in moved.counted():
        if change and case.pool is pool:
            for group in case.groups_in(facet):
                by_group[group][change] += times
    sides = metadata.map(lambda case: case.side_names[0] if case.pool is pool else None).merged(str)
    both = [
        each for code, each in by_code(np.array(sides.codes), np.vstack([old, new])) if sides.distinct[code]
    ]
    pairs: Counter[Paired] = Counter(
        ((side, Tally(first, total), Tally(second, total)),)
        for side, some in enumerate(both)
        for first, second, total in in_lots(some[:2], some[2:], max(_FEWEST_LOTS, _LOTS // len(both)))
    )
    return Comparison(changes, dict(by_group), _chance(frozenset(pairs.items())))


@lru_cache(maxsize=8)
def _chance(pairs: frozenset[tuple[Paired, int]]) -> float:
    """It is the same for each facet and page of one comparison."""
    return paired_p_value(dict(pairs))


def flips(was_wrong: _Wrong, is_wrong: _Wrong) -> dict[Change, _Wrong]:
    """Whether a case was fixed, and whether it was broken. It takes one case, or an array of them."""
    return {Change.FIXED: was_wrong > is_wrong, Change.BROKEN: was_wrong < is_wrong}


def _change(was_right: bool, is_right: bool, pair: Paired) -> Change | None:
    if was_right or is_right:
        return next((change for change, so in flips(not was_right, not is_right).items() if so), None)
    before, after = _shortfall(old for _, old, _ in pair), _shortfall(new for _, _, new in pair)
    if isclose(before, after):
        return None
    return Change.BETTER if after < before else Change.WORSE


def _shortfall(tallies: Iterable[Tally]) -> float:
    """Sums the share missed on each side. An empty side adds 0, so inventing an item there is worse."""
    return sum(1 - right / total for right, total in tallies if total)


class RankKey(NamedTuple):
    """What an entry is ranked by, unrounded. More is better."""

    score: float
    tiebreak: float


def ranks(keys: Sequence[RankKey], *, first_rank: int = 1, offset: int = 0) -> list[int]:
    """Ranks for a page of a board that has `offset` entries before it. Ties share a rank: 1, 1, 3."""
    found: list[int] = []
    for _, tied in groupby(keys):
        rank = offset + len(found) + 1 if found else first_rank
        found += [rank for _ in tied]
    return found

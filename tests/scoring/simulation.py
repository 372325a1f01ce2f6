"""Made-up entries whose true values are known, to hold intervals and the paired test against."""

from collections import Counter
from random import Random
from typing import NamedTuple

from scoring.core.cases import CaseMetadata, Judgement, Tally
from scoring.core.statistics import ALPHA, intervals, paired_p_value
from scoring.core.totals import Judged


def judged(cases):
    """Each case is {side: (right, total)}."""
    counts = Counter(tuple(case.items()) for case in cases)
    return [
        Judged(CaseMetadata({}, {}), Judgement("", False, {side: Tally(*pair) for side, pair in case}), times)
        for case, times in counts.items()
    ]


class Plain(NamedTuple):
    """Each side has cases of its own, which count 0 or 1."""

    cases: int
    rates: tuple

    @property
    def truth(self):
        return {str(side): rate for side, rate in enumerate(self.rates)}

    def play(self, atlas, luck):
        """Half of the cases are as hard for one entry as for another that has an equal `atlas`."""

        def lot():
            shared, difficulty = atlas.random() < 0.5, atlas.random()
            return difficulty if shared else luck.random()

        return [
            {side: (int(lot() < rate), 1)} for side, rate in self.truth.items() for _ in range(self.cases)
        ]


class F1(NamedTuple):
    """As `unreachable_f1` is tallied, with ten reachable questions for each unreachable one."""

    unreachable: int
    recall: float
    false_alarms: float

    @property
    def truth(self):
        return {"f1": 2 * self.recall / (1 + self.recall + 10 * self.false_alarms)}

    def play(self, atlas, luck):
        found = [(2, 2) if luck.random() < self.recall else (0, 1) for _ in range(self.unreachable)]
        alarms = [(0, int(luck.random() < self.false_alarms)) for _ in range(10 * self.unreachable)]
        return [{"f1": tally} for tally in found + alarms]


class Maps(NamedTuple):
    """Every case counts toward every side, in part. Sizes are log-normal, and shares follow a beta law."""

    cases: int
    rates: tuple

    @property
    def truth(self):
        return {str(side): rate for side, rate in enumerate(self.rates)}

    def play(self, atlas, luck):
        return [
            {side: (size * luck.betavariate(4 * p, 4 * (1 - p)), size) for side, p in self.truth.items()}
            for size in (atlas.lognormvariate(4, 1) for _ in range(self.cases))
        ]


def coverage(entry, trials):
    """How often the first side's interval holds its true value, and how often the score's does."""
    luck, truth, side, score = Random(0), entry.truth, 0, 0
    first = next(iter(truth))
    for _ in range(trials):
        found = intervals(judged(entry.play(luck, luck)), list(truth))
        side += found.sides[first].low <= truth[first] <= found.sides[first].high
        score += found.score.low <= min(truth.values()) <= found.score.high
    return side / trials, score / trials


def alarms(one, other, trials):
    """How often the gap between two entries has a p-value under 5%."""
    luck, count, sides = Random(0), 0, list(one.truth)

    def paired(*both):
        rows = ([Tally(*dict(case).get(side, (0, 0))) for side in sides] for case in both)
        return tuple((at, a, b) for at, (a, b) in enumerate(zip(*rows, strict=True)) if a.total or b.total)

    for _ in range(trials):
        seed = luck.random()
        both = ([tuple(case.items()) for case in entry.play(Random(seed), luck)] for entry in (one, other))
        pairs = Counter(zip(*both, strict=True))
        count += paired_p_value({paired(*pair): times for pair, times in pairs.items()}) < ALPHA
    return count / trials

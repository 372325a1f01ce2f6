"""Several answers to each question: their mean within the case, the spread between them, and pass@k."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import starmap
from math import comb, isclose
from statistics import stdev
from typing import NamedTuple, Self

from scoring.core.cases import Judgement, Tally
from scoring.core.display import figure
from scoring.core.totals import AVERAGED, Totals

INCONSISTENT = "inconsistent"
_USUAL_K = (1, 2, 3, 4, 5, 8, 10, 16, 32, 64, 100, 128)


def averaged(by_sample: Sequence[Sequence[Judgement]], counted: Collection[str] = ()) -> Sequence[Judgement]:
    """From each sample's judgements of all the cases, one judgement for each case.

    Each verdict in `counted` becomes a counter, which holds the share of the samples that got it.
    """
    if len(by_sample) == 1:
        return by_sample[0]
    return [_mean(samples, counted) for samples in zip(*by_sample, strict=True)]


def _mean(samples: Sequence[Judgement], counted: Collection[str]) -> Judgement:
    """The verdict is the commonest wrong one, if there is any, and the first sample with it is shown."""
    count, right = len(samples), sum(each.correct for each in samples)
    verdicts = [each.verdict for each in samples]
    wrong = [each.verdict for each in samples if not each.correct]
    [(verdict, _)] = Counter(wrong or verdicts).most_common(1)
    shown = verdicts.index(verdict)
    sums: defaultdict[str, float] = defaultdict(int)
    sides: defaultdict[str, Tally] = defaultdict(lambda: Tally(0, 0))
    own: dict[str, float] = {AVERAGED: count, f"right_samples.{right}": 1}
    for number, each in enumerate(samples, start=1):
        for name, value in each.counters.items():
            sums[name] += value
        for side, tally in each.sides.items():
            sides[side] = Tally(sides[side].right + tally.right, sides[side].total + tally.total)
            own |= {f"{side}.{number}.{part}": value for part, value in tally._asdict().items() if value}
        if each.verdict in counted:
            sums[each.verdict] += 1
    flags = [flag for each in samples for flag in each.flags] + [INCONSISTENT] * (0 < right < count)
    return Judgement(
        verdict,
        right == count,
        {side: Tally(tally.right / count, tally.total / count) for side, tally in sides.items()},
        tuple(dict.fromkeys(flags)),
        {name: value / count for name, value in sums.items()} | own,
        f"Right in {right} of {count} samples. Sample {shown + 1}: {samples[shown].detail}",
        {**samples[shown].evidence, "sample": shown + 1, "verdicts": verdicts},
    )


class SampleFigures(NamedTuple):
    scores: list[float]
    """What each sample would score alone."""
    pass_at: dict[int, float]
    """By k, the chance that some of k samples of a question is right (Chen et al. 2021, arXiv:2107.03374)."""

    @classmethod
    def of(cls, totals: Totals) -> Self | None:
        """None unless there are several samples."""
        counters = totals.counters
        if not (count := round(counters.get(AVERAGED, 0) / max(1, totals.cases))):
            return None

        def by_sample(side: str, mean: Tally) -> list[float]:
            tallies = [
                Tally(*(counters.get(f"{side}.{number}.{part}", 0) for part in Tally._fields))
                for number in range(1, count + 1)
            ]
            # A narrowed board borrows a side that its group lacks, and that is the same for every sample.
            is_own = isclose(sum(tally.total for tally in tallies), count * mean.total)
            return [right / total for right, total in (tallies if is_own else [mean] * count)]

        scores = list(map(min, zip(*starmap(by_sample, totals.sides.items()), strict=True)))

        def pass_at(k: int) -> float:
            ways = comb(count, k)
            passing = sum(
                round(counters.get(f"right_samples.{right}", 0)) * (ways - comb(count - right, k))
                for right in range(1, count + 1)
            )
            return passing / (ways * totals.cases)

        return cls(scores, {k: pass_at(k) for k in (*_USUAL_K, count) if k <= count})

    @property
    def spread(self) -> float:
        return stdev(self.scores)

    def sentences(self) -> list[str]:
        passes = ", ".join(f"pass@{k} {figure(value)}" for k, value in self.pass_at.items())
        return [
            f"Each question's {len(self.scores)} samples are averaged. Alone, they score from "
            f"{figure(min(self.scores))} to {figure(max(self.scores))}, with a standard deviation of "
            f"{figure(self.spread)}.",
            f"Over all questions: {passes}.",
        ]

    def as_metrics(self) -> dict[str, float | list[float]]:
        return {
            "samples": len(self.scores),
            "sample_scores": self.scores,
            "sample_sd": self.spread,
            **{f"pass@{k}": value for k, value in self.pass_at.items()},
        }

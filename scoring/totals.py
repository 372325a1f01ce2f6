"""Adds judgements up, over a set of cases and over each of its groups."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import fsum, isfinite

from pydantic import BaseModel

from scoring.cases import Case, Judgement, Tally
from scoring.errors import InputError

Judged = tuple[Case, Judgement]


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
        return [name for name, value in self.values.items() if value == self.score < 1]

    def share(self, side: str | None) -> Tally:
        """One side's tally, or for None the cases that were right."""
        return Tally(self.correct, self.cases) if side is None else self.sides.get(side, Tally(0, 0))


def add_up(judged: Sequence[Judged]) -> Totals:
    """The cases decide which sides there are and the least of each total, so no judgement can drop one."""
    tallies: dict[str, list[Tally]] = {
        name: [] for case, _ in judged for name, least in case.sides.items() if least > 0
    }
    counts: Counter[str] = Counter()
    counters: defaultdict[str, list[float]] = defaultdict(list)
    for case, judgement in judged:
        for name in tallies.keys() & {*case.sides, *judgement.sides}:
            right, total = judgement.sides.get(name, (0, 0))
            if not (isfinite(total) and 0 <= right <= total):
                raise InputError(f"Judging gave no usable number for {name}, so there is no score.")
            tallies[name].append(Tally(right, max(total, case.sides.get(name, 0))))
        counts.update((judgement.verdict, *judgement.flags))
        for name, value in judgement.counters.items():
            counters[name].append(value)
    return Totals(
        cases=len(judged),
        correct=sum(judgement.correct for _, judgement in judged),
        notable=sum(not judgement.correct or bool(judgement.flags) for _, judgement in judged),
        sides={name: Tally(*map(fsum, zip(*parts, strict=True))) for name, parts in tallies.items()},
        counts=counts,
        counters={name: fsum(values) for name, values in counters.items()},
    )


def break_down(judged: Sequence[Judged]) -> dict[str, dict[str, Totals]]:
    """Totals by facet, then by group. The cases that a facet has no group for are under ""."""
    members: dict[str, defaultdict[str, list[Judged]]] = {
        facet: defaultdict(list) for case, _ in judged for facet in case.groups
    }
    for pair in judged:
        for facet, groups in members.items():
            groups[pair[0].groups.get(facet, "")].append(pair)
    return {
        facet: {group: add_up(pairs) for group, pairs in groups.items()} for facet, groups in members.items()
    }

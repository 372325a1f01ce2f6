"""A run's score, groups and cases as data. `templates/result.html` draws them, on a site and in a report."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from scoring.core.blocks import Block
from scoring.core.cases import Case, Judgement, Tally
from scoring.core.display import MANY_SIDES
from scoring.core.report import PoolReport
from scoring.core.statistics import Interval
from scoring.core.totals import Totals
from scoring.kind import Kind, Term


class ShownSide(NamedTuple):
    term: Term
    tally: Tally
    in_words: str
    """Stands in for the tally, where that is not a count of anything."""
    interval: Interval | None
    weakest: bool


class ShownScore(NamedTuple):
    totals: Totals
    interval: Interval | None
    sides: list[ShownSide]
    """If they are many, the weakest come first."""
    figures: list[tuple[Term, float | None]]
    remarks: list[str]


def shown_score(
    kind: Kind[Any], result: PoolReport, side_names: Iterable[str], remarks: list[str], *, intervals: bool
) -> ShownScore:
    totals = result.totals
    weakest = set(totals.weakest if len(totals.sides) > 1 else ())
    sides = [
        ShownSide(
            kind.term(name),
            totals.sides[name],
            kind.side_in_words(totals, name),
            result.intervals.sides[name] if intervals else None,
            weakest=name in weakest,
        )
        for name in side_names
    ]
    if len(sides) > MANY_SIDES:
        sides.sort(key=lambda side: side.tally.right / side.tally.total)
    figures = [(kind.term(name), value) for name, value in kind.figures(totals).items()]
    return ShownScore(totals, result.intervals.score if intervals else None, sides, figures, remarks)


def verdict_counts(kind: Kind[Any], totals: Totals) -> list[tuple[Term, int]]:
    """The number of cases with each verdict and flag."""
    return [(kind.term(name), totals.counts[name]) for name in kind.in_order(sorted(totals.counts))]


class GroupRow(NamedTuple):
    name: str
    wrong: int
    sides: list[tuple[Tally, str]]
    """Each side's tally, and the words that stand in for it. With no column for a side, one for the group."""
    flags: list[int]
    aspects: list[Tally]


class GroupTable(NamedTuple):
    """A run's results on some groups of one facet."""

    facet: Term
    sides: list[Term]
    flags: list[Term]
    aspects: list[Term]
    """The columns of its heat map, if the kind has one."""
    rows: list[GroupRow]
    counts_wrong: bool


def sides_among(groups: Sequence[Totals], side_names: Iterable[str]) -> list[str]:
    """The sides that get a column in a table of these groups. None do if they are many, or one for each."""
    present = {name for totals in groups for name in totals.sides}
    one_for_each = 2 < len(present) == len(groups) == sum(len(totals.sides) for totals in groups)
    return (
        [] if one_for_each or len(present) > MANY_SIDES else [name for name in side_names if name in present]
    )


def group_table(
    kind: Kind[Any],
    whole: Totals,
    facet: str,
    groups: Iterable[tuple[str, Totals]],
    *,
    sides: Sequence[str],
    flags: Sequence[str],
    view: str,
) -> GroupTable:
    def cells(totals: Totals) -> list[tuple[Tally, str]]:
        if not sides and ((kind.counts_wrong and len(totals.sides) > 1) or not totals.sides):
            return [(totals.share(None), "")]
        shown = sides or [min(totals.sides, key=totals.values.__getitem__)]
        return [(totals.share(side), kind.side_in_words(totals, side)) for side in shown]

    rows = [
        GroupRow(
            name,
            totals.wrong,
            cells(totals),
            [totals.counts.get(flag, 0) for flag in flags],
            list(kind.aspects(totals, view).values()),
        )
        for name, totals in groups
    ]
    return GroupTable(
        kind.term(facet),
        sides=list(map(kind.term, sides)),
        flags=list(map(kind.term, flags)),
        aspects=list(map(kind.term, kind.aspects(whole, view))),
        rows=rows,
        counts_wrong=kind.counts_wrong,
    )


@dataclass(frozen=True)
class ShownCase:
    """One case, with what a run did on it."""

    id: str
    title: str
    notes: Mapping[str, str]
    groups: list[tuple[Term, str]]
    judgement: Judgement
    verdict: Term
    flags: list[Term]
    open: bool = True
    blocks: list[Block] | None = None
    """None when they are left to the case's own page."""

    @classmethod
    def of(cls, kind: Kind[Any], case: Case, judgement: Judgement) -> Self:
        labels = case.metadata.labels
        groups = [(kind.term(facet), labels[facet]) for facet in kind.in_order(labels)]
        return cls(
            case.id,
            case.title,
            case.notes,
            [(facet, group) for facet, group in groups if group != case.id],
            judgement,
            kind.term(judgement.verdict),
            list(map(kind.term, judgement.flags)),
        )

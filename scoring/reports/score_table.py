"""Entries by question sets and metrics, ready to be written in any format."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import Any, NamedTuple, Self

from scoring.core.display import natural
from scoring.core.errors import InputError
from scoring.core.report import Report
from scoring.core.statistics import Interval
from scoring.evaluation.registry import all_kinds
from scoring.inputs import listed
from scoring.kind import Kind

SCORE = "score"


class Result(NamedTuple):
    entry: str
    question_set: str
    file: str
    report: Report
    """With its `metrics`."""


class Heading(NamedTuple):
    name: str
    cases: int
    notes: list[str]
    metric: str = SCORE


class Cell(NamedTuple):
    value: float | None
    """None where the metric does not apply."""
    interval: Interval | None
    best: bool
    notes: list[str]
    spread: float | None = None
    """The standard deviation of the runs, for a mean of several."""
    runs: int = 1


@dataclass(frozen=True)
class ScoreTable:
    headings: list[Heading]
    rows: dict[str, list[Cell | None]]
    """By entry, best first in the first column where higher is better, then the next. None was not run."""
    means: bool = False

    @classmethod
    def of(
        cls, sets: Sequence[Heading], results: Sequence[Result], metrics: Sequence[str], *, means: bool
    ) -> Self:
        offered = list(dict.fromkeys(name for each in results for name in _figures(each.report)))
        if unknown := [name for name in metrics if name not in offered]:
            raise InputError(f"No run has the metric {unknown[0]!r}. They have: {listed(offered, 40)}.")
        times = Counter((each.entry, each.question_set) for each in results)
        runs: defaultdict[str, defaultdict[str, list[Report]]] = defaultdict(lambda: defaultdict(list))
        for entry, name, file, report in results:
            runs[entry if means or times[entry, name] == 1 else f"{entry} ({file})"][name].append(report)
        headings = [each._replace(metric=name) for each in sets for name in metrics]
        rows: dict[str, list[Cell | None]] = {entry: [] for entry in runs}
        keys: dict[str, list[float]] = {entry: [] for entry in runs}
        for heading in headings:
            found = {entry: reports[heading.name] for entry, reports in runs.items() if reports[heading.name]}
            cells = _column(found, heading.metric, means=means)
            ranks = any(cell.best for cell in cells.values()) or heading.metric == SCORE
            for entry, row in rows.items():
                row.append(cell := cells.get(entry))
                keys[entry].append(-cell.value if ranks and cell and cell.value is not None else 1)
        order = sorted(rows, key=lambda entry: (keys[entry], natural(entry)))
        return cls(headings, {entry: rows[entry] for entry in order}, means)

    @property
    def only_scores(self) -> bool:
        return all(each.metric == SCORE for each in self.headings)

    @cached_property
    def notes(self) -> list[str]:
        """Each once, in reading order."""
        parts: list[Heading | Cell] = [*self.headings]
        parts += [cell for row in self.rows.values() for cell in row if cell]
        return list(dict.fromkeys(note for part in parts for note in part.notes))


def count_unanswered(report: Report) -> int:
    """A saved report has its cases, and any other has its totals."""
    mark = _kind(report).unanswered
    if report.cases:
        return sum(mark in (case.verdict, *case.flags) for case in report.cases)
    return report.totals.counts.get(mark, 0)


def _column(runs: Mapping[str, list[Report]], metric: str, *, means: bool) -> dict[str, Cell]:
    cells = {entry: _cell(reports, metric, means=means) for entry, reports in runs.items()}
    rivals = {
        entry: value
        for entry, reports in runs.items()
        if (value := cells[entry].value) is not None
        and all(_higher_is_better(each, metric) and not each.self_reported for each in reports)
    }
    best = max(rivals.values(), default=None)
    return cells | {entry: cells[entry]._replace(best=True) for entry in rivals if rivals[entry] == best}


def _cell(reports: Sequence[Report], metric: str, *, means: bool) -> Cell:
    values = [value for each in reports if (value := _figures(each).get(metric)) is not None]
    notes = ["Self-reported: nothing was run."] if any(each.self_reported for each in reports) else []
    if values and any(each.usage and metric in dict(each.usage) for each in reports):
        notes.append("Self-reported by the run's own log.")
    if not values:
        return Cell(None, None, False, notes, runs=0)
    if any(map(count_unanswered, reports)):
        notes.append("Some answers are missing, and count as wrong.")
    if means:
        return Cell(
            fmean(values), None, False, notes, stdev(values) if len(values) > 1 else None, len(values)
        )
    intervals = reports[0].intervals
    return Cell(values[0], intervals.score if metric == SCORE else intervals.sides.get(metric), False, notes)


def _kind(report: Report) -> Kind[Any] | type[Kind[Any]]:
    """A saved report may be of a kind that is not installed here, and then gets the defaults."""
    return next((kind for kind in all_kinds() if kind.name == report.kind), Kind)


def _higher_is_better(report: Report, metric: str) -> bool:
    return metric in (SCORE, *report.sides, *_kind(report).higher_is_better) or metric.startswith("pass@")


def _figures(report: Report) -> dict[str, float | None]:
    """Everything that a column can show, by name."""
    ratios = _kind(report).ratios
    # A report gives the integer 0 for a ratio that has no denominator.
    others = {
        name: None if name in ratios and type(value) is int and not value else value
        for name, value in _numbers(report.metrics | dict(report.usage or ()), "")
    }
    own: dict[str, float | None] = {SCORE: report.score, **{n: s.value for n, s in report.sides.items()}}
    return own | {name: value for name, value in others.items() if name not in own}


def _numbers(fields: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, float]]:
    """Those in nested objects get dotted names."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _numbers(value, f"{prefix}{name}.")
        elif type(value) in (int, float) and abs(value) < 1e100:
            yield prefix + name, value

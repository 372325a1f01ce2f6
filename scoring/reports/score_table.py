"""Entries by question sets and metrics, ready to be written in any format."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple, Self

from scoring.core.display import MANY_SIDES, natural
from scoring.core.errors import InputError, ServerError
from scoring.core.report import Report
from scoring.core.statistics import Interval
from scoring.evaluation.registry import get_kind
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
    in_percent: bool = False


class Cell(NamedTuple):
    value: float | None
    """None where the metric does not apply."""
    interval: Interval | None
    best: bool
    notes: list[str]
    spread: float | None = None
    """The standard deviation of the runs, for a mean of several."""
    runs: int = 1
    weakest: str = ""
    """The side that sets the score, where there are many."""


@dataclass(frozen=True)
class ScoreTable:
    headings: list[Heading]
    rows: dict[str, list[Cell | None]]
    """By entry, best first in the first column that has a best, then the next. None was not run."""
    means: bool = False
    lowest_is_best: bool = False
    """In some column."""
    only_side: str = ""
    """The name of the side, if every run has the same one and no other."""

    @classmethod
    def of(
        cls,
        sets: Sequence[Heading],
        results: Sequence[Result],
        metrics: Sequence[str],
        *,
        means: bool,
        percent: bool = False,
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
        signs = set()
        for at, heading in enumerate(headings):
            found = {entry: reports[heading.name] for entry, reports in runs.items() if reports[heading.name]}
            directions = {_direction(each, heading.metric) for reports in found.values() for each in reports}
            signs.add(sign := directions.pop() if len(directions) == 1 else 0)
            cells = _column(found, heading.metric, sign, means=means)
            if percent and sign > 0 and all(0 <= (cell.value or 0) <= 1 for cell in cells.values()):
                headings[at] = heading._replace(in_percent=True)
            for entry, row in rows.items():
                row.append(cell := cells.get(entry))
                keys[entry].append(-sign * cell.value if sign and cell and cell.value is not None else inf)
        order = sorted(rows, key=lambda entry: (keys[entry], natural(entry)))
        sides = {name for each in results for name in each.report.sides}
        only_side = sides.pop() if len(sides) == 1 else ""
        return cls(headings, {entry: rows[entry] for entry in order}, means, -1 in signs, only_side)

    @property
    def only_scores(self) -> bool:
        return all(each.metric == SCORE for each in self.headings)

    @cached_property
    def notes(self) -> list[str]:
        """Each once, in reading order."""
        parts: list[Heading | Cell] = [*self.headings]
        parts += [cell for row in self.rows.values() for cell in row if cell]
        return list(dict.fromkeys(note for part in parts for note in part.notes))


def renamed(results: Sequence[Result], names: Sequence[str]) -> list[Result]:
    """Each of `names` is RUN=NAME, where either part may hold "=". A later one wins."""
    entries = [each.entry for each in results]
    for text in names:
        for end in (at for at in reversed(range(len(text))) if text[at] == "="):
            run, name = text[:end].strip(), text[end + 1 :].strip()
            meant = [
                at
                for at, (entry, _, file, _) in enumerate(results)
                if run in (entry, Path(file).name)
                or Path(file).absolute().is_relative_to(Path(run).absolute())
            ]
            if run and name and meant:
                break
        else:
            known = listed(list(dict.fromkeys(each.entry for each in results)), 20)
            raise InputError(
                f"--name takes RUN=NAME, and {text!r} names no run. Give a path, or one of: {known}."
            )
        for at in meant:
            entries[at] = name
    return [each._replace(entry=entry) for each, entry in zip(results, entries, strict=True)]


def count_unanswered(report: Report) -> int:
    """A saved report has its cases, and any other has its totals."""
    mark = _kind(report).unanswered
    if report.cases:
        return sum(mark in (case.verdict, *case.flags) for case in report.cases)
    return report.totals.counts.get(mark, 0)


def _column(runs: Mapping[str, list[Report]], metric: str, sign: int, *, means: bool) -> dict[str, Cell]:
    cells = {entry: _cell(reports, metric, means=means) for entry, reports in runs.items()}
    rivals = {
        entry: sign * value
        for entry, reports in runs.items()
        if (value := cells[entry].value) is not None
        and sign
        and not any(each.self_reported for each in reports)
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
    weakest = _weakest(reports) if metric == SCORE else ""
    if means:
        spread = stdev(values) if len(values) > 1 else None
        return Cell(fmean(values), None, False, notes, spread, len(values), weakest)
    intervals = reports[0].intervals
    interval = intervals.score if metric == SCORE else intervals.sides.get(metric)
    return Cell(values[0], interval, False, notes, weakest=weakest)


def _weakest(reports: Sequence[Report]) -> str:
    many = [each for each in reports if len(each.sides) > MANY_SIDES and each.score < 1]
    names = (name for each in many for name, side in each.sides.items() if side.value == each.score)
    return listed(list(dict.fromkeys(names)), 2)


def _kind(report: Report) -> Kind[Any] | type[Kind[Any]]:
    """A saved report may be of a kind that is not installed here, and then gets the defaults."""
    try:
        return get_kind(report.kind)
    except (InputError, ServerError):
        return Kind


def _direction(report: Report, metric: str) -> int:
    """1 if higher is better, -1 if lower is, and 0 if neither."""
    kind = _kind(report)
    if metric in (SCORE, *kind.higher_is_better) or metric in report.sides or metric.startswith("pass@"):
        return 1
    return -1 if metric in kind.lower_is_better else 0


def _figures(report: Report) -> dict[str, float | None]:
    """Everything that a column can show, by name."""
    ratios = _kind(report).ratios
    # A report gives the integer 0 for a ratio that has no denominator.
    others = {
        name: None if name in ratios and type(value) is int and not value else value
        for name, value in _numbers(report.metrics | dict(report.usage or ()), "")
    }
    sides = {name: side.value for name, side in report.sides.items()}
    # A message lists the first few of these. A side may have any name, even "score".
    first = dict.fromkeys([SCORE, *(sides if len(sides) <= MANY_SIDES else ())])
    return {**first, **others, **sides, SCORE: report.score}


def _numbers(fields: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, float]]:
    """Those in nested objects get dotted names."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _numbers(value, f"{prefix}{name}.")
        elif type(value) in (int, float) and abs(value) < 1e100:
            yield prefix + name, value

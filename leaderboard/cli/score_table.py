"""Entries by question sets, ready to be written in any format."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from scoring.cases import Pool
from scoring.display import natural
from scoring.outline import Outline
from scoring.pipeline import Summary
from scoring.registry import get_kind
from scoring.statistics import Interval


class Result(NamedTuple):
    entry: str
    question_set: str
    file: str
    summary: Summary


class Heading(NamedTuple):
    name: str
    cases: int
    notes: list[str]


class Cell(NamedTuple):
    score: float
    interval: Interval
    best: bool
    notes: list[str]


@dataclass(frozen=True)
class ScoreTable:
    headings: list[Heading]
    rows: dict[str, list[Cell | None]]
    """By entry, best first on the first set and then on the next. None was not run."""

    @classmethod
    def of(cls, sets: Mapping[str, Outline], results: Sequence[Result]) -> Self:
        times = Counter((each.entry, each.question_set) for each in results)
        ranked = [each for each in results if not each.summary.self_reported]
        rows: dict[str, list[Cell | None]] = {}
        for entry, name, file, summary in results:
            rivals = [each.summary.totals.score for each in ranked if each.question_set == name]
            best = not summary.self_reported and summary.totals.score == max(rivals)
            notes = ["Self-reported: nothing was run."] if summary.self_reported else []
            row = rows.setdefault(
                entry if times[entry, name] == 1 else f"{entry} ({file})", [None] * len(sets)
            )
            row[list(sets).index(name)] = Cell(summary.totals.score, summary.intervals.score, best, notes)
        order = sorted(rows, key=lambda entry: ([-c.score if c else 1 for c in rows[entry]], natural(entry)))
        return cls([_heading(*each) for each in sets.items()], {entry: rows[entry] for entry in order})

    @property
    def notes(self) -> list[str]:
        """Each once, in reading order."""
        parts: list[Heading | Cell] = [*self.headings]
        parts += [cell for row in self.rows.values() for cell in row if cell]
        return list(dict.fromkeys(note for part in parts for note in part.notes))


def _heading(name: str, whole: Outline) -> Heading:
    outline, notes = whole.of(Pool.PUBLIC), []
    if len(outline.sides) == 1:
        side = get_kind(outline.kind).term(outline.side_names[0]).title
        notes.append(f"This set has one side only, so its score is just the {side}.")
    if whole.pools:
        notes.append("Private cases are left out.")
    return Heading(name, outline.cases, notes)

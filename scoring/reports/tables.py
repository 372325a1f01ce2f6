"""Entries by question sets, ready to be written in any format."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from scoring.atlas.cases import Pool
from scoring.atlas.outline import Outline
from scoring.display import figure, natural, printable
from scoring.evaluation.statistics import Interval
from scoring.registry import get_kind
from scoring.reports.model import Report
from scoring.reports.spreadsheets import csv_lines


class Result(NamedTuple):
    entry: str
    question_set: str
    file: str
    report: Report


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
        ranked = [each for each in results if not each.report.self_reported]
        rows: dict[str, list[Cell | None]] = {}
        for entry, name, file, report in results:
            rivals = [each.report.score for each in ranked if each.question_set == name]
            best = not report.self_reported and report.score == max(rivals)
            notes = ["Self-reported: nothing was run."] if report.self_reported else []
            row = rows.setdefault(
                entry if times[entry, name] == 1 else f"{entry} ({file})", [None] * len(sets)
            )
            row[list(sets).index(name)] = Cell(report.score, report.intervals.score, best, notes)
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


_NOT_RUN = "not run"
_CAPTION = "Each score is the entry's weakest side, with its 95% interval. The best on each set is in bold."
_LATEX_SIGNS = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these two would be taken for an option of the \\ before it.
    "[": "{[}",
    "*": "{*}",
}


class _Style(NamedTuple):
    escape: Callable[[str], str]
    bold: str
    interval: str
    mark: str


def markdown(table: ScoreTable) -> Iterator[str]:
    style = _Style(_for_markdown, "**{}**", "({}, {})", "<sup>{}</sup>")
    header, *rows = _grid(table, style)
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, [":" + "-" * (width - 1) for width in widths], *rows):
        yield f"| {' | '.join(map(str.ljust, row, widths))} |\n"
    for line in (_CAPTION, *_footnotes(table, style)):
        yield f"\n{line}\n"


def latex(table: ScoreTable) -> Iterator[str]:
    style = _Style(_for_latex, r"\textbf{{{}}}", r"{{\scriptsize ({}, {})}}", r"\textsuperscript{{{}}}")
    header, *rows = (f"    {' & '.join(row)} \\\\" for row in _grid(table, style))
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{_for_latex(_CAPTION)}}}",
        r"  \smallskip",
        rf"  \begin{{tabular}}{{l{'c' * len(table.headings)}}}",
        r"    \toprule",
        header,
        r"    \midrule",
        *rows,
        r"    \bottomrule",
        r"  \end{tabular}",
        *(rf"  \par\smallskip{{\footnotesize {note}}}" for note in _footnotes(table, style)),
        r"\end{table}",
    ]
    return (f"{line}\n" for line in lines)


def csv(table: ScoreTable) -> Iterator[str]:
    """Words have a column of their own, so that the others hold only numbers."""
    parts = ("score", "low", "high", "note")
    rows = []
    for entry, cells in table.rows.items():
        row: list[object] = [entry]
        for heading, cell in zip(table.headings, cells, strict=True):
            if cell:
                row += [cell.score, *cell.interval, " ".join([*heading.notes, *cell.notes])]
            else:
                row += [None, None, None, _NOT_RUN]
        rows.append(row)
    return csv_lines(["entry", *(f"{each.name} {part}" for each in table.headings for part in parts)], rows)


def _grid(table: ScoreTable, style: _Style) -> Iterator[list[str]]:
    numbers = {note: str(number) for number, note in enumerate(table.notes, start=1)}

    def footnote_marks(notes: list[str]) -> str:
        return style.mark.format(",".join(map(numbers.__getitem__, notes))) if notes else ""

    def written(cell: Cell) -> str:
        score = style.bold.format(figure(cell.score)) if cell.best else figure(cell.score)
        return f"{score} {style.interval.format(*map(figure, cell.interval))}{footnote_marks(cell.notes)}"

    yield [
        "Entry",
        *(f"{style.escape(h.name)} (n = {h.cases:,}){footnote_marks(h.notes)}" for h in table.headings),
    ]
    for entry, cells in table.rows.items():
        yield [style.escape(entry), *(written(cell) if cell else _NOT_RUN for cell in cells)]


def _footnotes(table: ScoreTable, style: _Style) -> list[str]:
    return [f"{style.mark.format(n)} {style.escape(note)}" for n, note in enumerate(table.notes, start=1)]


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _for_markdown(text: str) -> str:
    """An underscore inside a word means nothing, so it is left alone."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))


def _for_latex(text: str) -> str:
    return _one_line(text).translate(str.maketrans(_LATEX_SIGNS))

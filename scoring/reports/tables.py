"""Writes a table of entries by question sets as Markdown, LaTeX or CSV."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from scoring.core.display import metric, printable
from scoring.core.spreadsheets import csv_lines
from scoring.reports.score_table import SCORE, Cell, Heading, ScoreTable
from scoring.reports.text import in_words

_NOT_RUN = "not run"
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
    small: str
    mark: str
    plus_minus: str


def markdown(table: ScoreTable) -> Iterator[str]:
    style = _Style(_for_markdown, "**{}**", "{}", "<sup>{}</sup>", "±")
    header, rows = ["Entry"], list(_body(table, style))
    for each in table.headings:
        header.append(
            _set_title(table, style, each)
            + ("" if table.only_scores else f": {style.escape(_metric_title(each))}")
        )
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, [":" + "-" * (width - 1) for width in widths], *rows):
        yield f"| {' | '.join(map(str.ljust, row, widths))} |\n"
    for line in (_caption(table), *_footnotes(table, style)):
        yield f"\n{line}\n"


def latex(table: ScoreTable) -> Iterator[str]:
    style = _Style(_for_latex, r"\textbf{{{}}}", r"{{\scriptsize {}}}", r"\textsuperscript{{{}}}", r"$\pm$")
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{_for_latex(_caption(table))}}}",
        r"  \smallskip",
        rf"  \begin{{tabular}}{{l{'c' * len(table.headings)}}}",
        r"    \toprule",
        *_latex_header(table, style),
        r"    \midrule",
        *map(_latex_row, _body(table, style)),
        r"    \bottomrule",
        r"  \end{tabular}",
        *(rf"  \par\smallskip{{\footnotesize {note}}}" for note in _footnotes(table, style)),
        r"\end{table}",
    ]
    return (f"{line}\n" for line in lines)


def csv(table: ScoreTable) -> Iterator[str]:
    """Words have a column of their own, so that the others hold only numbers."""
    parts = ("sd", "runs", "note") if table.means else ("low", "high", "note")
    header, rows = ["entry"], []
    for each in table.headings:
        stem = each.name if each.metric == SCORE else f"{each.name} {each.metric}"
        header += [f"{each.name} {_metric_title(each)}", *(f"{stem} {part}" for part in parts)]
    for entry, cells in table.rows.items():
        row: list[object] = [entry]
        for heading, cell in zip(table.headings, cells, strict=True):
            if cell:
                value, spread, *bounds = (
                    round(100 * each, 12) if heading.in_percent and each else each
                    for each in (cell.value, cell.spread, *(cell.interval or (None, None)))
                )
                weakest = [f"Weakest side: {cell.weakest}."] if cell.weakest else []
                more = (spread, cell.runs) if table.means else bounds
                row += [value, *more, " ".join([*weakest, *heading.notes, *cell.notes])]
            else:
                row += [None, None, None, _NOT_RUN]
        rows.append(row)
    return csv_lines(header, rows)


def _caption(table: ScoreTable) -> str:
    cells = [cell for row in table.rows.values() for cell in row if cell]
    named = ", which is named" * any(cell.weakest for cell in cells)
    side = in_words(table.only_side) or f"weakest side{named}"
    unit = ", in percent" * (table.only_scores and any(each.in_percent for each in table.headings))
    if table.only_scores and not table.means:
        return (
            f"Each score is the entry's {side}{unit}, with its 95% interval. The best on each set is in bold."
        )
    where = "" if table.lowest_is_best else ", where higher is better"
    sentences = {
        f"The score is the entry's {side}{unit}.": any(each.metric == SCORE for each in table.headings),
        "Each figure is the mean of an entry's runs, with their standard deviation and number.": table.means,
        "In brackets is the 95% interval.": any(cell.interval for cell in cells),
        f"The best in a column is in bold{where}.": any(cell.best for cell in cells),
    }
    return " ".join(filter(sentences.get, sentences)) or "Figures by entry and question set."


def _marks(table: ScoreTable, style: _Style, notes: list[str]) -> str:
    return style.mark.format(",".join(str(table.notes.index(note) + 1) for note in notes)) if notes else ""


def _set_title(table: ScoreTable, style: _Style, heading: Heading) -> str:
    return f"{style.escape(heading.name)} (n = {heading.cases:,}){_marks(table, style, heading.notes)}"


def _body(table: ScoreTable, style: _Style) -> Iterator[list[str]]:
    def written(cell: Cell | None, heading: Heading) -> str:
        if not cell:
            return _NOT_RUN
        number = _percentage if heading.in_percent else _number
        text = style.bold.format(number(cell.value)) if cell.best else number(cell.value)
        if cell.interval:
            text += " " + style.small.format(f"({', '.join(map(number, cell.interval))})")
        if table.means and cell.value is not None:
            spread = "" if cell.spread is None else f"{style.plus_minus} {number(cell.spread)} "
            text += " " + style.small.format(f"{spread}({cell.runs})")
        if cell.weakest:
            text += " " + style.small.format(style.escape(cell.weakest))
        return text + _marks(table, style, cell.notes)

    for entry, cells in table.rows.items():
        yield [style.escape(entry), *map(written, cells, table.headings)]


def _number(value: float | None) -> str:
    return f"{value:,.1f}" if isinstance(value, float) and value >= 100 else metric(value)


def _percentage(share: float | None) -> str:
    """Only exactly 0 shows as 0.0, and only exactly 1 as 100.0."""
    if share is None:
        return metric(None)
    return f"{100 * (min(max(share, 0.001), 0.999) if 0 < share < 1 else share):.1f}"


def _metric_title(heading: Heading) -> str:
    return heading.metric + " (%)" * heading.in_percent


def _latex_header(table: ScoreTable, style: _Style) -> list[str]:
    """With metrics, each set's name spans its columns."""
    titles = [_set_title(table, style, each) for each in table.headings]
    if table.only_scores:
        return [_latex_row(["Entry", *titles])]
    spans, rules, first = [""], "", 2
    for title, same in groupby(titles):
        width = len(list(same))
        spans.append(rf"\multicolumn{{{width}}}{{c}}{{{title}}}")
        rules += rf"\cmidrule(lr){{{first}-{first + width - 1}}}"
        first += width
    metrics = (style.escape(_metric_title(each)) for each in table.headings)
    return [_latex_row(spans), f"    {rules}", _latex_row(["Entry", *metrics])]


def _latex_row(cells: list[str]) -> str:
    return f"    {' & '.join(cells)} \\\\"


def _footnotes(table: ScoreTable, style: _Style) -> list[str]:
    return [f"{style.mark.format(n)} {style.escape(note)}" for n, note in enumerate(table.notes, start=1)]


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _for_markdown(text: str) -> str:
    """An underscore inside a word means nothing, so it is left alone."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))


def _for_latex(text: str) -> str:
    return _one_line(text).translate(str.maketrans(_LATEX_SIGNS))

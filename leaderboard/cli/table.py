"""`minrank table`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from leaderboard.cli import flags
from leaderboard.cli.terminal import warn
from scoring.atlas.options import ReadOptions
from scoring.core.errors import InputError


class Format(StrEnum):
    MD = "md"
    LATEX = "latex"
    CSV = "csv"


@flags.grouped
def table(
    runs: Annotated[
        list[Path],
        typer.Argument(
            help="Run files that carry their questions, JSON reports, or submissions to an --atlas."
        ),
    ],
    atlas: Annotated[
        list[Path] | None,
        typer.Option(help="A question set, for the runs that bring none. Can be repeated."),
    ] = None,
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="Markdown, LaTeX with booktabs, or CSV.")
    ] = Format.MD,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="The score, a side or a figure, such as optimal_ratio. Can be repeated."
        ),
    ] = None,
    mean: Annotated[
        bool, typer.Option("--mean", help="Give an entry's several runs one row, with their mean and spread.")
    ] = False,
    name: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RUN=NAME",
            help="Name a row. RUN is a run's path, or the name that its row would have. Can be repeated.",
        ),
    ] = None,
    percent: Annotated[bool, typer.Option("--percent", help="Print shares as percentages.")] = False,
    *,
    reading: ReadOptions,
    judging: Annotated[flags.Judging, flags.Without("track", "timeout", "memory")],
) -> None:
    """Score several runs, and print a paper's table of entries by question sets, with intervals.

    For example: minrank table gens/*.json --format latex

    A run is for the atlas that its file or its folder is named after, as in gpt_easy.csv or easy/gpt.csv.

    Any other run is tried on each atlas. Files that fit none are listed on standard error as skipped.
    """
    from leaderboard.cli.run_matcher import RunMatcher
    from scoring.reports import tables
    from scoring.reports.score_table import SCORE, ScoreTable, renamed

    if not atlas and reading != ReadOptions(seed=reading.seed):
        raise InputError("The flags for reading an atlas need an --atlas.")
    with judging.runner() as runner:
        matcher = RunMatcher(runner, atlas or [], reading, means=mean)
        matcher.add_all(runs)
    if not matcher.found:
        raise InputError("\n".join(["None of these files could be scored.", *matcher.warnings]))
    results, metrics = renamed(matcher.found, name or []), list(dict.fromkeys(metric or [SCORE]))
    found = ScoreTable.of(matcher.headings, results, metrics, means=mean, percent=percent)
    warn(*matcher.warnings)
    write = {Format.MD: tables.markdown, Format.LATEX: tables.latex, Format.CSV: tables.csv}
    sys.stdout.buffer.writelines(map(str.encode, write[form](found)))

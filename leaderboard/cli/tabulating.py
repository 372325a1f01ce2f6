"""`minrank table`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from leaderboard.cli import flags
from scoring.errors import InputError


class Format(StrEnum):
    MD = "md"
    LATEX = "latex"
    CSV = "csv"


def table(
    runs: Annotated[
        list[Path], typer.Argument(help="Run files that carry their questions, or submissions to an --atlas.")
    ],
    atlas: Annotated[
        list[Path] | None,
        typer.Option(help="A question set, for the runs that bring none. Can be repeated."),
    ] = None,
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="Markdown, LaTeX with booktabs, or CSV.")
    ] = Format.MD,
    jobs: flags.Jobs = None,
) -> None:
    """Score several runs, and print a paper's table of entries by question sets, with intervals.

    For example: minrank table gens/*.json --format latex

    A run is for the atlas that its file or its folder is named after, as in gpt_easy.csv or easy/gpt.csv.

    Any other run is tried on each atlas. Files that fit none are listed on standard error as skipped.
    """
    from leaderboard.cli import table_formats
    from leaderboard.cli.bench import Bench, warn
    from leaderboard.cli.gathering import Gathering
    from leaderboard.cli.score_table import ScoreTable
    from scoring.limits import Limits

    with Bench(Limits.from_environment(), jobs) as bench:
        gathering = Gathering(bench, atlas or [])
        gathering.add_all(runs)
    if not gathering.found:
        raise InputError("\n".join(["None of these files could be scored.", *gathering.warnings]))
    warn(gathering.warnings)
    write = {
        Format.MD: table_formats.markdown,
        Format.LATEX: table_formats.latex,
        Format.CSV: table_formats.csv,
    }
    sys.stdout.buffer.writelines(map(str.encode, write[form](ScoreTable.of(gathering.sets, gathering.found))))

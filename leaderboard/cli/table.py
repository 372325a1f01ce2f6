"""`minrank table`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from leaderboard.cli import flags
from scoring.core.errors import InputError
from scoring.core.named_values import named_values


class Format(StrEnum):
    MD = "md"
    LATEX = "latex"
    CSV = "csv"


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
    kind: flags.Kind = "",
    root: flags.Root = "",
    only: flags.Only = "",
    recipe: flags.Recipe = "",
    private_share: flags.PrivateShare = 0,
    seed: flags.Seed = "",
    private_cases: flags.PrivateCases = None,
    rule: flags.Rules = None,
    jobs: flags.Jobs = None,
    require_sandbox: flags.RequireSandbox = True,
) -> None:
    """Score several runs, and print a paper's table of entries by question sets, with intervals.

    For example: minrank table gens/*.json --format latex

    A run is for the atlas that its file or its folder is named after, as in gpt_easy.csv or easy/gpt.csv.

    Any other run is tried on each atlas. Files that fit none are listed on standard error as skipped.
    """
    from leaderboard.cli.local import LocalRunner, Selection, read_recipe, read_split, warn
    from leaderboard.cli.run_matcher import RunMatcher
    from scoring.core.limits import Limits
    from scoring.reports import tables
    from scoring.reports.score_table import SCORE, ScoreTable

    selection = Selection(kind, root, only, read_recipe(recipe))
    split, rules = read_split(private_share, seed, private_cases), named_values("--rule", rule)
    if not atlas and (selection != Selection() or private_share or private_cases):
        raise InputError("The flags for reading an atlas need an --atlas.")
    with LocalRunner(Limits.from_environment(), jobs, require_sandbox=require_sandbox) as runner:
        matcher = RunMatcher(runner, atlas or [], selection, split, rules, means=mean)
        matcher.add_all(runs)
    if not matcher.found:
        raise InputError("\n".join(["None of these files could be scored.", *matcher.warnings]))
    found = ScoreTable.of(matcher.headings, matcher.found, list(dict.fromkeys(metric or [SCORE])), means=mean)
    warn(matcher.warnings)
    write = {
        Format.MD: tables.markdown,
        Format.LATEX: tables.latex,
        Format.CSV: tables.csv,
    }
    sys.stdout.buffer.writelines(map(str.encode, write[form](found)))

"""`minrank compare`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from leaderboard.cli.terminal import warn
from scoring.core.display import printable


class FailOn(StrEnum):
    ANY = "any"
    SCORE = "score"
    SIGNIFICANT = "significant"


def compare(
    before: Annotated[Path, typer.Argument(help="The baseline: a report from minrank score --json.")],
    after: Annotated[Path, typer.Argument(help="The new report, on the same atlas.")],
    fail_on: Annotated[
        FailOn,
        typer.Option(
            help="What counts as a regression. any: a case got worse, or the score fell. score: the score "
            "fell. significant: it fell by more than chance explains."
        ),
    ] = FailOn.ANY,
    private: Annotated[bool, typer.Option("--private", help="Compare the private cases.")] = False,
    shared_cases: Annotated[
        bool,
        typer.Option(
            "--shared-cases", help="For reports on two versions of an atlas: compare the cases in both."
        ),
    ] = False,
    by_id: Annotated[
        bool,
        typer.Option("--by-id", help="As --shared-cases, but take equal ids to mean equal cases."),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print every change as JSON.")] = False,
) -> None:
    """List the cases that were fixed and broken between two reports, and test the gap in score.

    For example: minrank compare before.json after.json --fail-on significant

    Exits with 1 on a regression, and with 2 if the reports cannot be compared.
    """
    from scoring.reports.diff import Differences

    found = Differences.between(
        before, after, private=private, shared_cases=shared_cases or by_id, by_id=by_id
    )
    if fail_on is FailOn.SIGNIFICANT:
        regression = found.significant and found.score_fell
    else:
        regression = found.score_fell or (fail_on is FailOn.ANY and found.a_case_got_worse)
    warn(*found.warnings)
    if as_json:
        print(json.dumps({"regression": regression, **found.as_json()}, indent=2))
    else:
        verdict = f"{'A' if regression else 'No'} regression, by --fail-on {fail_on}."
        print(printable("\n".join([*found.lines(), verdict])))
    if regression:
        raise typer.Exit(1)

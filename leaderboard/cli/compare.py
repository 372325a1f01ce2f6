"""`minrank compare`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leaderboard.cli import flags
from leaderboard.cli.terminal import warn
from scoring.atlas.options import ReadOptions
from scoring.core.display import printable
from scoring.core.errors import InputError

if TYPE_CHECKING:
    from scoring.core.report import Report


class FailOn(StrEnum):
    ANY = "any"
    SCORE = "score"
    SIGNIFICANT = "significant"


@flags.grouped
def compare(
    before: Annotated[
        Path, typer.Argument(help="The baseline: a report from minrank score --json, or a run file.")
    ],
    after: Annotated[Path, typer.Argument(help="The new report or run file, on the same atlas.")],
    atlas: Annotated[
        Path | None,
        typer.Option(
            help="Score what is not a report on this atlas. Runs that carry their questions need none."
        ),
    ] = None,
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
    *,
    reading: ReadOptions,
    submitting: flags.Submitting,
    judging: flags.Judging,
) -> None:
    """List the cases that were fixed and broken between two runs, and test the gap in score.

    For example: minrank compare before.eval after.eval --atlas key.csv --fail-on significant

    Exits with 1 on a regression, and with 2 if the runs cannot be compared.
    """
    from scoring.reports.diff import Differences

    paths = before, after
    if not atlas and reading != ReadOptions():
        raise InputError("The flags for reading an atlas need an --atlas.")
    reports = _reports(paths, atlas, reading, submitting, judging, private=private)
    found = Differences.between(
        paths, reports, private=private, shared_cases=shared_cases or by_id, by_id=by_id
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
        print(printable("\n".join([*found.lines(), *filter(None, [found.mixed_news]), verdict])))
    if regression:
        raise typer.Exit(1)


def _reports(
    paths: Sequence[Path],
    atlas: Path | None,
    reading: ReadOptions,
    submitting: flags.Submitting,
    judging: flags.Judging,
    *,
    private: bool,
) -> "list[Report]":
    """Each is read if it is a report, and scored if not."""
    from scoring.core.limits import Limits
    from scoring.library import Atlas
    from scoring.reports.saved import carried_by, is_report, read_report

    found, carried = {}, {}
    for path in paths:
        if not (atlas or is_report(path)):
            with suppress(InputError):  # It is refused below, as a report.
                carried[path] = carried_by(path, Limits.from_environment())
        if is_report(path) or not (atlas or carried.get(path)):
            try:
                found[path] = read_report(path, or_partial=True)
            except InputError as error:
                if is_report(path) or not path.exists():
                    raise
                raise InputError(f"To score a run, add --atlas. As a report, {error}") from None
    if runs := [path for path in dict.fromkeys(paths) if path not in found]:
        with judging.runner() as runner:
            loaded, questions = atlas and Atlas.read(atlas, reading, runner), None
            for path in runs:
                if (own := carried.get(path)) and own != questions:
                    loaded, questions = Atlas.read(path, ReadOptions(kind=own.kind), runner), own
                assert loaded
                run = loaded.run([path], submitting.options(), private=private)
                warn(*(f"{path}: {each}" for each in run.warnings))
                found[path] = run.report
    elif atlas or (submitting, judging) != (flags.Submitting(), flags.Judging()):
        warn("Both are reports, so nothing was scored, and the flags for scoring had no effect.")
    return [found[path] for path in paths]

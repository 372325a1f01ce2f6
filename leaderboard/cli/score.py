"""`minrank score`, which needs neither Django nor a database."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leaderboard.cli import flags
from leaderboard.cli.flags import JUDGING, SUBMITTING, described
from leaderboard.cli.terminal import warn
from scoring.atlas.options import ReadOptions
from scoring.core.errors import InputError

if TYPE_CHECKING:
    from scoring.atlas.pack import Pack
    from scoring.core.cases import Case, Judgement

_REPORTING = "Reporting"


@flags.grouped
def score(
    context: typer.Context,
    atlas: flags.Atlas,
    submission: Annotated[
        list[Path],
        typer.Argument(
            help="A program, or its answers: a file, a folder or an archive. Several need --samples."
        ),
    ],
    *,
    reading: ReadOptions,
    submitting: flags.Submitting,
    made_for: Annotated[
        Path | None,
        described(SUBMITTING, "ATLAS", "The older version of the atlas that these answers were written for."),
    ] = None,
    judging: flags.Judging,
    case: Annotated[
        list[str] | None, described(JUDGING, "ID", "Judge only this case, and show it. Can be repeated.")
    ] = None,
    private: Annotated[
        bool, described(_REPORTING, None, "Report on the private cases, not the public ones.", "--private")
    ] = False,
    min_score: Annotated[float, described(_REPORTING, "X", "Exit with 1 below this score.")] = 0,
    as_json: Annotated[bool, described(_REPORTING, None, "Print the report as JSON.", "--json")] = False,
    junit: Annotated[
        Path | None, described(_REPORTING, "FILE", "Also write JUnit XML, with a test for each case.")
    ] = None,
    html: Annotated[
        Path | None,
        described(
            _REPORTING,
            "FILE",
            "Also write one page with the breakdowns and the wrong cases, answers included.",
        ),
    ] = None,
) -> None:
    """Score a submission here, blind and sandboxed as the site would.

    For example: minrank score suite.zip verifier.py --min-score 0.9 --html report.html

    Exits with 1 below --min-score, with 2 if the input is refused, and with 3 if a program has no sandbox.
    """
    from scoring.atlas.pack import Pack
    from scoring.inputs import name_of
    from scoring.library import Atlas

    flags.check_min_score(min_score)
    if case and (junit or html):
        raise InputError("--junit and --html report on a whole atlas, so they cannot go with --case.")
    options = submitting.options()
    for path in (atlas, *submission):
        name_of(path)
    also_read = filter(None, map(context.params.get, ("only", "recipe", "private_cases")))
    _check_outputs([junit, html], [atlas, *submission, made_for, *map(Path, also_read)])

    with judging.runner() as runner:
        loaded = Atlas.read(atlas, reading, runner)
        as_before = replace(reading.without_split(), kind=loaded.kind)
        older = Atlas.read(made_for, as_before, runner) if made_for else None
        if case:
            judged, warnings = loaded.judge_cases(submission, case, options, older)
            warn(*warnings)
            _print_cases(Pack(loaded.contents), judged, as_json)
            raise typer.Exit(int(sum(each.correct for _, each in judged) / len(judged) < min_score))
        run = loaded.run(submission, options, private=private, made_for=older)
        in_text = "" if as_json else run.evaluation.report.read_as
        warn(*run.pack.outline.warnings, *(each for each in run.warnings if each not in in_text))
        if junit:
            from scoring.reports.junit import report_junit

            _write(junit, report_junit(run, min_score))
        if html:
            from scoring.reports.html import report_html

            _write(html, report_html(run))
        print(json.dumps(run.report.public_json(), indent=2) if as_json else run.text())
    if run.result.score < min_score:
        raise typer.Exit(1)


def _print_cases(pack: "Pack", judged: "list[tuple[Case, Judgement]]", as_json: bool) -> None:
    from scoring.core.report import CaseReport
    from scoring.reports.local_run import case_text

    if as_json:
        cases = [CaseReport.of(case.id, each, case.sides).model_dump(mode="json") for case, each in judged]
        print(json.dumps({"digest": pack.outline.digest, "cases": cases}, indent=2))
    else:
        print("\n\n".join(case_text(pack, *each) for each in judged))


def _check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Before the run, which may be long."""
    taken = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, outputs):
        if (real := os.path.realpath(path)) in taken:
            raise InputError(f"{path} is named twice, and a report would overwrite it.")
        taken.add(real)
        nearest = next(each for each in (path, *path.absolute().parents) if os.access(each, os.F_OK))
        if nearest.is_dir() == (nearest is path):
            raise InputError(
                f"{path} cannot be written: {nearest} is a {'folder' if nearest is path else 'file'}."
            )
        if not os.access(nearest, os.W_OK):
            raise InputError(f"{path} cannot be written: permission denied.")


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)

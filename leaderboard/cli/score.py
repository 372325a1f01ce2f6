"""`minrank score`, which needs neither Django nor a database."""

import json
import os
import sys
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
    from scoring.core.cases import Case, Judgement
    from scoring.library import Atlas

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
    known_failures: Annotated[
        Path | None,
        described(
            _REPORTING,
            "FILE",
            "The ids of cases that are known to fail, one on a line, each with an optional # reason. "
            "Exit with 1 if another case fails, or if a listed one passes or is not in the atlas.",
        ),
    ] = None,
    update: Annotated[
        bool,
        described(
            _REPORTING,
            None,
            "Write that file from this run. Its reasons are kept.",
            "--update-known-failures",
        ),
    ] = False,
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

    Exits with 1 if --min-score or --known-failures is not met, with 2 if the input is refused, and with 3 if
    a program has no sandbox.
    """
    from scoring.inputs import name_of
    from scoring.library import Atlas
    from scoring.reports.known_failures import KnownFailures, read_known_failures

    flags.check_min_score(min_score)
    if case and (junit or html):
        raise InputError("--junit and --html report on a whole atlas, so they cannot go with --case.")
    if case and known_failures:
        raise InputError("--known-failures is about a whole atlas, so it cannot go with --case.")
    if update and not known_failures:
        raise InputError("--update-known-failures needs --known-failures, to name the file.")
    if known_failures and not (update or known_failures.exists()):
        raise InputError(f"{known_failures} does not exist. To write it, add --update-known-failures.")
    options = submitting.options()
    for path in (atlas, *submission):
        name_of(path)
    also_read = filter(None, map(context.params.get, ("only", "recipe", "private_cases")))
    inputs = [atlas, *submission, made_for, *map(Path, also_read), None if update else known_failures]
    _check_outputs([junit, html, known_failures if update else None], inputs)

    with judging.runner() as runner:
        loaded = Atlas.read(atlas, reading, runner)
        as_before = replace(reading.without_split(), kind=loaded.kind)
        older = Atlas.read(made_for, as_before, runner) if made_for else None
        if case:
            judged, warnings = loaded.judge_cases(submission, case, options, older)
            warn(*warnings)
            _print_cases(loaded, judged, as_json)
            raise typer.Exit(int(sum(each.correct for _, each in judged) / len(judged) < min_score))
        ids = set(loaded.contents.ids if known_failures else ())
        listed = (
            read_known_failures(known_failures, ids) if known_failures and known_failures.exists() else {}
        )
        run = loaded.run(submission, options, private=private, made_for=older)
        in_text = "" if as_json else run.evaluation.report.read_as
        warn(*run.pack.outline.warnings, *(each for each in run.warnings if each not in in_text))
        known = KnownFailures.of(run, known_failures, listed) if known_failures else None
        if known and update:
            warn(known.update(ids))
            known = KnownFailures.of(run, known.path, read_known_failures(known.path, ids))
        if junit:
            from scoring.reports.junit import report_junit

            _write(junit, report_junit(run, min_score, known))
        if html:
            from scoring.reports.html import report_html

            _write(html, report_html(run))
        if as_json:
            sys.stdout.writelines(run.json_pieces())
        print("" if as_json else run.text(known.expected if known else ()))
    if known:
        warn(*known.lines())
    if run.score < min_score or (known and not known.as_expected):
        raise typer.Exit(1)


def _print_cases(atlas: "Atlas", judged: "list[tuple[Case, Judgement]]", as_json: bool) -> None:
    from scoring.atlas.pack import Pack
    from scoring.core.report import CaseReport
    from scoring.evaluation.registry import get_kind
    from scoring.reports.local_run import case_text

    pack, kind = Pack(atlas.contents), get_kind(atlas.kind).with_rules(atlas.rules)
    if as_json:
        reports = (CaseReport.of(case.id, case.metadata, each, case.sides, kind) for case, each in judged)
        cases = [each.model_dump(mode="json") for each in reports]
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

"""`minrank submit`."""

import json
import math
import os
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote
from uuid import uuid4

import typer

from leaderboard.cli import flags
from leaderboard.cli.terminal import warn
from scoring.core.display import printable
from scoring.core.errors import InputError, ServerError
from scoring.core.scratch import scratch_folder

if TYPE_CHECKING:
    from rich.progress import Progress

    from leaderboard.cli.remote import Remote

_OUTAGE_SECONDS, _LONGEST_PAUSE, _QUIET_SECONDS = 120, 10, 60
_RETRY_PAUSES = (1, 2, 4, 8, 15, 30, 60)


@flags.grouped
def submit(
    url: Annotated[str, typer.Argument(help="The site's address.")],
    slug: Annotated[str, typer.Argument(help="The atlas's name in its address.")],
    file: Annotated[
        list[Path],
        typer.Argument(help="A file, an archive, or a folder to be zipped. Several need --samples."),
    ],
    name: Annotated[str, typer.Option(help="The entry. By default, the file gives the name.")] = "",
    track: Annotated[str, typer.Option(help="By default, the atlas's first.")] = "",
    *,
    submitting: flags.Submitting,
    version: Annotated[str, typer.Option(help="Your own label for this submission, such as a commit.")] = "",
    tags: Annotated[str, typer.Option(help="Separated by commas.")] = "",
    baseline: Annotated[
        bool | None,
        typer.Option("--baseline/--ranked", help="For organisers. In a competition, a baseline by default."),
    ] = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Print the report and the rank when it is scored.")
    ] = False,
    min_score: Annotated[float | None, typer.Option(help="Wait, and exit with 1 below this score.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the submission, and its report, as JSON.")
    ] = False,
) -> None:
    """Upload a submission to a site, with the token in MINRANK_TOKEN."""
    from rich.console import Console
    from rich.progress import Progress

    from leaderboard.cli.remote import Remote
    from scoring.inputs.given import as_one
    from scoring.kind import COMMON_FIELDS

    flags.check_min_score(min_score)
    options = submitting.options()
    if common := sorted(options.keys() & COMMON_FIELDS):
        raise InputError(f"--option is for a kind's own options, and {common[0]} is never one.")
    fields = {"name": name, "track": track, "version": version, "tags": tags, **options}
    fields["baseline"] = "" if baseline is None else str(baseline).lower()
    bars = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    with (
        as_one(file, samples=submitting.samples) as entry,
        closing(Remote(url, os.environ.get("MINRANK_TOKEN", "").strip())) as site,
        bars,
    ):
        atlas = site.ask(f"atlases/{quote(slug, safe='')}")
        sent = _upload(site, atlas, entry, {key: value for key, value in fields.items() if value}, bars)
        if wait or min_score is not None:
            sent = _await(site, sent, atlas["cases"], bars)
        report = site.ask(f"submissions/{sent['id']}/report") if sent["score"] is not None else {}
    print(json.dumps(sent | report, indent=2) if as_json else _result_text(sent, report))
    if sent["status"] in ("refused", "failed"):
        raise (InputError if sent["status"] == "refused" else ServerError)(sent["message"])
    if min_score is not None and not report:
        raise InputError("It was scored, but results are hidden, so --min-score cannot be checked.")
    if min_score is not None and report["score"] < min_score:
        raise typer.Exit(1)


def _upload(
    site: "Remote", atlas: dict[str, Any], path: Path, fields: dict[str, str], bars: "Progress"
) -> dict[str, Any]:
    from leaderboard.cli.remote import OutageError
    from scoring.core.limits import MB, Limits
    from scoring.inputs import Budget, Source, name_of
    from scoring.sandbox.packages import pack

    # The site's limits decide, and they may be above this machine's.
    limits = Limits.from_environment()
    times = math.ceil(atlas["upload_mb"] / limits.submission_mb)
    budget = Budget("a submission", sys.maxsize, limits.submission_unpacked_mb * times, limits.files * times)
    with scratch_folder() as scratch:
        made = pack(Source(path, name_of(path), budget, scratch), fields.get("command", ""))
        path, name = made.path, made.name
        hidden = f"These hidden files go with it: {', '.join(made.hidden)}." if made.hidden else ""
        warn(made.omissions, hidden)
        if made.versions:
            fields = {"version": made.version, "notes": f"Packages: {made.packages}."} | fields
        if (size := path.stat().st_size) > atlas["upload_mb"] * MB:
            raise InputError(f"{name} is larger than this site's limit of {atlas['upload_mb']:,} MB.")
        route, headers = f"atlases/{atlas['slug']}/submissions", {"Idempotency-Key": str(uuid4())}
        pauses, task = list(_RETRY_PAUSES), bars.add_task("Uploading")
        while True:
            try:
                with bars.open(path, "rb", total=size, task_id=task) as opened:
                    return site.ask(
                        route, "POST", data=fields, files={"file": (name, opened)}, headers=headers
                    )
            except OutageError as error:
                if not pauses:
                    raise ServerError(f"{error} The submission may have arrived, so look first.") from None
                warn(f"{error} Trying again in {pauses[0]} s.")
                time.sleep(pauses.pop(0))


def _await(site: "Remote", sent: dict[str, Any], cases: int, bars: "Progress") -> dict[str, Any]:
    """The submission is safe by now, so a site that is away for a while is waited for."""
    task, pause, answered = bars.add_task("Queued", total=cases), 0.1, time.monotonic()
    spoke = answered
    while sent["status"] in ("queued", "running"):
        if sent["message"] and time.monotonic() - spoke > _QUIET_SECONDS:
            warn(f"{sent['url']} is queued. {sent['message']}")
            spoke = time.monotonic()
        bars.update(task, description=sent["status"].capitalize(), completed=sent["cases_done"])
        time.sleep(pause := min(pause * 1.3, _LONGEST_PAUSE))
        try:
            sent, answered = site.ask(f"submissions/{sent['id']}"), time.monotonic()
        except ServerError as error:
            if time.monotonic() - answered > _OUTAGE_SECONDS:
                raise ServerError(f"{error} The submission is stored, at {sent['url']}") from None
    return sent


def _result_text(sent: dict[str, Any], report: dict[str, Any]) -> str:
    from scoring.core.report import Report
    from scoring.reports.text import report_text

    lines = [report_text(Report.model_validate(report)), ""] if report else []
    if sent["rank"]:
        lines.append(f"The entry {sent['name']} has rank {sent['rank']:,}.")
    said = sent["message"] if sent["status"] in ("queued", "scored") else ""
    lines.append(f"Submission {sent['id']} is {sent['status']}. {said}".strip())
    return printable("\n".join([*lines, sent["url"]]))

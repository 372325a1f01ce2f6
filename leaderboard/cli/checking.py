"""`minrank check`, which needs neither Django nor a database."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from scoring.display import counted, printable

_LISTED_CASES = 10


def check(
    atlas: Annotated[Path, typer.Argument(help="A file, a folder or an archive.")],
    kind: Annotated[str, typer.Option(help="By default, worked out from the files.")] = "",
    root: Annotated[str, typer.Option(help="The folder in the atlas to read.")] = "",
    only: Annotated[str, typer.Option(help="A list of the paths to keep, in the atlas or on disk.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Audit an atlas for leaks, repeats and other faults, with no server. Exits with 1 on an error."""
    from scoring.child import in_child
    from scoring.findings import Severity
    from scoring.inputs import listed, name_of
    from scoring.limits import Limits
    from scoring.packs import Pack
    from scoring.preparing import Prepare

    only_file = Path(only) if os.path.isfile(only) else None  # noqa: PTH113 (Path's raises on a long name)
    with TemporaryDirectory(prefix="minrank-") as scratch:
        task = Prepare(
            path=atlas,
            name=name_of(atlas),
            pack=Path(scratch, "pack"),
            limits=Limits.from_environment(),
            kind=kind,
            root=root,
            only="" if only_file else only,
            only_file=only_file,
            audit=True,
        )
        outline = in_child(task)
        with Pack(task.pack) as pack:
            findings = pack.findings()
    errors = sum(finding.severity is Severity.ERROR for finding in findings)

    def lines() -> Iterator[str]:
        for finding in findings:
            yield f"{finding.severity} {finding.code}: {finding.message}"
            if finding.cases:
                yield f"    {listed(finding.cases, _LISTED_CASES)}"
        yield from ["", *outline.notes] if findings else outline.notes
        found = f"{counted(errors, 'error')} and {counted(len(findings) - errors, 'warning')}"
        yield f"{found} in a {outline.kind} atlas of {counted(outline.cases, 'case')}."

    for warning in outline.warnings:
        print(printable(warning), file=sys.stderr)
    report = {"findings": [finding.model_dump() for finding in findings]}
    print(json.dumps(report, indent=2) if as_json else printable("\n".join(lines())))
    if errors:
        raise typer.Exit(1)

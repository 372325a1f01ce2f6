"""`minrank check`, which needs neither Django nor a database."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from leaderboard.cli import flags
from leaderboard.cli.terminal import warn
from scoring.atlas.options import ReadOptions
from scoring.core.display import an_atlas, counted, printable

if TYPE_CHECKING:
    from scoring.atlas.pack import Pack

_LISTED_CASES, _SAMPLES = 10, 3


@flags.grouped
def check(
    atlas: flags.Atlas,
    *,
    reading: ReadOptions,
    rule: flags.Rule = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Show how an atlas is read, and audit it for leaks, duplicates and other faults.

    For example: minrank check suite.zip --private-share 0.3

    Exits with 1 if it finds an error, and with 2 if the atlas is refused. Warnings do not fail it.
    """
    from scoring.atlas.pack import Pack
    from scoring.core.findings import Severity
    from scoring.evaluation.audit import findings_to_read
    from scoring.inputs import listed

    with flags.Judging(rule=rule).runner() as runner:
        prepared = runner.prepare(atlas, reading, audit=True)
        with Pack(prepared) as pack:
            findings = pack.findings() if as_json else findings_to_read(pack)
            samples = list(_samples(pack))
    outline = prepared.outline
    errors = sum(finding.severity is Severity.ERROR for finding in findings)

    def lines() -> Iterator[str]:
        for finding in findings:
            yield f"{finding.severity} {finding.code}: {finding.message}"
            if finding.cases:
                yield f"    {listed(finding.cases, _LISTED_CASES)}"
        yield from ["", *outline.notes] if findings else outline.notes
        yield from [*samples, ""] if samples else ()
        found = f"{counted(errors, 'error')} and {counted(len(findings) - errors, 'warning')}"
        yield f"{found} in {an_atlas(outline.kind)} of {counted(outline.cases, 'case')}."

    warn(*outline.warnings)
    report = {"findings": [finding.model_dump() for finding in findings]}
    print(json.dumps(report, indent=2) if as_json else printable("\n".join(lines())))
    if errors:
        raise typer.Exit(1)


def _samples(pack: "Pack") -> Iterator[str]:
    """The first case on a few sides of an atlas that a recipe read, so that its author can check it."""
    from scoring.atlas.outline import BY_RECIPE
    from scoring.core.cases import Judgement
    from scoring.reports.local_run import excerpts

    if BY_RECIPE not in pack.outline.features:
        return
    firsts: dict[str, int] = {}
    for position in range(pack.outline.cases):
        firsts.setdefault(next(iter(pack.metadata[position].sides), "no side"), position)
    for side, position in list(firsts.items())[:_SAMPLES]:
        case = pack.cases()[position]
        yield f"\nSample case {case.id}, which counts toward {side}"
        about = {"title": case.title, **case.metadata.labels}
        yield from (f"    {name}: {value}" for name, value in about.items() if value)
        yield from excerpts(pack, case, Judgement("", True, {}))

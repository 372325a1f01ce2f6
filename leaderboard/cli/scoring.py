"""`minrank score`, which needs neither Django nor a database."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent
from typing import Any, NamedTuple

from scoring.blocks import Listing
from scoring.cases import Case, Judgement, Pool, StoppedError
from scoring.child import in_child
from scoring.display import amount, figure, metric, printable
from scoring.errors import InputError
from scoring.inputs import name_of
from scoring.limits import MOST_SECONDS, Limits
from scoring.packs import Pack
from scoring.pipeline import Score, Summary, usable_cores
from scoring.preparing import Prepare
from scoring.registry import get_kind
from scoring.report import build_report
from scoring.results import read_results
from scoring.sandbox import isolation_problem

_LISTED_CASES, _SHOWN_LINES = 40, 20


class Scored(NamedTuple):
    report: dict[str, Any]
    text: str


def parse_rules(given: list[str]) -> dict[str, str]:
    rules: dict[str, str] = {}
    for text in given:
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise InputError(f"--rule takes NAME=VALUE, and {text!r} is not that.")
        if rules.setdefault(name, value) != value:
            raise InputError(f"--rule gives {name} two values.")
    return rules


def score_files(
    atlas: Path,
    submission: Path,
    *,
    options: dict[str, str],
    track: str,
    jobs: int | None,
    timeout: float | None,
    kind: str,
    root: str,
    only: str,
    rules: dict[str, str],
) -> Scored:
    if timeout is not None and not 0 < timeout <= MOST_SECONDS:
        raise InputError(f"--timeout must be a number of seconds above 0, and {MOST_SECONDS:,} at most.")
    limits = Limits.from_environment().but(program_seconds=timeout)
    atlas_name, submission_name = name_of(atlas), name_of(submission)
    with TemporaryDirectory(prefix="minrank-") as scratch:
        pack, results = Path(scratch, "pack"), Path(scratch, "results")
        only_file = Path(only) if os.path.isfile(only) else None  # noqa: PTH113 (Path's raises on a long name)
        outline = in_child(
            Prepare(
                path=atlas,
                name=atlas_name,
                pack=pack,
                limits=limits,
                kind=kind,
                root=root,
                only="" if only_file else only,
                only_file=only_file,
            )
        )
        problem = isolation_problem() if get_kind(outline.kind).runs_programs else None
        task = Score(
            path=submission,
            name=submission_name,
            pack=pack,
            results=results,
            limits=limits,
            track=track,
            options={name: value for name, value in options.items() if value},
            rules=rules,
            isolated=problem is None,
            jobs=jobs or usable_cores(),
        )
        with Pack(pack) as prepared:
            try:
                summary = in_child(task)
            except StoppedError as error:
                shown = _shown(prepared, prepared.case(error.last_case.id), error.last_case.judgement)
                raise InputError("\n".join([str(error), *shown])) from None
            # Only now, so that a refusal is the one message on standard error.
            unisolated = [f"The program was not isolated: {problem}."] if summary.isolated is False else []
            for warning in outline.warnings + unisolated:
                print(printable(warning), file=sys.stderr)
            judged = list(zip(prepared.cases(), read_results(results), strict=True))
            pools = {pool: [(case.id, j) for case, j in judged if case.pool is pool] for pool in Pool}
            return Scored(
                report=build_report(outline, summary, pools[Pool.PUBLIC], pools[Pool.PRIVATE]),
                text="\n".join(_lines(prepared, summary, judged)),
            )


def _lines(pack: Pack, summary: Summary, judged: list[tuple[Case, Judgement]]) -> Iterator[str]:
    outline, totals = pack.outline, summary.totals
    kind = get_kind(outline.kind)
    width = max(map(len, ("score", *outline.side_names))) + 2
    yield f"{'score':<{width}}{figure(totals.score)}" + (
        "  not isolated" if summary.isolated is False else ""
    )
    for name in outline.side_names:
        tally, weakest = totals.sides[name], ", the weakest side" if name in totals.weakest else ""
        yield f"{name:<{width}}{figure(tally.value)}  {amount(tally.right)} of {amount(tally.total)}{weakest}"
    for name, value in kind.figures(totals).items():
        if not isinstance(value, int):
            yield f"{name} {metric(value)}"
        elif value:
            yield f"{value:,} {kind.term(name).title}"
    yield from (
        f"{totals.counts[flag]:,} {kind.term(flag).title}" for flag in kind.flags if flag in totals.counts
    )
    yield from filter(None, [*kind.remarks(totals), summary.read_as])
    yield from (f"rule {name}={value}" for name, value in summary.rules.items())
    if wrong := [(case, judgement) for case, judgement in judged if not judgement.correct]:
        yield ""
        for case, judgement in wrong[:_LISTED_CASES]:
            yield f"{kind.term(judgement.verdict).title}: {case.id}  {judgement.detail}".rstrip()
        if len(wrong) > _LISTED_CASES:
            yield f"and {len(wrong) - _LISTED_CASES:,} more; --json lists every case"
        yield from _shown(pack, *wrong[0])
    yield ""
    yield from outline.notes
    yield from kind.caveats(outline)
    yield f"{outline.cases:,} cases, track {summary.track}, digest {outline.digest}"


def _shown(pack: Pack, case: Case, judgement: Judgement) -> Iterator[str]:
    """The start of what the site would show of one case."""
    kind = get_kind(pack.outline.kind)
    for block in kind.show_case(pack, case, judgement.evidence, kind.view("")):
        if isinstance(block, Listing) and block.text:
            yield f"\n{case.id}, {block.caption}" + (f" ({block.note})" if block.note else "")
            yield indent("\n".join(block.text.split("\n")[:_SHOWN_LINES]).rstrip(), "    ")

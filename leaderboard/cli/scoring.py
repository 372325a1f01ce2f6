"""`minrank score`, which needs neither Django nor a database."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scoring.child import in_child
from scoring.display import amount, figure, printable
from scoring.inputs import name_of
from scoring.limits import Limits
from scoring.packs import Pack
from scoring.pipeline import Prepare, Score, usable_cores
from scoring.registry import get_kind
from scoring.report import build_report
from scoring.results import read_results
from scoring.sandbox import isolation_problem

_LISTED_CASES = 40


def score_files(
    atlas: Path, submission: Path, *, command: str, track: str, jobs: int | None, timeout: float | None
) -> dict[str, Any]:
    limits = Limits.from_environment().but(program_seconds=timeout)
    atlas_name, submission_name = name_of(atlas), name_of(submission)
    with TemporaryDirectory(prefix="minrank-") as scratch:
        pack, results = Path(scratch, "pack"), Path(scratch, "results")
        outline = Prepare(path=atlas, name=atlas_name, pack=pack, limits=limits)()
        problem = isolation_problem() if get_kind(outline.kind).runs_programs else None
        task = Score(
            path=submission,
            name=submission_name,
            pack=pack,
            results=results,
            limits=limits,
            track=track,
            options={"command": command} if command else {},
            isolated=problem is None,
            jobs=jobs or usable_cores(),
        )
        summary = in_child(task)
        if problem:
            print(printable(f"The program was not isolated: {problem}."), file=sys.stderr)
        with Pack(pack) as prepared:
            ids = [case.id for case in prepared.cases()]
        return build_report(outline, summary, zip(ids, read_results(results), strict=True))


def as_text(report: dict[str, Any]) -> str:
    kind = get_kind(report["kind"])
    width = max(map(len, ("score", *report["sides"]))) + 2
    lines = [
        f"{'score':<{width}}{figure(report['score'])}" + ("  not isolated" * (report["isolated"] is False))
    ]
    for name, side in report["sides"].items():
        tally = f"{amount(side['right'])} of {amount(side['total'])}"
        weakest = ", the weakest side" if side["value"] == report["score"] < 1 else ""
        lines.append(f"{name:<{width}}{figure(side['value'])}  {tally}{weakest}")
    for flag in kind.flags:
        if count := sum(flag in case["flags"] for case in report["cases"]):
            lines.append(f"{count:,} {kind.term(flag).title}")
    wrong = [case for case in report["cases"] if not case["correct"]]
    if wrong:
        lines.append("")
    lines += [f"{kind.term(c['verdict']).title}: {c['id']}  {c['detail']}" for c in wrong[:_LISTED_CASES]]
    if len(wrong) > _LISTED_CASES:
        lines.append(f"and {len(wrong) - _LISTED_CASES:,} more; --json lists every case")
    lines += ["", f"{len(report['cases']):,} cases, track {report['track']}, digest {report['digest']}"]
    return "\n".join(lines)

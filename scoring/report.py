"""The JSON report of one run."""

from collections.abc import Iterable
from typing import Any

from scoring.cases import Judgement
from scoring.marks import Marks
from scoring.outline import Outline
from scoring.pipeline import Summary
from scoring.registry import get_kind
from scoring.totals import Totals

Report = dict[str, Any]
_Cases = Iterable[tuple[str, Judgement]]


def build_report(outline: Outline, summary: Summary, cases: _Cases, private: _Cases | None = None) -> Report:
    """`cases` are the public pool's. The private pool is reported only if its cases are given too."""
    report = {
        "kind": outline.kind,
        "digest": outline.digest,
        "track": summary.track,
        "isolated": summary.isolated,
        **({"self_reported": True} if summary.self_reported else {}),
        **({"rules": summary.rules} if summary.rules else {}),
        **_pool(outline, summary, cases),
    }
    if summary.private and private is not None:
        report["private"] = _pool(outline, summary.private, private)
    return report


def side_figures(names: Iterable[str], totals: Totals) -> dict[str, dict[str, Any]]:
    return {
        name: {
            "right": _plain(totals.sides[name].right),
            "total": _plain(totals.sides[name].total),
            "value": totals.values[name],
        }
        for name in names
    }


def _pool(outline: Outline, marks: Marks, cases: _Cases) -> Report:
    sides = outline.side_names
    return {
        "score": marks.totals.score,
        "sides": side_figures(sides, marks.totals),
        "intervals": {
            "score": list(marks.intervals.score),
            "sides": {name: list(marks.intervals.sides[name]) for name in sides},
        },
        "metrics": get_kind(outline.kind).metrics(marks.totals),
        "cases": [
            {
                "id": id_,
                "verdict": j.verdict,
                "correct": j.correct,
                "flags": list(j.flags),
                "sides": {
                    name: {"right": _plain(right), "total": _plain(total)}
                    for name, (right, total) in j.sides.items()
                    if total and name in sides
                },
                "detail": j.detail,
            }
            for id_, j in cases
        ],
    }


def _plain(number: float) -> float:
    """A count is written without a decimal point."""
    return int(number) if number == int(number) else number

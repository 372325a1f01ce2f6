"""The JSON report of one run."""

from collections.abc import Iterable
from typing import Any

from scoring.cases import Judgement
from scoring.outline import Outline
from scoring.pipeline import Summary
from scoring.registry import get_kind


def build_report(
    outline: Outline, summary: Summary, cases: Iterable[tuple[str, Judgement]]
) -> dict[str, Any]:
    totals = summary.totals
    return {
        "kind": outline.kind,
        "digest": outline.digest,
        "track": summary.track,
        "isolated": summary.isolated,
        **({"self_reported": True} if summary.self_reported else {}),
        **({"rules": summary.rules} if summary.rules else {}),
        "score": totals.score,
        "sides": {
            name: {
                "right": _plain(totals.sides[name].right),
                "total": _plain(totals.sides[name].total),
                "value": totals.values[name],
            }
            for name in outline.side_names
        },
        "metrics": get_kind(outline.kind).metrics(totals),
        "cases": [
            {
                "id": id_,
                "verdict": j.verdict,
                "correct": j.correct,
                "flags": list(j.flags),
                "detail": j.detail,
            }
            for id_, j in cases
        ],
    }


def _plain(number: float) -> float:
    """A count is written without a decimal point."""
    return int(number) if number == int(number) else number

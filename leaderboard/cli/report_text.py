"""A report as text. It needs only the JSON, so the kind need not be installed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scoring.display import amount, counted, figure, metric, printable

_LISTED_CASES = 40


def report_text(
    report: Mapping[str, Any],
    *,
    private: bool = False,
    remarks: Sequence[str] | None = None,
    closing: Sequence[str] = ("",),
) -> str:
    """Safe to print. `remarks` take the place of the plain metrics, and `closing` follows the wrong cases."""
    pool = report["private"] if private else report
    lines = [
        *_scores(report, pool),
        *(_metrics(report, pool) if remarks is None else remarks),
        *(f"rule {name}={value}" for name, value in report.get("rules", {}).items()),
        *_wrong_cases(pool["cases"]),
        *closing,
    ]
    noun = "private case" if private else "public case" if "private" in report else "case"
    lines.append(f"{counted(len(pool['cases']), noun)}, track {report['track']}, digest {report['digest']}")
    return printable("\n".join(lines))


def _with_interval(value: float, interval: Sequence[float]) -> str:
    low, high = interval
    return f"{figure(value)}  (95%: {figure(low)} to {figure(high)})"


def in_words(name: str) -> str:
    return name.replace("_", " ")


def _scores(report: Mapping[str, Any], pool: Mapping[str, Any]) -> Iterator[str]:
    width = max(map(len, ("score", *pool["sides"]))) + 2
    unisolated = "  not isolated" if report.get("isolated") is False else ""
    yield f"{'score':<{width}}{_with_interval(pool['score'], pool['intervals']['score'])}{unisolated}"
    for name, side in pool["sides"].items():
        value = _with_interval(side["value"], pool["intervals"]["sides"][name])
        weakest = ", the weakest side" if side["value"] == pool["score"] < 1 else ""
        yield f"{name:<{width}}{value}  {amount(side['right'])} of {amount(side['total'])}{weakest}"
    if "private" in report:
        name, other = ("private", report["private"]) if pool is report else ("public", report)
        yield f"On the {name} cases it scores {_with_interval(other['score'], other['intervals']['score'])}."


def _metrics(report: Mapping[str, Any], pool: Mapping[str, Any]) -> Iterator[str]:
    """A whole 0 is left out: it is a count of nothing, or a ratio that does not apply."""
    for name, value in pool["metrics"].items():
        if type(value) is float or (type(value) is int and value):
            yield f"{name} {metric(value)}"
    if report.get("self_reported"):
        yield "Self-reported: nothing was run."


def _wrong_cases(cases: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    if wrong := [case for case in cases if not case["correct"]]:
        yield ""
    for case in wrong[:_LISTED_CASES]:
        yield f"{in_words(case['verdict'])}: {case['id']}  {case.get('detail') or ''}".rstrip()
    if len(wrong) > _LISTED_CASES:
        yield f"and {len(wrong) - _LISTED_CASES:,} more; --json lists every case"

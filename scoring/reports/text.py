"""A report as text. It needs only the published fields, so the kind need not be installed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from scoring.core.cases import Judgement, Pool
from scoring.core.display import MANY_SIDES, amount, counted, figure, metric, printable
from scoring.core.report import CaseReport, PoolReport, Report, Side
from scoring.core.statistics import Interval
from scoring.core.totals import SQUARED_ERROR

LISTED_CASES, WEAKEST_SIDES = 40, 5
NONDETERMINISTIC = (
    "Nondeterministic: a case got another verdict when it was run again, so the score is partly luck."
)


def weakest_failed(judgement: Judgement, sides: Mapping[str, Side]) -> float:
    """Sorts the cases that cost the weakest side first, and those that count toward no side last."""
    counted = {name: tally for name, tally in judgement.sides.items() if tally.total and name in sides}
    failed = (sides[name].value for name, (right, total) in counted.items() if right < total)
    return min(failed, default=2 if counted else 3)


def shown_sides(result: PoolReport) -> dict[str, Side]:
    """All of them, or the weakest if they are many."""
    if len(result.sides) <= MANY_SIDES:
        return result.sides
    return dict(sorted(result.sides.items(), key=lambda pair: pair[1].value)[:WEAKEST_SIDES])


def side_tally(result: PoolReport, side: Side) -> str:
    # R² is no count of cases. A site's report has metrics, and no counters.
    if SQUARED_ERROR in result.totals.counters or "rmse" in result.metrics:
        return f"on {counted(round(side.total), 'case')}"
    return f"{amount(side.right)} of {amount(side.total)}"


class CaseListing(NamedTuple):
    """All that the text needs of a pool's cases."""

    cases: int
    wrong: int
    first_wrong: Sequence[CaseReport]
    """In the order of `weakest_failed`."""

    @classmethod
    def of(cls, result: PoolReport) -> Self:
        wrong = [case for case in result.cases if not case.correct]
        wrong.sort(key=lambda case: weakest_failed(case.outcome(), result.sides))
        return cls(len(result.cases) + result.withheld, len(wrong), wrong[:LISTED_CASES])


def report_text(
    report: Report,
    pool: Pool = Pool.PUBLIC,
    *,
    listing: CaseListing | None = None,
    remarks: Sequence[str] | None = None,
    closing: Sequence[str] = ("",),
) -> str:
    """Safe to print. `remarks` take the place of the plain metrics, and `closing` follows the wrong cases.

    `listing` is for a report that does not hold its cases.
    """
    result = report.pool(pool)
    listing = listing or CaseListing.of(result)
    noun = f"{pool} case" if report.private else "case"
    lines = [
        *_scores(report, result),
        *(_metrics(report, result) if remarks is None else remarks),
        *([report.usage.sentence()] if report.usage else []),
        *(f"rule {name}={value}" for name, value in report.rules.items()),
        *_wrong_cases(listing),
        *(
            [f"Only organisers see the verdicts on {counted(result.withheld, 'closed case')}."]
            if result.withheld
            else []
        ),
        *closing,
        f"{counted(listing.cases, noun)}, track {report.track}, digest {report.digest}",
    ]
    return printable("\n".join(lines))


def _with_interval(value: float, interval: Interval) -> str:
    return f"{figure(value)}  (95%: {figure(interval.low)} to {figure(interval.high)})"


def in_words(name: str) -> str:
    return name.replace("_", " ")


def _scores(report: Report, result: PoolReport) -> Iterator[str]:
    sides = shown_sides(result)
    width = max(map(len, ("score", *sides))) + 2
    unisolated = "  not isolated" if report.isolated is False else ""
    yield f"{'score':<{width}}{_with_interval(result.score, result.intervals.score)}{unisolated}"
    for name, side in sides.items():
        value = _with_interval(side.value, result.intervals.sides[name])
        weakest = ", the weakest side" if side.value == result.score < 1 < len(sides) else ""
        yield f"{name:<{width}}{value}  {side_tally(result, side)}{weakest}"
    if rest := [side.value for name, side in result.sides.items() if name not in sides]:
        span = f"from {figure(min(rest))} to {figure(max(rest))}"
        yield f"and {counted(len(rest), 'more side')}, {span}; --json lists every side"
    if report.private:
        name, other = ("private", report.private) if result is report else ("public", report)
        yield f"On the {name} cases it scores {_with_interval(other.score, other.intervals.score)}."


def _metrics(report: Report, result: PoolReport) -> Iterator[str]:
    """An integer 0 is left out: it is a count of nothing, or a ratio that does not apply."""
    for name, value in result.metrics.items():
        if type(value) is float or (type(value) is int and value):
            yield f"{name} {metric(value)}"
    if report.nondeterministic:
        yield NONDETERMINISTIC
    if report.self_reported:
        yield "Self-reported: nothing was run."


def _wrong_cases(listing: CaseListing) -> Iterator[str]:
    if listing.wrong:
        yield ""
    for case in listing.first_wrong:
        yield f"{in_words(case.verdict)}: {case.id}  {case.detail}".rstrip()
    if more := listing.wrong - len(listing.first_wrong):
        yield f"and {more:,} more; --json lists every case"

"""A run as one page that needs no other file. It has the site's look, from the site's own style sheet."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from markupsafe import Markup

from scoring.core import display
from scoring.core.cases import Case, Judgement
from scoring.core.limits import MB
from scoring.evaluation.registry import scorer_version
from scoring.reports import markup
from scoring.reports.local_run import LocalRun

_MOST_GROUPS, _MOST_CASES, _MOST_CASE_BYTES = 200, 200, 20 * MB
_HERE = Path(__file__).resolve().parent


def report_html(run: LocalRun) -> bytes:
    kind, totals, style = run.kind, run.result.totals, _style_sheet()
    page = markup.templates.get_template("report.html").render(
        run=run,
        kind=kind,
        view=kind.view(),
        totals=totals,
        intervals=run.result.intervals,
        breakdowns=[_breakdown(run, facet) for facet in run.outline.facets],
        cases=list(_shown_cases(run)),
        version=scorer_version(kind.name),
        patterns=markup.patterns_html(),
        heat_levels=markup.HEAT_LEVELS,
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        amount=display.amount,
        counted=display.counted,
        figure=display.figure,
        metric=display.metric,
    )
    return page.encode("utf-8", "backslashreplace")


def _style_sheet() -> str:
    """A clone has `static` at its top, and a wheel has it inside the package `leaderboard`."""
    top = _HERE.parents[1]
    static = next(folder for folder in (top / "leaderboard/static", top / "static") if folder.is_dir())
    return "".join(
        path.read_text("utf-8") for path in (static / "minrank/site.css", _HERE / "templates/report.css")
    )


def _breakdown(run: LocalRun, facet: str) -> dict[str, Any]:
    """The groups with most cases wrong come first, but groups that are numbers keep their order."""
    groups = run.breakdowns.get(facet, {})
    rows = sorted(groups.items(), key=lambda row: (-row[1].wrong, display.natural(row[0])))
    shown = rows[:_MOST_GROUPS]
    if all(name[:1].isdigit() for name in groups):
        shown.sort(key=lambda row: display.natural(row[0]))
    flags = run.kind.with_rules(run.evaluation.report.rules).flags
    return {
        "facet": run.kind.term(facet),
        "sides": [side for side in run.outline.side_names if any(side in t.sides for _, t in rows)],
        "flags": [flag for flag in flags if flag in run.result.totals.counts],
        "rows": shown,
        "left_out": len(rows[_MOST_GROUPS:]),
    }


def _shown_cases(run: LocalRun) -> Iterator[tuple[Case, Judgement, Markup]]:
    """Those that are wrong or flagged. Each verdict takes its turn, so that a rare one is not crowded out."""
    kind, view = run.kind, run.kind.view()
    by_verdict: defaultdict[str, list[tuple[Case, Judgement]]] = defaultdict(list)
    for case, judgement in sorted(run.cases, key=lambda pair: pair[1].correct):
        if judgement.flags or not judgement.correct:
            by_verdict[judgement.verdict].append((case, judgement))
    room = _MOST_CASE_BYTES
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_verdict.values())))
    for case, judgement in islice(in_turn, _MOST_CASES):
        blocks = [
            *kind.show_verdict(judgement.verdict_only(), view),
            *kind.show_case(run.pack, case, judgement.evidence, view),
        ]
        shown = markup.blocks_html(blocks)
        yield case, judgement, shown
        if (room := room - len(shown)) < 0:
            return

"""A run as one page that needs no other file. It has the site's look, from the site's own style sheet."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

from markupsafe import Markup

from scoring.core import display
from scoring.core.cases import positions_in
from scoring.core.limits import MB
from scoring.evaluation.registry import scorer_version
from scoring.reports import markup
from scoring.reports.local_run import LocalRun
from scoring.reports.result import (
    GroupTable,
    ShownCase,
    group_table,
    shown_score,
    sides_among,
    verdict_counts,
)
from scoring.reports.text import weakest_failed

_MOST_GROUPS, _MOST_CASES, _MOST_CASE_BYTES = 200, 200, 20 * MB


def report_html(run: LocalRun) -> bytes:
    kind, style = run.kind, markup.style_sheet()
    page = markup.templates.get_template("report.html").render(
        run=run,
        score=shown_score(
            kind,
            run.result,
            run.outline.side_names,
            run.remarks,
            intervals=True,
        ),
        pictures=run.pictures(),
        verdicts=verdict_counts(kind, run.result.totals),
        breakdowns=[_breakdown(run, facet) for facet in run.outline.facets],
        cases=list(_shown_cases(run)),
        version=scorer_version(kind.name),
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )
    return page.encode("utf-8", "backslashreplace")


def _breakdown(run: LocalRun, facet: str) -> tuple[GroupTable, int]:
    """With the number of groups left out. The worst come first, unless the groups are numbers."""
    groups = run.breakdowns.get(facet, {})
    rows = sorted(groups.items(), key=lambda row: (-row[1].wrong, display.natural(row[0])))
    shown = rows[:_MOST_GROUPS]
    if all(name[:1].isdigit() for name in groups):
        shown.sort(key=lambda row: display.natural(row[0]))
    kind, totals = run.kind, run.result.totals
    sides = sides_among(list(groups.values()), run.outline.side_names)
    flags = [flag for flag in kind.flags if flag in totals.counts]
    table = group_table(kind, totals, facet, shown, sides=sides, flags=flags, view=kind.view())
    return table, len(rows) - len(shown)


def _shown_cases(run: LocalRun) -> Iterator[tuple[ShownCase, Markup]]:
    """Those that are wrong or flagged. Each verdict takes its turn, so that a rare one is not crowded out."""
    kind, view, sides = run.kind, run.kind.view(), run.result.sides
    outcomes = run.judgements.outcomes
    is_notable = list(outcomes.map(lambda each: each.flags or not each.correct))
    ranks = list(outcomes.map(lambda each: (each.correct, weakest_failed(each, sides))))
    notable = filter(is_notable.__getitem__, positions_in(run.pack.metadata, run.pool))
    by_verdict: defaultdict[str, list[int]] = defaultdict(list)
    for at in sorted(notable, key=ranks.__getitem__):
        by_verdict[outcomes.at(at).verdict].append(at)
    room = _MOST_CASE_BYTES
    in_turn = (at for at in chain.from_iterable(zip_longest(*by_verdict.values())) if at is not None)
    for at in islice(in_turn, _MOST_CASES):
        case, judgement = run.pack.cases()[at], run.judgements[at]
        blocks = [
            *kind.show_verdict(judgement.verdict_only(), view),
            *kind.show_case(run.pack, case, judgement.evidence, view),
        ]
        shown = markup.blocks_html(blocks)
        yield ShownCase.of(kind, case, judgement), shown
        if (room := room - len(shown)) < 0:
            return

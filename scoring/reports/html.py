"""A run as one page that needs no other file. It has the site's look, from the site's own style sheet."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

from markupsafe import Markup

from scoring.core import display
from scoring.core.cases import Case, Judgement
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
    by_verdict: defaultdict[str, list[tuple[Case, Judgement]]] = defaultdict(list)
    notable = [(case, judgement) for case, judgement in run.cases if judgement.flags or not judgement.correct]
    for case, judgement in sorted(
        notable, key=lambda pair: (pair[1].correct, weakest_failed(pair[1], sides))
    ):
        by_verdict[judgement.verdict].append((case, judgement))
    room = _MOST_CASE_BYTES
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_verdict.values())))
    for case, judgement in islice(in_turn, _MOST_CASES):
        blocks = [
            *kind.show_verdict(judgement.verdict_only(), view),
            *kind.show_case(run.pack, case, judgement.evidence, view),
        ]
        shown = markup.blocks_html(blocks)
        yield ShownCase.of(kind, case, judgement), shown
        if (room := room - len(shown)) < 0:
            return

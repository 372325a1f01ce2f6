"""The columns of `minrank table`: an atlas, each of its sets, or the questions of a saved report."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from scoring.atlas.contents import Contents
from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.core.cases import Judgement, Pool
from scoring.core.columns import Categorical
from scoring.core.report import Report
from scoring.core.totals import Judged, pair_up
from scoring.evaluation.local import Scored
from scoring.evaluation.registry import get_kind
from scoring.evaluation.results import outcomes_of
from scoring.evaluation.score import pool_report
from scoring.reports.score_table import Heading, count_unanswered


def atlas_headings(name: str, whole: Outline) -> list[Heading]:
    outline, kind = whole.of(Pool.PUBLIC), get_kind(whole.kind)
    columns = [(name, outline.cases, outline.side_names)]
    columns += [
        (f"{name}/{each.name}", each.cases, each.sides) for each in outline.groups if _has_sets(whole)
    ]
    return [
        _heading(title, cases, [kind.term(side).title for side in sides], has_private=whole.has_private_cases)
        for title, cases, sides in columns
    ]


def report_heading(name: str, report: Report) -> Heading:
    sides = [side.replace("_", " ") for side in report.sides]
    return _heading(name, len(report.cases), sides, has_private=bool(report.private))


def _heading(name: str, cases: int, sides: Sequence[str], *, has_private: bool) -> Heading:
    notes = [f"This set has one side only, so its score is just the {sides[0]}."] if len(sides) == 1 else []
    return Heading(name, cases, notes + ["Private cases are left out."] * has_private)


def _has_sets(whole: Outline) -> bool:
    outline = whole.of(Pool.PUBLIC)
    return outline.facets[:1] == [get_kind(whole.kind).board_facet] and len(outline.groups) > 1


def scored_columns(name: str, atlas: Contents, scored: Scored) -> Iterator[tuple[str, Report]]:
    report = scored.evaluation.report
    yield name, report.model_copy(update={"metrics": get_kind(report.kind).metrics(report.totals)})
    if _has_sets(atlas.outline):
        with Pack(atlas) as pack:
            yield from _by_set(name, pack, report, scored.judgements.outcomes, with_metrics=True)


def answered_columns(columns: Sequence[tuple[str, Report]]) -> Sequence[tuple[str, Report]]:
    """Of an atlas's column and then its sets', those that the run is for.

    A run that leaves out a whole set is not a run of that set, or of the atlas. Its zeros there would be
    averaged with the runs that are.
    """
    (_, whole), *sets = columns
    answered = [
        (name, report)
        for name, report in sets
        if count_unanswered(report) < report.totals.cases or any(side.right for side in report.sides.values())
    ]
    if len(answered) in (0, len(sets)):
        return columns
    usage = whole.usage if len(answered) == 1 else None
    return [(name, report.model_copy(update={"usage": usage})) for name, report in answered]


def saved_columns(name: str, atlas: Contents | None, report: Report) -> Iterator[tuple[str, Report]]:
    """A saved report has each case's sides, but not what a set's other figures are made from."""
    yield name, report
    if atlas and _has_sets(atlas.outline):
        known = {case.id: case.outcome() for case in report.cases}
        with Pack(atlas) as pack:
            outcomes = outcomes_of(known.get(case_id, Judgement("", False, {})) for case_id in pack.ids)
            yield from _by_set(name, pack, report, outcomes, with_metrics=False)


def _by_set(
    name: str, pack: Pack, whole: Report, outcomes: Categorical[Judgement], *, with_metrics: bool
) -> Iterator[tuple[str, Report]]:
    kind, outline = get_kind(pack.outline.kind), pack.outline.of(Pool.PUBLIC)
    members: defaultdict[str, list[Judged]] = defaultdict(list)
    for each in pair_up(pack.metadata, outcomes):
        if each.case.pool is Pool.PUBLIC:
            members[each.case.groups.get(outline.facets[0], "")].append(each)
    for group in outline.groups:
        part = pool_report(kind, group.sides, members[group.name])
        metrics = kind.metrics(part.totals) if with_metrics else {}
        yield (
            f"{name}/{group.name}",
            whole.model_copy(update=dict(part) | {"metrics": metrics, "usage": None}),
        )

"""The breakdown tables and the case list on a submission's page."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest
from django.urls import reverse

from leaderboard.atlases.models import Atlas
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.reproduction import case_command
from leaderboard.submissions.visible_results import ShownCase, VisibleResults
from leaderboard.web.views.context import chosen_facet
from leaderboard.web.views.helpers import Sorting, page_of
from scoring.core.cases import CaseMetadata, Judgement, Pool, Tally
from scoring.core.totals import Totals
from scoring.reports import markdown
from scoring.reports.markup import HEAT_LEVELS, heat_level

_GROUP_ROWS, _CASE_ROWS = 50, 20


def breakdown_tables(
    request: HttpRequest, run: Run, permissions: AtlasPermissions, pool: Pool, view: str
) -> dict[str, Any]:
    """One table at a time, for the facet that the URL names."""
    kind, outline = run.submission.atlas.kind, run.version.outline.of(pool)
    if not outline.facets:
        return {}
    facet, visible = chosen_facet(request, outline), VisibleResults(permissions)
    names = visible.groups(run, pool, facet)
    groups = list(visible.breakdown(run, pool, facet, names).values())
    sides = [name for name in outline.side_names if any(name in totals.sides for totals in groups)]
    flags = run.version.kind.flags
    values: dict[str, Callable[[Totals], Any]] = {
        "wrong": lambda totals: totals.wrong,
        **{f"side.{side}": _side_value(side) for side in sides},
        **{f"count.{flag}": _count(flag) for flag in flags},
    }
    sorting = Sorting.from_request(request, {"name", *values}, "-wrong")
    value = values.get(sorting.key)
    # The names are in order already, so a group's place stands for its name.
    ordered = sorting.apply(range(len(names)), lambda at: value(groups[at]) if value else at)
    page = page_of(request, ordered, _GROUP_ROWS, "groups")
    shown = {names[at]: groups[at] for at in page}
    known = permissions.described_groups(run.version, pool) if facet == outline.facets[0] else []
    about = {group.name: group for group in known if group.name in shown}
    return {
        "facets": [kind.term(name) for name in outline.facets],
        "facet": kind.term(facet),
        "group_page": page,
        "aspects": [kind.term(name) for name in kind.aspects(run.report.pool(pool).totals, view)],
        "heat_levels": HEAT_LEVELS,
        "group_column": sorting.column("name", kind.term(facet).title, numeric=False),
        "columns": [
            sorting.column("wrong", "wrong"),
            *(sorting.column(f"side.{side}", kind.term(side).title) for side in sides),
            *(sorting.column(f"count.{flag}", kind.term(flag).title) for flag in flags),
        ],
        "groups": [
            {
                "name": name,
                "about": about.get(name),
                "wrong": totals.wrong,
                "cells": [_heat_cell(tally) for tally in kind.aspects(totals, view).values()],
                "sides": [(totals.share(side), kind.side_in_words(totals, side)) for side in sides],
                "counts": [totals.counts.get(flag, 0) for flag in flags],
            }
            for name, totals in shown.items()
        ],
    }


def _heat_cell(tally: Tally) -> dict[str, Any]:
    return {"tally": tally, "level": None if tally.value is None else heat_level(tally.value)}


def _side_value(side: str) -> Callable[[Totals], float | None]:
    return lambda totals: totals.share(side).value


def _count(flag: str) -> Callable[[Totals], int]:
    return lambda totals: totals.counts.get(flag, 0)


def case_list(
    request: HttpRequest, run: Run, permissions: AtlasPermissions, pool: Pool, view: str
) -> dict[str, Any]:
    """The cases of the group and the verdict that the URL names. By default, those that went wrong."""
    kind, visible = permissions.atlas.kind, VisibleResults(permissions)
    facet, group = chosen_facet(request, run.version.outline.of(pool)), request.GET.get("group")
    totals = None if group is None else visible.breakdown(run, pool, facet, [group]).get(group)
    if totals is None:
        totals, group = run.report.pool(pool).totals, None

    def in_group(case: CaseMetadata) -> bool:
        return group is None or case.in_group(facet, group)

    about: dict[str, Any] = {"group": group}
    if withheld := permissions.withheld(run.version, pool):
        about["lists_cases"] = withheld < run.version.outline.of(pool).cases
        about["verdict_counts"] = [
            (kind.term(name), totals.counts[name]) for name in kind.in_order(sorted(totals.counts))
        ]
        totals = visible.listed_totals(run, pool, in_group)
        if not totals.cases:
            return about
    choices = {"notable": ("needs a look", totals.notable)} if totals.notable else {}
    choices |= {name: (kind.term(name).title, totals.counts[name]) for name in kind.in_order(totals.counts)}
    choices["all"] = ("all", totals.cases)
    show = request.GET.get("show", "")
    if show not in choices:
        show = "notable" if totals.notable else "all"

    def wanted(case: CaseMetadata, judgement: Judgement) -> bool:
        if not in_group(case):
            return False
        if show == "notable":
            return not judgement.correct or bool(judgement.flags)
        return show in ("all", judgement.verdict, *judgement.flags)

    page = page_of(request, range(choices[show][1]), _CASE_ROWS)
    cases = visible.cases(run, pool, wanted, slice(page.start_index() - 1, page.end_index()), view)
    case_page, kept = reverse("case", args=[run.submission_id]), {"view": view} if view else {}
    return about | {
        "show": show,
        "choices": [(name, *choice) for name, choice in choices.items()],
        "page": page,
        "cases": [
            described(request, permissions, run, case)
            | {"address": f"{case_page}?{urlencode({'id': case.id, **kept})}"}
            for case in cases
        ],
    }


def described(
    request: HttpRequest, permissions: AtlasPermissions, run: Run, case: ShownCase
) -> dict[str, Any]:
    kind = permissions.atlas.kind
    reportable = case.open and case.blocks is not None and not case.judgement.correct
    return {
        "case": case,
        "bug_report": _bug_report(request, permissions.atlas, run, case) if reportable else "",
        "verdict": kind.term(case.judgement.verdict),
        "flags": [kind.term(flag) for flag in case.judgement.flags],
        "groups": [
            (kind.term(name).title, case.groups[name])
            for name in kind.in_order(case.groups)
            if case.groups[name] != case.id
        ],
    }


def _bug_report(request: HttpRequest, atlas: Atlas, run: Run, case: ShownCase) -> str:
    """Markdown for the tracker of the entry's own project."""
    verdict, entry = (
        atlas.kind.term(case.judgement.verdict),
        f"{run.submission.name} {run.submission.version}",
    )
    address = f"{reverse('atlas_case', args=[atlas.slug])}?{urlencode({'id': case.id})}"
    parts = [
        f"### {markdown.code(entry)} is wrong on {markdown.code(case.id)} of {markdown.code(atlas.title)}",
        case.title and markdown.code(case.title),
        f"Verdict: **{verdict.title}**. {verdict.meaning}".strip(),
        case.judgement.detail and markdown.fenced(case.judgement.detail),
        *markdown.paragraphs(case.blocks or ()),
        f"To reproduce it:\n{markdown.fenced(case_command(run.version, run.track, case.id))}",
        "" if getattr(request, "static_site", False) else f"<{request.build_absolute_uri(address)}>",
    ]
    return "\n\n".join(filter(None, parts))

"""Two submissions side by side."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.boards.queries import Board
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.visible_results import VisibleResults
from leaderboard.web.views.context import chosen_facet
from leaderboard.web.views.helpers import number, page_of, query_param
from leaderboard.web.views.submissions import submission_context
from scoring.core.cases import Pool
from scoring.core.display import natural
from scoring.core.statistics import ALPHA
from scoring.evaluation.comparison import Change

_SUGGESTED, _ROWS = 50, 50


@never_cache
@require_safe
def compare(request: HttpRequest, pk: int) -> HttpResponse:
    permissions, run = AtlasPermissions.of_submission(request.user, pk)
    if run.status != Run.Status.SCORED:
        raise Http404
    pool, wanted = permissions.pool(run.version, query_param(request, "pool")), query_param(request, "to")
    suggested = Board(run.version, run.track, pool).standings.exclude(submission=pk)[:_SUGGESTED]
    context = submission_context(request, permissions, run) | {
        "pool": pool,
        "suggested": suggested,
        "wanted": wanted,
    }
    others = Run.objects.filter(version=run.version, status=Run.Status.SCORED).select_related(
        "submission__owner"
    )
    if permissions.participant:
        own = others.filter(submission__owner__in=permissions.participant.user_ids)
        context["own"] = own.exclude(pk=run.pk).order_by("-submission")[:_SUGGESTED]
    other = others.filter(submission=number(wanted)).first()
    if other and permissions.sees_submission(other.submission):
        context |= (
            {"other": other}
            | _figures(permissions, other, run, pool)
            | _cases(request, permissions, other, run, pool)
        )
    return render(request, "compare.html", context, status=404 if wanted and "other" not in context else 200)


def _figures(permissions: AtlasPermissions, before: Run, after: Run, pool: Pool) -> dict[str, Any]:
    both = before.report.pool(pool), after.report.pool(pool)
    rows = [("score", [(each.totals.score, each.intervals.score) for each in both])]
    for side in after.version.outline.side_names:
        figures = [(each.totals.values[side], each.intervals.sides[side]) for each in both]
        rows.append((permissions.atlas.kind.term(side).title, figures))
    return {"rows": [(title, pair, pair[1][0] - pair[0][0]) for title, pair in rows]}


def _cases(
    request: HttpRequest, permissions: AtlasPermissions, before: Run, after: Run, pool: Pool
) -> dict[str, Any]:
    kind, outline = permissions.atlas.kind, after.version.outline.of(pool)
    facet = chosen_facet(request, outline)
    comparison, counts, ids = VisibleResults(permissions).compare(before, after, pool, facet)
    withheld = permissions.withheld(after.version, pool)
    changes = [change for change in Change if counts[change] or change in (Change.FIXED, Change.BROKEN)]
    show = next((each for each in changes if each == query_param(request, "show")), None)
    show = show or next((each for each in (Change.BROKEN, *changes) if counts[each]), Change.BROKEN)
    groups = sorted(comparison.by_group.items(), key=lambda row: (-row[1].total(), natural(row[0])))
    group_page = page_of(request, groups if facet else [], _ROWS, "groups")
    return {
        "chance": comparison.chance,
        "significant": comparison.chance < ALPHA,
        "changes": [(change.value, counts[change]) for change in changes],
        "show": show.value,
        "withheld": withheld,
        "lists_cases": withheld < outline.cases,
        "facets": [kind.term(name) for name in outline.facets],
        "facet": kind.term(facet),
        "group_page": group_page,
        "groups": [(name, [found[change] for change in changes]) for name, found in group_page],
        "page": page_of(
            request, [ids[at] for at, change in comparison.changes.items() if change == show], _ROWS
        ),
    }

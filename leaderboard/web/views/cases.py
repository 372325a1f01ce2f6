"""The Cases tab, the page of one case across all entries, and an entry's history."""

from functools import cache, partial
from itertools import pairwise
from typing import Any
from urllib.parse import urlencode

import numpy as np
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from leaderboard.boards.cases import CaseTable, Entry, Filter, verdicts_in
from leaderboard.boards.queries import Board, StandingPages
from leaderboard.services import moderation
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions, signed_in
from leaderboard.submissions.reproduction import case_command
from leaderboard.submissions.visible_results import VisibleResults
from leaderboard.web.table_rows import rows_html
from leaderboard.web.views.context import atlas_context, board_context, group_chooser
from leaderboard.web.views.helpers import number, page_of, query_param, run_action
from leaderboard.web.views.result_tables import described
from leaderboard.web.views.submissions import submission_context
from scoring.kind import Kind

_CASE_ROWS, _ENTRY_COLUMNS, _ROOMY_COLUMNS = 50, 25, 6
_ENTRY_ROWS, _OPENED_ENTRIES = 50, 5
_HISTORY_ROWS = 20


@require_safe
def cases(request: HttpRequest, slug: str) -> HttpResponse:
    permissions = AtlasPermissions.of_atlas(request.user, slug)
    context = atlas_context(request, permissions, "cases")
    if board := Board.seen_by(
        permissions, track=request.GET.get("track", ""), pool=request.GET.get("pool", "")
    ):
        context |= board_context(permissions, board)
        if board.lists_cases and (table := CaseTable(board)).entries:
            context |= _table(request, table)
    return render(request, "cases.html", context)


def _table(request: HttpRequest, table: CaseTable) -> dict[str, Any]:
    board, kind = table.board, table.board.version.atlas.kind
    chooser = group_chooser(request, board)
    search, only = query_param(request, "q"), number(query_param(request, "submission"))
    within = table.within(chooser["facet_name"], chooser["group"], search)
    wanted = next((each for each in Filter if each == request.GET.get("filter")), None)
    positions = table.hardest_first(within & table.passing(wanted, only))
    page = page_of(request, positions, _CASE_ROWS)
    column_page = page_of(request, StandingPages(board.standings, ("run",)), _ENTRY_COLUMNS, "columns")
    standings = list(column_page)
    rows = table.rows(list(page), [Entry(s.submission_id, s.score, s.run.results) for s in standings])
    return chooser | {
        "search": search,
        "kept_by_search": ("track", "pool", "by", "group", "filter", "submission", "columns"),
        "filter": wanted,
        "only": board.standings.filter(submission=only).first() if wanted is Filter.ONLY else None,
        "filters": [
            (each, title, int(np.count_nonzero(within & table.passing(each))))
            for each, title in (
                (None, "All"),
                (Filter.ALL_WRONG, "Everyone is wrong"),
                (Filter.DISPUTED, "Entries disagree"),
            )
        ],
        "page": page,
        "column_page": column_page,
        "columns": list(
            zip(board.ranks_of_page(standings, column_page.start_index() - 1), standings, strict=True)
        ),
        "upright": len(standings) > _ROOMY_COLUMNS,
        "counted": len(table.counted),
        "uncounted": len(table.entries) - len(table.counted),
        "rows": rows_html(
            "cases.html",
            rows=rows,
            address=_case_address(board),
            cell=cache(partial(_cell, kind, len(standings) > _ROOMY_COLUMNS)),
        ),
    }


def _cell(kind: Kind[Any], narrow: bool, verdict: str, correct: bool, counts: bool) -> str:
    """In a narrow column, a mark stands for the verdict. A case that counts toward no side has no mark."""
    title, shade = kind.term(verdict).title, 0 if correct else 3
    if not (narrow and counts):
        return format_html('<td class="cell heat-{}"><span>{}</span></td>', shade, title.partition(",")[0])
    cell = '<td class="cell heat-{0}" title="{1}"><span role="img" aria-label="{1}">{2}</span></td>'
    return format_html(cell, shade, title, "✓" if correct else "✗")


def _case_address(board: Board) -> str:
    """To be followed by the quoted id."""
    track = {} if board.track == board.outline.tracks[0] else {"track": board.track}
    return f"{reverse('atlas_case', args=[board.version.atlas.slug])}?{urlencode(track | {'id': ''})}"


@never_cache
@require_safe
def case(request: HttpRequest, slug: str) -> HttpResponse:
    """The id is in the query, since it may hold anything that a path cannot."""
    permissions = AtlasPermissions.of_atlas(request.user, slug)
    atlas, visible = permissions.atlas, VisibleResults(permissions)
    if not (shown := visible.answer(request.GET.get("id", ""))):
        raise Http404
    board = Board.seen_by(permissions, track=request.GET.get("track", ""), pool=shown.metadata.pool)
    assert board
    page = page_of(request, StandingPages(board.standings, ("run__submission",)), _ENTRY_ROWS)
    standings, entries = list(page), []
    if not (standings or shown.blocks is not None):
        raise Http404  # A closed case is only ever named beside a verdict.
    # A static site has no page for one entry's result on one case, so this page has all that went wrong.
    room = _ENTRY_ROWS if getattr(request, "static_site", False) else _OPENED_ENTRIES
    for rank, standing in zip(board.ranks_of_page(standings, page.start_index() - 1), standings, strict=True):
        run, result = standing.run, None
        run.version = board.version
        judgement = verdicts_in(run.results).at(shown.position)
        if room and not judgement.correct:
            room -= 1
            result = visible.case(run, shown.id, atlas.kind.view())
        entries.append(
            {
                "rank": rank,
                "standing": standing,
                "verdict": atlas.kind.term(judgement.verdict),
                "flags": list(map(atlas.kind.term, judgement.flags)),
                "correct": judgement.correct,
                "item": result and described(request, permissions, run, result),
                "blocks": result
                and [each for each in result.blocks or () if each not in (shown.blocks or ())],
            }
        )
    context = atlas_context(request, permissions, "cases") | board_context(permissions, board)
    return render(
        request,
        "atlas_case.html",
        context
        | {
            "case": shown,
            "pools": [],
            "groups": [
                (
                    atlas.kind.term(facet),
                    group,
                    bool(permissions.groups(board.version, board.pool, facet, [group])),
                )
                for facet in atlas.kind.in_order(shown.metadata.facets)
                for group in shown.metadata.groups_in(facet)
                if group != shown.id
            ],
            "command": case_command(board.version, board.track, shown.id) if shown.open else "",
            "page": page,
            "entries": entries,
        },
    )


@never_cache
@require_safe
def history(request: HttpRequest, pk: int) -> HttpResponse:
    """Any of an entry's submissions leads to the same history."""
    permissions, run = AtlasPermissions.of_submission(request.user, pk)
    context = submission_context(request, permissions, run)
    if not (board := Board.seen_by(permissions, track=run.track, pool=request.GET.get("pool", ""))):
        return render(request, "history.html", context)
    runs = board.entry_runs(run).order_by("-submission__uploaded_at", "-submission")
    page = page_of(request, runs, _HISTORY_ROWS)
    # One more than the page, to compare its last row with.
    shown = list(runs.select_related("submission")[max(0, page.start_index() - 1) : page.end_index() + 1])
    table = CaseTable(board)
    rows = [_changes(table, before, after) for after, before in pairwise([*shown, None]) if after]
    standing = board.standing_for(run)
    return render(
        request,
        "history.html",
        context
        | {
            "pool": board.pool,
            "withheld": board.withheld,
            "lists_cases": board.lists_cases,
            "standing": standing,
            "rank": board.rank_of(standing) if standing and standing.is_ranked else None,
            "page": page,
            "rows": rows[:_HISTORY_ROWS],
            "case_address": _case_address(board),
        },
    )


def _changes(table: CaseTable, before: Run | None, after: Run) -> dict[str, Any]:
    row: dict[str, Any] = {"run": after, "score": after.score_on(table.board.pool), "before": before}
    if before:
        changes = table.changes(before.results, after.results)
        row["changes"] = [(name, count, ids) for name, (count, ids) in changes.items()]
        row["gain"] = row["score"] - (before.score_on(table.board.pool) or 0)
    return row


@login_required
@require_POST
def share_output(request: HttpRequest, pk: int) -> HttpResponse:
    permissions, run = AtlasPermissions.of_submission(signed_in(request), pk)
    if not permissions.owns(run.submission):
        raise PermissionDenied
    actions = {
        "share": lambda: moderation.share_output(run.submission, shared=True),
        "hide": lambda: moderation.share_output(run.submission, shared=False),
    }
    return run_action(request, actions, reverse("history", args=[pk]))

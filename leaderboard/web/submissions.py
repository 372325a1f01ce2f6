"""One submission's pages."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.boards.models import Section
from leaderboard.boards.queries import Board
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.receipts import Receipt
from leaderboard.submissions.visible_results import VisibleResults
from leaderboard.web.results import breakdown_tables, case_list, described
from leaderboard.worker.queue import place_in_queue, why_waiting
from scoring.atlas.cases import Pool
from scoring.display import figure


@never_cache
@require_safe
def submission(request: HttpRequest, pk: int) -> HttpResponse:
    permissions, run = AtlasPermissions.of_submission(request.user, pk)
    context = submission_frame(request, permissions, run)
    if run.unfinished and not run.is_leased:
        context |= {"why_waiting": why_waiting(run), "place": place_in_queue(run)}
    elif run.status == Run.Status.REFUSED:
        context["last_case"] = VisibleResults(permissions).last_case(run)
    elif run.status == Run.Status.SCORED:
        context |= {"receipt": Receipt(run, permissions), "address": request.build_absolute_uri(request.path)}
        if context["pools"]:
            pool, view = permissions.pool(run.version, request.GET.get("pool", "")), context["view"]
            context |= _headline(permissions, run, pool) | _place(run, pool)
            context |= breakdown_tables(request, run, pool, view)
            context |= case_list(request, run, permissions, pool, view)
    # A poll replaces the rest of the page only once, at the end, so that the keyboard keeps its place.
    polled = run.unfinished and "HX-Request" in request.headers
    return render(request, "parts/status.html" if polled else "submission.html", context)


@never_cache
@require_safe
def case(request: HttpRequest, pk: int) -> HttpResponse:
    """The id is in the query, since it may hold anything that a path cannot."""
    permissions, run = AtlasPermissions.of_submission(request.user, pk)
    context = submission_frame(request, permissions, run)
    scored = run.status == Run.Status.SCORED
    if not (
        shown := scored and VisibleResults(permissions).case(run, request.GET.get("id", ""), context["view"])
    ):
        raise Http404
    return render(request, "case.html", context | {"item": described(permissions.atlas.kind, shown)})


def submission_frame(request: HttpRequest, permissions: AtlasPermissions, run: Run) -> dict[str, Any]:
    upload, kind = run.submission, permissions.atlas.kind
    return {
        "view": kind.presentation.view(request.GET.get("view", "")),
        "permissions": permissions,
        "run": run,
        "submission": upload,
        "atlas": permissions.atlas,
        "whole": run.version.outline,
        "pools": permissions.pools(run.version),
        "track": kind.term(run.track),
        "owns": permissions.owns(upload),
        "locked": bool(permissions.participant and permissions.participant.is_late(timezone.now()))
        and not upload.baseline,
        "sees_upload": permissions.sees_upload(upload),
        "options": [(kind.term(name).title, value) for name, value in upload.options.items()],
    }


def _headline(permissions: AtlasPermissions, run: Run, pool: Pool) -> dict[str, Any]:
    kind, result = permissions.atlas.kind, run.report.pool(pool)
    totals, intervals = result.totals, result.intervals
    hints = kind.presentation.hints(totals)
    return {
        "pool": pool,
        "totals": totals,
        "interval": intervals.score,
        "rounded": float(figure(totals.score)) != totals.score,
        "sides": [
            {
                "term": kind.term(name),
                "tally": totals.sides[name],
                "interval": intervals.sides[name],
                "weakest": name in totals.weakest,
            }
            for name in run.version.outline.side_names
        ],
        "figures": [(kind.term(name), value) for name, value in kind.presentation.figures(totals).items()],
        "remarks": [*hints, *kind.presentation.remarks(totals)],
        "first_output": VisibleResults(permissions).first_output(run) if hints else None,
    }


def _place(run: Run, pool: Pool) -> dict[str, Any]:
    """Its entry's rank, and the uploads with which it is worth comparing."""
    board, upload = Board(run.version, run.track, pool), run.submission
    standing, ranked = board.standing_for(run) if upload.is_eligible else None, board.standings
    leader = ranked.values_list("submission", flat=True).first()
    earlier = Run.objects.counted().filter(
        version=run.version,
        track=run.track,
        status=Run.Status.SCORED,
        submission__atlas=upload.atlas,
        submission__owner=upload.owner,
        submission__name=upload.name,
        submission__lt=upload.pk,
    )
    return {
        "standing": standing,
        "rank": board.rank_of(standing) if standing and standing.section == Section.RANKED else None,
        "entries": ranked.count(),
        "previous": earlier.order_by("-submission").values_list("submission", flat=True).first(),
        "leader": None if leader == upload.pk else leader,
    }

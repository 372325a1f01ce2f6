"""One submission's pages, and the list of one's own."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.boards.models import Standing
from leaderboard.boards.queries import Board
from leaderboard.submissions.models import Run, Submission
from leaderboard.submissions.queue import why_waiting
from leaderboard.submissions.visibility import Reader
from leaderboard.web.results import breakdown_tables, case_list, described
from leaderboard.web.tables import page_of
from scoring.display import figure


@login_required
@require_safe
def mine(request: HttpRequest) -> HttpResponse:
    runs = Run.objects.current().filter(submission__owner_id=request.user.pk or 0)
    runs = runs.select_related("submission__atlas").defer("breakdowns_json", "totals_json")
    return render(
        request, "my_submissions.html", {"page": page_of(request, runs.order_by("-submission"), 50)}
    )


@never_cache
@require_safe
def submission(request: HttpRequest, pk: int) -> HttpResponse:
    run, reader, context = _frame(request, pk)
    if run.unfinished and not run.in_hand:
        context["why_waiting"] = why_waiting(run)
    elif run.status == Run.Status.REFUSED:
        context["last_case"] = reader.last_case(run)
    elif run.status == Run.Status.SCORED:
        view = context["view"]
        context |= (
            _headline(run) | breakdown_tables(request, run, view) | case_list(request, run, reader, view)
        )
    return render(request, "submission.html", context)


@never_cache
@require_safe
def case(request: HttpRequest, pk: int) -> HttpResponse:
    """The id is in the query, since it may hold anything that a path cannot."""
    run, reader, context = _frame(request, pk)
    scored = run.status == Run.Status.SCORED
    if not (shown := scored and reader.case(run, request.GET.get("id", ""), context["view"])):
        raise Http404
    return render(request, "case.html", context | {"item": described(reader.atlas.kind, shown)})


def _frame(request: HttpRequest, pk: int) -> tuple[Run, Reader, dict[str, Any]]:
    runs = Run.objects.current().select_related("submission__atlas", "submission__owner", "version")
    run = get_object_or_404(runs, submission=get_object_or_404(Submission.objects.only("pk"), pk=pk))
    upload = run.submission
    reader = Reader(request.user, upload.atlas)
    kind = upload.atlas.kind
    context = {
        "view": kind.view(request.GET.get("view", "")),
        "run": run,
        "submission": upload,
        "atlas": upload.atlas,
        "outline": run.version.outline,
        "track": kind.term(run.track),
        "sees_upload": reader.sees_upload(upload),
        "options": [(kind.term(name).title, value) for name, value in upload.options.items()],
    }
    return run, reader, context


def _headline(run: Run) -> dict[str, Any]:
    upload, totals = run.submission, run.totals
    kind = upload.atlas.kind
    board = Board(run.version, run.track)
    standing = Standing.objects.get(
        version=run.version, track=run.track, owner=upload.owner, name=upload.name
    )
    return {
        "rounded": float(figure(totals.score)) != totals.score,
        "wrong": totals.wrong,
        "standing": standing,
        "rank": board.rank_of(standing),
        "entries": board.standings.count(),
        "sides": [
            {"term": kind.term(name), "tally": totals.sides[name], "weakest": name in totals.weakest}
            for name in run.version.outline.side_names
        ],
        "figures": [(kind.term(name), value) for name, value in kind.figures(totals).items()],
        "remarks": kind.remarks(totals),
    }

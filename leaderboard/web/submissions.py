"""One submission's page, and the list of one's own."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.boards.models import Standing
from leaderboard.boards.queries import Board
from leaderboard.submissions.models import Run, Submission
from leaderboard.submissions.queue import why_waiting
from leaderboard.submissions.visibility import Reader
from leaderboard.web.results import breakdown_tables, case_list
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
    runs = Run.objects.current().select_related("submission__atlas", "submission__owner", "version")
    run = get_object_or_404(runs, submission=get_object_or_404(Submission.objects.only("pk"), pk=pk))
    upload = run.submission
    reader = Reader(request.user, upload.atlas)
    kind = upload.atlas.kind
    context = {
        "run": run,
        "submission": upload,
        "atlas": upload.atlas,
        "outline": run.version.outline,
        "track": kind.term(run.track),
        "sees_upload": reader.sees_upload(upload),
        "options": [(kind.term(name).title, value) for name, value in upload.options.items()],
    }
    if run.unfinished and not run.in_hand:
        context["why_waiting"] = why_waiting(run)
    elif run.status == Run.Status.REFUSED:
        context["last_case"] = reader.last_case(run)
    elif run.status == Run.Status.SCORED:
        context |= _headline(run) | breakdown_tables(request, run) | case_list(request, run, reader)
    return render(request, "submission.html", context)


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
        "remarks": kind.remarks(totals),
    }

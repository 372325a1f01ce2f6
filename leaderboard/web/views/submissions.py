"""A submission's pages, and what can be done to it."""

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from leaderboard.boards.queries import Board
from leaderboard.services import moderation
from leaderboard.submissions.permissions import AtlasPermissions, signed_in
from leaderboard.web.pages.badge import badge_words, draw_badge
from leaderboard.web.pages.comparison import ComparisonPage
from leaderboard.web.pages.headers import SubmissionHeader
from leaderboard.web.pages.history import HistoryPage
from leaderboard.web.pages.query import Query
from leaderboard.web.pages.result import CaseResultPage, ResultPage, Status
from leaderboard.web.templating import origin
from leaderboard.web.views.helpers import run_action


@never_cache
@require_safe
def submission(request: HttpRequest, pk: int) -> HttpResponse:
    permissions, run = AtlasPermissions.of_submission(request.user, pk)
    if run.unfinished and "HX-Request" in request.headers:
        # A poll replaces the rest of the page only once, at the end, so that the keyboard keeps its place.
        return render(request, "parts/status.html", {"run": run, "status": Status(permissions, run)})
    return HttpResponse(ResultPage(permissions, run, Query.of(request.GET), origin(request)).draw(request))


@never_cache
@require_safe
def case(request: HttpRequest, pk: int) -> HttpResponse:
    permissions, run = AtlasPermissions.of_submission(request.user, pk)
    page = CaseResultPage(permissions, run, Query.of(request.GET), origin(request))
    return HttpResponse(page.draw(request))


@never_cache
@require_safe
def history(request: HttpRequest, pk: int) -> HttpResponse:
    permissions, run = AtlasPermissions.of_submission(request.user, pk)
    return HttpResponse(HistoryPage.of(permissions, run, Query.of(request.GET)).draw(request))


@never_cache
@require_safe
def compare(request: HttpRequest, pk: int) -> HttpResponse:
    permissions, run = AtlasPermissions.of_submission(request.user, pk)
    page = ComparisonPage(permissions, run, query := Query.of(request.GET))
    return HttpResponse(page.draw(request), status=404 if query.to and not page.compared else 200)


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


@login_required
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    permissions, run = AtlasPermissions.of_submission(user := signed_in(request), pk)
    if not permissions.owns(submission := run.submission):
        raise PermissionDenied
    if request.method == "POST":
        return run_action(
            request,
            {"withdraw": lambda: moderation.withdraw(submission, user)},
            submission.get_absolute_url(),
        )
    return render(request, "withdraw.html", {"header": SubmissionHeader(permissions, run)})


@never_cache
@require_safe
def badge(request: HttpRequest, pk: int) -> HttpResponse:
    """It follows the entry, so one address lasts as submissions arrive or are withdrawn."""
    permissions, run = AtlasPermissions.of_submission(request.user, pk, or_removed=True)
    board = Board.seen_by(permissions, track=run.track)
    if not (board and (standing := board.standing_for(run))):
        if not permissions.sees_submission(run.submission):
            raise Http404
        result = "not ranked" if board else "hidden"
    else:
        result = badge_words(standing, board.rank_of(standing), board.standings.count())
    return HttpResponse(draw_badge(permissions.atlas.title, result), content_type="image/svg+xml")

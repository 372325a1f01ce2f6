"""A submission's pages, and what can be done to it."""

from functools import partial

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.text import Truncator
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from leaderboard.atlases.models import Participant
from leaderboard.boards.queries import Board
from leaderboard.services import moderation
from leaderboard.services.moderation import Scope
from leaderboard.submissions.admission import ban_reason
from leaderboard.submissions.permissions import AtlasPermissions, signed_in
from leaderboard.web.confirmation import asking_first
from leaderboard.web.pages.comparison import ComparisonPage
from leaderboard.web.pages.headers import SubmissionHeader
from leaderboard.web.pages.history import HistoryPage
from leaderboard.web.pages.query import Query
from leaderboard.web.pages.result import CaseResultPage, ResultPage, Status
from leaderboard.web.templating import origin
from leaderboard.web.views.helpers import post_param, run_action
from scoring.core.display import figure, printable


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
    return HttpResponse(HistoryPage(permissions, run, Query.of(request.GET)).draw(request))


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


@login_required
def moderate(request: HttpRequest, pk: int) -> HttpResponse:
    permissions, run = AtlasPermissions.of_submission(user := signed_in(request), pk)
    if not permissions.manages:
        raise PermissionDenied
    submission, atlas = run.submission, permissions.atlas
    if request.method != "POST":
        owner = Participant.of(atlas, submission.owner_id)
        scopes = [scope for scope in Scope if owner.team or scope is not Scope.PARTICIPANT]
        context = {"scopes": scopes, "person": submission.owner, "team": owner.team, "ban": ban_reason(owner)}
        return render(request, "moderate.html", context | {"header": SubmissionHeader(permissions, run)})
    scope = next((each for each in Scope if each == post_param(request, "scope")), Scope.SUBMISSION)
    reason = post_param(request, "reason")

    def make_baseline() -> None:
        lost = ["It is picked as a final submission, and that pick is dropped."] if submission.picked else []
        with asking_first(request, atlas, "Make it a baseline?", *lost):
            moderation.set_baseline(submission, user, baseline=True)

    asking = partial(asking_first, request, atlas)
    actions = {
        "disqualify": asking("Disqualify it?")(
            lambda: moderation.disqualify(submission, user, reason, scope)
        ),
        "reinstate": asking("Reinstate it?")(lambda: moderation.reinstate(submission, user, scope)),
        "baseline": make_baseline,
        "rank": asking("Rank it again?")(lambda: moderation.set_baseline(submission, user, baseline=False)),
    }
    return run_action(request, actions, submission.get_absolute_url())


_LETTER, _MARGIN = 6.4, 14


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
    elif rank := board.rank_of(standing):
        result = f"{figure(standing.score)} · rank {rank:,} of {board.standings.count():,}"
    else:
        result = f"{figure(standing.score)} · {standing.section}"
    parts, left = [], 0
    for text in (printable(Truncator(permissions.atlas.title).chars(40)), result):
        length = round(len(text) * _LETTER)
        parts.append({"text": text, "left": left, "start": left + _MARGIN // 2, "length": length})
        left += length + _MARGIN
    return render(request, "badge.svg", {"parts": parts, "width": left}, "image/svg+xml")

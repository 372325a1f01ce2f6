"""A submission's pages: its result, one case, withdrawal, moderation and its badge."""

from functools import partial
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.text import Truncator
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.atlases.models import Participant
from leaderboard.boards.queries import Board
from leaderboard.services import moderation
from leaderboard.services.moderation import Scope
from leaderboard.submissions.admission import ban_reason
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions, signed_in
from leaderboard.submissions.queue import place_in_queue
from leaderboard.submissions.reproduction import Reproduction
from leaderboard.submissions.visible_results import VisibleResults
from leaderboard.submissions.waiting import why_waiting
from leaderboard.web.confirmation import asking_first
from leaderboard.web.views.helpers import post_param, run_action
from leaderboard.web.views.result_tables import breakdown_tables, case_list, described
from scoring.core.cases import Pool
from scoring.core.display import figure, printable


@never_cache
@require_safe
def submission(request: HttpRequest, pk: int) -> HttpResponse:
    permissions, run = AtlasPermissions.of_submission(request.user, pk)
    context: dict[str, Any] = {"run": run, "whole": run.version.outline}
    if run.is_waiting:
        context |= {"why_waiting": why_waiting(run), "place": place_in_queue(run)}
    if run.unfinished and "HX-Request" in request.headers:
        # A poll replaces the rest of the page only once, at the end, so that the keyboard keeps its place.
        return render(request, "parts/status.html", context)
    context |= submission_context(request, permissions, run)
    if run.status == Run.Status.REFUSED:
        context["last_case"] = VisibleResults(permissions).last_case(run)
    elif run.status == Run.Status.SCORED:
        context |= {
            "receipt": Reproduction(run, permissions),
            "address": request.build_absolute_uri(request.path),
        }
        if context["pools"]:
            pool, view = permissions.pool(run.version, request.GET.get("pool", "")), context["view"]
            context |= _headline(permissions, run, pool) | _place(run, pool)
            context |= breakdown_tables(request, run, permissions, pool, view)
            context |= case_list(request, run, permissions, pool, view)
    return render(request, "submission.html", context)


@never_cache
@require_safe
def case(request: HttpRequest, pk: int) -> HttpResponse:
    """The id is in the query, since it may hold anything that a path cannot."""
    permissions, run = AtlasPermissions.of_submission(request.user, pk)
    context = submission_context(request, permissions, run)
    scored = run.status == Run.Status.SCORED
    if not (
        shown := scored and VisibleResults(permissions).case(run, request.GET.get("id", ""), context["view"])
    ):
        raise Http404
    return render(request, "case.html", context | {"item": described(request, permissions, run, shown)})


def submission_context(request: HttpRequest, permissions: AtlasPermissions, run: Run) -> dict[str, Any]:
    submission, kind = run.submission, permissions.atlas.kind
    return {
        "view": kind.view(request.GET.get("view", "")),
        "permissions": permissions,
        "run": run,
        "submission": submission,
        "atlas": permissions.atlas,
        "whole": run.version.outline,
        "pools": permissions.pools(run.version),
        "track": kind.term(run.track),
        "owns": permissions.owns(submission),
        "locked": moderation.withdrawing(submission, permissions) not in permissions.state.allows,
        "sees_file": permissions.sees_file(submission),
        "sees_output": permissions.sees_output(submission),
        "options": [(kind.term(name).title, value) for name, value in submission.options.items()],
    }


def _headline(permissions: AtlasPermissions, run: Run, pool: Pool) -> dict[str, Any]:
    kind, result = permissions.atlas.kind, run.report.pool(pool)
    totals, intervals = result.totals, result.intervals
    hints = run.version.kind.hints(totals)
    hints += run.report.hints if permissions.sees_file(run.submission) else []
    return {
        "pool": pool,
        "totals": totals,
        "withheld": permissions.withheld(run.version, pool),
        "interval": intervals.score,
        "sides": [
            {
                "term": kind.term(name),
                "tally": totals.sides[name],
                "in_words": kind.side_in_words(totals, name),
                "interval": intervals.sides[name],
                "weakest": name in totals.weakest,
            }
            for name in run.version.outline.side_names
        ],
        "figures": [(kind.term(name), value) for name, value in kind.figures(totals).items()],
        "remarks": [*hints, *kind.remarks(totals)],
        "first_output": VisibleResults(permissions).first_output(run) if hints else None,
    }


def _place(run: Run, pool: Pool) -> dict[str, Any]:
    """Its entry's rank, and the submissions with which it is worth comparing."""
    board, submission = Board(run.version, run.track, pool), run.submission
    standing, ranked = board.standing_for(run) if submission.is_eligible else None, board.standings
    leader = ranked.values_list("submission", flat=True).first()
    earlier = Run.objects.counted().filter(
        version=run.version,
        track=run.track,
        status=Run.Status.SCORED,
        submission__atlas=submission.atlas,
        submission__owner=submission.owner,
        submission__name=submission.name,
        submission__lt=submission.pk,
    )
    rank = board.rank_of(standing) if standing and standing.is_ranked else None
    return {
        "standing": standing,
        "rank": rank,
        "board_page": board.page_number(standing, rank) if standing and rank else None,
        "entries": ranked.count(),
        "previous": earlier.order_by("-submission").values_list("submission", flat=True).first(),
        "leader": None if leader == submission.pk else leader,
    }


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
    return render(request, "withdraw.html", submission_context(request, permissions, run))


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
        return render(request, "moderate.html", submission_context(request, permissions, run) | context)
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
    elif standing.is_ranked:
        result = f"{figure(standing.score)} · rank {board.rank_of(standing):,} of {board.standings.count():,}"
    else:
        result = f"{figure(standing.score)} · {standing.section}"
    parts, left = [], 0
    for text in (printable(Truncator(permissions.atlas.title).chars(40)), result):
        length = round(len(text) * _LETTER)
        parts.append({"text": text, "left": left, "start": left + _MARGIN // 2, "length": length})
        left += length + _MARGIN
    return render(request, "badge.svg", {"parts": parts, "width": left}, "image/svg+xml")

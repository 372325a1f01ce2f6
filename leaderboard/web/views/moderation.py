"""An organiser's page for moderating a submission."""

from functools import partial

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from leaderboard.atlases.models import Atlas, Participant
from leaderboard.services import moderation
from leaderboard.services.moderation import Scope
from leaderboard.submissions.admission import ban_reason
from leaderboard.submissions.permissions import AtlasPermissions, signed_in
from leaderboard.web.confirmation import asking_first
from leaderboard.web.edits import Facts
from leaderboard.web.pages.headers import SubmissionHeader
from leaderboard.web.views.helpers import post_param, run_action
from leaderboard.web.views.people import person_facts


@login_required
def moderate(request: HttpRequest, pk: int) -> HttpResponse:
    permissions, run = AtlasPermissions.of_submission(user := signed_in(request), pk)
    if not permissions.manages:
        raise PermissionDenied
    submission, atlas = run.submission, permissions.atlas

    def read(atlas: Atlas) -> dict[str, str]:
        reason = atlas.submissions.values_list("disqualified_for", flat=True).get(pk=pk)
        return {**person_facts(atlas, submission.owner.username).read(atlas), "its disqualification": reason}

    facts = Facts(atlas, read)
    if request.method != "POST":
        owner = Participant.of(atlas, submission.owner_id)
        scopes = [scope for scope in Scope if owner.team or scope is not Scope.PARTICIPANT]
        context = {"scopes": scopes, "person": submission.owner, "team": owner.team, "ban": ban_reason(owner)}
        return render(
            request, "moderate.html", context | {"facts": facts, "header": SubmissionHeader(permissions, run)}
        )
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
    return run_action(request, actions, submission.get_absolute_url(), facts)

"""Taking an upload off the board, and putting it back."""

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from leaderboard.services import moderation
from leaderboard.services.moderation import Scope
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.actions import act, posted, signed_in
from leaderboard.web.submissions import submission_frame


@login_required
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    permissions, run = AtlasPermissions.of_submission(user := signed_in(request), pk)
    if not permissions.owns(upload := run.submission):
        raise PermissionDenied
    if request.method == "POST":
        return act(
            request, {"withdraw": lambda: moderation.withdraw(upload, user)}, upload.get_absolute_url()
        )
    return render(request, "withdraw.html", submission_frame(request, permissions, run))


@login_required
def moderate(request: HttpRequest, pk: int) -> HttpResponse:
    permissions, run = AtlasPermissions.of_submission(user := signed_in(request), pk)
    if not permissions.manages:
        raise PermissionDenied
    if request.method != "POST":
        return render(
            request, "moderate.html", submission_frame(request, permissions, run) | {"scopes": list(Scope)}
        )
    upload = run.submission
    scope = next((each for each in Scope if each == posted(request, "scope")), Scope.UPLOAD)
    actions = {
        "disqualify": lambda: moderation.disqualify(upload, user, posted(request, "reason")[:2000], scope),
        "reinstate": lambda: moderation.reinstate(upload, user),
        "baseline": lambda: moderation.set_baseline(upload, user, baseline=True),
        "rank": lambda: moderation.set_baseline(upload, user, baseline=False),
    }
    return act(request, actions, upload.get_absolute_url())

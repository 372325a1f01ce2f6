"""A superuser lets a program, or a challenge, run where there is no sandbox."""

from collections.abc import Collection

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from leaderboard.accounts.models import User
from leaderboard.challenges.models import Challenge
from leaderboard.challenges.reviewing import release_challenge
from leaderboard.services.submissions import allow_unisolated
from leaderboard.submissions.models import Submission
from leaderboard.submissions.permissions import AtlasPermissions, signed_in
from leaderboard.web.confirmation import ask_first
from scoring.core.display import counted

_QUESTION = "Run without isolation?"
_RIGHTS = (
    "all the worker's rights on this server, which include reading every answer and changing every score"
)


def release_programs(request: HttpRequest, programs: Collection[Submission]) -> int:
    user = _superuser(request)
    if held := [each for each in programs if not each.trusted]:
        which = held[0].label if len(held) == 1 else counted(len(held), "program")
        risk = f"Whenever no worker has a sandbox, {which} may run with {_RIGHTS}."
        ask_first(request, None, _QUESTION, risk, button="Release")
    return allow_unisolated(held, user)


@login_required
def submission(request: HttpRequest, pk: int) -> HttpResponse:
    _, run = AtlasPermissions.of_submission(request.user, pk)
    if request.method == "POST":
        release_programs(request, [run.submission])
    return redirect(run.submission)


@login_required
def challenge(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    user = _superuser(request)
    chosen = get_object_or_404(Challenge, atlas=AtlasPermissions.of_atlas(user, slug).atlas, number=number)
    if request.method == "POST" and not chosen.trusted:
        risk = f"Released programs will be run on {chosen}. A case that exploits one gains {_RIGHTS}."
        ask_first(request, None, _QUESTION, risk, button="Release")
        release_challenge(chosen, user)
    return redirect(chosen)


def _superuser(request: HttpRequest) -> User:
    if not (user := signed_in(request)).is_superuser:
        raise PermissionDenied
    return user

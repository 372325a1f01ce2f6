"""The Submit page."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.atlases.states import NotAdmittedError
from leaderboard.services import submissions
from leaderboard.submissions.admission import Quota, check_entrant
from leaderboard.submissions.forms import SubmissionForm
from leaderboard.submissions.models import Worker
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.views.context import atlas_context, guide_context
from leaderboard.worker.queue import sandbox_missing
from scoring.errors import InputError


def submit(request: HttpRequest, slug: str) -> HttpResponse:
    permissions = AtlasPermissions.of_atlas(request.user, slug)
    if request.method != "POST":
        form = SubmissionForm(permissions, initial={key: request.GET.get(key) for key in ("name", "track")})
    elif not isinstance(request.user, User):
        messages.warning(request, "You were signed out, so nothing was stored. Sign in and submit again.")
        return redirect_to_login(request.path)
    else:
        form = SubmissionForm(permissions, request.POST, request.FILES)
        if form.is_valid():
            try:
                return redirect(
                    submissions.submit(atlas=permissions.atlas, owner=request.user, **form.as_arguments())
                )
            except InputError as error:
                form.add_error(None, str(error))
    context = (
        {"form": form}
        | atlas_context(request, permissions, "submit")
        | guide_context(permissions)
        | _admission(permissions)
    )
    if permissions.atlas.kind.runs_programs:
        platforms = Worker.objects.alive().exclude(platform="").values_list("platform", flat=True)
        context |= {"no_sandbox": sandbox_missing(), "platforms": sorted(set(platforms))}
    return render(request, "submit.html", context, status=400 if form.is_bound else 200)


def _admission(permissions: AtlasPermissions) -> dict[str, Any]:
    if not (isinstance(permissions.user, User) and permissions.participant):
        return {}
    try:
        check_entrant(permissions.atlas, permissions.user, timezone.now())
    except NotAdmittedError as error:
        return {"barred": str(error)}
    return {"quota": str(Quota.of(permissions.participant, timezone.now()))}

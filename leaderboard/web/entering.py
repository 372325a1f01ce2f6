"""The upload form."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.services import submissions
from leaderboard.submissions.admission import NotAdmittedError, Quota, check_entrant
from leaderboard.submissions.models import Worker
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.forms import UploadForm
from leaderboard.web.frames import atlas_frame, guide_frame
from leaderboard.worker.queue import sandbox_missing
from scoring.errors import InputError


def submit(request: HttpRequest, slug: str) -> HttpResponse:
    permissions = AtlasPermissions.of_atlas(request.user, slug)
    if request.method != "POST":
        form = UploadForm(permissions, initial={key: request.GET.get(key) for key in ("name", "track")})
    elif not isinstance(request.user, User):
        messages.warning(request, "You were signed out, so nothing was stored. Sign in and upload again.")
        return redirect_to_login(request.path)
    else:
        form = UploadForm(permissions, request.POST, request.FILES)
        if form.is_valid():
            try:
                return redirect(
                    submissions.submit(atlas=permissions.atlas, owner=request.user, **form.as_arguments())
                )
            except InputError as error:
                form.add_error(None, str(error))
    context = (
        {"form": form}
        | atlas_frame(request, permissions, "submit")
        | guide_frame(permissions)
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
    return {"allowance": str(Quota.of(permissions.participant, timezone.now()))}

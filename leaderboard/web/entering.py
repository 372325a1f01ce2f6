"""The upload form."""

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from leaderboard.accounts.models import User
from leaderboard.submissions.queue import sandbox_missing
from leaderboard.web.forms import UploadForm
from leaderboard.web.frames import atlas_frame, guide_frame, published_atlas
from leaderboard.workflows import uploads
from scoring.errors import InputError


def submit(request: HttpRequest, slug: str) -> HttpResponse:
    atlas = published_atlas(slug)
    if request.method != "POST":
        form = UploadForm(atlas, initial={key: request.GET.get(key) for key in ("name", "track")})
    elif not isinstance(request.user, User):
        messages.warning(request, "You were signed out, so nothing was stored. Sign in and upload again.")
        return redirect_to_login(request.path)
    else:
        form = UploadForm(atlas, request.POST, request.FILES)
        if form.is_valid():
            try:
                return redirect(uploads.submit(atlas=atlas, owner=request.user, **form.as_arguments()))
            except InputError as error:
                form.add_error(None, str(error))
    context = {"form": form, "no_sandbox": atlas.kind.runs_programs and sandbox_missing(), "tab": "submit"}
    context |= atlas_frame(request, atlas) | guide_frame(atlas)
    return render(request, "submit.html", context, status=400 if form.is_bound else 200)

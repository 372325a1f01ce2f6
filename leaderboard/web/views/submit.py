"""The Submit page."""

from collections.abc import Sequence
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
from leaderboard.submissions.arrivals import received_at
from leaderboard.submissions.forms import SubmissionForm
from leaderboard.submissions.models import Worker
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.reproduction import open_cases_name
from leaderboard.web.pages.headers import AtlasHeader
from leaderboard.web.pages.query import number
from leaderboard.web.views.helpers import query_param
from scoring.core.blocks import Table
from scoring.core.errors import InputError
from scoring.core.languages import Language


def submit(request: HttpRequest, slug: str) -> HttpResponse:
    permissions = AtlasPermissions.of_atlas(request.user, slug)
    atlas, user = permissions.atlas, request.user
    if request.method != "POST":
        form = _new_form(request, permissions)
    elif not isinstance(user, User):
        messages.warning(request, "You were signed out, so nothing was stored. Sign in and submit again.")
        return redirect_to_login(request.path)
    elif (form := SubmissionForm(permissions, request.POST, request.FILES)).is_valid():
        try:
            sent = submissions.submit(
                atlas=atlas, owner=user, received=received_at(request), **form.as_arguments()
            )
            return redirect(sent)
        except InputError as error:
            form.add_error(None, str(error))
    outline = atlas.version.outline
    guide = atlas.version.kind.guide(outline, outline.limits_in_force(atlas.limits))
    context = _admission(permissions) | {
        "header": AtlasHeader(permissions, "submit"),
        "form": form,
        "guide": guide,
        "open_cases_name": open_cases_name(atlas.version),
    }
    if atlas.kind.runs_programs:
        platforms = Worker.objects.alive().platforms()
        context |= {"no_sandbox": Worker.objects.sandbox_missing(), "platforms": platforms}
        guide += [_languages(atlas.kind.languages, platforms)] if atlas.kind.languages else []
    return render(request, "submit.html", context, status=400 if form.is_bound else 200)


def _languages(languages: Sequence[Language], platforms: Sequence[str]) -> Table:
    """With no worker running, nothing is known of what is installed."""

    def how(language: Language) -> str:
        if not (versions := language.versions(platforms)) and platforms:
            return "Not installed on this site."
        return " ".join([*(f"{each}:" for each in versions), f"`{language.summary}`"])

    rows = tuple((f"{each.name} `{each.extensions[0]}`", how(each)) for each in languages)
    return Table("Languages", ("One source file", "How it is built or run"), rows)


def _new_form(request: HttpRequest, permissions: AtlasPermissions) -> SubmissionForm:
    """`?like=` names an earlier submission of the user's, whose details are offered again."""
    run = permissions.runs().filter(submission=number(query_param(request, "like"))).first()
    if not run:
        return SubmissionForm(permissions, initial={key: request.GET.get(key) for key in ("name", "track")})
    earlier = run.submission
    details = {name: getattr(earlier, name) for name in ("name", "url", "baseline")}
    details |= {**earlier.options, "track": run.track, "tags": ", ".join(earlier.tags)}
    form = SubmissionForm(permissions, initial=details)
    form.refusal = run.message
    return form


def _admission(permissions: AtlasPermissions) -> dict[str, Any]:
    if not (isinstance(permissions.user, User) and permissions.participant):
        return {}
    try:
        check_entrant(permissions.atlas, permissions.user, timezone.now())
    except NotAdmittedError as error:
        return {"barred": str(error)}
    return {"quota": str(Quota.of(permissions.participant, timezone.now()))}

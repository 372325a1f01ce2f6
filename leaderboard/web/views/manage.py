"""The Manage pages, for an atlas's organisers. They need not be staff."""

from datetime import datetime

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.atlases.models import Atlas
from leaderboard.atlases.times import from_local_time
from leaderboard.boards.queries import people_of
from leaderboard.services import reveal, revisions, roster, submissions
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions, signed_in
from leaderboard.web.confirmation import asking_first
from leaderboard.web.views.context import atlas_context
from leaderboard.web.views.downloads import attachment
from leaderboard.web.views.helpers import page_of, post_param, query_param, run_action
from leaderboard.web.views.my_submissions import submission_list
from leaderboard.web.views.versions import version_panel
from scoring.errors import InputError
from scoring.reports.spreadsheets import csv_lines


def organiser(request: HttpRequest, slug: str) -> AtlasPermissions:
    if not (permissions := AtlasPermissions.of_atlas(request.user, slug)).manages:
        raise PermissionDenied
    return permissions


@login_required
def overview(request: HttpRequest, slug: str) -> HttpResponse:
    permissions, user = organiser(request, slug), signed_in(request)
    atlas = permissions.atlas
    failed = atlas.version.runs.filter(status=Run.Status.FAILED)
    if request.method == "POST":
        actions = {
            "reveal": lambda: _reveal(request, atlas, at_once=False),
            "reveal-now": lambda: _reveal(request, atlas, at_once=True),
            "call-off": lambda: reveal.call_off_reveal(atlas, user),
            "retry": lambda: submissions.retry(failed, user),
            "rescore": lambda: _rescore(request, atlas),
        }
        return run_action(request, actions)
    context = atlas_context(request, permissions, "manage") | version_panel(atlas)
    context |= {
        "section": "overview",
        "awaited": reveal.awaited(atlas),
        "revealed": atlas.when(atlas.revealed_at) if atlas.revealed_at else "",
        "failed": failed.count(),
        "outdated": revisions.outdated_notice(atlas),
        "rescoring": revisions.rescoring(atlas),
    }
    return render(request, "manage/overview.html", context)


def _rescore(request: HttpRequest, atlas: Atlas) -> None:
    shown = "Every submission is judged again on every case, and scores may change."
    with asking_first(request, atlas, "Rescore every submission?", shown, button="Rescore") as consequences:
        version = revisions.rescore(atlas, signed_in(request))
        then = "waits as a draft for you to publish it" if version.draft else "then goes live by itself"
        consequences.append(f"That makes version {version.number}, which {then}. The old board is kept.")


def _reveal(request: HttpRequest, atlas: Atlas, *, at_once: bool) -> None:
    shown = "Everyone will see the results, the private ones included. A reveal cannot be undone."
    with asking_first(request, atlas, "Reveal the results?", shown, button="Reveal") as consequences:
        last = reveal.last_deadline(atlas)
        reveal.ask_for_reveal(atlas, signed_in(request), at_once=at_once)
        atlas.refresh_from_db()
        if not last or (at_once and last > timezone.now()):
            consequences.append("Submissions close now, for everyone.")
        if atlas.revealed_at:
            consequences.append("The results are revealed at once.")
        else:
            after = f"after {atlas.when(last)}, " if last else ""
            consequences.append(
                f"It happens {after}when every submission is scored. Until then you can call it off."
            )


@login_required
@require_safe
def all_submissions(request: HttpRequest, slug: str) -> HttpResponse:
    permissions, search = organiser(request, slug), query_param(request, "q")
    runs = Run.objects.filter(version=permissions.atlas.version)
    for word in search.split():
        runs = runs.filter(
            Q(submission__name__icontains=word) | Q(submission__owner__username__icontains=word)
        )
    context = atlas_context(request, permissions, "manage") | submission_list(request, runs)
    return render(request, "manage/uploads.html", context | {"section": "uploads", "search": search})


@login_required
@require_safe
def log(request: HttpRequest, slug: str) -> HttpResponse:
    permissions = organiser(request, slug)
    page = page_of(request, permissions.atlas.events.order_by("-pk"), 100)
    context = atlas_context(request, permissions, "manage") | {"section": "log", "page": page}
    return render(request, "manage/log.html", context)


@never_cache
@login_required
def people(request: HttpRequest, slug: str) -> HttpResponseBase:
    permissions, user = organiser(request, slug), signed_in(request)
    atlas, name = permissions.atlas, post_param(request, "name")
    if request.method != "POST":
        page = page_of(request, people_of(atlas), 100)
        rows = [(each, atlas.when(each.extension) if each.extension else "") for each in page]
        context = atlas_context(request, permissions, "manage") | {
            "section": "people",
            "page": page,
            "rows": rows,
        }
        return render(request, "manage/people.html", context)
    if post_param(request, "do") in ("load", "load-csv"):
        return _load(request, permissions)
    actions = {
        "add": lambda: roster.set_on_roster(atlas, name, user, on_roster=True),
        "remove": lambda: roster.set_on_roster(atlas, name, user, on_roster=False),
        "extend": lambda: roster.extend(atlas, name, _moment(atlas, post_param(request, "until")), user),
    }
    return run_action(request, actions)


def _load(request: HttpRequest, permissions: AtlasPermissions) -> HttpResponseBase:
    try:
        if not (files := request.FILES.getlist("file")):
            raise InputError("Choose the roster's file.")
        enrolled = roster.enrol_file(permissions.atlas, files[0], signed_in(request))
    except InputError as error:
        messages.error(request, f"{error} Nobody was added.")
        return redirect(request.path)
    rows = [each._replace(link=each.link and request.build_absolute_uri(each.link)) for each in enrolled]
    if post_param(request, "do") == "load-csv":
        lines = csv_lines(("username", "name", "link"), rows)
        return attachment(f"{permissions.atlas.slug}-links.csv", map(str.encode, lines))
    context = atlas_context(request, permissions, "manage") | {"section": "people", "enrolled": rows}
    return render(request, "manage/links.html", context)


def _moment(atlas: Atlas, text: str) -> datetime | None:
    try:
        shown = forms.DateTimeField(required=False).clean(text)
        return from_local_time(shown, atlas.time_zone) if shown else None
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from None

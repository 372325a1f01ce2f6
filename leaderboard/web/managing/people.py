"""The roster, and extensions."""

from datetime import datetime

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from leaderboard.atlases.models import Atlas
from leaderboard.atlases.times import from_the_clock
from leaderboard.services import roster
from leaderboard.submissions.people import people_of
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.actions import act, posted, signed_in
from leaderboard.web.downloads import attachment
from leaderboard.web.frames import atlas_frame
from leaderboard.web.managing.overview import organiser
from leaderboard.web.tables import page_of
from scoring.errors import InputError
from scoring.reports.spreadsheets import csv_lines


@never_cache
@login_required
def people(request: HttpRequest, slug: str) -> HttpResponseBase:
    permissions, user = organiser(request, slug), signed_in(request)
    atlas, name = permissions.atlas, posted(request, "name")
    if request.method != "POST":
        page = page_of(request, people_of(atlas), 100)
        rows = [(each, atlas.when(each.extension) if each.extension else "") for each in page]
        context = atlas_frame(request, permissions, "manage") | {
            "section": "people",
            "page": page,
            "rows": rows,
        }
        return render(request, "manage/people.html", context)
    if posted(request, "do") in ("load", "load-csv"):
        return _load(request, permissions)
    actions = {
        "add": lambda: roster.set_on_roster(atlas, name, user, on_roster=True),
        "remove": lambda: roster.set_on_roster(atlas, name, user, on_roster=False),
        "extend": lambda: roster.extend(atlas, name, _moment(atlas, posted(request, "until")), user),
    }
    return act(request, actions)


def _load(request: HttpRequest, permissions: AtlasPermissions) -> HttpResponseBase:
    try:
        if not (files := request.FILES.getlist("file")):
            raise InputError("Choose the roster's file.")
        enrolled = roster.enrol_file(permissions.atlas, files[0], signed_in(request))
    except InputError as error:
        messages.error(request, f"{error} Nobody was added.")
        return redirect(request.path)
    rows = [each._replace(link=each.link and request.build_absolute_uri(each.link)) for each in enrolled]
    if posted(request, "do") == "load-csv":
        lines = csv_lines(("username", "name", "link"), rows)
        return attachment(f"{permissions.atlas.slug}-links.csv", map(str.encode, lines))
    context = atlas_frame(request, permissions, "manage") | {"section": "people", "enrolled": rows}
    return render(request, "manage/links.html", context)


def _moment(atlas: Atlas, text: str) -> datetime | None:
    try:
        shown = forms.DateTimeField(required=False).clean(text)
        return from_the_clock(shown, atlas.time_zone) if shown else None
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from None

"""Manage, People: the list, one person's page, and loading a class list."""

import hashlib
from collections import Counter
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core import signing
from django.core.exceptions import BadRequest, ValidationError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from leaderboard.accounts.services import find_user
from leaderboard.atlases.models import Atlas, Participant
from leaderboard.atlases.times import from_local_time
from leaderboard.services import class_lists, moderation, roster, teams
from leaderboard.services.class_lists import ROLES, ClassList
from leaderboard.services.marks import Marks
from leaderboard.submissions.admission import ban_reason
from leaderboard.submissions.people import people_of
from leaderboard.submissions.permissions import signed_in
from leaderboard.web.confirmation import asking_first
from leaderboard.web.views.downloads import attachment
from leaderboard.web.views.helpers import manage_context, managed_atlas, page_of, post_param, run_action
from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.core.limits import MB
from scoring.reports.spreadsheets import csv_lines


@never_cache
@login_required
def people(request: HttpRequest, slug: str) -> HttpResponseBase:
    """With `?name=`, one person. A username is in the query, since it may be `..`."""
    atlas, name = managed_atlas(request, slug), request.GET.get("name", "").replace("\0", "")
    if request.method == "POST":
        if post_param(request, "do") == "download":
            lines = csv_lines(("username", "name", "link", "note"), _carried(request, "links"))
            return attachment(f"{atlas.slug}-links.csv", map(str.encode, lines))
        if post_param(request, "do") in ("load", "add-one", "preview", "enrol"):
            return _load(request, atlas)
        return _change(request, atlas, name or post_param(request, "name"))
    context = manage_context(request, atlas, "people")
    if name:
        return render(request, "manage/person.html", context | _person(atlas, name))
    page = page_of(request, people_of(atlas), 100)
    rows = [(each, atlas.when(each.extension) if each.extension else "") for each in page]
    context |= {"page": page, "rows": rows, "marks": Marks(atlas) if atlas.live_version and rows else None}
    return render(request, "manage/people.html", context)


def _person(atlas: Atlas, name: str) -> dict[str, Any]:
    person = get_object_or_404(people_of(atlas), **{"address" if "@" in name else "username": name})
    participant = Participant.of(atlas, person.pk)
    return {
        "person": person,
        "team": participant.team,
        "ban": ban_reason(participant),
        "extension": atlas.when(person.extension) if person.extension else "",
        "eligible": atlas.submissions.filter(owner=person, withdrawn=False, disqualified_for="").count(),
    }


def _change(request: HttpRequest, atlas: Atlas, name: str) -> HttpResponse:
    user, reason = signed_in(request), post_param(request, "reason")
    asking = partial(asking_first, request, atlas)

    def remove() -> None:
        with asking(f"Take {name} off the roster?", button="Take them off") as consequences:
            roster.set_on_roster(atlas, name, user, on_roster=False)
            own = atlas.submissions.filter(owner=find_user(name), withdrawn=False, disqualified_for="")
            if count := own.count():
                consequences.append(
                    f"That takes nothing off the board, where they have {counted(count, 'submission')}. "
                    "The page that follows offers to disqualify what they sent."
                )
            if not atlas.invitation_only:
                consequences.append("This atlas is not by invitation, so they can still submit.")

    def extend() -> None:
        with asking(f"Move the deadline of {name}?"):
            roster.extend(atlas, name, _moment(atlas, post_param(request, "until")), user)

    def end_extension() -> None:
        with asking(f"Remove the extension of {name}?", button="Remove it"):
            roster.extend(atlas, name, None, user)

    def leave_team() -> None:
        kept = (
            "They keep their submissions, with their own row and quota. Only the team can invite them back."
        )
        with asking(f"Take {name} out of their team?", kept, button="Take them out"):
            teams.remove_member(atlas, find_user(name), user)

    def disqualify() -> None:
        with asking(f"Disqualify what {name} sent?", button="Disqualify"):
            if first := atlas.submissions.filter(owner=find_user(name)).first():
                moderation.disqualify(first, user, reason, moderation.Scope.OWNER)

    actions = {
        "add": lambda: roster.set_on_roster(atlas, name, user, on_roster=True),
        "remove": remove,
        "extend": extend,
        "end-extension": end_extension,
        "leave-team": leave_team,
        "disqualify": disqualify,
        "ban": lambda: moderation.set_ban(atlas, find_user(name), user, reason),
        "lift-ban": lambda: moderation.set_ban(atlas, find_user(name), user, None),
    }
    return run_action(request, actions)


def _moment(atlas: Atlas, text: str) -> datetime:
    try:
        return from_local_time(forms.DateTimeField().clean(text), atlas.time_zone)
    except ValidationError as error:
        raise InputError(f"Give the new deadline. {' '.join(error.messages)}") from None


def _load(request: HttpRequest, atlas: Atlas) -> HttpResponse:
    """Shows a preview, which carries the list. Accounts are made only if that preview is still true."""
    user, action = signed_in(request), post_param(request, "do")
    try:
        table, carried = _class_list(request, action)
    except InputError as error:
        messages.error(request, f"{error} Nobody was added.")
        return redirect(request.path)
    if action in ("load", "add-one"):
        chosen, skip_first, fresh_links = table.guess_columns(), False, True
    else:
        chosen = {role: post_param(request, role) for role in ROLES}
        skip_first, fresh_links = "skip_first" in request.POST, "keep_links" not in request.POST
    context = manage_context(request, atlas, "people") | {
        "table": table,
        "carried": carried,
        "roles": [(role, label, chosen[role]) for role, label in ROLES.items()],
        "columns": [(column, table.rows[0][1].get(column, "")) for column in table.columns],
        "skip_first": skip_first,
        "fresh_links": fresh_links,
    }
    try:
        found, left_out = table.people(chosen, skip_first=skip_first)
    except InputError as error:
        return render(request, "manage/roster.html", context | {"problem": str(error)})
    rows = roster.preview(atlas, found, user)
    digest = hashlib.sha256(repr(rows).encode()).hexdigest()
    # Ticks are for the accounts that the organiser saw, so they go when the preview changes.
    if post_param(request, "previewed") == digest:
        ticked, admit_all = set(request.POST.getlist("admit")), "admit_all" in request.POST
        context |= {"ticked": ticked, "admit_all": admit_all}
        if action == "enrol":
            ticked = {row.username for row in rows} if admit_all else ticked
            with suppress(roster.StalePreviewError):
                enrolled = roster.enrol(atlas, rows, user, ticked=ticked, fresh_links=fresh_links)
                return _links(request, context, enrolled)
    counts = Counter(each.account.name.lower() for each in rows)
    context |= {"rows": rows, "counts": dict(counts), "left_out": left_out, "digest": digest}
    return render(request, "manage/roster.html", context | {"changed": action == "enrol"})


def _class_list(request: HttpRequest, action: str) -> tuple[ClassList, str]:
    if action == "add-one":
        table = class_lists.one_person(post_param(request, "name"), post_param(request, "full_name"))
    elif action != "load":
        table = ClassList(*_carried(request, "table"))
    elif files := request.FILES.getlist("file"):
        table = class_lists.read_class_list(files[0])
    else:
        raise InputError("Choose the roster's file.")
    if len(carried := _carry(table, "table")) > class_lists.MOST_MB * MB:
        raise InputError(f"{table.name} holds too much. Keep only its columns of usernames and names.")
    return table, carried


def _links(request: HttpRequest, context: dict[str, Any], enrolled: list[roster.Enrolled]) -> HttpResponse:
    rows = [
        (username, name, link and request.build_absolute_uri(link), "" if link else account.value)
        for username, name, account, *_, link in enrolled
    ]
    context["refused"] = sum(each.account is roster.Account.TAKEN for each in enrolled)
    return render(request, "manage/links.html", context | {"rows": rows, "carried": _carry(rows, "links")})


def _carry(value: Any, field: str) -> str:
    """The text of a hidden field, by which the next request gets the value back."""
    return signing.dumps(value, salt=f"minrank.{field}", compress=True)


def _carried(request: HttpRequest, field: str) -> Any:
    try:
        return signing.loads(request.POST.get(field, ""), salt=f"minrank.{field}")
    except signing.BadSignature:
        raise BadRequest from None

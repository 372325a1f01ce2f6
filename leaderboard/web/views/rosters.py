"""Manage, People: loading a class list, and the links by which its people choose passwords."""

import hashlib
from collections import Counter
from contextlib import suppress

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core import signing
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from leaderboard.atlases.models import Atlas
from leaderboard.services import class_lists, roster
from leaderboard.services.class_lists import ROLES, ClassList
from leaderboard.services.roster import Account
from leaderboard.submissions.permissions import signed_in
from leaderboard.web.confirmation import asking_first
from leaderboard.web.views.downloads import attachment
from leaderboard.web.views.helpers import manage_context, managed_atlas, page_of, post_param, run_action
from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.core.limits import MB
from scoring.core.spreadsheets import csv_lines
from scoring.inputs import listed

_SALT = "minrank.table"


def load(request: HttpRequest, atlas: Atlas) -> HttpResponse:
    """Shows a preview, which carries the list. Accounts are made only if that preview is still true."""
    user, action = signed_in(request), post_param(request, "do")
    try:
        table, carried = _class_list(request, action)
    except InputError as error:
        messages.error(request, f"{error} Nobody was added.")
        return redirect(request.path)
    is_new = action in ("load", "add-one")
    chosen = table.guess_columns() if is_new else {role: post_param(request, role) for role in ROLES}
    context = manage_context(request, atlas, "people") | {
        "table": table,
        "carried": carried,
        "roles": [(role, label, chosen[role]) for role, label in ROLES.items()],
        "columns": [(column, table.example(column)) for column in table.columns],
    }
    left_out = set(request.POST.getlist("leave_out"))
    try:
        rows, nameless = table.people(chosen, left_out)
    except InputError as error:
        return render(request, "manage/roster.html", context | {"problem": str(error)})
    accounts = roster.preview(atlas, [row.person for row in rows], user)
    found = list(zip(rows, accounts, strict=True))
    kept = dict.fromkeys(each for row, each in found if not (row.problem or row.place in left_out))
    faulty = [row for row in rows if row.problem and row.place not in left_out]
    digest = hashlib.sha256(repr(accounts).encode()).hexdigest()
    # Ticks are for the accounts that the organiser saw, so they go when the preview changes.
    if unchanged := post_param(request, "previewed") == digest:
        ticked, admit_all = set(request.POST.getlist("admit")), "admit_all" in request.POST
        context |= {"ticked": ticked, "admit_all": admit_all}
        if action == "enrol" and not faulty:
            ticked = {each.username for each in kept} if admit_all else ticked
            with suppress(roster.StalePreviewError):
                _report(request, roster.enrol(atlas, list(kept), user, ticked=ticked))
                return redirect("manage_links", atlas.slug)
    context |= {
        "rows": sorted(found, key=lambda pair: not pair[0].problem),
        "counts": dict(Counter(each.account.name.lower() for each in kept)),
        "faulty": faulty,
        "nameless": nameless,
        "left_out": left_out,
        "digest": digest,
        "changed": action == "enrol" and not (unchanged and faulty),
    }
    return render(request, "manage/roster.html", context)


def _class_list(request: HttpRequest, action: str) -> tuple[ClassList, str]:
    """With the text of a hidden field, by which the next request gets it back."""
    if action == "add-one":
        table = class_lists.one_person(*(post_param(request, n) for n in ("name", "full_name", "student_id")))
    elif action != "load":
        try:
            table = ClassList(*signing.loads(request.POST.get("table", ""), salt=_SALT))
        except signing.BadSignature:
            raise BadRequest from None
    elif files := request.FILES.getlist("file"):
        table = class_lists.read_class_list(files[0], post_param(request, "encoding"))
    else:
        raise InputError("Choose the roster's file.")
    if len(carried := signing.dumps(table, salt=_SALT, compress=True)) > class_lists.MOST_MB * MB:
        raise InputError(f"{table.name} holds too much. Keep only its columns of usernames and names.")
    return table, carried


def _report(request: HttpRequest, enrolled: list[roster.Enrolled]) -> None:
    taken, removed = (
        [each.username for each in enrolled if each.account is account]
        for account in (Account.TAKEN, Account.REMOVED)
    )
    if taken:
        messages.error(
            request,
            f"Not ticked, and so not admitted: {listed(taken)}. "
            "If one is not your student\u2019s, add the student by their email address.",
        )
    if removed:
        messages.error(request, f"{listed(removed)}: {Account.REMOVED.value}")
    messages.info(request, f"The roster is loaded: {len(enrolled) - len(taken) - len(removed):,} admitted.")


@never_cache
@login_required
def links(request: HttpRequest, slug: str) -> HttpResponseBase:
    """Everyone's on the roster, or with `?name=` one person's."""
    atlas, user = managed_atlas(request, slug), signed_in(request)
    name = request.GET.get("name", "").replace("\0", "")

    def replace() -> None:
        with asking_first(request, atlas, "Replace the links?", button="Replace") as consequences:
            count = roster.replace_links(atlas, user, name)
            whose = name or counted(count, "unused account")
            consequences.append(f"Every link that was given out for {whose} stops working.")
        messages.info(request, "The earlier links no longer work. These are the new ones.")

    if request.method == "POST":
        return run_action(request, {"replace": replace})
    rows = [
        each._replace(link=each.link and request.build_absolute_uri(each.link))
        for each in roster.links(atlas, user, name)
    ]
    if "download" in request.GET:
        return attachment(f"{atlas.slug}-links.csv", map(str.encode, csv_lines(roster.Link._fields, rows)))
    context = {"page": page_of(request, rows, 100), "name": name, "any": any(each.link for each in rows)}
    return render(request, "manage/links.html", manage_context(request, atlas, "people") | context)

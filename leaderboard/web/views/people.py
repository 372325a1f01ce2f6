"""Manage, People: the list, and one person's page."""

from datetime import datetime
from functools import partial
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache

from leaderboard.accounts.models import User
from leaderboard.accounts.services import find_user
from leaderboard.atlases.models import Atlas, Participant
from leaderboard.atlases.times import from_local_time
from leaderboard.services import moderation, roster, teams
from leaderboard.services.class_lists import ENCODINGS
from leaderboard.services.marks import Marks
from leaderboard.submissions.admission import ban_reason
from leaderboard.submissions.people import people_of
from leaderboard.submissions.permissions import signed_in
from leaderboard.web.confirmation import asking_first
from leaderboard.web.edits import Facts
from leaderboard.web.views import rosters
from leaderboard.web.views.helpers import manage_context, managed_atlas, page_of, post_param, run_action
from scoring.core.display import counted
from scoring.core.errors import InputError


@never_cache
@login_required
def people(request: HttpRequest, slug: str) -> HttpResponse:
    """With `?name=`, one person. A username is in the query, since it may be `..`."""
    atlas, name = managed_atlas(request, slug), request.GET.get("name", "").replace("\0", "")
    if request.method == "POST":
        if post_param(request, "do") in ("load", "add-one", "preview", "enrol"):
            return rosters.load(request, atlas)
        return _change(request, atlas, name or post_param(request, "name"))
    context = manage_context(request, atlas, "people")
    if name:
        return render(request, "manage/person.html", context | _person(atlas, name))
    page = page_of(request, people_of(atlas), 100)
    rows = [(each, atlas.when(each.extension) if each.extension else "") for each in page]
    context |= {"page": page, "rows": rows, "marks": Marks(atlas) if atlas.live_version and rows else None}
    context |= {"encodings": ENCODINGS, "facts": person_facts(atlas, "")}
    return render(request, "manage/people.html", context)


def person_facts(atlas: Atlas, name: str) -> Facts:
    def read(atlas: Atlas) -> dict[str, str]:
        facts = {"the time zone": atlas.time_zone}
        if not (user := User.called(name).first()):
            return facts
        participant = Participant.of(atlas, user.pk)
        team, extension = participant.team, participant.extension
        return facts | {
            "their ban": ban_reason(participant),
            "their extension": atlas.when(extension) if extension else "",
            "their team": f"{team} ({', '.join(sorted(map(str, team.members.all())))})" if team else "",
        }

    return Facts(atlas, read)


def _person(atlas: Atlas, name: str) -> dict[str, Any]:
    person = get_object_or_404(people_of(atlas), **{"address" if "@" in name else "username": name})
    participant = Participant.of(atlas, person.pk)
    return {
        "person": person,
        "facts": person_facts(atlas, name),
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
        with asking(f"Move the deadline of {name}?") as consequences:
            member = atlas.members.filter(user=find_user(name)).first()
            # The list's form takes any name, so its sender may not have seen this.
            if member and member.extension and "name" not in request.GET:
                consequences.append(f"This replaces their extension to {atlas.when(member.extension)}.")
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
    return run_action(request, actions, facts=person_facts(atlas, name))


def _moment(atlas: Atlas, text: str) -> datetime:
    try:
        return from_local_time(forms.DateTimeField().clean(text), atlas.time_zone)
    except ValidationError as error:
        raise InputError(f"Give the new deadline. {' '.join(error.messages)}") from None

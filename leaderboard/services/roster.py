"""An atlas's roster, and deadline extensions."""

from collections.abc import Sequence
from datetime import datetime
from enum import Enum
from typing import NamedTuple

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.accounts.services import end_links, ensure_user, find_user, password_link, unclaimed_accounts
from leaderboard.atlases.models import Atlas, Event, Member
from leaderboard.atlases.states import Action
from leaderboard.services.class_lists import Person
from scoring.display import counted
from scoring.errors import InputError


class Account(Enum):
    """What a roster finds under a username. The values are shown to the organiser."""

    NEW = "A new account."
    UNUSED = "Your roster made this account earlier, and it has not been used."
    TAKEN = "This account was there already. Check that it is theirs."
    REMOVED = "They were taken off the roster, and stay off until you add them on their own page."


class Enrolled(NamedTuple):
    username: str
    full_name: str
    account: Account
    link: str = ""


def preview(atlas: Atlas, people: Sequence[Person], by: User) -> list[Enrolled]:
    """What `enrol` would find. It changes nothing."""
    unused = set(unclaimed_accounts(by).values_list("pk", flat=True))
    removed = set(atlas.members.filter(removed=True).values_list("user", flat=True))

    def found(person: Person) -> Enrolled:
        if not (user := User.objects.filter(username__iexact=person.username).first()):
            return Enrolled(*person, Account.NEW)
        kept = Account.UNUSED if user.pk in unused else Account.TAKEN
        return Enrolled(user.username, person.full_name, Account.REMOVED if user.pk in removed else kept)

    return list(map(found, people))


@transaction.atomic
def enrol(atlas: Atlas, people: Sequence[Person], by: User, *, fresh_links: bool = True) -> list[Enrolled]:
    """New accounts get a link. So, with `fresh_links`, do unused ones that this organiser's rosters made."""
    Atlas.objects.lock(atlas.pk)
    rows = [_enrol(atlas, each, by, fresh_links) for each in preview(atlas, people, by)]
    admitted, links = (
        sum(each.account is not Account.REMOVED for each in rows),
        sum(bool(e.link) for e in rows),
    )
    Event.note(atlas, by, f"Loaded a roster of {admitted:,}, and was given {counted(links, 'link')}.")
    return rows


def _enrol(atlas: Atlas, row: Enrolled, by: User, fresh_links: bool) -> Enrolled:
    if row.account is Account.REMOVED:
        return row
    user = ensure_user(row.username, enrolled_by=by)
    named = {"full_name": row.full_name} if row.full_name else {}
    Member.objects.update_or_create(atlas=atlas, user=user, defaults={"on_roster": True, **named})
    # Somebody may have signed up, or used their link, since the preview.
    if not unclaimed_accounts(by).filter(pk=user.pk).exists():
        return row._replace(account=Account.TAKEN)
    if row.account is Account.UNUSED:
        if not fresh_links:
            return row
        end_links(user)
    return row._replace(link=password_link(user, unclaimed=True))


@transaction.atomic
def set_on_roster(atlas: Atlas, username: str, by: User, *, on_roster: bool) -> None:
    atlas, user = Atlas.objects.lock(atlas.pk), find_user(username)
    change = {"on_roster": on_roster, "removed": not on_roster}
    Member.objects.update_or_create(atlas=atlas, user=user, defaults=change)
    Event.note(
        atlas,
        by,
        f"Put {user.username} on the roster." if on_roster else f"Took {user.username} off the roster.",
    )


@transaction.atomic
def extend(atlas: Atlas, username: str, until: datetime | None, by: User) -> None:
    """None takes an extension away. It holds for the person's whole team."""
    atlas, user = Atlas.objects.lock(atlas.pk), find_user(username)
    atlas.require(Action.CHANGE_RULES)
    if until and not (atlas.closes_at and until > atlas.closes_at):
        raise InputError("An extension must end after the atlas's closing time, so it needs one.")
    Member.objects.update_or_create(atlas=atlas, user=user, defaults={"extension": until})
    change = f"to {atlas.when(until)}" if until else "back to the closing time"
    Event.note(atlas, by, f"Moved the deadline of {user.username} {change}.")

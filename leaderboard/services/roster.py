"""An atlas's roster, the links to its unused accounts, and deadline extensions."""

from collections import defaultdict
from collections.abc import Container, Sequence
from datetime import datetime
from enum import Enum
from typing import NamedTuple

from django.contrib.auth.hashers import make_password
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.accounts.services import find_user, password_link, unclaimed_accounts
from leaderboard.atlases.models import Atlas, Event, Member
from leaderboard.atlases.states import Action
from leaderboard.services.class_lists import Person
from scoring.core.display import counted
from scoring.core.errors import InputError


class Account(Enum):
    """What a roster finds under a username or an address. The values are shown to the organiser."""

    NEW = "A new account."
    UNUSED = "A roster of yours made this account, and it has not been used."
    KNOWN = "This account was on the roster already, or an organiser of this atlas made it."
    TAKEN = "Not admitted: this account was there already, and anyone may have made it."
    TICKED = "This account was there already, and you admitted it."
    REMOVED = "They were taken off the roster, and stay off until you add them on their own page."


class Enrolled(NamedTuple):
    username: str
    """What they sign in with, which may be an address."""
    full_name: str
    student_id: str
    account: Account
    user_id: int | None = None
    joined: datetime | None = None


class Link(NamedTuple):
    username: str
    name: str
    link: str
    note: str
    """Why there is no link."""


class StalePreviewError(InputError):
    """An account was made or changed after the preview."""


def preview(atlas: Atlas, people: Sequence[Person], by: User) -> list[Enrolled]:
    """What `enrol` would find. It changes nothing, and a longer list takes no more queries."""
    unused = set(_in_care_of(by).values_list("pk", flat=True))
    removed = set(atlas.members.filter(removed=True).values_list("user", flat=True))
    rostered = set(atlas.members.filter(on_roster=True).values_list("user", flat=True))
    makers = {by.pk, *atlas.organisers.values_list("pk", flat=True)}
    # Matched here, since SQLite ignores the case of ASCII letters only.
    users = list(User.objects.values_list("username", "address", "pk", "enrolled_by", "date_joined"))
    exact = {name: user for user in users for name in user[:2] if name}
    folded = {name.lower(): user for name, user in exact.items()}

    def found(person: Person) -> Enrolled:
        if not (user := exact.get(person.username) or folded.get(person.username.lower())):
            return Enrolled(*person, Account.NEW)
        username, address, pk, maker, joined = user
        # Someone who signs in with an address can choose any username, such as a classmate's.
        own = not address or "@" in person.username
        if pk in removed:
            account = Account.REMOVED
        elif own and pk in unused:
            account = Account.UNUSED
        else:
            account = Account.KNOWN if own and (pk in rostered or maker in makers) else Account.TAKEN
        return Enrolled((own and address) or username, *person[1:], account, pk, joined)

    return list(map(found, people))


def enrol(atlas: Atlas, previewed: Sequence[Enrolled], by: User, *, ticked: Container[str]) -> list[Enrolled]:
    """Of the accounts that anyone may have made, it admits only those whose names are `ticked`.

    Uploads wait for the lock, so little but a few bulk writes is done under it.
    """
    rows = [
        row._replace(account=Account.TICKED)
        if row.account is Account.TAKEN and row.username in ticked
        else row
        for row in previewed
    ]
    admitted = [row for row in rows if row.account not in (Account.TAKEN, Account.REMOVED)]
    # It stands in for a password. A link holds only while its account has this very text.
    unset = make_password(None)
    new = {
        row.username: User.named(row.username, password=unset, enrolled_by=by)
        for row in rows
        if row.account is Account.NEW
    }
    with transaction.atomic():
        Atlas.objects.lock(atlas.pk)
        if preview(atlas, [Person(*row[:3]) for row in previewed], by) != list(previewed):
            raise StalePreviewError
        try:
            User.objects.bulk_create(new.values())
        except IntegrityError:
            raise StalePreviewError from None
        # A list may name one account twice, by its address and by its username.
        members = {
            (pk := row.user_id or new[row.username].pk): Member(
                atlas_id=atlas.pk,
                user_id=pk,
                on_roster=True,
                full_name=row.full_name,
                student_id=row.student_id,
                made_account=row.account is Account.NEW,
            )
            for row in admitted
        }
        # What a list leaves empty stays as it was.
        giving = defaultdict(list)
        for each in members.values():
            giving[tuple(name for name in ("full_name", "student_id") if getattr(each, name))].append(each)
        for given, some in giving.items():
            Member.objects.bulk_create(
                some,
                update_conflicts=True,
                unique_fields=["atlas", "user"],
                update_fields=["on_roster", *given],
            )
        Event.note(
            atlas, by, f"Loaded a roster of {len(members):,}, which made {counted(len(new), 'account')}."
        )
    return rows


def _in_care_of(organiser: User) -> QuerySet[User]:
    """The unused accounts whose links the organiser may have, since a link is a way into its account.

    They made the account, or they manage the atlas whose roster made it and every other that has admitted it.
    Whoever no longer manages the atlas that made an account has no claim on it.
    """
    elsewhere = Member.objects.exclude(atlas__in=Atlas.objects.managed_by(organiser))
    made = Q(pk__in=Member.objects.filter(made_account=True).values("user"))
    shared = Q(pk__in=elsewhere.filter(on_roster=True).values("user"))
    theirs = unclaimed_accounts().filter(Q(enrolled_by=organiser) | (made & ~shared))
    return theirs.exclude(pk__in=elsewhere.filter(made_account=True).values("user"))


def _rostered(atlas: Atlas, username: str) -> QuerySet[Member]:
    members = atlas.members.filter(on_roster=True)
    return members.filter(user__username=username) if username else members


def links(atlas: Atlas, by: User, username: str = "") -> list[Link]:
    """For one person, or all on the roster, newest first. No link is stored: each is signed afresh."""
    members = list(_rostered(atlas, username).select_related("user").order_by("-user"))
    # Read after the members, so that no link is made from the password of an account that was just taken.
    allowed = set(_in_care_of(by).values_list("pk", flat=True))

    def link(member: Member) -> Link:
        named = (user := member.user).sign_in_name, member.full_name
        if user.pk in allowed:
            return Link(*named, password_link(user, unclaimed=True), "")
        if user.has_usable_password():
            return Link(*named, "", "They have a password. If it is lost, a superuser can make them a link.")
        return Link(*named, "", "This account is not yours to manage. Ask whoever made it, or a superuser.")

    found = list(map(link, members))
    if count := sum(bool(each.link) for each in found):
        text = f"Was shown the link of {username}." if username else f"Was shown {counted(count, 'link')}."
        if atlas.events.order_by("pk").values_list("actor", "text").last() != (by.username, text):
            Event.note(atlas, by, text)
    return found


@transaction.atomic
def replace_links(atlas: Atlas, by: User, username: str = "") -> int:
    """Ends the links that were given out for one person, or for all. Returns the number of accounts."""
    accounts = _in_care_of(by).filter(pk__in=_rostered(atlas, username).values("user"))
    if not (count := accounts.update(password=make_password(None))):
        raise InputError("There is no unused link that is yours to replace.")
    Event.note(atlas, by, f"Replaced the links of {username or counted(count, 'account')}.")
    return count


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
    if until:
        if not atlas.closes_at:
            raise InputError("An extension needs a closing time, and this atlas has none.")
        if until <= atlas.closes_at:
            raise InputError(f"An extension must end after the closing time, {atlas.when(atlas.closes_at)}.")
        if until <= timezone.now():
            raise InputError(f"An extension must end in the future, and {atlas.when(until)} has passed.")
    Member.objects.update_or_create(atlas=atlas, user=user, defaults={"extension": until})
    change = f"to {atlas.when(until)}" if until else "back to the closing time"
    Event.note(atlas, by, f"Moved the deadline of {user.username} {change}.")

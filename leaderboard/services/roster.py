"""An atlas's roster, and deadline extensions."""

from collections.abc import Container, Sequence
from datetime import datetime
from enum import Enum
from typing import NamedTuple

from django.contrib.auth.hashers import make_password
from django.db import IntegrityError, transaction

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
    UNUSED = "Your roster made this account earlier, and it has not been used."
    KNOWN = "This account was on the roster already, or an organiser of this atlas made it."
    TAKEN = "Not admitted: this account was there already, and anyone may have made it."
    TICKED = "This account was there already, and you admitted it."
    REMOVED = "They were taken off the roster, and stay off until you add them on their own page."


class Enrolled(NamedTuple):
    username: str
    """What they sign in with, which may be an address."""
    full_name: str
    account: Account
    user_id: int | None = None
    joined: datetime | None = None
    link: str = ""


class StalePreviewError(InputError):
    """An account was made or changed after the preview."""


def preview(atlas: Atlas, people: Sequence[Person], by: User) -> list[Enrolled]:
    """What `enrol` would find. It changes nothing, and a longer list takes no more queries."""
    unused = set(unclaimed_accounts(by).values_list("pk", flat=True))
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
        return Enrolled((own and address) or username, person.full_name, account, pk, joined)

    return list(map(found, people))


def enrol(
    atlas: Atlas, previewed: Sequence[Enrolled], by: User, *, ticked: Container[str], fresh_links: bool
) -> list[Enrolled]:
    """Of the accounts that anyone may have made, it admits only those whose names are `ticked`.

    New accounts get a link. So, with `fresh_links`, do unused ones that this organiser's rosters made.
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
    relinked = [row.user_id for row in rows if fresh_links and row.account is Account.UNUSED]
    with transaction.atomic():
        Atlas.objects.lock(atlas.pk)
        if preview(atlas, [Person(*row[:2]) for row in previewed], by) != list(previewed):
            raise StalePreviewError
        try:
            User.objects.bulk_create(new.values())
        except IntegrityError:
            raise StalePreviewError from None
        links = len(new) + unclaimed_accounts(by).filter(pk__in=relinked).update(password=unset)
        # A list may name one account twice, by its address and by its username.
        names = {row.user_id or new[row.username].pk: row.full_name for row in admitted}
        for named, fields in ((True, ["on_roster", "full_name"]), (False, ["on_roster"])):
            members = (
                Member(atlas_id=atlas.pk, user_id=pk, on_roster=True, full_name=name)
                for pk, name in names.items()
                if bool(name) == named
            )
            Member.objects.bulk_create(
                members, update_conflicts=True, unique_fields=["atlas", "user"], update_fields=fields
            )
        Event.note(atlas, by, f"Loaded a roster of {len(names):,}, and was given {counted(links, 'link')}.")
    linked = User.objects.filter(password=unset)
    made = {user.sign_in_name: password_link(user, unclaimed=True) for user in linked}
    return [row._replace(link=made.get(row.username, "")) for row in rows]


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

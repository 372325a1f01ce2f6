"""An atlas's roster, and deadline extensions."""

from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.core.files import File
from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.accounts.services import ensure_user, find_user, is_unclaimed, password_link
from leaderboard.atlases.models import Atlas, Event, Member
from leaderboard.atlases.states import Action
from scoring.display import counted
from scoring.errors import InputError
from scoring.inputs import look_up, read_rows, unboxed
from scoring.limits import MB
from scoring.scratch import scratch_folder

_USERNAMES, _FULL_NAMES = ("username", "user_name", "login", "email", "e_mail"), ("name", "full_name")
_MOST_MB, _MOST_ROWS = 2, 5000
# Persian and Indic names need them.
_JOINERS = dict.fromkeys((0x200C, 0x200D))


class Enrolled(NamedTuple):
    username: str
    full_name: str
    link: str
    """Empty if the account is already in use."""


@transaction.atomic
def enrol_file(atlas: Atlas, file: "File[Any]", by: User) -> list[Enrolled]:
    """Enrols every row or none. Only unused accounts that this roster made get a password link."""
    name = Path(file.name or "The roster").name
    if file.size > _MOST_MB * MB:
        raise InputError(f"{name} is larger than the limit of {_MOST_MB} MB for a roster.")
    with scratch_folder() as scratch:
        (path := Path(scratch, "roster")).write_bytes(file.read())
        rows = read_rows(
            path,
            name,
            (*_USERNAMES, *_FULL_NAMES),
            settings.LIMITS.but(table_mb=10 * _MOST_MB, cases=10 * _MOST_ROWS),
        )
    if len(rows.items) > _MOST_ROWS:
        raise InputError(f"{name} has {len(rows.items):,} rows, and the limit is {_MOST_ROWS:,}.")
    Atlas.objects.lock(atlas.pk)
    enrolled = {each.username: each for each in rows.each(lambda _, row: _enrol_row(atlas, row)) if each}
    links = sum(bool(each.link) for each in enrolled.values())
    Event.note(atlas, by, f"Loaded a roster of {len(enrolled):,}, and was given {counted(links, 'link')}.")
    return list(enrolled.values())


def _enrol_row(atlas: Atlas, row: Any) -> Enrolled | None:
    """None for a blank row."""

    def first(names: tuple[str, ...]) -> str:
        values = (unboxed(look_up(row, name)) for name in names) if isinstance(row, dict) else ()
        texts = (" ".join(str(value).split()) for value in values if type(value) in (str, int))
        return next(filter(None, texts), "")

    if isinstance(row, dict) and not any(row.values()):
        return None
    if not (username := User.normalize_username(first(_USERNAMES))):
        raise InputError("it has no username or email")
    shown = username + first(_FULL_NAMES).translate(_JOINERS)
    if username.lower() in settings.ACCOUNT_USERNAME_BLACKLIST or not shown.isprintable():
        raise InputError(f"{username!r} cannot be a username, or has a name that cannot be shown")
    is_new = not User.objects.filter(username__iexact=username).exists()
    try:
        user = ensure_user(username)
    except InputError as error:
        raise InputError(str(error).rstrip(".")) from None
    member, _ = Member.objects.get_or_create(atlas=atlas, user=user, defaults={"made_here": is_new})
    member.on_roster, member.full_name = True, first(_FULL_NAMES)[:200] or member.full_name
    member.save()
    return Enrolled(
        user.username,
        member.full_name,
        password_link(user) if member.made_here and is_unclaimed(user) else "",
    )


@transaction.atomic
def set_on_roster(atlas: Atlas, username: str, by: User, *, on_roster: bool) -> None:
    user = find_user(username)
    Member.objects.update_or_create(atlas=atlas, user=user, defaults={"on_roster": on_roster})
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

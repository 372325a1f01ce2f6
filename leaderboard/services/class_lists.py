"""Reading a class list as a course system exports it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File

from leaderboard.accounts.models import User
from scoring.core.errors import InputError
from scoring.core.limits import MB
from scoring.core.scratch import scratch_folder
from scoring.inputs import mentions, read_rows, read_rows_without_header, unboxed

# What a column can hold, and its headings in order of preference.
_HEADINGS = {
    "username": ("username", "user_name", "login", "login_id", "sis_login_id", "netid", "net_id"),
    "email": ("email", "e_mail", "email_address", "e_mail_address", "student_email", "mail"),
    "name": ("name", "full_name", "student_name", "student"),
    "first_name": ("first_name", "firstname", "given_name"),
    "last_name": ("last_name", "lastname", "surname", "family_name"),
}
_KNOWN = tuple(heading for headings in _HEADINGS.values() for heading in headings)
ROLES = {
    "username": "Username",
    "email": "Email, for a row with no username",
    "name": "Name, or first name",
    "last_name": "Last name",
}
MOST_MB, _MOST_ROWS, _MOST_COLUMNS = 2, 5000, 500
# Persian and Indic names need them.
_JOINERS = dict.fromkeys((0x200C, 0x200D))


class Person(NamedTuple):
    username: str
    full_name: str


class ClassList(NamedTuple):
    """It holds only what JSON can, so that a preview page can carry it."""

    name: str
    columns: list[str]
    rows: list[tuple[str, dict[str, str]]]
    """Each row's place in the file, and its cells that are not empty."""
    has_headings: bool = True
    """If no heading is known, the columns are numbered, and the first row may or may not be a person."""

    def guess_columns(self) -> dict[str, str]:
        """The column for each role, or "" for none."""
        chosen = {
            role: next((each for each in headings if each in self.columns), "")
            for role, headings in _HEADINGS.items()
        }
        first_name = chosen.pop("first_name")
        if first_name and (chosen["last_name"] or not chosen["name"]):
            chosen["name"] = first_name
        elif chosen["name"] not in ("", "name"):  # Beside a surname, a plain "Name" is a first name.
            chosen["last_name"] = ""
        return chosen

    def people(
        self, chosen: Mapping[str, str], *, skip_first: bool = False
    ) -> tuple[list[Person], list[str]]:
        """Everyone once, and the places of the rows that name nobody. One bad row refuses the list."""
        if not (chosen["username"] or chosen["email"]):
            raise InputError(f"Choose the column of {self.name} that holds the usernames or email addresses.")
        seen: dict[str, tuple[str, Person, str]] = {}
        left_out = []
        for index, (place, row) in enumerate(self.rows):
            username, email, *names = (row.get(chosen[role], "") for role in ROLES)
            # Brightspace puts # before a username, and Canvas has a row of points under its headings.
            username = User.normalize_username(username.removeprefix("#") or email)
            person = Person(username, " ".join(filter(None, names))[:200])
            if (skip_first and not index) or person in (("", ""), ("", "Points Possible")):
                left_out.append(place)
                continue
            if problem := _problem(person):
                raise InputError(f"{self.name}, {place}: {problem}")
            first_place, first, first_email = seen.setdefault(username.lower(), (place, person, email))
            if (first.full_name.lower(), first_email.lower()) != (person.full_name.lower(), email.lower()):
                raise InputError(
                    f"{self.name} gives two people one username, and letter case does not tell them apart: "
                    f"{first_place} has {first.username} ({first.full_name or first_email or 'no name'}), "
                    f"and {place} has {username} ({person.full_name or email or 'no name'})."
                )
        if not seen:
            raise InputError(f"{self.name} names nobody in those columns.")
        return [person for _, person, _ in seen.values()], left_out


def _problem(person: Person) -> str:
    if not person.username:
        return "it has no username or email."
    if not person.full_name.translate(_JOINERS).isprintable():
        return f"the name {person.full_name!r} cannot be shown."
    if person.username.lower() in settings.ACCOUNT_USERNAME_BLACKLIST:
        return f"the username {person.username} is reserved."
    try:
        User._meta.get_field("username").run_validators(person.username)
    except ValidationError as error:
        return f"{person.username[:150]!r} cannot be a username. {' '.join(error.messages)}"
    return ""


def one_person(username: str, full_name: str) -> ClassList:
    row = {"username": _text(username), "name": _text(full_name)}
    return ClassList("The form", list(row), [("its one row", row)])


def read_class_list(file: "File[Any]") -> ClassList:
    name = Path(file.name or "The roster").name
    if file.size > MOST_MB * MB:
        raise InputError(f"{name} is larger than the limit of {MOST_MB} MB for a roster.")
    with scratch_folder() as scratch:
        (path := Path(scratch, "roster")).write_bytes(content := file.read())
        # A workbook is a zip archive, and is only read by its headings.
        if has_headings := content.startswith(b"PK\x03\x04") or mentions(path, _KNOWN):
            table = read_rows(path, name, _KNOWN, settings.LIMITS.but(table_mb=10 * MOST_MB, cases=50_000))
        else:
            table = read_rows_without_header(path, name)
    rows, columns = [], table.names
    for index, row in enumerate(table.items):
        if not isinstance(row, dict):
            raise table.fault(index, "it has no username or email")
        if cells := {column: text for column, value in row.items() if column and (text := _text(value))}:
            rows.append((table.place(index), cells))
    if not rows:
        raise InputError(f"{name} has no rows.")
    for what, count, most in (("rows", len(rows), _MOST_ROWS), ("columns", len(columns), _MOST_COLUMNS)):
        if count > most:
            raise InputError(f"{name} has {count:,} {what}, and the limit is {most:,}.")
    return ClassList(name, columns, rows, has_headings)


def _text(value: Any) -> str:
    value = unboxed(value)
    return " ".join(str(value).split()) if type(value) in (str, int) else ""

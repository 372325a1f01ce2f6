"""Reading a class list as a course system exports it."""

import re
from collections.abc import Container, Mapping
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
    "username": "username user_name login login_id sis_login_id netid net_id anmeldename benutzername",
    "email": "email e_mail email_address e_mail_address student_email mail e_mail_adresse email_adresse",
    "name": "name full_name student_name student vollständiger_name",
    "first_name": "first_name firstname given_name vorname",
    "last_name": "last_name lastname surname family_name nachname familienname",
    "student_id": "student_id student_number sis_user_id org_defined_id id_number "
    "matrikelnummer id_nummer id",
}
_KNOWN = " ".join(_HEADINGS.values()).split()
# A person's row may hold these words too, so they do not show where the headings are.
_TELLING = [heading for heading in _KNOWN if heading not in ("name", "student", "id")]
# What Canvas and Google Classroom put in a name's place, in rows that are nobody's.
_LABELS = ("", "points possible", "points", "date", "class average", "student, test", "test student")
_TEST_LOGIN = re.compile("[0-9a-f]{40}")
ROLES = {
    "username": "Username",
    "email": "Email, for a row with no username",
    "name": "Name, or first name",
    "last_name": "Last name",
    "student_id": "Student id, for the marks",
}
ENCODINGS = {
    "": "an Excel workbook, or CSV in UTF-8",
    "cp1252": "CSV from Excel, in a Western European language",
    "cp1250": "CSV from Excel, in a Central European language",
    "cp1251": "CSV from Excel, in Cyrillic",
}
MOST_MB, _MOST_ROWS, _MOST_COLUMNS = 2, 5000, 500
# Persian and Indic names need them.
_JOINERS = dict.fromkeys((0x200C, 0x200D))


class Person(NamedTuple):
    username: str
    full_name: str
    student_id: str = ""


class ListedPerson(NamedTuple):
    place: str
    person: Person
    problem: str
    """Why the row cannot be used, if it cannot."""


class ClassList(NamedTuple):
    """It holds only what JSON can, so that a preview page can carry it."""

    name: str
    columns: list[str]
    rows: list[tuple[str, dict[str, str]]]
    """Each row's place in the file, and its cells that are not empty."""
    has_headings: bool = True
    """If no heading is known, the columns are numbered, and the first row may or may not be a person."""

    def example(self, column: str) -> str:
        """The column's last cell, since the first rows may be nobody's."""
        return next((row[column] for _, row in reversed(self.rows) if column in row), "")

    def guess_columns(self) -> dict[str, str]:
        """The column for each role, or "" for none."""
        chosen = {
            role: next(filter(self.example, headings.split()), "") for role, headings in _HEADINGS.items()
        }
        first_name = chosen.pop("first_name")
        if (first_name, chosen["name"], chosen["last_name"]) == ("vorname", "name", ""):
            chosen["last_name"] = "name"
        if first_name and (chosen["last_name"] or not chosen["name"]):
            chosen["name"] = first_name
        elif chosen["name"] not in ("", "name"):  # Beside a surname, a plain "Name" is a first name.
            chosen["last_name"] = ""
        return chosen

    def people(
        self, chosen: Mapping[str, str], left_out: Container[str] = ()
    ) -> tuple[list[ListedPerson], list[str]]:
        """The rows that name someone, and the places of the others. One `left_out` clashes with none."""
        if not (chosen["username"] or chosen["email"]):
            raise InputError(f"Choose the column of {self.name} that holds the usernames or email addresses.")
        found, nameless = [], []
        by_name: dict[str, tuple[str, Person, str]] = {}
        by_id: dict[str, tuple[str, str]] = {}
        for place, row in self.rows:
            # Brightspace puts # before a username and an id.
            username, email, *names, number = (row.get(chosen[role], "").removeprefix("#") for role in ROLES)
            name = " ".join(filter(None, names))[:200]
            person = Person(User.normalize_username(username or email), name, number[:200])
            if _is_nobody(username, email, person):
                nameless.append(f"{place} ({name or email})" if name or email else place)
                continue
            problem = _problem(person)
            if not problem and place not in left_out:
                key = person.username.lower()
                first_place, first, first_email = by_name.setdefault(key, (place, person, email))
                id_place, holder = by_id.setdefault(number, (place, key))
                if (first.full_name.lower(), first_email.lower(), first.student_id) != (
                    name.lower(),
                    email.lower(),
                    person.student_id,
                ):
                    who = first.full_name or first_email or "no name"
                    problem = f"{first_place} gives the username {first.username} to someone else ({who})."
                elif number and holder != key:
                    problem = f"{id_place} gives the student id {number} to someone else."
                else:
                    person = first
            found.append(ListedPerson(place, person, problem))
        if not found:
            raise InputError(f"{self.name} names nobody in those columns.")
        return found, nameless


def _is_nobody(username: str, email: str, person: Person) -> bool:
    """Whether it is a row of dates, points or averages, or Canvas's test student."""
    name = person.full_name.lower()
    if username:
        return "test" in name and name in _LABELS and bool(_TEST_LOGIN.fullmatch(username))
    return name in _LABELS and email.lower() in _LABELS and bool(name or not person.student_id)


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


def one_person(username: str, full_name: str, student_id: str) -> ClassList:
    row = {"username": _text(username), "name": _text(full_name), "student_id": _text(student_id)}
    return ClassList("The form", list(row), [("its one row", row)])


def read_class_list(file: "File[Any]", encoding: str = "") -> ClassList:
    name = Path(file.name or "The roster").name
    if file.size > MOST_MB * MB:
        raise InputError(f"{name} is larger than the limit of {MOST_MB} MB for a roster.")
    content, limits = file.read(), settings.LIMITS.but(table_mb=10 * MOST_MB, cases=50_000)
    if encoding and encoding in ENCODINGS and not content.startswith(b"PK\x03\x04"):
        content = content.decode(encoding, "replace").encode()
    with scratch_folder() as scratch:
        (path := Path(scratch, "roster")).write_bytes(content)
        if has_headings := mentions(path, _TELLING):
            table = read_rows(path, name, _KNOWN, limits)
        else:
            table = read_rows_without_header(path, name, limits)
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

"""What an entry is called."""

import re
import unicodedata
from collections.abc import Iterable

from leaderboard.atlases.models import Atlas
from leaderboard.submissions.models import NAME_LENGTH, Run, Submission
from scoring.errors import InputError

_MOST_TAGS, _LONGEST_TAG = 10, 30
# Joiners, which Persian and emoji need, and letters that print as blanks. None makes a name on its own.
_INKLESS = dict.fromkeys(map(ord, "\u200c\u200d\u115f\u1160\u2800\u3164\uffa0"))
_EXTENSIONS = re.compile(r"(\.[a-z][a-z0-9]{0,5})?(\.(gz|bz2|xz|zip))?$", re.IGNORECASE)


def entry_name(text: str, what: str = "An entry") -> str:
    if not (name := _usable(text)):
        raise InputError(f"{what} needs a name of up to {NAME_LENGTH} characters that can be seen.")
    return name


def entry_tags(texts: Iterable[str]) -> list[str]:
    """Each text may hold several, separated by commas."""
    tags = list(dict.fromkeys(filter(None, (tag.strip() for text in texts for tag in text.split(",")))))
    if len(tags) > _MOST_TAGS or any(len(tag) > _LONGEST_TAG or not _usable(tag) for tag in tags):
        raise InputError(f"Give up to {_MOST_TAGS} tags of up to {_LONGEST_TAG} characters that can be seen.")
    return tags


def name_of_file(file_name: str) -> str:
    return _usable(_EXTENSIONS.sub("", file_name, count=1)[:NAME_LENGTH]) or "unnamed"


def has_room_for(atlas: Atlas, owner_id: int, name: str, *, but: Submission | None = None) -> bool:
    runs = Run.objects.filter(version=atlas.version, submission__atlas=atlas, submission__owner=owner_id)
    runs = runs.exclude(status=Run.Status.REFUSED).exclude(submission=but.pk if but else 0)
    names = set(runs.values_list("submission__name", flat=True))
    return name in names or len(names) < atlas.limits.entry_names


def adopt_name(atlas: Atlas, submission: Submission, own_name: str) -> None:
    """Settles the name before the first standing. The caller holds the atlas's lock."""
    submission.refresh_from_db(fields=["name", "name_settled"])
    if submission.name_settled:
        return
    # The end of a long name is what tells one model from another.
    name = _usable(own_name[-NAME_LENGTH:])
    if name and has_room_for(atlas, submission.owner_id, name, but=submission):
        submission.name = name
    submission.name_settled = True
    submission.save(update_fields=["name", "name_settled"])


def _usable(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    inked = name.translate(_INKLESS).strip()
    return name if inked and inked.isprintable() and len(name) <= NAME_LENGTH else ""

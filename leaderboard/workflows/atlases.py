"""An atlas's own settings."""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, Event
from leaderboard.boards.standings import place_everyone
from scoring.cases import Visibility
from scoring.errors import InputError

_NOT_QUOTED = ("description", "private_cases", "private_seed", "only")


@transaction.atomic
def save_atlas(atlas: Atlas, edited: Collection[str], by: User | None = None) -> None:
    """Of an atlas that exists, saves only the edited fields, so that others' changes meanwhile are kept."""
    if atlas.pk is None:
        atlas.save()
        Event.note(atlas, by, "Made the atlas.")
        return
    before = Atlas.objects.lock(atlas.pk)
    atlas.save(update_fields=edited)
    atlas.refresh_from_db()
    for field in edited:
        if (old := _shown(before, field)) != (new := _shown(atlas, field)):
            label = getattr(Atlas, field).field.verbose_name
            Event.note(
                atlas, by, f"Changed “{label}”" + ("." if field in _NOT_QUOTED else f" from {old} to {new}.")
            )
    if _seating(before) != _seating(atlas):
        place_everyone(atlas)


def _seating(atlas: Atlas) -> tuple[str, bool]:
    return atlas.counts, bool(atlas.closes_at or atlas.team_size)


def _shown(atlas: Atlas, field: str) -> str:
    value = getattr(atlas, field)
    if isinstance(value, datetime):
        return atlas.when(value)
    return ("yes" if value else "no") if isinstance(value, bool) else str(value or "nothing")


def check_opening(atlas: Atlas, visibility: str) -> None:
    """Beside a new file, "open" reads as if it were about that file alone, and it is not."""
    if atlas.current_id and visibility == Visibility.OPEN != atlas.visibility:
        raise InputError(
            f"{atlas.slug} is closed, and opening it would show the live version's cases at once. "
            "Add the version first, and then change the visibility on its own in the admin."
        )

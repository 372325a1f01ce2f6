"""An atlas's own settings."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, Event
from leaderboard.boards.standings import rebuild_standings
from scoring.atlas.cases import Visibility
from scoring.errors import InputError
from scoring.registry import get_kind

_NOT_QUOTED = ("description", "private_cases", "private_seed", "only", "recipe")


@transaction.atomic
def save_atlas(atlas: Atlas, edited: Collection[str], by: User | None = None) -> None:
    """Saves only the edited fields of an existing atlas, so that concurrent edits are kept."""
    if atlas.pk is None:
        atlas.save()
        if by and not by.is_superuser:
            atlas.organisers.add(by)
        Event.note(atlas, by, "Made the atlas.")
        return
    before = Atlas.objects.lock(atlas.pk)
    atlas.save(update_fields=edited)
    atlas.refresh_from_db()
    for field in edited:
        if (old := _shown(before, field)) != (new := _shown(atlas, field)):
            label = getattr(Atlas, field).field.verbose_name
            change = "" if field in _NOT_QUOTED else f" from {old} to {new}"
            Event.note(atlas, by, f"Changed “{label}”{change}.")
    if atlas.archived and not before.archived:
        atlas.hold_versions()
    if _ranking_rules(before) != _ranking_rules(atlas):
        rebuild_standings(atlas)


def _ranking_rules(atlas: Atlas) -> tuple[str, bool]:
    return atlas.ranked_by, bool(atlas.closes_at or atlas.team_size)


def _shown(atlas: Atlas, field: str) -> str:
    value = getattr(atlas, field)
    if isinstance(value, datetime):
        return atlas.when(value)
    return ("yes" if value else "no") if isinstance(value, bool) else str(value or "nothing")


def apply_settings(atlas: Atlas, **given: Any) -> list[str]:
    """Sets and validates the given fields, skipping those that are None. Returns their names."""
    edits = {field: value for field, value in given.items() if value is not None}
    kind = edits.get("kind_name", atlas.kind_name)
    if atlas.kind_name not in ("", kind):
        raise InputError(
            f"{atlas.slug} is of the kind {atlas.kind_name}, and a new version cannot change that."
        )
    if kind:
        get_kind(kind)
    check_opening(atlas, edits.get("visibility", ""))
    for field, value in edits.items():
        if "\0" in str(value):
            raise InputError(f"The atlas's {field} cannot hold a null character.")
        setattr(atlas, field, value)
    try:
        atlas.full_clean()
    except ValidationError as error:
        field, problems = next(iter(error.message_dict.items()))
        raise InputError(f"The atlas's {field} cannot be used. {problems[0]}") from None
    return list(edits)


def check_opening(atlas: Atlas, visibility: str) -> None:
    """Refuses to open an atlas along with a new file, since that would open the live version too."""
    if atlas.current_id and visibility == Visibility.OPEN and atlas.visibility != Visibility.OPEN:
        raise InputError(
            f"{atlas.slug} is closed, and opening it would show the live version's cases at once. "
            "Add the version first, and then change the visibility on its own in the admin."
        )

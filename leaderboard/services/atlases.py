"""An atlas's own settings, and its organisers."""

from collections.abc import Collection, Iterator, Mapping
from copy import copy
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.accounts.services import find_user
from leaderboard.atlases.models import Atlas, Event
from leaderboard.atlases.models.import_settings import IMPORT_FIELDS, SETTING_FOR_FLAG
from leaderboard.atlases.settings import COMPETITION, RANKING
from leaderboard.atlases.states import Action, NotAdmittedError
from leaderboard.atlases.times import from_local_time, zone_name
from leaderboard.boards.standings import rebuild_standings
from leaderboard.services import reveal
from scoring.atlas.options import ReadOptions
from scoring.core.cases import Visibility
from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.evaluation.registry import get_kind

TIMES = ("opens_at", "closes_at")
_FIXED_WHEN_FINAL = (*TIMES, "daily_quota", "total_quota", "team_size", "results_hidden")
SETTINGS = (
    *("title", "description", "kind_name", "visibility", "archived"),
    *RANKING,
    *COMPETITION,
    *IMPORT_FIELDS,
)
"""What the form, the API and `minrank atlas add` can all set."""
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
    for _, problem in problems(before, atlas, edited):
        raise InputError(problem)
    atlas.save(update_fields=edited)
    atlas.refresh_from_db()
    for field in edited:
        for change in _changes(before, atlas, field):
            Event.note(atlas, by, change)
    if before.closes_at and not atlas.closes_at and atlas.reveal_asked_at:
        # The request for the reveal now closes it, and must not do so in the past.
        atlas.reveal_asked_at = min(before.closes_at, timezone.now())
        atlas.save(update_fields=["reveal_asked_at"])
    if atlas.archived and not before.archived:
        atlas.hold_versions()
    if _ranking_rules(before) != _ranking_rules(atlas):
        rebuild_standings(atlas)


def problems(before: Atlas, atlas: Atlas, edited: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each field that cannot take its value from `atlas`, with the reason. `before` is what is stored."""
    after = copy(before)
    for field in edited:
        setattr(after, field, getattr(atlas, field))
    changed = [field for field in edited if getattr(before, field) != getattr(after, field)]
    if fixed := [field for field in changed if field in _FIXED_WHEN_FINAL]:
        try:
            # One edit may set the rules and archive the atlas, or the reverse.
            (before if after.archived else after).require(Action.CHANGE_RULES)
        except NotAdmittedError as error:
            yield fixed[0], str(error)
    if set(TIMES) & set(changed) and after.opens_at and after.closes_at and after.closes_at <= after.opens_at:
        yield "closes_at", "It must close after it opens."
    if {"private_share", "private_seed"} & set(changed) and after.private_share and not after.private_seed:
        yield "private_seed", "Without a seed, anyone could work out which cases are private."
    if "kind_name" in changed and before.live_version_id:
        yield (
            "kind_name",
            f"{before.slug} is of the kind {before.kind_name}, and a new version cannot change that.",
        )
    if "team_size" in changed and before.pk:
        teams = before.teams.annotate(size=Count("members"))
        if team := teams.filter(size__gt=after.team_size or 0).order_by("-size").first():
            yield "team_size", f"The team {team.name} has {counted(team.size, 'member')} already."


def _ranking_rules(atlas: Atlas) -> tuple[str, bool]:
    return atlas.ranked_by, bool(atlas.closes_at or atlas.team_size)


def _changes(before: Atlas, after: Atlas, field: str) -> Iterator[str]:
    """The lines of the log for one field."""
    if field == "rules":
        for name in before.rules | after.rules:
            if (old := before.rules.get(name, "nothing")) != (new := after.rules.get(name, "nothing")):
                yield f"Changed the rule {name} from {old} to {new}."
    elif (old := _shown(before, field)) != (new := _shown(after, field)):
        label = getattr(Atlas, field).field.verbose_name
        yield f"Changed “{label}”{'' if field in _NOT_QUOTED else f' from {old} to {new}'}."


def _shown(atlas: Atlas, field: str) -> str:
    value = getattr(atlas, field)
    if isinstance(value, datetime):
        return atlas.when(value)
    return ("yes" if value else "no") if isinstance(value, bool) else str(value or "nothing")


def settings_from_flags(folder: Path, flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags of `ReadOptions` as `apply_settings` takes them, with the text of the files they name."""
    settings = {SETTING_FOR_FLAG[name]: value for name, value in flags.items()}
    named = ("only", "recipe", "private_cases")
    files = ReadOptions.from_flags(folder, **{name: flags[name] for name in named if flags.get(name)})
    if files.only_file and files.only_file != ReadOptions.from_text(only=flags["only"]).only_file:
        # It came from the disk. The comment tells a list of one path from the name of a list.
        settings["only"] = f"# paths\n{files.only_file.text}".strip()
    if files.recipe_text:
        settings["recipe"] = files.recipe_text
    if flags.get("private_cases"):
        settings["private_cases"] = "\n".join(files.split.ids)
    # These two cannot be cleared.
    return settings | {name: settings[name] or None for name in ("kind_name", "private_seed")}


def apply_settings(atlas: Atlas, *, with_file: bool = True, **given: Any) -> list[str]:
    """Sets and validates the given fields, for the API and the command line. Returns their names.

    None leaves a field as it is, and "" empties it. Numbers and times may be text.
    """
    before = copy(atlas) if atlas.pk else Atlas()
    edits = {field: value for field, value in given.items() if value is not None}
    if with_file:
        check_opening(atlas, edits.get("visibility", ""))
    # The times are read in the zone, so that comes first.
    for field in sorted(edits, key=lambda field: field != "time_zone"):
        try:
            setattr(atlas, field, _parsed(atlas, field, edits[field]))
        except ValidationError as error:
            raise InputError(f"The atlas's {field} cannot be used. {error.messages[0]}") from None
    try:
        atlas.full_clean()
    except ValidationError as error:
        field, found = next(iter(error.message_dict.items()))
        raise InputError(
            f"The atlas's {field.replace('slug', 'address')} cannot be used. {found[0]}"
        ) from None
    if atlas.kind_name != before.kind_name and before.kind_name and "rules" not in edits:
        atlas.rules = edits["rules"] = {}
    for _, problem in problems(before, atlas, edits):
        raise InputError(problem)
    if atlas.kind_name:
        get_kind(atlas.kind_name).check_rules(edits.get("rules", {}))
    reveal.refuse_if_sooner(atlas, reveal.due(before))
    return list(edits)


def _parsed(atlas: Atlas, field: str, value: Any) -> Any:
    if "\0" in str(value):
        raise InputError(f"The atlas's {field} cannot hold a null character.")
    column = getattr(Atlas, field).field
    if value == "" and column.null:
        return None
    if field == "time_zone":
        return zone_name(value)
    if field in TIMES and isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            raise ValidationError(
                "Give a time such as 2031-03-01T18:30, with or without an offset."
            ) from None
        as_shown = from_local_time(moment, "UTC" if moment.tzinfo else atlas.time_zone)
        return as_shown - (moment.utcoffset() or timedelta())
    if isinstance(value, str | float) and column.null:
        # A form's field refuses NaN and infinity, which a column's validators let through.
        return column.formfield().clean(value)
    return value


def check_opening(atlas: Atlas, visibility: str) -> None:
    """Refuses to open an atlas along with a new file, since that would open the live version too."""
    if atlas.live_version_id and visibility == Visibility.OPEN and atlas.visibility != Visibility.OPEN:
        raise InputError(
            f"{atlas.slug} is closed, and opening it would show the live version's cases at once. "
            "Add the version first, and then change the visibility on its own."
        )


def organiser_names(atlas: Atlas) -> list[str]:
    return list(atlas.organisers.order_by("username").values_list("username", flat=True))


def find_organisers(atlas: Atlas, text: str) -> list[User]:
    """The users of these names. A present organiser is found even if their account is switched off."""
    present = {user.username.lower(): user for user in atlas.organisers.all()} if atlas.pk else {}
    return [present.get(name.lower()) or find_user(name) for name in text.replace(",", " ").split()]


@transaction.atomic
def set_organisers(atlas: Atlas, users: Collection[User], by: User | None) -> None:
    Atlas.objects.lock(atlas.pk)
    if set(users) == set(atlas.organisers.all()):
        return
    if not users and by and not by.is_superuser:
        raise InputError("Name at least one organiser.")
    atlas.organisers.set(users)
    Event.note(atlas, by, f"Changed the organisers to {', '.join(organiser_names(atlas)) or 'nobody'}.")

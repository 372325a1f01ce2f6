"""Adding and removing a version's row, and the cases and settings that go with it."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Event, KindRevision
from leaderboard.atlases.models.import_settings import as_settings
from leaderboard.queueing.notify import notify_workers
from leaderboard.services.atlases import save_atlas
from leaderboard.storage.files import remove
from scoring.core.errors import InputError
from scoring.evaluation.registry import get_kind


def add_version(
    atlas: Atlas, by: User | None, *, why: str = "", like: AtlasVersion | None = None, **fields: Any
) -> AtlasVersion:
    """It gets the next number, and those of the atlas's import settings that `fields` leave out.

    It keeps the cases of the version that it is `like`, where that is possible.
    """
    atlas = Atlas.objects.lock(atlas.pk)
    version = unsaved_version(atlas, like, number=atlas.highest_version_number() + 1, **fields)
    version.save()
    state = ", a draft" if version.draft else ""
    Event.note(atlas, by, f"Added {version.file_name} as version {version.number}{state}. {why}".strip())
    if version.unfinished:
        notify_workers()
    return version


def unsaved_version(atlas: Atlas, like: AtlasVersion | None = None, **fields: Any) -> AtlasVersion:
    revision = KindRevision.recorded().get(atlas.kind_name, "")
    usual = {"options": atlas.options, "rules": atlas.rules, "revision": revision}
    version = AtlasVersion(atlas=atlas, **usual | fields)
    if like and _can_keep_cases(version, like):
        version.status, version.pack, version.revision = like.status, like.pack, revision or like.revision
        version.outline_json = like.outline.model_dump(mode="json")
    return version


def kept_fields(version: AtlasVersion) -> dict[str, Any]:
    names: tuple[str, ...] = (
        "file_name",
        "source",
        "draft",
        "file_from_version",
        "reuses_nothing",
        "hold_on_error",
    )
    names += ("decisions", "from_challenges")
    return version.import_settings | {name: getattr(version, name) for name in names}


def live_file(atlas: Atlas) -> dict[str, Any]:
    live = atlas.version
    file = {"file_name": live.file_name, "source": live.source, "decisions": live.decisions}
    return file | {"file_from_version": live.file_number}


def _can_keep_cases(version: AtlasVersion, like: AtlasVersion) -> bool:
    """If so, its file is not read again, since today's reader might find other cases or rules in it."""
    try:
        _check_fit(like, version.rules)
        return version.decisions == like.decisions and is_read_as(version, like)
    except InputError:
        return False


def is_read_as(version: AtlasVersion, like: AtlasVersion) -> bool:
    """Whether the cases that `like` has from its file are the version's too."""
    same = (version.source, version.options) == (like.source, like.options)
    if not (same and like.pack and like.outline.kind == version.atlas.kind_name):
        return False
    kind = version.atlas.kind
    if any(version.rules.get(name) != like.rules.get(name) for name in kind.reading_rules):
        return False
    return like.outline.revision in (version.revision or like.revision, *kind.keeps_cases_of)


def check_rules(version: AtlasVersion, changes: Mapping[str, Any]) -> None:
    """Refuses new rules that its cases cannot be judged by. If it must be read again, a worker does that."""
    changed = unsaved_version(version.atlas, **kept_fields(version) | dict(changes))
    if "rules" in changes and is_read_as(changed, version):
        _check_fit(version, changed.rules)


def _check_fit(version: AtlasVersion, chosen: Mapping[str, str]) -> None:
    if version.pack:
        kind, rules = get_kind(version.outline.kind), version.outline.rules_in_force(chosen)
        kind.check_rules(rules)
        kind.check_rules_fit(rules, version.outline)


def refresh(version: AtlasVersion) -> None:
    try:
        version.refresh_from_db()
    except AtlasVersion.DoesNotExist:
        raise InputError(f"Version {version.number} has just been discarded or imported again.") from None


def give_way(replaced: Iterable[AtlasVersion], version: AtlasVersion, by: User | None) -> None:
    for each in replaced:
        Event.note(
            version.atlas, by, f"Discarded version {each.number}, which version {version.number} replaces."
        )
        delete_version(each)


@transaction.atomic
def discard(version: AtlasVersion, by: User | None = None) -> None:
    """Removes a version that has never been live, with its runs and the settings that came with it."""
    atlas = Atlas.objects.lock(version.atlas_id)
    refresh(version)
    if version.went_live_at:
        raise InputError(f"Version {version.number} has been live, so it is kept.")
    Event.note(atlas, by, f"Discarded version {version.number}.")
    delete_version(version)
    Atlas.objects.filter(pk=atlas.pk).update(
        highest_discarded_number=max(atlas.highest_discarded_number, version.number)
    )
    restore_settings(atlas, by)


@transaction.atomic
def delete_atlas(atlas: Atlas) -> None:
    """Only possible while nobody has uploaded to it."""
    if Atlas.objects.lock(atlas.pk).submissions.exists():
        raise InputError("An atlas that has submissions can only be archived.")
    for version in atlas.versions.all():
        delete_version(version)
    atlas.delete()


def delete_version(version: AtlasVersion) -> None:
    shared, results = {version.source, version.pack}, list(version.runs.values_list("results", flat=True))
    others = AtlasVersion.objects.filter(atlas=version.atlas_id).values_list("source", "pack")
    version.delete()
    # Versions that were made from one another share their files, and the next may not be saved yet.
    transaction.on_commit(lambda: remove(*shared.difference(*others), *results), robust=True)


def restore_settings(atlas: Atlas, by: User | None) -> None:
    """Gives the atlas its newest version's import settings, so that discarded ones do not reach the next.

    A refused file still says how to read the next, and which cases to hide. Its rules may be at fault.
    """
    if not (version := atlas.newest_version()):
        return
    accepted = (
        atlas.later_versions().filter(from_challenges=False).exclude(status=AtlasVersion.Status.REFUSED)
    )
    judging = accepted.last() or atlas.live_version
    restored: dict[str, Any] = as_settings(version.options) | {"rules": judging.rules if judging else {}}
    for field, value in restored.items():
        setattr(atlas, field, value)
    save_atlas(atlas, list(restored), by)

"""Making, replacing and discarding the versions of files that are stored already."""

from typing import Any

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Event, KindRevision
from leaderboard.atlases.models.import_settings import as_settings
from leaderboard.queueing.notify import notify_workers
from leaderboard.services.atlases import save_atlas
from leaderboard.services.versions.going_live import queue_runs, refresh
from leaderboard.storage.files import remove
from scoring.core.errors import InputError


def new_version(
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
    _begin(version)
    return version


@transaction.atomic
def reimport(version: AtlasVersion, *, draft: bool, by: User) -> None:
    """Makes a new version from this one's file, with the atlas's current import settings."""
    new_version(version.atlas, by, file_name=version.file_name, source=version.source, draft=draft)


def copy_live(atlas: Atlas, by: User | None, *, draft: bool, why: str, **changes: Any) -> AtlasVersion:
    """A new version of the live file. It takes the place of any that waits, and keeps that one's settings.

    The caller holds the lock. Drafts of newer files are left as they are, and can be published afterwards.
    """
    live, base = atlas.version, atlas.settings_version()
    assert base
    fields = base.import_settings | {"reuses_nothing": base.reuses_nothing and base != live} | changes
    replaced = list(atlas.later_versions().filter(file_from_version=live.file_number))
    file = {"file_name": live.file_name, "source": live.source, "file_from_version": live.file_number}
    version = new_version(atlas, by, draft=draft, why=why, like=base if base.pack else live, **file, **fields)
    for each in replaced:
        Event.note(atlas, by, f"Discarded version {each.number}, which version {version.number} replaces.")
        _delete_version(each)
    return version


def restart(version: AtlasVersion, **changes: Any) -> AtlasVersion:
    """Begins a version that has never been live again, under its number. The caller holds the lock.

    Its row is replaced, so that its runs go with it and a worker that is reading it loses its claim.
    """
    made = unsaved_version(version.atlas, version, **_kept(version) | {"number": version.number} | changes)
    _delete_version(version)
    made.save()
    _begin(made)
    return made


def replace_version(version: AtlasVersion, by: User | None, **changes: Any) -> AtlasVersion:
    """As `restart`, but under a new number, so that no page made for the old one can publish it."""
    why = f"It replaces version {version.number}."
    made = new_version(version.atlas, by, why=why, like=version, **_kept(version) | changes)
    _delete_version(version)
    return made


def _kept(version: AtlasVersion) -> dict[str, Any]:
    names = ("file_name", "source", "draft", "file_from_version", "reuses_nothing", "hold_on_error")
    return version.import_settings | {name: getattr(version, name) for name in names}


def unsaved_version(atlas: Atlas, like: AtlasVersion | None = None, **fields: Any) -> AtlasVersion:
    revision = KindRevision.recorded().get(atlas.kind_name, "")
    usual = {"options": atlas.options, "rules": atlas.rules, "revision": revision}
    version = AtlasVersion(atlas=atlas, **usual | fields)
    if like and _can_keep_cases(version, like):
        version.status, version.pack, version.revision = like.status, like.pack, revision or like.revision
        version.outline_json = like.outline.model_dump(mode="json")
    return version


def _can_keep_cases(version: AtlasVersion, like: AtlasVersion) -> bool:
    """If so, its file is not read again, since today's reader might find other cases or rules in it."""
    same = (version.source, version.options) == (like.source, like.options)
    if not (same and like.pack and like.outline.kind == version.atlas.kind_name):
        return False
    try:
        kind = version.atlas.kind
        if any(version.rules.get(name) != like.rules.get(name) for name in kind.reading_rules):
            return False
        kind.check_rules(rules := like.outline.rules_in_force(version.rules))
        kind.check_rules_fit(rules, like.outline)
    except InputError:
        return False
    return like.outline.revision in (version.revision or like.revision, *kind.keeps_cases_of)


def _begin(version: AtlasVersion) -> None:
    if not version.unfinished:
        queue_runs(version)
    if version.unfinished or version.runs.exists():
        notify_workers()


@transaction.atomic
def discard(version: AtlasVersion, by: User | None = None) -> None:
    """Removes a version that has never been live, with its runs and the settings that came with it."""
    atlas = Atlas.objects.lock(version.atlas_id)
    refresh(version)
    was_newest = version == atlas.versions_in_order().last()
    if version.went_live_at:
        raise InputError(f"Version {version.number} has been live, so it is kept.")
    Event.note(atlas, by, f"Discarded version {version.number}.")
    _delete_version(version)
    Atlas.objects.filter(pk=atlas.pk).update(
        highest_discarded_number=max(atlas.highest_discarded_number, version.number)
    )
    if was_newest:
        restore_settings(atlas, by)


@transaction.atomic
def delete_atlas(atlas: Atlas) -> None:
    """Only possible while nobody has uploaded to it."""
    if Atlas.objects.lock(atlas.pk).submissions.exists():
        raise InputError("An atlas that has submissions can only be archived.")
    for version in atlas.versions.all():
        _delete_version(version)
    atlas.delete()


def _delete_version(version: AtlasVersion) -> None:
    shared, results = {version.source, version.pack}, list(version.runs.values_list("results", flat=True))
    others = AtlasVersion.objects.filter(atlas=version.atlas_id).values_list("source", "pack")
    version.delete()
    # Versions that were made from one another share their files, and the next may not be saved yet.
    transaction.on_commit(lambda: remove(*shared.difference(*others), *results), robust=True)


def restore_settings(atlas: Atlas, by: User | None) -> None:
    """Gives the atlas its newest version's import settings, so that discarded ones do not reach the next."""
    if not (version := atlas.versions_in_order().last()):
        return
    restored = as_settings(version.options) | {"rules": version.rules}
    for field, value in restored.items():
        setattr(atlas, field, value)
    save_atlas(atlas, list(restored), by)

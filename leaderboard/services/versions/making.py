"""Making and replacing the versions of files that are stored already."""

from typing import Any

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.queueing.notify import notify_workers
from leaderboard.services.versions.going_live import queue_runs
from leaderboard.services.versions.rows import (
    add_version,
    delete_version,
    give_way,
    kept_fields,
    live_file,
    unsaved_version,
)


def new_version(atlas: Atlas, by: User | None, **fields: Any) -> AtlasVersion:
    """As `add_version`. One that is ready already is also set on its way to the board."""
    if not (version := add_version(atlas, by, **fields)).unfinished:
        _begin(version)
    return version


def copy_live(atlas: Atlas, by: User | None, *, draft: bool, why: str, **changes: Any) -> AtlasVersion:
    """A new version of the live file. It takes the place of any that waits, and keeps that one's settings.

    The caller holds the lock. Drafts of newer files are left as they are, and can be published afterwards.
    """
    live, base = atlas.version, atlas.settings_version()
    assert base
    fields = base.import_settings | {"reuses_nothing": base.reuses_nothing and base != live} | changes
    replaced = list(atlas.waiting_copies())
    like = base if base.pack else live
    version = new_version(atlas, by, draft=draft, why=why, like=like, **live_file(atlas) | fields)
    # A draft stays while a worker may still refuse the new settings.
    give_way(
        [each for each in replaced if not (each.draft and each.pack and version.unfinished)], version, by
    )
    return version


def restart(version: AtlasVersion, **changes: Any) -> AtlasVersion:
    """Begins a version that has never been live again, under its number. The caller holds the lock.

    Its row is replaced, so that its runs go with it and a worker that is reading it loses its claim.
    """
    made = unsaved_version(
        version.atlas, version, **kept_fields(version) | {"number": version.number} | changes
    )
    delete_version(version)
    made.save()
    _begin(made)
    return made


def replace_version(version: AtlasVersion, by: User | None, **changes: Any) -> AtlasVersion:
    """As `restart`, but under a new number, so that no page made for the old one can publish it."""
    why = f"It replaces version {version.number}."
    made = new_version(version.atlas, by, why=why, like=version, **kept_fields(version) | changes)
    delete_version(version)
    return made


def _begin(version: AtlasVersion) -> None:
    if not version.unfinished:
        queue_runs(version)
    if version.unfinished or version.runs.exists():
        notify_workers()

"""Reads the atlas of a `board.toml`, unless its cache has that reading already."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils.text import slugify

import scoring
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.publishing.board_file import BoardFile, existing
from leaderboard.publishing.fingerprints import code_in, file_digest, fingerprint
from leaderboard.services import versions
from leaderboard.services.atlases import apply_settings, save_atlas, settings_from_flags
from leaderboard.storage.datafolder import data_folder
from leaderboard.storage.files import local_copy
from scoring.atlas.options import FLAGS
from scoring.evaluation.prepare import atlas_budget
from scoring.evaluation.registry import installed_revisions
from scoring.inputs import Source, name_of


def read_atlas(board: BoardFile, folder: Path, scratch: Path, say: Callable[[str], None]) -> AtlasVersion:
    """A draft, unless the live version is what this release reads from these files and settings."""
    table = board.atlas
    atlas = Atlas.objects.first() or Atlas()
    shown: dict[str, Any] = {
        "title": board.title,
        "slug": slugify(board.title)[:50] or "atlas",
        "description": board.description,
        "intervals": board.intervals,
        "ranked_by": Atlas.RankedBy.LATEST,
    }
    importing: dict[str, Any] = settings_from_flags(folder, table.model_dump(include=set(FLAGS))) | {
        "rules": {name: v if isinstance(v, str) else json.dumps(v) for name, v in table.rules.items()}
    }
    # These can go back to none.
    atlas.program_seconds, atlas.program_memory_mb = table.timeout, table.memory
    atlas.has_entrants = False
    edited = apply_settings(atlas, **shown, **importing)
    edited += ["program_seconds", "program_memory_mb", "has_entrants"]
    path = existing(folder, table.path)
    source = Source(path, name_of(path), atlas_budget(settings.LIMITS), scratch)
    files = [*source.tree(unpacked=False).files.items(), *code_in(*scoring.__path__)]
    read = fingerprint([importing, installed_revisions()], files)
    last_read = data_folder() / "atlas-fingerprint"
    if last_read.exists() and last_read.read_text() == f"{read} {atlas.live_version_id}":
        save_atlas(atlas, edited)
        return atlas.version
    say(f"Reading {table.path}.")
    version = versions.import_version(atlas, path, draft=True, edited=edited)
    for warning in version.outline.warnings:
        say(warning)
    if (live := Atlas.objects.get().live_version) and _is_same(version, live):
        versions.delete_version(version)
        version = live
    last_read.write_text(f"{read} {version.pk}")
    return version


def _is_same(one: AtlasVersion, other: AtlasVersion) -> bool:
    def facts(version: AtlasVersion) -> tuple[object, ...]:
        with local_copy(version.pack) as pack:
            return version.file_name, version.import_settings, version.revision, file_digest(pack)

    return facts(one) == facts(other)

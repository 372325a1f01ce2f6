"""`minrank atlas add`."""

from pathlib import Path
from typing import Any

from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.services.atlases import apply_settings, find_organisers, set_organisers
from leaderboard.services.versions import import_version, new_audit_errors
from leaderboard.submissions.permissions import open_case_count
from scoring.core.cases import Pool
from scoring.evaluation.audit import findings_to_read


def add_atlas(
    path: Path, slug: str, *, draft: bool, despite_audit: bool, organisers: str | None, **given: Any
) -> AtlasVersion:
    """`given` are the atlas's fields, with None for those left alone."""
    atlas = Atlas.objects.filter(slug=slug).first() or Atlas(slug=slug, title=slug)
    users = None if organisers is None else find_organisers(atlas, organisers)
    edited = apply_settings(atlas, **given)
    version = import_version(atlas, path, draft=draft, edited=edited, hold_on_error=not despite_audit)
    if users is not None:
        set_organisers(atlas, users, None)
    return version


def account_of(version: AtlasVersion) -> str:
    """What was read, and whether it is live."""
    atlas, outline = Atlas.objects.get(pk=version.atlas_id), version.outline
    if atlas.live_version == version:
        state = f"It is live at {atlas.get_absolute_url()}, with {open_case_count(atlas):,} cases open."
    elif version.draft:
        state = f"{version.message or 'It is a draft.'} It can be published at {version.get_absolute_url()}."
        if version.message and version.hold_on_error and new_audit_errors(atlas, version):
            state += " Mend the file and add it again, or give --despite-audit."
    else:
        state = "It becomes live when a worker has rescored the entries."
    with version.open_pack() as pack:
        findings = findings_to_read(pack)
    private = outline.pools.get(Pool.PRIVATE)
    return "\n".join(
        [
            f"Version {version.number} of {atlas.slug}: {outline.cases:,} {outline.kind} cases.",
            *outline.notes,
            *(f"Warning: {warning}" for warning in outline.warnings),
            *([f"Private cases: {private.cases:,}."] if private else []),
            *(f"Audit {each.severity}, {each.code}: {each.message}" for each in findings),
            *(f"Rule: {name}={value}" for name, value in version.rules_in_force.items()),
            f"Tracks: {', '.join(outline.tracks)}. Digest: {outline.digest}",
            state,
        ]
    )

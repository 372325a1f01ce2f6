"""`minrank atlas add`."""

from pathlib import Path

from leaderboard.atlases.models import Atlas
from leaderboard.submissions.visibility import open_case_count
from leaderboard.workflows.versions import check_opening, import_version
from scoring.cases import Visibility
from scoring.errors import InputError


def add_atlas(
    path: Path, slug: str, *, title: str, kind: str, visibility: Visibility | None, draft: bool
) -> str:
    """Gives an account of what was read."""
    atlas = Atlas.objects.filter(slug=slug).first() or Atlas(slug=slug, title=slug, kind_name=kind)
    if kind and atlas.kind_name not in ("", kind):
        raise InputError(f"{slug} is of the kind {atlas.kind_name}, and a new version cannot change that.")
    given = {"title": title, "kind_name": kind, "visibility": visibility}
    edits = {field: str(value) for field, value in given.items() if value}
    check_opening(atlas, edits.get("visibility", ""))
    for field, value in edits.items():
        setattr(atlas, field, value)
    version = import_version(atlas, path, draft=draft, edited=edits)
    atlas.refresh_from_db()
    outline = version.outline
    if atlas.current == version:
        state = f"It is live at {atlas.get_absolute_url()}, with {open_case_count(atlas):,} cases open."
    elif draft:
        state = "It is a draft, which can be published in the admin."
    else:
        state = "It becomes current when a worker has rescored the entries."
    return "\n".join(
        [
            f"Version {version.number} of {slug}: {outline.cases:,} {outline.kind} cases.",
            *outline.notes,
            *(f"Warning: {warning}" for warning in outline.warnings),
            f"Tracks: {', '.join(outline.tracks)}. Digest: {outline.digest}",
            state,
        ]
    )

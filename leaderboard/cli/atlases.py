"""`minrank atlas add`."""

from pathlib import Path

from leaderboard.atlases.models import Atlas
from leaderboard.submissions.visibility import open_case_count
from leaderboard.workflows.versions import import_version
from scoring.cases import Visibility
from scoring.errors import InputError


def add_atlas(
    path: Path, slug: str, *, title: str, kind: str, visibility: Visibility | None, draft: bool
) -> str:
    """Gives an account of what was read."""
    atlas = Atlas.objects.filter(slug=slug).first() or Atlas(slug=slug, title=slug, kind_name=kind)
    if kind and atlas.kind_name not in ("", kind):
        raise InputError(f"{slug} is of the kind {atlas.kind_name}, and a new version cannot change that.")
    atlas.title = title or atlas.title
    atlas.kind_name = kind or atlas.kind_name
    if visibility and visibility != atlas.visibility:
        # It would take effect on the current version's cases too, which nobody has asked to show.
        if atlas.current and visibility is Visibility.OPEN:
            raise InputError(
                f"{slug} is closed, and opening it would show the current version's cases too. "
                "If that is meant, change its visibility in the admin."
            )
        atlas.visibility = visibility.value
    version = import_version(atlas, path, draft=draft)
    atlas.refresh_from_db()
    outline = version.outline
    if atlas.current == version:
        state = f"It is live at {atlas.get_absolute_url()}, with {open_case_count(atlas):,} cases open."
    elif draft:
        state = "It is a draft, which can be published in the admin."
    else:
        state = "It becomes current when a worker has rescored the entries."
    sides = ", ".join(f"{count:,} for {name}" for name, count in outline.sides)
    return "\n".join(
        [
            f"Version {version.number} of {slug}: {outline.cases:,} {outline.kind} cases ({sides}).",
            *outline.notes,
            *(f"Warning: {warning}" for warning in outline.warnings),
            f"Tracks: {', '.join(outline.tracks)}. Digest: {outline.digest}",
            state,
        ]
    )

"""Adds the demo through the services that everyone's uploads go through."""

import time
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import QuerySet

from leaderboard.accounts.services import ensure_user
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.demo import Exhibit, maps, receipts, routes
from leaderboard.demo.challenges import add_challenges
from leaderboard.services.submissions import submit
from leaderboard.services.versions import import_version, publish
from leaderboard.submissions.models import Run
from scoring.atlas.cases import Visibility
from scoring.scratch import scratch_folder

# The home page lists the newest first.
_EXHIBITS = (maps.EXHIBIT, routes.EXHIBIT, receipts.EXHIBIT)
_WAIT_SECONDS = 30


def install_demo() -> list[str]:
    """Returns the slugs of the atlases that were not there already."""
    missing = [exhibit for exhibit in _EXHIBITS if not Atlas.objects.filter(slug=exhibit.slug).exists()]
    for exhibit in missing:
        _install(exhibit)
    return [exhibit.slug for exhibit in missing]


@transaction.atomic
def _install(exhibit: Exhibit) -> None:
    atlas = Atlas(
        slug=exhibit.slug, title=exhibit.title, description=exhibit.description, visibility=Visibility.OPEN
    )
    with scratch_folder() as scratch:
        exhibit.write_atlas(folder := Path(scratch, exhibit.slug))
        import_version(atlas, folder)
    atlas.refresh_from_db()
    owner = ensure_user(settings.DEMO_USERNAME)
    for entry in exhibit.entries():
        file = ContentFile(entry.content, entry.file_name)
        submit(atlas=atlas, owner=owner, file=file, name=entry.name, track=entry.track, trusted=True)


def finish_demo(slugs: list[str]) -> None:
    """Gives the worker a moment, so that the first look at a board finds it full, and adds the challenges."""
    runs = Run.objects.unfinished().filter(version__atlas__slug__in=slugs)
    if receipts.EXHIBIT.slug in slugs:
        atlas = Atlas.objects.get(slug=receipts.EXHIBIT.slug)
        _await_none(runs.filter(version__atlas=atlas))
        draft = add_challenges(atlas)
        if _await_none(atlas.versions.filter(pk=draft.pk).exclude(status=AtlasVersion.Status.READY)):
            publish(draft)
    _await_none(runs)


def _await_none(rows: QuerySet[Any]) -> bool:
    """False if some are still there after a while."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while (waiting := rows.exists()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return not waiting

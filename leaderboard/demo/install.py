"""Adds the demo through the services that everyone's uploads go through."""

import time
from pathlib import Path

from django.conf import settings
from django.core.files.base import ContentFile
from django.db import transaction

from leaderboard.accounts.services import ensure_user
from leaderboard.atlases.models import Atlas
from leaderboard.demo import Exhibit, maps, receipts, routes
from leaderboard.services.submissions import submit
from leaderboard.services.versions import import_version
from leaderboard.submissions.models import Run
from scoring.atlas.cases import Visibility
from scoring.scratch import scratch_folder

# The home page lists the newest first.
_EXHIBITS = (maps.EXHIBIT, routes.EXHIBIT, receipts.EXHIBIT)
_WAIT_SECONDS = 30


def install_demo() -> bool:
    """False if all of it is there already."""
    missing = [exhibit for exhibit in _EXHIBITS if not Atlas.objects.filter(slug=exhibit.slug).exists()]
    for exhibit in missing:
        _install(exhibit)
    return bool(missing)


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


def await_scores() -> None:
    """Gives the worker a moment, so that the first look at a board finds it full."""
    deadline = time.monotonic() + _WAIT_SECONDS
    waiting = Run.objects.unfinished().filter(version__atlas__slug__in=[each.slug for each in _EXHIBITS])
    while waiting.exists() and time.monotonic() < deadline:
        time.sleep(0.1)

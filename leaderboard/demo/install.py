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
from leaderboard.challenges import reviewing, sending
from leaderboard.demo import DemoAtlas, maps, receipts, routes, triangles
from leaderboard.services.submissions import submit
from leaderboard.services.versions import import_version, publish
from leaderboard.submissions.models import Run
from scoring.atlas.challenges.cases import NewCase
from scoring.core.cases import Visibility
from scoring.core.scratch import scratch_folder

# The home page lists the newest first.
_ATLASES = (maps.ATLAS, routes.ATLAS, triangles.ATLAS, receipts.ATLAS)
_WAIT_SECONDS = 30


def install_demo() -> list[str]:
    """Returns the slugs of the atlases that were not there already."""
    missing = [demo for demo in _ATLASES if not Atlas.objects.filter(slug=demo.slug).exists()]
    for demo in missing:
        _install(demo)
    return [demo.slug for demo in missing]


@transaction.atomic
def _install(demo: DemoAtlas) -> None:
    atlas = Atlas(slug=demo.slug, title=demo.title, description=demo.description, visibility=Visibility.OPEN)
    with scratch_folder() as scratch:
        demo.write_atlas(folder := Path(scratch, demo.slug))
        import_version(atlas, folder)
    atlas.refresh_from_db()
    owner = ensure_user(settings.DEMO_USERNAME)
    for entry in demo.entries():
        file = ContentFile(entry.content, entry.file_name)
        submit(atlas=atlas, owner=owner, file=file, name=entry.name, track=entry.track, trusted=True)


def finish_demo(slugs: list[str]) -> None:
    """Gives the worker a moment, so that the first look at a board finds it full, and adds the challenges."""
    runs = Run.objects.unfinished().filter(version__atlas__slug__in=slugs)
    if receipts.ATLAS.slug in slugs:
        atlas = Atlas.objects.get(slug=receipts.ATLAS.slug)
        _await_none(runs.filter(version__atlas=atlas))
        draft = _add_challenges(atlas)
        if _await_none(atlas.versions.filter(pk=draft.pk).exclude(status=AtlasVersion.Status.READY)):
            publish(draft)
    _await_none(runs)


def _add_challenges(atlas: Atlas) -> AtlasVersion:
    """Sends two challenges to the ranked entries and accepts the first. Returns the draft that has it."""
    finder = ensure_user(settings.DEMO_USERNAME)
    reviewing.set_challenges(atlas, finder, on=True)
    [case_type] = sending.case_types(atlas.version)
    first, _ = (
        sending.send_challenge(
            atlas,
            finder,
            NewCase(type=case_type, content=text.encode(), anchor=anchor),
            valid=False,
            why=f"Made by the demo. {why}",
            trusted=True,
        )
        for text, anchor, why in receipts.challenges()
    )
    draft = reviewing.decide(first, finder, valid=False, reason="", seen=first.decision)
    assert draft
    return draft


def _await_none(rows: QuerySet[Any]) -> bool:
    """False if some are still there after a while."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while (waiting := rows.exists()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return not waiting

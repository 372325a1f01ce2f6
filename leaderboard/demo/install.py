"""Adds the demo through the workflows that everyone's uploads go through."""

import time
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.files.base import ContentFile
from django.db import transaction

from leaderboard.accounts.services import ensure_user
from leaderboard.atlases.models import Atlas
from leaderboard.demo import receipts
from leaderboard.submissions.models import Run
from leaderboard.workflows.uploads import submit
from leaderboard.workflows.versions import import_version
from scoring.cases import Visibility

SLUG = "demo-receipts"
_ENTRIES = (
    ("Thorough", "thorough.py", "artifact-only"),
    ("Suspicious", "suspicious.py", "artifact-only"),
    ("Chain only", "chain.py", "artifact-only"),
    ("Bookkeeper", "bookkeeper.py", "artifact-only"),
    ("Rejects everything", "reject.sh", "artifact-only"),
    ("Thorough", "thorough.py", "anchored"),
    ("Chain only", "chain.py", "anchored"),
)
_PATIENCE_SECONDS = 20


@transaction.atomic
def install_demo() -> bool:
    """False if it is there already."""
    if Atlas.objects.filter(slug=SLUG).exists():
        return False
    atlas = Atlas(
        slug=SLUG, title="Forged receipts", description=receipts.DESCRIPTION, visibility=Visibility.OPEN
    )
    with TemporaryDirectory(prefix="minrank-") as scratch:
        receipts.write_atlas(folder := Path(scratch, "receipts"))
        import_version(atlas, folder)
    atlas.refresh_from_db()
    owner = ensure_user(settings.DEMO_USERNAME)
    for name, file, track in _ENTRIES:
        content = resources.files("leaderboard.demo.verifiers").joinpath(file).read_bytes()
        submit(
            atlas=atlas, owner=owner, file=ContentFile(content, file), name=name, track=track, trusted=True
        )
    return True


def await_scores() -> None:
    """Gives the worker a moment, so that the first look at the board finds it full."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while Run.objects.unfinished().filter(version__atlas__slug=SLUG).exists() and time.monotonic() < deadline:
        time.sleep(0.1)

"""Restores a backup onto an empty site."""

import shutil
import zipfile
from pathlib import Path
from tempfile import TemporaryFile

from django.conf import settings
from django.core.files import File
from django.core.management import call_command

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas
from leaderboard.backups import tables
from leaderboard.backups.archive import Manifest, file_member, open_backup, table_member, verified
from leaderboard.storage.files import put
from scoring.errors import InputError


def restore(path: Path) -> Manifest:
    """Checks everything, then stores the files, then commits the rows. If it is cut short, run it again."""
    _refuse_unless_empty()
    with open_backup(path) as archive:
        manifest = verified(archive)
        if not manifest.migrations or not set(manifest.migrations) <= tables.known_migrations():
            raise InputError(f"The backup is from minrank {manifest.release}. Restore it with that or later.")
        models = tables.models_after(manifest.migrations)
        found = {name: set(table.columns) for name, table in manifest.tables.items()}
        if found != {name: set(tables.columns(model)) for name, model in models.items()}:
            raise InputError("The backup is damaged: its tables are not those that its migrations make.")
        for name in manifest.files:
            _restore_file(archive, name)
        _refuse_unless_empty()
        try:
            # An older backup goes into the tables of its own day, and is then migrated like any old site.
            tables.migrate_back_to(manifest.migrations)
            with tables.replacing(models.values()):
                for name, table in manifest.tables.items():
                    with archive.open(table_member(name)) as lines:
                        tables.load(models[name], table.columns, lines)
        finally:
            call_command("migrate", verbosity=0)
    return manifest


def _refuse_unless_empty() -> None:
    if User.objects.exists() or Atlas.objects.exists():
        raise InputError("This site already has accounts or atlases. Restore onto an empty one.")


def _restore_file(archive: zipfile.ZipFile, name: str) -> None:
    """By way of a real file, since a bucket's client seeks, and each seek in a zip starts it again."""
    with archive.open(file_member(name)) as member, TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as file:
        shutil.copyfileobj(member, file)
        file.seek(0)
        put(name, File(file))

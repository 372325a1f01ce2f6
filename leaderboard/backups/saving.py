"""Backs a site up while it runs."""

import hashlib
import os
import shutil
import zipfile
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile

from django.utils import timezone

from leaderboard.backups import tables
from leaderboard.backups.archive import MANIFEST, Manifest, Table, file_member, table_member
from leaderboard.storage.files import LostFileError, local_copy
from leaderboard.storage.inventory import stored_names
from scoring.errors import InputError, ServerError

_TRIES = 3


def back_up(path: Path) -> Manifest:
    """The file appears whole or not at all, and only its owner can read it."""
    if path.exists():
        raise InputError(f"{path} exists already. Name a new file.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}.")
    for _ in range(_TRIES):
        with NamedTemporaryFile(dir=path.parent, prefix=".backup-", delete=False) as part:
            try:
                with zipfile.ZipFile(part, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                    manifest = _write(archive)
                if _overtaken(manifest):
                    continue
                part.flush()
                os.fsync(part.fileno())
                Path(part.name).rename(path)
                return manifest
            finally:
                Path(part.name).unlink(missing_ok=True)
    raise ServerError(f"versions were deleted during each of {_TRIES} tries")


def _write(archive: zipfile.ZipFile) -> Manifest:
    """Rows come first. A file is stored before its row and never changes, so the files then match them."""
    with tables.snapshot():
        made_at, migrations = timezone.now(), tables.applied_migrations()
        if not migrations:
            raise InputError("The database holds no site.")
        if not set(migrations) <= tables.known_migrations():
            raise InputError("The database belongs to a newer release of minrank. Back it up with that one.")
        models = tables.models_after(migrations)
        written = {name: _write_table(archive, name, model) for name, model in models.items()}
        names = stored_names(models.values())
    files = [name for name in sorted(names) if _write_file(archive, name)]
    manifest = Manifest(
        release=version("minrank"),
        made_at=made_at,
        migrations=migrations,
        tables=written,
        files=files,
        lost=sorted(names.difference(files)),
    )
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _write_table(archive: zipfile.ZipFile, name: str, model: tables.Model) -> Table:
    digest, rows = hashlib.sha256(), 0
    with archive.open(table_member(name), "w", force_zip64=True) as member:
        for line in tables.dump(model):
            member.write(line)
            digest.update(line)
            rows += 1
    return Table(columns=tables.columns(model), rows=rows, sha256=digest.hexdigest())


def _write_file(archive: zipfile.ZipFile, name: str) -> bool:
    """One lost file must not stand in the way of saving the rest."""
    try:
        with (
            local_copy(name, check=True) as path,
            path.open("rb") as file,
            archive.open(file_member(name), "w", force_zip64=True) as member,
        ):
            shutil.copyfileobj(file, member)
    except (LostFileError, FileNotFoundError):
        return False
    return True


def _overtaken(manifest: Manifest) -> bool:
    """Whether a file was missing only because it was deleted, with its row, after the rows were read."""
    if not manifest.lost:
        return False
    still_named = stored_names(tables.models_after(manifest.migrations).values())
    return not still_named.issuperset(manifest.lost)

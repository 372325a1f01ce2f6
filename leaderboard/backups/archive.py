"""The backup file: a zip of `manifest.json`, `tables/NAME.jsonl` and `files/NAME`."""

import hashlib
import json
import os
import shutil
import zipfile
import zlib
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.management import call_command
from django.utils import timezone
from pydantic import BaseModel

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas
from leaderboard.backups import tables
from leaderboard.backups.inventory import stored_names
from leaderboard.storage.files import NAME, LostFileError, digest_of, local_copy, put
from scoring.core.errors import InputError, ServerError

FORMAT = "minrank-backup/1"
MANIFEST = "manifest.json"
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)


class Table(BaseModel):
    columns: list[str]
    rows: int
    sha256: str


class Manifest(BaseModel):
    format: str = FORMAT
    release: str
    made_at: datetime
    migrations: list[tuple[str, str]]
    """The migrations that the database had applied, which define its tables."""
    tables: dict[str, Table]
    files: list[str]
    """Each name holds its file's digest."""
    lost: list[str]
    """Files that rows name, and that were already missing or damaged."""


def table_member(table: str) -> str:
    return f"tables/{table}.jsonl"


def file_member(name: str) -> str:
    return f"files/{name}"


def open_backup(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except DAMAGE:
        raise InputError(f"{path} is not a minrank backup, or has been cut short.") from None


def verified(archive: zipfile.ZipFile) -> Manifest:
    """The manifest, once everything that it lists has been compared with its digest."""
    manifest = _manifest(archive)
    digests = {table_member(name): table.sha256 for name, table in manifest.tables.items()}
    for name in manifest.files:
        digests[file_member(name)] = digest_of(name) if NAME.fullmatch(name) else ""
    for member, digest in digests.items():
        try:
            file: Any
            with archive.open(member) as file:
                intact = hashlib.file_digest(file, "sha256").hexdigest() == digest
        except DAMAGE:
            intact = False
        if not intact:
            raise InputError(f"The backup is damaged: {member} is missing or does not match its digest.")
    return manifest


def _manifest(archive: zipfile.ZipFile) -> Manifest:
    try:
        fields = json.loads(archive.read(MANIFEST))
        if (found := fields["format"]) == FORMAT:
            return Manifest.model_validate(fields)
    except (*DAMAGE, TypeError):
        raise InputError(f"{archive.filename} is not a minrank backup, or its manifest is damaged.") from None
    raise InputError(f"The backup has the format {found}, and this release reads {FORMAT}.")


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
                if _is_outdated(manifest):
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


def _is_outdated(manifest: Manifest) -> bool:
    """Whether a file was missing only because it was deleted, with its row, after the rows were read."""
    if not manifest.lost:
        return False
    still_named = stored_names(tables.models_after(manifest.migrations).values())
    return not still_named.issuperset(manifest.lost)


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
            # An older backup is loaded into the schema that it was made with, and then migrated.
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

"""The backup file: a zip of `manifest.json`, `tables/NAME.jsonl` and `files/NAME`."""

import hashlib
import json
import zipfile
import zlib
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from leaderboard.storage.files import NAME, digest_of
from scoring.errors import InputError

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
    """Those that the database had, which fix what its tables mean."""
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

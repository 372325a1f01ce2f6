"""Stored files, in a folder or a bucket. Their names are ours, they never change, and no URL serves them.

A name holds the SHA-256 of the content, so any copy can be checked against the row that points at it.
"""

import hashlib
import logging
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.core.files.uploadhandler import TemporaryFileUploadHandler

from leaderboard.queueing.models import LostClaimError
from leaderboard.storage.cache import FileCache
from scoring.core.errors import InputError, ServerError
from scoring.core.limits import MB

_FOLDER = re.compile("[a-z]+")
NAME = re.compile(_FOLDER.pattern + r"/(?P<digest>[0-9a-f]{64})-[0-9a-f]{16}")
LEAST_FREE_MB = 8
logger = logging.getLogger(__name__)


class StorageError(ServerError):
    """Files cannot be written or read just now."""


class LostFileError(ServerError):
    """The storage works, but one file is missing or is not what was stored."""


class DurableStorage(FileSystemStorage):
    """A file is on the disk before any row can point at it."""

    def save(self, name: str | None, content: IO[Any], max_length: int | None = None) -> str:
        name = super().save(name, content, max_length)
        path = Path(self.path(name))
        for each in (path, path.parent, path.parent.parent):
            descriptor = os.open(each, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return name


class LargeUploadHandler(TemporaryFileUploadHandler):
    """Django leaves a half-written file to the garbage collector, which would keep a full disk full."""

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        try:
            self.file.write(raw_data)
            self.file.flush()
        except OSError:
            self.upload_interrupted()
            raise


@contextmanager
def storing(folder: str, content: "File[Any] | Path") -> Iterator[str]:
    """Stores a file and gives its name. If the block refuses it, the file is removed again.

    After any other error it stays, because a commit whose answer was lost may still have happened.
    """
    with ExitStack() as stack:
        file = File(stack.enter_context(content.open("rb"))) if isinstance(content, Path) else content
        digest = hashlib.sha256()
        for chunk in file.chunks():
            digest.update(chunk)
        name = f"{folder}/{digest.hexdigest()}-{secrets.token_hex(8)}"
        put(name, file)
    try:
        yield name
    except (InputError, LostClaimError):
        remove(name)
        raise


def put(name: str, content: "File[Any]") -> None:
    with _faults():
        if isinstance(default_storage, FileSystemStorage):
            default_storage.delete(name)  # Or it would choose another name.
        try:
            default_storage.save(name, content)
        except OSError:
            remove(name)  # Half a file would keep a full disk full.
            raise


def digest_of(name: str) -> str:
    if not (match := NAME.fullmatch(name)):
        raise LostFileError(f"{name!r} is not the name of a stored file.")
    return match["digest"]


@contextmanager
def local_copy(name: str, *, check: bool = False) -> Iterator[Path]:
    """Where a stored file can be read on this machine, until the block ends.

    A download is always compared with its digest. With `check`, so is a file that was already here.
    """
    with ExitStack() as stack:
        with _faults():
            if isinstance(default_storage, FileSystemStorage):
                path = _in_folder(name, check)
            else:
                path = stack.enter_context(_from_bucket(name, check))
        yield path


def open_stored(name: str) -> IO[bytes]:
    with local_copy(name) as path:
        return path.open("rb")


def remove(*names: str) -> None:
    """For files that no row points at, so one that has to stay does no harm."""
    for name in filter(None, names):
        try:
            with _faults():
                default_storage.delete(name)
        except StorageError as error:
            logger.warning("%s is not needed, and could not be removed. %s", name, error)


def names_in_storage() -> set[str]:
    with _faults():
        # Others, such as a volume's lost+found, may not be ours to read.
        folders = filter(_FOLDER.fullmatch, default_storage.listdir("")[0])
        names = (f"{folder}/{file}" for folder in folders for file in default_storage.listdir(folder)[1])
        return set(filter(NAME.fullmatch, names))


def stored_before(name: str, moment: datetime) -> bool:
    """Returns False if the file no longer exists."""
    with _faults():
        try:
            return default_storage.get_modified_time(name) < moment
        except Exception:
            # Each storage has its own error for that.
            if default_storage.exists(name):
                raise
            return False


def full_disk() -> str | None:
    """Checks the disks that this machine writes to."""
    for folder in (Path(tempfile.gettempdir()), Path(settings.FILE_CACHE)):
        if folder.exists() and shutil.disk_usage(folder).free < LEAST_FREE_MB * MB:
            return f"The disk that holds {folder} has less than {LEAST_FREE_MB} MB free."
    return None


def storage_problem() -> str | None:
    """Writes a small file, reads it and removes it."""
    if problem := full_disk():
        return problem
    name = f"probe-{secrets.token_hex(8)}"
    try:
        put(name, ContentFile(b"probe"))
        with _faults(), default_storage.open(name) as file:
            file.read()
    except StorageError as error:
        return str(error)
    remove(name)
    return None


def _in_folder(name: str, check: bool) -> Path:
    path = Path(default_storage.path(name))
    if not path.exists():
        raise LostFileError(f"The stored file {name} is missing.")
    if check:
        with path.open("rb") as file:
            _check(name, file)
    return path


def _from_bucket(name: str, check: bool) -> AbstractContextManager[Path]:
    cache = FileCache(settings.FILE_CACHE, settings.FILE_CACHE_MB * MB)
    if check:
        # A damaged copy says nothing of the file in the bucket, so it is downloaded again.
        copy = cache.folder / digest_of(name)
        try:
            with copy.open("rb") as file:
                _check(name, file)
        except FileNotFoundError:
            pass
        except LostFileError:
            copy.unlink(missing_ok=True)
    return cache.holding(digest_of(name), partial(_download, name))


def _download(name: str, target: IO[bytes]) -> None:
    try:
        with default_storage.open(name) as source:
            shutil.copyfileobj(source, target)
    except FileNotFoundError:
        raise LostFileError(f"The stored file {name} is missing.") from None
    target.seek(0)
    _check(name, target)


def _check(name: str, file: Any) -> None:
    if hashlib.file_digest(file, "sha256").hexdigest() != digest_of(name):
        raise LostFileError(f"The stored file {name} does not match its digest.")


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except ServerError:
        raise
    except Exception as error:
        # A bucket's errors come from four libraries, and have no base class of their own.
        raise StorageError(f"The file storage cannot be used: {error}") from error

"""Stored files. Their names are ours, they never change, and no URL serves them directly."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage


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


@contextmanager
def storing(folder: str, content: "File[Any] | Path") -> Iterator[str]:
    """Stores a file and gives its name. If the block raises, the file is removed again."""
    wanted = f"{folder}/{uuid4().hex}"
    if isinstance(content, Path):
        with content.open("rb") as file:
            name = default_storage.save(wanted, File(file))
    else:
        name = default_storage.save(wanted, content)
    try:
        yield name
    except Exception:
        default_storage.delete(name)
        raise


def local_path(name: str) -> Path:
    """Where a stored file can be read on this machine."""
    return Path(default_storage.path(name))


def remove(*names: str) -> None:
    for name in filter(None, names):
        default_storage.delete(name)

"""Temporary folders that are removed even if the process that made them is killed.

A process holds a lock on each of its folders, and the kernel releases the lock when the process ends. Making
a folder also removes any that nobody holds.
"""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

_PREFIX, _SUFFIX = "minrank-", ".scratch"
_GRACE_SECONDS = 60
"""A new folder is left alone, since its owner may not have locked it yet."""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    _remove_abandoned()
    with (
        TemporaryDirectory(_SUFFIX, _PREFIX, ignore_cleanup_errors=True) as name,
        opened_folder(name) as folder,
    ):
        # On a file system that cannot lock a folder, no other process can lock it and remove it either.
        with suppress(OSError):
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield Path(name)


def _remove_abandoned() -> None:
    for path in Path(gettempdir()).glob(f"{_PREFIX}*{_SUFFIX}"):
        with suppress(OSError), opened_folder(path) as folder:
            status = os.fstat(folder)
            if status.st_uid == os.geteuid() and time.time() - status.st_mtime > _GRACE_SECONDS:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(path, ignore_errors=True)


@contextmanager
def opened_folder(folder: str | Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)

"""Local copies of files from a bucket, shared by the processes of one machine.

A reader holds a shared lock on its file, and a file is only evicted under an exclusive one. So nothing is
taken from under a reader, and a process that is killed leaves no lock behind.
"""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

# Each file counts as at least this, which keeps the folder short enough to list at every download.
LEAST_SIZE = 256 * 1024
Fetch = Callable[[IO[bytes]], None]


@dataclass(frozen=True)
class FileCache:
    folder: Path
    size: int
    """In bytes. Only files that were in use at the last download take it past this."""

    @contextmanager
    def holding(self, key: str, fetch: Fetch) -> Iterator[Path]:
        """The file, which `fetch` writes if it is not here. It stays until the block ends."""
        path, fetched = self.folder / key, False
        while True:
            with _locked(path, fcntl.LOCK_SH) as file:
                if file:
                    os.utime(path)
                    if fetched:
                        self._evict()
                    yield path
                    return
            self._fill(path, fetch)
            fetched = True

    def _fill(self, path: Path, fetch: Fetch) -> None:
        """One process fetches a file while others that want it wait."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        part = path.with_suffix(".part")
        part.touch(0o600)
        with _locked(part, fcntl.LOCK_EX, "r+b") as file:
            if not file:
                return
            if path.exists():
                part.unlink()
                return
            try:
                file.truncate()
                fetch(file)
                file.flush()
                os.fsync(file.fileno())
            except BaseException:
                part.unlink()
                raise
            part.rename(path)

    def _evict(self) -> None:
        """Evicts the least recently used files first."""
        files = []
        for path in self.folder.iterdir():
            with suppress(FileNotFoundError):
                status = path.stat()
                files.append((status.st_mtime_ns, max(status.st_size, LEAST_SIZE), path))
        excess = sum(size for _, size, _ in files) - self.size
        for _, size, path in sorted(files):
            if excess <= 0:
                break
            with suppress(BlockingIOError), _locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB) as file:
                if file:
                    path.unlink()
                excess -= size


@contextmanager
def _locked(path: Path, how: int, mode: str = "rb") -> Iterator[IO[bytes] | None]:
    """None if the file is not there, or has gone by the time that the lock is held."""
    try:
        file = path.open(mode)
    except FileNotFoundError:
        file = None
    if not file:  # Outside the handler, so that an error in the caller's block is not chained to that one.
        yield None
        return
    with file:
        fcntl.flock(file, how)
        try:
            same = os.path.samestat(os.fstat(file.fileno()), path.stat())
        except FileNotFoundError:
            same = False
        yield file if same else None

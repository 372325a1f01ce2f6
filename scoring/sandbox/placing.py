"""Puts a case where the program can read it, and takes it away again."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

_FIXED_TIMES = (946_684_800, 946_684_800)


def place(folder: Path, name: str, content: bytes | Mapping[str, bytes]) -> None:
    """Writes a case, with modes and times that say nothing about it. A name that ends in / is a folder."""
    if isinstance(content, bytes):
        _write(f"{folder}/{name}", content)
    else:
        # With the slash that ends its name, a folder is its own last parent.
        paths = [f"{name}/", *(f"{name}/{inner}" for inner in content)]
        folders = sorted({path[:at] for path in paths for at, letter in enumerate(path) if letter == "/"})
        for path in folders:
            (folder / path).mkdir()
            (folder / path).chmod(0o755)
        for inner in sorted(content):
            if not inner.endswith("/"):
                _write(f"{folder}/{name}/{inner}", content[inner])
        for path in folders:
            os.utime(folder / path, _FIXED_TIMES)
    os.utime(folder, _FIXED_TIMES)


def _write(path: str, content: bytes) -> None:
    """Without pathlib or a file object, which would double what a small case costs."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL)
    try:
        rest = memoryview(content)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
        os.fchmod(descriptor, 0o444)
        os.utime(descriptor, _FIXED_TIMES)
    finally:
        os.close(descriptor)


def clear(folder: Path, name: str, content: bytes | Mapping[str, bytes]) -> bool:
    """Removes a case, and says whether it could."""
    try:
        (os.unlink if isinstance(content, bytes) else shutil.rmtree)(f"{folder}/{name}")
    except OSError:
        return False
    return True

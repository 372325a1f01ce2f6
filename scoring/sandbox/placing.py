"""Puts a case where the program can read it, and takes it away again."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from scoring.sandbox.walls import is_untouched

_FIXED_TIME = 946_684_800


def place(folder: Path, name: str, content: bytes | Mapping[str, bytes]) -> None:
    """Writes a case, with modes and times that say nothing about it. A name that ends in / is a folder."""
    top = folder / name
    if isinstance(content, bytes):
        files, folders = {top: content}, {folder}
    else:
        files = {top / inner: data for inner, data in content.items() if not inner.endswith("/")}
        folders = {top, *(top / inner for inner in content if inner.endswith("/"))}
    folders |= {
        parent for path in (*files, *folders) for parent in path.parents if parent.is_relative_to(folder)
    }
    for path in sorted(folders - {folder}):
        path.mkdir()
        path.chmod(0o755)
    for path in sorted(files):
        path.write_bytes(files[path])
        path.chmod(0o444)
    for path in (*files, *folders):
        os.utime(path, (_FIXED_TIME, _FIXED_TIME))


def clear(folder: Path, name: str) -> bool:
    """Removes a case, and says whether that left the folder as new."""
    path = folder / name
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    return is_untouched(folder)

"""Tells whether the programs and libraries that an entry could use have changed, without reading them."""

import os
import shlex
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scoring.sandbox.toolchains import (
    PYTHON,
    bin_folder,
    find_command,
    find_toolchains,
    path_warning,
    system_path,
)

Stamp = tuple[str | int, ...]
_NOT_USED = ("__pycache__", "site-packages", "dist-packages")


def machine_stamps(*, isolated: bool) -> list[Stamp]:
    """For the system's commands and shared libraries, the interpreter, and each toolchain as a whole."""
    system = [*system_path(isolated=isolated).split(os.pathsep), "/usr/lib64", f"{sys.base_prefix}/lib"]
    installed = [str(PYTHON), *_files(sysconfig.get_path("stdlib"), deep=True, skipping=_NOT_USED)]
    for folder in (*system, *map(str, Path("/usr/lib").glob("*-linux-*"))):
        installed += _files(folder)
    stamps = [_stamp(path) for path in installed]
    for toolchain in find_toolchains():
        files = (*_files(bin_folder(toolchain)), *_files(toolchain, deep=True, skipping=_NOT_USED[:1]))
        stamps += (_stamp(path, exact=True) for path in files)
    return stamps


def command_stamp(command: str, *, isolated: bool) -> tuple[Stamp, str]:
    """For the file that a command starts, which may lie anywhere, with a warning if PATH has another."""
    with suppress(ValueError, IndexError):  # Scoring refuses such a command.
        if found := find_command(word := shlex.split(command)[0], isolated=isolated):
            return _stamp(str(found)), path_warning(word, found)
    return (), ""


def _files(folder: str | Path, *, deep: bool = False, skipping: tuple[str, ...] = ()) -> Iterator[str]:
    for here, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if deep and name not in skipping)
        yield from (f"{here}/{name}" for name in sorted(names))


def _stamp(path: str, *, exact: bool = False) -> Stamp:
    """An installed package keeps its files' times on a new machine, such as a CI job's.

    A toolchain may be copied or built with a fixed time, so `exact` adds one that nobody can set.
    """
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path would double the time)
    except OSError:
        return (path,)
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns if exact else 0

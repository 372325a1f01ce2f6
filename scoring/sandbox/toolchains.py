"""Which of this machine's programs a sandbox has, and which of them a command names."""

import os
import re
import shutil
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from scoring.core.errors import ServerError
from scoring.sandbox.programs import PACKAGES

PYTHON = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
"""The interpreter behind any virtual environment, so that a program cannot import the site's packages."""
PYTHON_NAMES = ("python", "python3")

_TOOLCHAINS = "MINRANK_TOOLCHAINS"
NOT_FOUND_ADVICE = (
    f"A sandbox has the commands in /usr/bin. Whoever runs minrank can add folders with {_TOOLCHAINS}."
)
_NOT_FOUND = re.compile(r": (command )?not found$|^\S*(env|make): .*No such file", re.MULTILINE)


def find_command(word: str, folder: Path | None = None, *, isolated: bool = True) -> Path | None:
    """The host's file that a sandbox runs for a command's first word. Links are not followed.

    `folder` has the program's own files. Without it, a word that only they could supply gives None.
    """
    if word in PYTHON_NAMES:
        return PYTHON
    if "/" in word:
        path = os.path.normpath((folder or Path()) / word)
        found = shutil.which(path) if folder or word.startswith("/") else None
    else:
        folders = [*map(bin_folder, find_toolchains()), system_path(isolated=isolated)]
        if folder:
            folders = [folder / PACKAGES / "bin", *folders, folder]
        found = shutil.which(word, path=os.pathsep.join(map(str, folders)))
    return Path(found) if found else None


def path_warning(word: str, found: Path) -> str:
    """Empty unless this process's own PATH gives another file for `word` than the one that was `found`."""
    if "/" in word or not (usual := shutil.which(word)) or found.samefile(usual):
        return ""
    remedy = (
        "A program always gets the Python that runs minrank."
        if found == PYTHON
        else f"To run that one, put its folder first in {_TOOLCHAINS}."
    )
    return f"The sandbox runs {found} for {word}, but your PATH has {usual} first. {remedy}"


def advice_if_not_found(output: str) -> str:
    """A line to add to output in which a shell or `env` says that it found no such command."""
    return f"\n{NOT_FOUND_ADVICE}" if _NOT_FOUND.search(output) else ""


def system_path(*, isolated: bool) -> str:
    return "/usr/bin:/bin" if isolated else os.environ.get("PATH", os.defpath)


def bin_folder(toolchain: Path) -> Path:
    return toolchain / "bin" if (toolchain / "bin").is_dir() else toolchain


def secret_folders() -> tuple[Path, Path]:
    """The data folder and the temporary folder, which hold answers."""
    data = Path(os.environ.get("MINRANK_DATA") or "minrank-data").expanduser()
    return data.resolve(), Path(tempfile.gettempdir()).resolve()


def find_toolchains() -> list[Path]:
    """The folders beyond the system's own that programs may use.

    Raises ServerError for one that is missing, or through which a program could reach answers or a service.
    """
    data, scratch = secret_folders()
    folders = []
    for name in filter(None, map(str.strip, os.environ.get(_TOOLCHAINS, "").split(os.pathsep))):
        folder = Path(name).expanduser()
        if not (folder.is_absolute() and folder.is_dir()):
            raise ServerError(f"{_TOOLCHAINS} names {name}, which is not the full path of a folder")
        folder = folder.resolve()
        if data.is_relative_to(folder) or folder.is_relative_to(data) or scratch.is_relative_to(folder):
            raise ServerError(
                f"{_TOOLCHAINS} names {name}, which would let programs read the data folder or TMPDIR"
            )
        if found := _find_socket(folder):
            raise ServerError(f"{_TOOLCHAINS} names {name}, which would let programs connect to {found}")
        folders.append(folder)
    return list(dict.fromkeys(folders))


@cache
def _find_socket(toolchain: Path) -> str | None:
    """A read-only mount does not stop a program from connecting to a local socket in it."""
    folders = [str(toolchain)]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif not (entry.is_symlink() or entry.is_file()) and Path(entry).is_socket():
                    return entry.path
    return None

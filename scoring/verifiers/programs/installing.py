"""Copies a program's files for the sandbox, and runs its build."""

import os
import shutil
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from scoring.core.errors import InputError
from scoring.inputs import Source, decode
from scoring.kind import Context
from scoring.sandbox import build
from scoring.sandbox.packages import WHEELS

# One time for all files, so that the order of copying cannot decide what make finds out of date.
_FIXED_TIME = 946_684_800
_SHEBANGS = tuple(
    f"{mark}#!".encode(code) for mark in ("", "\ufeff") for code in ("utf-8", "utf-16-le", "utf-16-be")
)


def install(files: Mapping[str, Path], folder: Path, empty_folders: Iterable[str] = ()) -> None:
    """Copies the files of an upload into `folder`."""
    copy_files(files, folder, empty_folders)
    for name in files:
        _normalise_script(folder / name)


def copy_files(files: Mapping[str, Path | bytes], folder: Path, empty_folders: Iterable[str] = ()) -> None:
    for name in {"", *empty_folders, *(name.rpartition("/")[0] for name in files)}:
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if isinstance(content, bytes):
            (folder / name).write_bytes(content)
        else:
            shutil.copyfile(content, folder / name)


def normalise_files(folder: Path) -> None:
    """Every file becomes executable, since many archives do not keep that bit."""
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)
        os.utime(path, (_FIXED_TIME, _FIXED_TIME))


def run_build(folder: Path, script: str, upload: Source, context: Context) -> None:
    """Replaces the files in `folder` by those that the build leaves, which are read as an upload is."""
    product = context.scratch / "built"
    build(folder, script, product, context.limits, isolated=context.isolated)
    budget = upload.budget._replace(packed_mb=context.limits.build_disk_mb)
    built = Source(product, "What the build left", budget, context.scratch).tree()
    folder.rename(context.scratch / "unbuilt")
    copy_files({name: built.content(name) for name in built.files}, folder, built.empty_folders)
    normalise_files(folder)


def _normalise_script(path: Path) -> None:
    """Undoes a byte-order mark, CRLF and UTF-16, which neither the kernel nor a shell can read."""
    with path.open("rb") as file:
        if not (path.suffix.lower() in (".py", ".sh") or file.read(8).startswith(_SHEBANGS)):
            return
    content = path.read_bytes()
    if b"\0" not in content:
        path.write_bytes(content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n"))
    elif b"\0" in content[:4]:
        with suppress(InputError):
            path.write_bytes(decode(content, path.name).encode())


def find_wheels(files: Mapping[str, Path], entry: str) -> set[str]:
    """The wheels in `wheels/`, at the top or beside the main file. If there is nothing but wheels, all."""
    wheels = {name for name in files if name.lower().endswith(".whl")}
    if len(wheels) == len(files):
        return wheels
    folders = {PurePosixPath(WHEELS), PurePosixPath(entry).parent / WHEELS}
    found = [name for name in files if PurePosixPath(name).parent in folders]
    if sources := [name for name in found if name.lower().endswith((".tar.gz", ".zip"))]:
        raise InputError(f"{sources[0]} is not a wheel. Make one of it with: pip wheel")
    return wheels.intersection(found)

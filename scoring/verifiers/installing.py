"""Lays a program's files out for the sandbox, and builds it."""

import os
import shutil
from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from scoring.errors import InputError
from scoring.inputs import Source, decode
from scoring.kind import Context
from scoring.sandbox import build

# One time for all files, so that the order of copying cannot decide what make finds out of date.
_FIXED_TIME = 946_684_800
_SHEBANGS = tuple(
    f"{mark}#!".encode(code) for mark in ("", "\ufeff") for code in ("utf-8", "utf-16-le", "utf-16-be")
)


def install(files: Mapping[str, Path], folder: Path) -> None:
    """Copies the files of an upload into `folder`."""
    copy_files(files, folder)
    for name in files:
        _mend_script(folder / name)


def copy_files(files: Mapping[str, Path], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, path in files.items():
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)


def settle(folder: Path) -> None:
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
    copy_files(built.files, folder)
    settle(folder)


def _mend_script(path: Path) -> None:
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

"""Packs files into an archive. A name that ends in / is an empty folder."""

import io
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from scoring.core.limits import MB
from scoring.inputs.trees import is_clutter

STORED, FASTEST, USUAL = 0, 1, 6
"""Levels of compression."""
Files = Iterable[tuple[str, bytes | Path | Iterable[bytes]]]
"""Each file's name and content. What is not given as bytes is never held whole."""


def write_zip(out: Path | IO[bytes], files: Files, level: int = FASTEST) -> None:
    """The same files always give the same bytes, by which `minrank publish` knows an unchanged entry."""
    for _ in _write(out, files, level, dated=False):
        pass


def zip_bytes(files: Files) -> bytes:
    write_zip(buffer := io.BytesIO(), files, USUAL)
    return buffer.getvalue()


def stream_zip(files: Files) -> Iterator[bytes]:
    """A zip for people to download, piece by piece."""
    unsent = _Unsent()
    for _ in _write(unsent, files, USUAL, dated=True):
        yield unsent.take()


class _Unsent(io.BytesIO):
    """It cannot seek, so zipfile never goes back to what has been sent."""

    def seek(self, *_: Any) -> int:
        raise io.UnsupportedOperation

    tell = seek

    def take(self) -> bytes:
        held = self.getvalue()
        self.truncate(super().seek(0))
        return held


def _write(out: Path | IO[bytes], files: Files, level: int, *, dated: bool) -> Iterator[None]:
    """Pauses after each piece that it writes."""
    method = zipfile.ZIP_DEFLATED if level else zipfile.ZIP_STORED
    with zipfile.ZipFile(out, "w", method, compresslevel=level) as archive:
        for name, content in files:
            if isinstance(content, bytes):
                own_method = zipfile.ZIP_STORED if name.endswith("/") else method
                archive.writestr(name if dated else zipfile.ZipInfo(name), content, own_method, level)
            else:
                with archive.open(name, "w", force_zip64=True) as member:
                    for piece in _pieces(content) if isinstance(content, Path) else content:
                        member.write(piece)
                        yield
            yield
    yield


def _pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, MB), b"")


def write_tar(out: Path, folder: Path) -> None:
    """A folder under its own name, without clutter, and with a copy in place of each link."""
    with tarfile.open(out, "w", dereference=True) as archive:
        archive.add(folder, folder.name, filter=lambda member: None if is_clutter(member.name) else member)

"""Unpacks zip and tar archives and compressed files, which are told apart by content and not by name."""

import bz2
import errno
import gzip
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from scoring.errors import InputError
from scoring.inputs.building import Budget, TreeBuilder
from scoring.inputs.names import is_clutter
from scoring.inputs.trees import Held
from scoring.limits import KB, MB

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_COMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_UNSUPPORTED = {b"7z\xbc\xaf": "7-Zip", b"Rar!\x1a": "RAR", b"\x28\xb5\x2f\xfd": "Zstandard"}
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)
_ENCRYPTED, _UTF8 = 0x1, 0x800
_SLASHES = ("/", "\\")
_LARGEST_HELD = 16 * KB
_SHARE_HELD = 1 / 16


class _Store:
    """Keeps members' bytes: small ones in memory, up to a share of the budget, and the rest in `scratch`."""

    def __init__(self, scratch: Path, budget: Budget) -> None:
        self._scratch = scratch
        self._count = 0
        self._room = budget.unpacked_mb * MB * _SHARE_HELD

    def spot(self) -> str:
        self._count += 1
        return f"{self._scratch}/{self._count}"

    def keep(self, source: IO[bytes], size: int) -> Path | Held:
        if size <= min(_LARGEST_HELD, self._room):
            self._room -= size
            return Held(source.read(size + 1), self.spot())
        with (path := Path(self.spot())).open("wb") as target:
            shutil.copyfileobj(source, target)
        return path


def unpack(path: Path, builder: TreeBuilder, scratch: Path) -> bool:
    """Adds the archive's members to `builder`, with their bytes in `scratch`. False if it is no archive."""
    store = _Store(scratch, builder.budget)
    with path.open("rb") as file:
        head = file.read(tarfile.BLOCKSIZE)
    opener = next((opener for magic, opener in _COMPRESSORS.items() if head.startswith(magic)), None)
    with _blaming(builder.name):
        if head.startswith(_ZIP):
            _unzip(path, builder, store)
        elif opener or _is_tar(head):
            with (opener or open)(path, "rb") as stream:
                head = stream.read(tarfile.BLOCKSIZE)
                stream.seek(0)
                if _is_tar(head):
                    _untar(stream, builder, store)
                else:
                    _inflate(stream, builder, Path(store.spot()))
        else:
            _refuse_if_meant_as_archive(builder.name, head)
            return False
    return True


def _is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]


def _refuse_if_meant_as_archive(name: str, head: bytes) -> None:
    for magic, form in _UNSUPPORTED.items():
        if head.startswith(magic):
            raise InputError(f"{name} is a {form} archive. Use zip, or tar with gzip, bzip2 or xz.")
    if name.lower().endswith(_ARCHIVE_SUFFIXES):
        raise InputError(f"{name} is named like an archive but is not one. It may be damaged.")


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Turns the errors of damaged data into refusals, and lets those of the disk through."""
    try:
        yield
    except InputError:
        raise
    except NotImplementedError as error:
        raise InputError(f"{name} cannot be unpacked: {error}. Zip it again with the usual method.") from None
    except (*_DAMAGE, ValueError, OverflowError, RecursionError, OSError) as error:
        # Decompressors raise OSError with no number, and a seek to a damaged offset gives EINVAL.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise InputError(f"{name} is damaged or cut short ({error}).") from None


def _unzip(path: Path, builder: TreeBuilder, store: _Store) -> None:
    with zipfile.ZipFile(path) as archive:
        members = [(name, each) for each in archive.infolist() if not is_clutter(name := _zip_name(each))]
        # The budget is checked before anything is unpacked. zipfile reads no more than a member declares.
        sizes = [member.file_size for name, member in members if not name.endswith(_SLASHES)]
        builder.expect(sum(sizes), len(sizes))
        for name, member in members:
            if member.flag_bits & _ENCRYPTED:
                builder.refuse(name, "is encrypted. Make the archive without a password")
            if name.endswith(_SLASHES):
                builder.add_folder(name)
                continue
            with archive.open(member) as source:
                if stat.S_ISLNK(member.external_attr >> 16):
                    builder.add_link(name, source.read(4 * KB).decode())
                else:
                    builder.add_file(name, store.keep(source, member.file_size), member.file_size)


def _zip_name(member: zipfile.ZipInfo) -> str:
    """Several tools write UTF-8 names without saying so, and zipfile then reads them as code page 437."""
    if member.flag_bits & _UTF8 or member.filename.isascii():
        return member.filename
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the archive's end, which would drop files in silence."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None


def _untar(stream: IO[bytes], builder: TreeBuilder, store: _Store) -> None:
    with tarfile.open(fileobj=stream, mode="r:", tarinfo=_StrictHeader, encoding="utf-8") as archive:
        for member in archive:
            if member.size < 0:
                raise tarfile.ReadError("a negative size")
            builder.pass_over(tarfile.BLOCKSIZE)
            if is_clutter(member.name):
                builder.pass_over(member.size)
            elif member.isdir():
                builder.add_folder(member.name)
            elif member.issym():
                builder.add_link(member.name, member.linkname)
            elif member.islnk():
                # A hard link's target is named from the top of the archive.
                up = "../" * (len(PurePosixPath(member.name).parts) - 1)
                builder.add_link(member.name, str(PurePosixPath(up, member.linkname)))
            elif member.isfile() and (source := archive.extractfile(member)):
                builder.expect(member.size)
                builder.add_file(member.name, store.keep(source, member.size), member.size)
            else:
                builder.refuse(member.name, "is neither a file, a folder nor a link")
    # The checksum of a compressed stream is only tested at its end.
    while chunk := stream.read(MB):
        builder.pass_over(len(chunk))
        if chunk.strip(b"\0"):
            raise tarfile.ReadError("it goes on after its end")


def _inflate(stream: IO[bytes], builder: TreeBuilder, spot: Path) -> None:
    with spot.open("wb") as target:
        while chunk := stream.read(MB):
            builder.expect(target.tell() + len(chunk))
            target.write(chunk)
    has_suffix = builder.name.lower().endswith(_ARCHIVE_SUFFIXES)
    name = builder.name.rpartition(".")[0] if has_suffix else builder.name
    builder.add_file(name, spot, spot.stat().st_size)

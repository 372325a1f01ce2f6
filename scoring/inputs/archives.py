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
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from scoring.errors import InputError
from scoring.inputs.trees import TreeBuilder, is_clutter
from scoring.limits import MB

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_COMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_UNSUPPORTED = {b"7z\xbc\xaf": "7-Zip", b"Rar!\x1a": "RAR", b"\x28\xb5\x2f\xfd": "Zstandard"}
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)


def unpack(path: Path, builder: TreeBuilder, scratch: Path) -> bool:
    """Adds the archive's members to `builder`, with their bytes in `scratch`. False if it is no archive."""
    spots = (scratch / str(number) for number in count())
    with path.open("rb") as file:
        head = file.read(tarfile.BLOCKSIZE)
    opener = next((opener for magic, opener in _COMPRESSORS.items() if head.startswith(magic)), None)
    with _blaming(builder.name):
        if head.startswith(_ZIP):
            _unzip(path, builder, spots)
        elif opener or _is_tar(head):
            with (opener or open)(path, "rb") as stream:
                head = stream.read(tarfile.BLOCKSIZE)
                stream.seek(0)
                if _is_tar(head):
                    _untar(stream, builder, spots)
                else:
                    _inflate(stream, builder, next(spots))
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


def _copy(source: IO[bytes], spot: Path) -> None:
    with spot.open("wb") as target:
        shutil.copyfileobj(source, target)


def _unzip(path: Path, builder: TreeBuilder, spots: Iterator[Path]) -> None:
    with zipfile.ZipFile(path) as archive:
        # Everything is checked before anything is unpacked. zipfile reads no more than a member declares.
        wanted = []
        for member in archive.infolist():
            name = _zip_name(member)
            if is_clutter(name):
                continue
            if member.flag_bits & 1:
                builder.refuse(name, "is encrypted. Make the archive without a password")
            if name.endswith(("/", "\\")):
                builder.add_folder(name)
            elif stat.S_ISLNK(member.external_attr >> 16):
                with archive.open(member) as link:
                    builder.add_link(name, link.read(4096).decode())
            else:
                builder.add_file(name, spot := next(spots), member.file_size)
                wanted.append((member, spot))
        for member, spot in wanted:
            with archive.open(member) as source:
                _copy(source, spot)


def _zip_name(member: zipfile.ZipInfo) -> str:
    """Several tools write UTF-8 names without saying so, and zipfile then reads them as code page 437."""
    try:
        return member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode()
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


def _untar(stream: IO[bytes], builder: TreeBuilder, spots: Iterator[Path]) -> None:
    with tarfile.open(fileobj=stream, mode="r:", tarinfo=_StrictHeader, encoding="utf-8") as archive:
        for member in archive:
            if member.size < 0:
                raise tarfile.ReadError("a negative size")
            # A header costs time and memory even when it adds nothing.
            builder.spend(tarfile.BLOCKSIZE)
            if is_clutter(member.name):
                builder.spend(member.size)
            elif member.isdir():
                builder.add_folder(member.name)
            elif member.issym():
                builder.add_link(member.name, member.linkname)
            elif member.islnk():
                # A hard link's target is named from the top of the archive.
                up = "../" * (len(PurePosixPath(member.name).parts) - 1)
                builder.add_link(member.name, str(PurePosixPath(up, member.linkname)))
            elif member.isfile() and (source := archive.extractfile(member)):
                builder.add_file(member.name, spot := next(spots), member.size)
                _copy(source, spot)
            else:
                builder.refuse(member.name, "is neither a file, a folder nor a link")
    # The checksum of a compressed stream is only tested at its end.
    while chunk := stream.read(MB):
        builder.spend(len(chunk))
        if chunk.strip(b"\0"):
            raise tarfile.ReadError("it goes on after its end")


def _inflate(stream: IO[bytes], builder: TreeBuilder, spot: Path) -> None:
    with spot.open("wb") as target:
        while chunk := stream.read(MB):
            builder.spend(len(chunk))
            target.write(chunk)
    name = builder.name
    builder.add_file(name.rpartition(".")[0] if name.lower().endswith(_ARCHIVE_SUFFIXES) else name, spot, 0)

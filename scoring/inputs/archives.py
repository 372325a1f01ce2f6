"""Reads a folder, an archive or a single file into a `Tree`. Archives are recognised by content."""

import bz2
import errno
import gzip
import lzma
import os
import shutil
import stat
import sys
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import IO, Any, Self

from scoring.core.errors import InputError
from scoring.core.limits import KB, MB
from scoring.inputs.trees import Budget, InMemory, ReadOnce, Tree, TreeBuilder, joined

# Inspect compresses the members of its logs with Zstandard, which zipfile reads from Python 3.14.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile


@dataclass(frozen=True)
class Source:
    """An upload, or a path on this machine."""

    path: Path
    name: str
    """The name that its owner knows it by."""
    budget: Budget
    scratch: Path

    def tree(self, *, unpacked: bool = True, personal: bool = True) -> Tree:
        """Its files. A single file gives a tree of one, and so does an archive that is not to be unpacked.

        Without `personal`, it leaves out what a checkout holds for its owner alone, such as .env.
        """
        builder = TreeBuilder(self.name, self.budget, personal=personal)
        if self.path.is_dir():
            _walk(self.path.resolve(), builder)
            return builder.finish()
        size = self.path.stat().st_size
        self.budget.check_packed(self.name, size)
        if size == 0:
            raise InputError(f"{self.name} is empty.")
        if not (unpacked and _unpack(self.path, builder, Path(mkdtemp(dir=self.scratch)))):
            builder.add_file(self.name, self.path, size)
        return builder.finish()


def name_of(path: Path) -> str:
    """What to call a file or folder on this machine. Refuses one that cannot be read."""
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is not a file or a folder." if path.exists() else f"{path} does not exist.")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path} cannot be read: permission denied.")
    return path.resolve().name if path.is_dir() else path.name


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _walk(top: Path, builder: TreeBuilder) -> None:
    folders = [""]
    while folders:
        folder = folders.pop()
        here = top / folder
        for entry in list(os.scandir(here)):
            if builder.skips(name := joined(folder, entry.name)):
                continue
            if entry.is_symlink():
                builder.add_link(name, os.path.relpath(os.path.realpath(entry), here))
            elif not os.access(entry, os.R_OK):
                builder.refuse(name, "cannot be read: permission denied")
            elif entry.is_dir():
                builder.add_folder(name)
                folders.append(name)
            elif entry.is_file():
                size = entry.stat().st_size
                builder.add_file(name, ReadOnce(entry.path) if size <= KB else here / entry.name, size)
            else:
                builder.refuse(name, "is neither a file, a folder nor a link")


_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_COMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_UNSUPPORTED = {b"7z\xbc\xaf": "7-Zip", b"Rar!\x1a": "RAR", b"\x28\xb5\x2f\xfd": "Zstandard"}
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, ZstdError, EOFError)
_ENCRYPTED, _UTF8 = 0x1, 0x800
_INSPECT_START = "_journal/start.json"
_SLASHES = ("/", "\\")
_LARGEST_IN_MEMORY = 16 * KB
_SHARE_IN_MEMORY = 1 / 16


class _MemberStore:
    """Keeps members' bytes: small ones in memory, up to a share of the budget, and the rest in `scratch`."""

    def __init__(self, scratch: Path, budget: Budget) -> None:
        self._scratch = scratch
        self._count = 0
        self._room = budget.unpacked_mb * MB * _SHARE_IN_MEMORY

    def new_path(self) -> str:
        self._count += 1
        return f"{self._scratch}/{self._count}"

    def keep(self, source: IO[bytes], size: int) -> Path | InMemory:
        if size <= min(_LARGEST_IN_MEMORY, self._room):
            self._room -= size
            return InMemory(source.read(size + 1), self.new_path())
        with (path := Path(self.new_path())).open("wb") as target:
            shutil.copyfileobj(source, target)
        return path


def _unpack(path: Path, builder: TreeBuilder, scratch: Path) -> bool:
    """Adds the archive's members to `builder`, with their bytes in `scratch`. False if it is no archive.

    An Excel workbook is a zip file, but is left whole.
    """
    store = _MemberStore(scratch, builder.budget)
    with path.open("rb") as file:
        head = file.read(tarfile.BLOCKSIZE)
    opener = next((opener for magic, opener in _COMPRESSORS.items() if head.startswith(magic)), None)
    with _refusing_damage(builder.name):
        if head.startswith(_ZIP):
            with zipfile.ZipFile(path) as archive:
                if {"[Content_Types].xml", "xl/workbook.xml"} <= set(archive.namelist()):
                    return False
                _unzip(archive, builder, store)
        elif opener or _is_tar(head):
            with (opener or open)(path, "rb") as stream:
                head = stream.read(tarfile.BLOCKSIZE)
                stream.seek(0)
                if _is_tar(head):
                    _untar(stream, builder, store)
                else:
                    _inflate(stream, builder, Path(store.new_path()))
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
def _refusing_damage(name: str) -> Iterator[None]:
    """Turns errors from damaged data into InputError. Disk errors pass through."""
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


def _unzip(archive: zipfile.ZipFile, builder: TreeBuilder, store: _MemberStore) -> None:
    members = [(name, each) for each in archive.infolist() if not builder.skips(name := _zip_name(each))]
    if _INSPECT_START in archive.namelist():
        # Inspect replaces a member by appending another of the same name.
        members = list(dict(members).items())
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


def _untar(stream: IO[bytes], builder: TreeBuilder, store: _MemberStore) -> None:
    with tarfile.open(fileobj=stream, mode="r:", tarinfo=_StrictHeader, encoding="utf-8") as archive:
        for member in archive:
            if member.size < 0:
                raise tarfile.ReadError("a negative size")
            builder.count_overhead(tarfile.BLOCKSIZE)
            if builder.skips(member.name):
                builder.count_overhead(member.size)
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
        builder.count_overhead(len(chunk))
        if chunk.strip(b"\0"):
            raise tarfile.ReadError("it goes on after its end")


def _inflate(stream: IO[bytes], builder: TreeBuilder, spill_path: Path) -> None:
    with spill_path.open("wb") as target:
        while chunk := stream.read(MB):
            builder.expect(target.tell() + len(chunk))
            target.write(chunk)
    has_suffix = builder.name.lower().endswith(_ARCHIVE_SUFFIXES)
    name = builder.name.rpartition(".")[0] if has_suffix else builder.name
    builder.add_file(name, spill_path, spill_path.stat().st_size)

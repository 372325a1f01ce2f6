"""Relative paths with forward slashes, as the files of an upload are named. The top folder is ""."""

import re
import unicodedata
from collections.abc import Iterator

from scoring.errors import InputError

_CLUTTER = re.compile(
    r"(?:^|[/\\])(?:\._|(?:\.ds_store|__macosx|thumbs\.db|desktop\.ini|icon\r|\.git)(?:[/\\]|\Z))"
)
_ABSOLUTE = re.compile(r"(?:[A-Za-z]:)?[/\\]")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_MAX_DEPTH = 64
_MAX_NAME_BYTES = 255
_MAX_PATH_BYTES = 900


def split_name(name: str) -> list[str]:
    """The parts of a relative path. An InputError's message completes "It is a path that ..."."""
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts or _ABSOLUTE.match(name):
        raise InputError("leads outside it")
    if _UNPRINTABLE.search(name):
        raise InputError("has a control character, or is not UTF-8")
    if len(parts) > _MAX_DEPTH or (len(name.encode()) > _MAX_NAME_BYTES and _is_too_long(parts)):
        raise InputError("is too long")
    return parts


def _is_too_long(parts: list[str]) -> bool:
    lengths = [len(part.encode()) for part in parts]
    return max(lengths, default=0) > _MAX_NAME_BYTES or sum(lengths) > _MAX_PATH_BYTES


def is_clutter(name: str) -> bool:
    """What file managers and version control leave about."""
    return bool(_CLUTTER.search(name.lower()))


def composed(name: str) -> str:
    """macOS spells an accent in a file's name as two characters, and an editor as one."""
    return unicodedata.normalize("NFC", name)


def joined(folder: str, name: str) -> str:
    return f"{folder}/{name}".strip("/")


def parents(name: str) -> Iterator[str]:
    """The folders above it, from the nearest to the top."""
    while name:
        name = name.rpartition("/")[0]
        yield name


def outermost(folders: set[str]) -> list[str]:
    """The folders that are not inside another of them, sorted."""
    return sorted(folder for folder in folders if folders.isdisjoint(parents(folder)))

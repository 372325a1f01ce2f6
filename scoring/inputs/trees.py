"""A set of files under checked names, whatever it came from."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from scoring.errors import InputError
from scoring.inputs.names import outermost, parents


class Held(NamedTuple):
    """A small file that is kept in memory, since making and removing many takes longer than reading them."""

    content: bytes
    spot: str
    """Where it is written if somebody asks for its path."""


class _Paths(Mapping[str, Path]):
    def __init__(self, stored: Mapping[str, Path | Held]) -> None:
        self._stored = stored

    def __getitem__(self, name: str) -> Path:
        if isinstance(stored := self._stored[name], Path):
            return stored
        if not (path := Path(stored.spot)).exists():
            path.write_bytes(stored.content)
        return path

    def __contains__(self, name: object) -> bool:
        return name in self._stored

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)


@dataclass(frozen=True)
class Tree:
    name: str
    """What messages call the whole."""
    _stored: Mapping[str, Path | Held]
    folders: frozenset[str] = frozenset()
    rooted: bool = False
    """Whether somebody chose its top as the place where the atlas is."""
    whole: "Tree | None" = None
    """What it was before a list narrowed it."""

    @cached_property
    def files(self) -> Mapping[str, Path]:
        """From a relative name with forward slashes to where the bytes are."""
        return _Paths(self._stored)

    def content(self, name: str) -> Path | bytes:
        """A file as `Reading.files` takes it. For many small files, this is far quicker than `files`."""
        stored = self._stored[name]
        return stored if isinstance(stored, Path) else stored.content

    def under(self, folder: str) -> Mapping[str, Path]:
        """The files at any depth in `folder`, named from there and sorted. The top folder is ""."""
        return _Paths(self._stored_under(folder))

    @cached_property
    def _names(self) -> list[str]:
        return sorted(self._stored)

    def _stored_under(self, folder: str) -> dict[str, Path | Held]:
        if not folder:
            return {name: self._stored[name] for name in self._names}
        # "0" is the character that follows "/".
        names = self._names[bisect_left(self._names, f"{folder}/") : bisect_left(self._names, f"{folder}0")]
        return {name[len(folder) + 1 :]: self._stored[name] for name in names}

    def within(self, folder: str) -> "Tree":
        """The tree whose chosen top is `folder`."""
        start = f"{folder}/".lstrip("/")
        folders = frozenset(name.removeprefix(start) for name in self.folders if name.startswith(start))
        return Tree(self.name, self._stored_under(folder), folders, rooted=True)

    def keeping(self, wanted: Callable[[str], bool]) -> "Tree":
        """Only the files and folders that are `wanted`, with the folders that lead to them."""
        files = {name: stored for name, stored in self._stored.items() if wanted(name)}
        folders = set(filter(wanted, self.folders))
        folders |= {parent for name in (*files, *folders) for parent in parents(name) if parent}
        return Tree(self.name, files, frozenset(folders), self.rooted, whole=self)

    def wrappers(self) -> list[str]:
        """The top, then each folder that holds all the files, as zipping a folder gives."""
        found = [""]
        if self._names:
            first, last = self._names[0].split("/")[:-1], self._names[-1].split("/")[:-1]
            for depth in range(1, len(first) + 1):
                if first[:depth] == last[:depth]:
                    found.append("/".join(first[:depth]))
        return found

    def find(self, file_name: str) -> str | None:
        """The file of this name, in any letter case. One that lies below another's folder does not count."""
        found = {n.rpartition("/")[0]: n for n in self._names if n.rpartition("/")[2].lower() == file_name}
        matches = [found[folder] for folder in outermost(set(found))]
        if len(matches) > 1:
            raise InputError(f"{self.name} holds both {matches[0]} and {matches[1]}. Keep only one.")
        return matches[0] if matches else None

"""The files of an upload, under checked relative names with forward slashes. The top folder is "".

No name from an upload is used to write to disk, and links are resolved among the names, not by the system.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from io import FileIO
from pathlib import Path
from typing import NamedTuple, NoReturn, TypeAlias

from scoring.core.errors import InputError
from scoring.core.limits import MB

_CLUTTER = re.compile(
    r"(?:^|[/\\])(?:\._|(?:\.ds_store|__macosx|thumbs\.db|desktop\.ini|icon\r|\.git)(?:[/\\]|\Z))"
)
_PERSONAL = re.compile(
    r"""(?:^|/)(?:(?P<vendored>vendor|node_modules)|\.(?:
        git|hg|svn|bzr|jj
        |env(?:[._-][^/]*)?|[^/]*\.env|envrc|flaskenv|dev\.vars|npmrc|yarnrc(?:\.yml)?|pypirc|netrc|pgpass|my\.cnf
        |s3cfg|boto|ssh|gnupg|aws|azure|kube|docker|terraform|config/(?:gh|gcloud)|cargo/credentials(?:\.toml)?
        |(?:[^/]*[._-])?(?:secrets?|credentials?|passwords?|token|(?:api)?key|history)(?:[._-][^/]*)?
        |venv|tox|nox|direnv|idea|vscode|cache|(?:mypy|pytest|ruff)_cache|hypothesis|ipynb_checkpoints
    ))(?=/|\Z)""",
    re.VERBOSE | re.IGNORECASE,
)
"""Version control, usual homes of secrets, and tools' caches. A vendored package is kept whole."""
_ABSOLUTE = re.compile(r"(?:[A-Za-z]:)?[/\\]")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_MOST_NAMED = 20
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
    """Whether a file manager or version control made this file."""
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


class InMemory(NamedTuple):
    """A small file from an archive. Writing many of these to disk would take longer than reading them."""

    content: bytes
    spill_path: str
    """Where it is written if its path is needed."""

    @property
    def path(self) -> Path:
        if not (path := Path(self.spill_path)).exists():
            path.write_bytes(self.content)
        return path


class ReadOnce:
    """A file in a folder that is so small that its bytes take hardly more memory than its path."""

    def __init__(self, path: str) -> None:
        self._path = path

    @property
    def path(self) -> Path:
        return Path(self._path)

    @cached_property
    def content(self) -> bytes:
        with FileIO(self._path) as file:
            return file.readall()


Stored = Path | InMemory | ReadOnce


class _Paths(Mapping[str, Path]):
    def __init__(self, stored: Mapping[str, Stored]) -> None:
        self._stored = stored

    def __getitem__(self, name: str) -> Path:
        return stored if isinstance(stored := self._stored[name], Path) else stored.path

    def __contains__(self, name: object) -> bool:
        return name in self._stored

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)


@dataclass(frozen=True)
class Tree:
    name: str
    """The name of the archive or folder, for messages."""
    _stored: Mapping[str, Stored]
    folders: frozenset[str] = frozenset()
    rooted: bool = False
    """Whether the user chose this folder as the atlas's root."""
    whole: "Tree | None" = None
    """The tree before a list of paths narrowed it."""
    left_out: tuple[str, ...] = ()
    """The personal files and folders that it was read without."""
    marked_hidden: set[str] = field(default_factory=set, compare=False)
    """The ids that a plug-in's table marks as closed or private. Reading the table adds them."""

    @property
    def omissions(self) -> str:
        """A sentence that names them, if there are any."""
        names = ", ".join(self.left_out[:_MOST_NAMED]) + " and more" * (len(self.left_out) > _MOST_NAMED)
        return f"Left out as version control, secrets or caches: {names}." if names else ""

    @property
    def empty_folders(self) -> list[str]:
        return sorted(self.folders - {name.rpartition("/")[0] for name in (*self._stored, *self.folders)})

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

    def _stored_under(self, folder: str) -> dict[str, Stored]:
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
        if not self._names:
            return [""]
        shared = set(parents(self._names[0])) & set(parents(self._names[-1]))
        return sorted(shared)

    def find(self, file_name: str) -> str | None:
        """The file of this name, in any letter case. One that lies below another's folder does not count."""
        found = {n.rpartition("/")[0]: n for n in self._names if n.rpartition("/")[2].lower() == file_name}
        matches = [found[folder] for folder in outermost(set(found))]
        if len(matches) > 1:
            raise InputError(f"{self.name} holds both {matches[0]} and {matches[1]}. Keep only one.")
        return matches[0] if matches else None


_MAX_LINK_STEPS = 256


class Budget(NamedTuple):
    """The size limits of one upload. `what` names it in messages, as in "an atlas"."""

    what: str
    packed_mb: int
    unpacked_mb: int
    files: int

    def check_packed(self, name: str, size: int) -> None:
        if size > self.packed_mb * MB:
            raise InputError(f"{name} is larger than the limit of {self.packed_mb:,} MB for {self.what}.")

    def check_unpacked(self, name: str, size: int, files: int) -> None:
        if size > self.unpacked_mb * MB:
            limit = f"{self.unpacked_mb:,} MB for {self.what}"
            raise InputError(f"{name} unpacks to more than the limit of {limit}.")
        if files > self.files:
            raise InputError(f"{name} holds more than the limit of {self.files:,} files for {self.what}.")


class _Link(NamedTuple):
    target: str


class _File(NamedTuple):
    stored: Stored
    size: int


_Folder: TypeAlias = "dict[str, _Folder | _File | _Link]"


class TreeBuilder:
    """Takes members one by one, refusing each as soon as it breaks a rule or the budget."""

    def __init__(self, name: str, budget: Budget, *, personal: bool = True) -> None:
        self.name = name
        self.budget = budget
        self._personal = personal
        self._left_out: set[str] = set()
        self._top: _Folder = {}
        self._size = self._files = self._folders = self._overhead = 0

    def skips(self, member: str) -> bool:
        found = None if self._personal else _PERSONAL.search(member.replace("\\", "/"))
        if found and not found["vendored"]:
            self._left_out.add(_UNPRINTABLE.sub("?", found.string[: found.end()].removeprefix("./")[-200:]))
            return True
        return is_clutter(member)

    def refuse(self, member: str, problem: str) -> NoReturn:
        raise InputError(f"{self.name}: {member[:200]!r} {problem}.")

    def expect(self, size: int, files: int = 0) -> None:
        """Refuses a member that would exceed the budget, before it is unpacked."""
        self.budget.check_unpacked(self.name, self._size + size, self._files + files)

    def count_overhead(self, size: int) -> None:
        """Headers, padding and clutter add nothing, but take time to read. They get a budget of their own."""
        self._overhead += size
        self.budget.check_unpacked(self.name, self._overhead, 0)

    def _spend(self, size: int = 0, files: int = 0, folders: int = 0) -> None:
        self._size += size
        self._files += files
        self._folders += folders
        self.budget.check_unpacked(self.name, self._size, max(self._files, self._folders))

    def add_file(self, member: str, stored: Stored, size: int) -> None:
        self._spend(size, files=1)
        self._put(member, _File(stored, size))

    def add_link(self, member: str, target: str) -> None:
        self._spend(files=1)
        self._put(member, _Link(target))

    def add_folder(self, member: str) -> None:
        self._folder(member, self._split(member))

    def finish(self) -> Tree:
        # A link's target counts once for each link, so the count starts again.
        self._size = self._files = self._folders = 0
        files: dict[str, Stored] = {}
        folders: set[str] = set()

        def walk(trail: list[_Folder], prefix: str, entered: list[_Folder], through_link: bool) -> None:
            for part, member in trail[-1].items():
                name = prefix + part
                if through_link:  # Other names were checked as they came.
                    self._split(name)
                above, node = (
                    self._follow(name, trail, part) if isinstance(member, _Link) else (trail, member)
                )
                if isinstance(node, _File):
                    self._spend(node.size, files=1)
                    files[name] = node.stored
                    continue
                if any(node is folder for folder in entered):
                    self.refuse(name, "is a link that goes round in a circle")
                self._spend(folders=1)
                folders.add(name)
                walk([*above, node], f"{name}/", [*entered, node], through_link or node is not member)

        walk([self._top], "", [self._top], False)
        if not files:
            raise InputError(f"{self.name} holds no files.")
        return Tree(self.name, files, frozenset(folders), left_out=tuple(sorted(self._left_out)))

    def _split(self, member: str) -> list[str]:
        try:
            return split_name(member)
        except InputError as error:
            self.refuse(member, f"is a path that {error}")

    def _folder(self, member: str, parts: list[str]) -> _Folder:
        folder = self._top
        for part in parts:
            if part not in folder:
                self._spend(folders=1)
            inner = folder.setdefault(part, {})
            if not isinstance(inner, dict):
                self.refuse(member, f"takes {part!r} for a folder, but that is a file or a link")
            folder = inner
        return folder

    def _put(self, member: str, node: _File | _Link) -> None:
        parts = self._split(member)
        if not parts:
            self.refuse(member, "is not a file's name")
        folder = self._folder(member, parts[:-1])
        if parts[-1] in folder:
            self.refuse(member, "is there twice")
        folder[parts[-1]] = node

    def _follow(self, name: str, start: list[_Folder], link: str) -> tuple[list[_Folder], "_Folder | _File"]:
        """What a link leads to, and the folders above that."""
        trail, pending = list(start), [link]
        for _ in range(_MAX_LINK_STEPS):
            if not pending:
                return trail[:-1], trail[-1]
            part = pending.pop()
            node = trail[-1].get(part)
            if part == ".." and len(trail) > 1:
                trail.pop()
            elif part == ".." or (isinstance(node, _Link) and node.target.startswith("/")):
                self.refuse(name, "is a link that leads outside it")
            elif isinstance(node, _Link):
                pending += [p for p in reversed(node.target.split("/")) if p not in ("", ".")]
            elif isinstance(node, dict):
                trail.append(node)
            elif node is None or pending:
                self.refuse(name, "is a link to something that is not there")
            else:
                return trail, node
        return self.refuse(name, "is a link that goes round in a circle")


def as_bytes(content: Path | bytes) -> bytes:
    """The bytes of what `Tree.content` gives."""
    return content if isinstance(content, bytes) else content.read_bytes()


def size_of(content: Path | bytes) -> int:
    return len(content) if isinstance(content, bytes) else content.stat().st_size

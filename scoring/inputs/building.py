"""Makes a tree of an upload's members, within a budget.

Names stay virtual: no name from an upload is used to write to disk while it is read, and links are
followed among the names, never by the system.
"""

from pathlib import Path
from typing import NamedTuple, NoReturn, TypeAlias

from scoring.errors import InputError
from scoring.inputs.names import split_name
from scoring.inputs.trees import Held, Tree
from scoring.limits import MB

_MAX_LINK_STEPS = 256


class Budget(NamedTuple):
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
    stored: Path | Held
    size: int


_Folder: TypeAlias = "dict[str, _Folder | _File | _Link]"


class TreeBuilder:
    """Takes members one by one, refusing each as soon as it breaks a rule or the budget."""

    def __init__(self, name: str, budget: Budget) -> None:
        self.name = name
        self.budget = budget
        self._top: _Folder = {}
        self._size = self._files = self._folders = self._passed_over = 0

    def refuse(self, member: str, problem: str) -> NoReturn:
        raise InputError(f"{self.name}: {member[:200]!r} {problem}.")

    def expect(self, size: int, files: int = 0) -> None:
        """Refuses, before it is unpacked, what there would be no room for."""
        self.budget.check_unpacked(self.name, self._size + size, self._files + files)

    def pass_over(self, size: int) -> None:
        """Headers, padding and clutter add nothing, but take time to read. They get a budget of their own."""
        self._passed_over += size
        self.budget.check_unpacked(self.name, self._passed_over, 0)

    def _spend(self, size: int = 0, files: int = 0, folders: int = 0) -> None:
        self._size += size
        self._files += files
        self._folders += folders
        self.budget.check_unpacked(self.name, self._size, max(self._files, self._folders))

    def add_file(self, member: str, stored: Path | Held, size: int) -> None:
        self._spend(size, files=1)
        self._put(member, _File(stored, size))

    def add_link(self, member: str, target: str) -> None:
        self._spend(files=1)
        self._put(member, _Link(target))

    def add_folder(self, member: str) -> None:
        self._folder(member, self._split(member))

    def finish(self) -> Tree:
        # What links lead to is counted each time, so the count starts again.
        self._size = self._files = self._folders = 0
        files: dict[str, Path | Held] = {}
        folders: set[str] = set()

        def walk(trail: list[_Folder], prefix: str, entered: list[_Folder]) -> None:
            for part, member in trail[-1].items():
                name = prefix + part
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
                walk([*above, node], f"{name}/", [*entered, node])

        walk([self._top], "", [self._top])
        if not files:
            raise InputError(f"{self.name} holds no files.")
        return Tree(self.name, files, frozenset(folders))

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

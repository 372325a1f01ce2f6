"""What somebody handed in: a folder, an archive or a single file."""

import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from scoring.errors import InputError
from scoring.inputs.archives import unpack
from scoring.inputs.building import Budget, TreeBuilder
from scoring.inputs.names import is_clutter, joined
from scoring.inputs.trees import Tree


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    """The name that its owner knows it by."""
    budget: Budget
    scratch: Path

    def tree(self, *, unpacked: bool = True) -> Tree:
        """Its files. A single file gives a tree of one, and so does an archive that is not to be unpacked."""
        builder = TreeBuilder(self.name, self.budget)
        if self.path.is_dir():
            _walk(self.path.resolve(), builder)
            return builder.finish()
        size = self.path.stat().st_size
        self.budget.check_packed(self.name, size)
        if size == 0:
            raise InputError(f"{self.name} is empty.")
        if not (unpacked and unpack(self.path, builder, Path(mkdtemp(dir=self.scratch)))):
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
            if is_clutter(entry.name):
                continue
            name = joined(folder, entry.name)
            if entry.is_symlink():
                builder.add_link(name, os.path.relpath(os.path.realpath(entry), here))
            elif not os.access(entry, os.R_OK):
                builder.refuse(name, "cannot be read: permission denied")
            elif entry.is_dir():
                builder.add_folder(name)
                folders.append(name)
            elif entry.is_file():
                builder.add_file(name, here / entry.name, entry.stat().st_size)
            else:
                builder.refuse(name, "is neither a file, a folder nor a link")

"""What can be run, and how a run on one case can end."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

PACKAGES = ".packages"
"""The folder of a program from which Python imports, and whose `bin` is searched for commands."""


@dataclass(frozen=True)
class Function:
    """A Python function among the files of `folder`: imported once, and called in a fork for each case."""

    folder: Path
    file: str
    """A path that ends in .py, or else a module's name."""
    name: str
    """What its owner calls the file."""
    attribute: str = "verify"


@dataclass(frozen=True)
class Command:
    """Started in `folder` for each case. With no `{path}` among its words, it reads the case as its input."""

    folder: Path
    argv: tuple[str, ...]
    accept_code: int = 0

    @property
    def takes_path(self) -> bool:
        return any("{path}" in word for word in self.argv)


class Build(Command):
    """A command that may change its folder."""


Program = Function | Command


class Ending(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    CRASHED = "crashed"
    TIMED_OUT = "timed_out"


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    cause: str
    """Completes "The program ...", with its exit code, its signal or the limit that it passed."""
    output: str
    """The start of what it wrote to standard output and standard error."""
    output_bytes: int
    seconds: float
    """By the wall clock."""
    code: int | None = None
    """A command's exit code, if it ended by itself."""


def fill(argv: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """Replaces each `{name}` that has a value. Other braces stay, and values are not searched in turn."""
    return [re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), word) for word in argv]

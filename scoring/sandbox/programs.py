"""What can be run, and how a run on one case can end."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


@dataclass(frozen=True)
class Function:
    """`verify` in a Python file of `folder`: imported once, and called in a fork for each case."""

    folder: Path
    file: str
    name: str
    """What its owner calls the file."""


@dataclass(frozen=True)
class Command:
    """Started in `folder` for each case. With no `{path}` among its words, it reads the case as its input."""

    folder: Path
    argv: tuple[str, ...]

    @property
    def takes_path(self) -> bool:
        return any("{path}" in word for word in self.argv)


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


def fill(argv: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """Replaces each `{name}` that has a value. Other braces stay, and values are not searched in turn."""
    return [re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), word) for word in argv]

"""What can be run, and the result of running it on one case."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from scoring.core.display import storable

PACKAGES = ".packages"
"""The folder of a program from which Python imports, and whose `bin` is searched for commands."""

CaseFiles = bytes | Mapping[str, bytes]
"""One file's content, or a folder's files by path. A path that ends in / is an empty folder."""

Facts = Mapping[str, str | None]
"""What a program is told beside a case."""


@dataclass(frozen=True)
class Function:
    """A Python function among the files of `folder`: imported once, and called in a fork for each case."""

    folder: Path
    file: str
    """A path that ends in .py, or else a module's name."""
    name: str
    """What its owner calls the file."""
    attribute: str = "verify"
    persistent: bool = field(default=False, kw_only=True)
    """Whether one process takes case after case, with no fork."""
    reserves_freely: bool = field(default=False, kw_only=True)
    """Whether memory counts toward the limit only once it is used, and not when it is asked for."""


@dataclass(frozen=True)
class Command:
    """Started in `folder` for each case. With no `{path}` among its words, it reads the case as its input."""

    folder: Path
    argv: tuple[str, ...]
    persistent: bool = field(default=False, kw_only=True)
    """Whether it is started once instead, reads a line of JSON for each case, and answers with one."""
    one_case_each: bool = field(default=False, kw_only=True)
    """Whether a persistent command is started afresh for each case all the same."""
    reserves_freely: bool = field(default=False, kw_only=True)

    @property
    def takes_path(self) -> bool:
        return any("{path}" in word for word in self.argv)


class Build(Command):
    """A command that may change its folder."""


Program = Function | Command


class Failure(Enum):
    """Why a program neither exited nor returned by itself."""

    TIME_LIMIT = auto()
    MEMORY_LIMIT = auto()
    OUTPUT_LIMIT = auto()
    SIGNAL = auto()
    EXCEPTION = auto()
    NO_RETURN = auto()
    """A function or a persistent command ended its process instead of answering."""
    BAD_ANSWER = auto()
    """A persistent command wrote a line that is not an answer."""
    NOT_FLUSHED = auto()
    """A persistent command answers only once its input has ended."""
    SANDBOX_LOST = auto()
    """The process that runs the program ended, or broke the protocol."""


class Execution(NamedTuple):
    """What a program did on one case. Exactly one of `exit_code`, `returned` and `failure` is set."""

    cause: str
    """Completes "The program ...", with its exit code, its signal or the limit that it passed."""
    exit_code: int | None = None
    returned: bool | None = None
    """The truth of the verdict that a function returned, or a persistent command's `accept`."""
    returned_type: str = ""
    """The start of the name of that value's type, as the program's process reports it."""
    failure: Failure | None = None
    stdout: bytes = b""
    """Whole, unless the program passed the output limit, which counts both streams together."""
    stderr: bytes = b""
    seconds: float = 0
    """By the wall clock."""
    thread_may_have_overflowed: bool = False
    """A command that had threads or children ended in a segmentation fault."""

    def excerpt(self, most: int) -> str:
        """The start of standard output and then of standard error, from at most `most` bytes in all."""
        stdout = self.stdout[: max(most // 2, most - len(self.stderr))]
        return storable(stdout + self.stderr[: most - len(stdout)])


def fill(argv: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """Replaces each `{name}` that has a value. Other braces stay, and values are not searched in turn."""
    return [re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), word) for word in argv]

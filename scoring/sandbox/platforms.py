"""Says what a program will find on this machine, by asking from inside a sandbox."""

import platform
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from scoring.errors import InputError, ServerError
from scoring.limits import KB, Limits
from scoring.sandbox.probe import isolation_problem
from scoring.sandbox.programs import Command
from scoring.sandbox.session import Sandbox

_QUESTIONS = {
    "Python": "python3 --version",
    "gcc": "gcc -dumpfullversion",
    "g++": "g++ -dumpfullversion",
    "clang": "clang -dumpversion",
    "make": "make --version",
    "Go": "go version",
    "rustc": "rustc --version",
    "cargo": "cargo --version",
    "Node.js": "node --version",
    "Java": "java --version 2>/dev/null",
    "Perl": "perl -e 'print $^V'",
    "Ruby": "ruby --version",
}


def describe_platform() -> str:
    """One line: the system, the processor, and the runtimes that a program can use, with their versions."""
    runtimes = []
    # A sandbox that does not start is reported elsewhere, with its cause.
    with suppress(InputError, ServerError):
        runtimes = list(_runtimes())
    return f"{_system()} on {platform.machine()}" + (f", with {', '.join(runtimes)}" if runtimes else "")


def _system() -> str:
    if release := platform.mac_ver()[0]:
        return f"macOS {release}"
    name = platform.system()
    with suppress(OSError):
        name = platform.freedesktop_os_release()["PRETTY_NAME"]
    return ", ".join(filter(None, [name, " ".join(platform.libc_ver()).strip()]))


def _runtimes() -> Iterator[str]:
    isolated = isolation_problem() is None
    with TemporaryDirectory(prefix="minrank-") as name:
        Path(name).chmod(0o755)
        shell = Command(Path(name), ("sh", "{path}"))
        with Sandbox(shell, Limits(program_seconds=10), isolated=isolated) as sandbox:
            for runtime, question in _QUESTIONS.items():
                execution = sandbox.run("question", question.encode(), {})
                version = re.search(r"\d+(\.\d+)+", execution.excerpt(KB))
                if execution.exit_code == 0 and version:
                    yield f"{runtime} {version[0]}"

"""Finds out whether isolation works here, and which runtimes a program has, by running test programs."""

import platform
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scoring.errors import InputError, ServerError
from scoring.limits import KB, Limits
from scoring.sandbox.programs import Command
from scoring.sandbox.runner import Sandbox
from scoring.scratch import scratch_folder

_APPARMOR_SETTING = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_VERSION_COMMANDS = {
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


def isolation_problem() -> str | None:
    """Why programs cannot be isolated here, or None if they can."""
    if sys.platform != "linux":
        return "bubblewrap only runs on Linux"
    with scratch_folder() as folder:
        script = folder / "check"
        script.write_text('#!/bin/sh\ncat "$1"\n')
        for path in (script, script.parent):
            path.chmod(0o755)
        try:
            with Sandbox(Command(folder, ("./check", "{path}")), Limits(), isolated=True) as sandbox:
                execution = sandbox.run("case", b"seen", {})
        except (InputError, ServerError, OSError) as error:
            return str(error)
    if (execution.exit_code, execution.stdout) != (0, b"seen"):
        return f"a test program in the sandbox {execution.cause} ({execution.excerpt(KB).strip()})"
    return None


def isolation_advice() -> str:
    """What to do about an `isolation_problem`."""
    with suppress(OSError):
        if _APPARMOR_SETTING.read_text().strip() == "1":
            return (
                "AppArmor restricts user namespaces on this machine, as on Ubuntu 24.04. Install bubblewrap "
                "and give it an AppArmor profile (docs/security.md), or lift the restriction for all "
                "programs until the next boot: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
            )
    return "Isolation needs Linux with user namespaces, bubblewrap 0.8 or later and libseccomp."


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
    with scratch_folder() as folder:
        folder.chmod(0o755)
        shell = Command(folder, ("sh", "{path}"))
        with Sandbox(shell, Limits(program_seconds=10), isolated=isolated) as sandbox:
            for runtime, command in _VERSION_COMMANDS.items():
                execution = sandbox.run("command", command.encode(), {})
                version = re.search(r"\d+(\.\d+)+", execution.excerpt(KB))
                if execution.exit_code == 0 and version:
                    yield f"{runtime} {version[0]}"

"""Finds out whether isolation works here, and which runtimes a program has, by running test programs."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scoring.core.errors import InputError, NoSandboxError, ServerError
from scoring.core.limits import KB, Limits
from scoring.core.scratch import scratch_folder
from scoring.sandbox.programs import Command
from scoring.sandbox.runner import Sandbox

_APPARMOR_SETTING = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))
_INSTALLS = (
    "apt-get install bubblewrap libseccomp2",
    "dnf install bubblewrap libseccomp",
    "zypper install bubblewrap libseccomp2",
    "pacman -S bubblewrap libseccomp",
    "apk add bubblewrap libseccomp",
)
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
    "javac": "javac -J-XX:TieredStopAtLevel=1 --version 2>/dev/null",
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


def isolation_advice(problem: str = "") -> str:
    """What to do on this machine about an `isolation_problem`."""
    if sys.platform == "darwin":
        return "On macOS, run minrank in a Linux virtual machine, such as Lima's or OrbStack's."
    if sys.platform in ("win32", "cygwin") or platform.release().endswith("-Microsoft"):  # That is WSL 1.
        return "On Windows, run minrank in WSL 2: wsl --install, or wsl --set-version DISTRIBUTION 2"
    if sys.platform != "linux":
        return "Run minrank in a Linux virtual machine."
    if "MINRANK_TOOLCHAINS" in problem:
        return "Correct that variable."
    steps = []
    if not shutil.which("bwrap") or "libseccomp" in problem:
        install = next((line for line in _INSTALLS if shutil.which(line.split()[0])), _INSTALLS[0])
        steps.append(f"Install bubblewrap and libseccomp: {'sudo ' if os.geteuid() else ''}{install}")
    if any(path.exists() for path in _CONTAINER_MARKS) or "KUBERNETES_SERVICE_HOST" in os.environ:
        options = " ".join(
            f"--security-opt {name}=unconfined" for name in ("seccomp", "apparmor", "systempaths")
        )
        steps.append(f"Start this container with {options}")
    with suppress(OSError):
        if _APPARMOR_SETTING.read_text().strip() == "1":
            steps.append(
                "Give bubblewrap an AppArmor profile (docs/reference/security.md), or lift AppArmor's "
                "restriction until the next boot: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
            )
    return ". ".join(steps) or "Isolation needs user namespaces, bubblewrap 0.8 or later and libseccomp."


def no_sandbox(problem: str) -> NoSandboxError:
    """A command's refusal to run a program."""
    return NoSandboxError(
        f"No program was run, since there is no sandbox: {problem}. {isolation_advice(problem)}\n"
        "Or add --no-sandbox, for programs that you trust to read and change all your files."
    )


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

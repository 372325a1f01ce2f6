"""What stands between the fork server and the machine. This file has the form that isolates nothing."""

import marshal
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from scoring.limits import MB, Limits
from scoring.sandbox.programs import PACKAGES
from scoring.sandbox.toolchains import find_toolchains

# The interpreter behind any virtual environment, so that a program cannot import the site's packages.
PYTHON = Path(getattr(sys, "_base_executable", sys.executable)).resolve()


class Walls:
    """A process group, a clean environment and the limits that the system offers, on portable calls only."""

    isolated = False

    def __init__(
        self, work: Path, program: Path, limits: Limits, fixtures: Path | None, *, building: bool
    ) -> None:
        """`work` is an empty folder for this sandbox alone."""
        self.building = building
        self.toolchains = find_toolchains()
        self.limits = limits
        self.program = program
        self.fixtures = fixtures
        self.runner, self.cases, self._scratch = work / "runner", work / "case", work / "tmp"
        for folder in (self.runner, self.runner / "bin", self.cases, self._scratch):
            folder.mkdir()
            folder.chmod(0o755)
        shutil.copyfile(Path(__file__).with_name("server.py"), self.runner / "server.py")
        (self.runner / "server.py").chmod(0o644)
        for name in ("python", "python3"):
            (self.runner / "bin" / name).symlink_to(self.inside(PYTHON))
        self._process: subprocess.Popen[bytes] | None = None
        self._held: list[int] = []

    def inside(self, path: Path) -> str:
        """What the program calls one of the host's paths."""
        return str(path)

    def launch(self, function: str | None, control: int, output: int) -> None:
        """Starts the fork server, which imports `function`, given as "file:name", if there is one."""
        lifeline, held = os.pipe()
        self._held.append(held)
        try:
            argv = self._server(function, lifeline=lifeline)
            environment = self._environment(os.environ.get("PATH", os.defpath), str(self._scratch))
            self._spawn(argv, control, output, cwd=self.program, env=environment, pass_fds=[lifeline])
        finally:
            os.close(lifeline)

    def started(self) -> None:
        """Called once the server has said that it is running."""

    def processes(self) -> list[Path]:
        """The folder in /proc of each of the sandbox's processes, on a system that has such folders."""
        found = []
        if self._process and sys.platform == "linux":
            for number in numbered("/proc"):
                with suppress(OSError):
                    if os.getsid(int(number)) == self._process.pid:
                        found.append(Path("/proc", number))
        return found

    def over_memory(self) -> bool:
        """Whether the program's processes together use more than they may, where that can be known."""
        return False

    def clean(self) -> bool:
        """Whether the last case left nothing that the next could notice, once it has been taken away."""
        return is_untouched(self._scratch) and is_untouched(self.cases)

    def stop(self) -> None:
        if self._process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        while self._held:
            os.close(self._held.pop())

    def _rlimits(self) -> dict[str, int]:
        # RLIMIT_DATA, unlike RLIMIT_AS, lets a runtime reserve address space that it does not use.
        return {
            "RLIMIT_DATA": self.limits.program_memory_mb * MB,
            "RLIMIT_FSIZE": self.limits.program_scratch_mb * MB,
            "RLIMIT_NOFILE": 1024,
            "RLIMIT_CORE": 0,
        }

    def _server(self, function: str | None, **config: Any) -> list[str]:
        config |= {"function": function, "isolated": self.isolated, "limits": self._rlimits()}
        config["packages"] = self._packages()
        script = f"{self.inside(self.runner)}/server.py"
        return [self.inside(PYTHON), "-P", script, marshal.dumps(config).hex()]

    def _packages(self) -> str | None:
        return f"{self.inside(self.program)}/{PACKAGES}" if (self.program / PACKAGES).is_dir() else None

    def _environment(self, path: str, scratch: str) -> Mapping[str, str]:
        first = [f"{folder}/bin" for folder in (self.inside(self.runner), self._packages()) if folder]
        first += [self.inside(each) + ("/bin" if (each / "bin").is_dir() else "") for each in self.toolchains]
        return {
            "PATH": ":".join([*first, path, self.inside(self.program)]),
            "HOME": scratch,
            "TMPDIR": scratch,
            "USER": "nobody",
            "LANG": "C.UTF-8",
            "PYTHONUTF8": "1",
            "PYTHONUNBUFFERED": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": "0",
            "OPENBLAS_NUM_THREADS": "1",
            # Java would size its heap by the machine's memory, and leave a folder in /tmp after each case.
            "JAVA_TOOL_OPTIONS": f"-XX:MaxRAM={self.limits.program_memory_mb}m -XX:-UsePerfData",
        }

    def _spawn(self, argv: Sequence[str], control: int, output: int, **options: Any) -> None:
        self._process = subprocess.Popen(
            argv, stdin=control, stdout=output, stderr=output, start_new_session=True, **options
        )


def numbered(proc: str | int) -> set[str]:
    """The ids of the processes in a /proc, which is given by its path or a descriptor."""
    try:
        return set(filter(str.isdigit, os.listdir(proc)))  # noqa: PTH208 (a Path cannot be a descriptor)
    except OSError:
        return set()


def is_untouched(folder: Path) -> bool:
    try:
        return folder.stat().st_mode & 0o777 == 0o755 and not any(folder.iterdir())
    except OSError:
        return False

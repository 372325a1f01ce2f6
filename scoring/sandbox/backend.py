"""A sandbox's files, environment and processes. The backend in this file isolates nothing."""

import marshal
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from scoring.core.limits import MB, MOST_MEMORY_MB, Limits
from scoring.sandbox.leaks import OPEN_FILES, Holding, read_holdings
from scoring.sandbox.programs import PACKAGES, CaseFiles, Function, Program
from scoring.sandbox.toolchains import PYTHON, PYTHON_NAMES, bin_folder, find_toolchains, system_path

_FIXED_TIMES = (946_684_800, 946_684_800)


class Backend:
    """A process group, a clean environment and resource limits, by portable calls only."""

    isolated = False

    def __init__(self, work: Path, program: Program, limits: Limits, fixtures: Path | None) -> None:
        """`work` is an empty folder for this sandbox alone."""
        self.toolchains = find_toolchains()
        self.limits = limits
        self.program = program
        self.fixtures = fixtures
        self.runner, self.cases, self._scratch = work / "runner", work / "case", work / "tmp"
        self._within, self._numbers = "/0" if program.persistent else "", count(1)
        own = Path(f"{self.cases}{self._within}")
        for folder in (self.runner, self.runner / "bin", self.cases, own, self._scratch):
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755)
        shutil.copyfile(Path(__file__).with_name("server.py"), self.runner / "server.py")
        (self.runner / "server.py").chmod(0o644)
        for name in PYTHON_NAMES:
            (self.runner / "bin" / name).symlink_to(self.inside(PYTHON))
        self._cases_inside = self.inside(self.cases)
        self._process: subprocess.Popen[bytes] | None = None
        self._held: list[int] = []

    def inside(self, path: Path) -> str:
        """The path at which the program sees one of the host's paths."""
        return str(path)

    def launch(self, control: int, stdout: int, stderr: int) -> None:
        """Starts the server, with the given descriptors as its standard streams."""
        # The server's process group ends when this pipe closes, so it cannot outlive the host.
        host_alive, held = os.pipe()
        self._held.append(held)
        try:
            argv = self._server(host_alive=host_alive)
            environment = self._environment(str(self._scratch))
            streams = (control, stdout, stderr)
            self._spawn(argv, streams, cwd=self.program.folder, env=environment, pass_fds=[host_alive])
        finally:
            os.close(host_alive)

    def started(self) -> None:
        """Called once the server has said that it is running."""

    def add_case(self, name: str, content: CaseFiles) -> str:
        """Writes a case, and returns its path as the program sees it."""
        if self.program.persistent:
            # It may cache what it reads by path, as Node's `require` does, so no path comes twice.
            last, self._within = self._within, f"/{next(self._numbers)}"
            os.rename(f"{self.cases}{last}", f"{self.cases}{self._within}")  # noqa: PTH104 (Path is slow)
        write_case(f"{self.cases}{self._within}", name, content)
        return f"{self._cases_inside}{self._within}/{name}"

    def remove_case(self, name: str, content: CaseFiles) -> bool:
        """Returns False if the case could not be removed."""
        try:
            (os.unlink if isinstance(content, bytes) else shutil.rmtree)(f"{self.cases}{self._within}/{name}")
        except OSError:
            return False
        return True

    def processes(self) -> list[Path]:
        """The folder in /proc of each of the sandbox's processes, on a system that has such folders."""
        found = []
        if self._process and sys.platform == "linux":
            for number in process_ids("/proc"):
                with suppress(OSError):
                    if os.getsid(int(number)) == self._process.pid:
                        found.append(Path("/proc", number))
        return found

    def over_memory(self) -> bool:
        """Whether the program uses more than it may, where that can be known. Only this counts a stack."""
        return max(self._resident().values(), default=0) > self.limits.program_memory_mb * MB

    def is_reusable(self) -> bool:
        """Whether the last case left nothing that the next could notice. A persistent program may."""
        cases = Path(f"{self.cases}{self._within}")
        return (self.program.persistent or is_untouched(self._scratch)) and is_untouched(cases)

    def holdings(self) -> list[Holding]:
        """What a program holds of each thing that is limited."""
        return read_holdings(self.processes(), self.limits)

    def _resident(self) -> dict[str, int]:
        """Each process's bytes in memory, by its id."""
        pages = {}
        for process in self.processes():
            with suppress(OSError, IndexError):
                pages[process.name] = int((process / "statm").read_bytes().split()[1])
        return {number: size * os.sysconf("SC_PAGE_SIZE") for number, size in pages.items()}

    def stop(self) -> None:
        self._kill()
        while self._held:
            os.close(self._held.pop())

    def _kill(self) -> None:
        if self._process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def _rlimits(self) -> dict[str, int]:
        # RLIMIT_DATA, unlike RLIMIT_AS, lets a runtime reserve address space that it does not use.
        data = MOST_MEMORY_MB if self.program.reserves_freely else self.limits.program_memory_mb
        return {
            "RLIMIT_DATA": data * MB,
            "RLIMIT_FSIZE": self.limits.program_scratch_mb * MB,
            "RLIMIT_NOFILE": OPEN_FILES,
            "RLIMIT_CORE": 0,
        }

    def _server(self, **config: Any) -> list[str]:
        program = self.program
        config |= {
            "function": (program.file, program.attribute) if isinstance(program, Function) else None,
            "persistent": program.persistent,
            "isolated": self.isolated,
            "limits": self._rlimits(),
            "packages": self._packages(),
        }
        script = f"{self.inside(self.runner)}/server.py"
        return [self.inside(PYTHON), "-P", script, marshal.dumps(config).hex()]

    def _packages(self) -> str | None:
        folder = self.program.folder
        return f"{self.inside(folder)}/{PACKAGES}" if (folder / PACKAGES).is_dir() else None

    def _environment(self, scratch: str) -> Mapping[str, str]:
        first = [f"{folder}/bin" for folder in (self.inside(self.runner), self._packages()) if folder]
        first += [str(self.inside(each) / bin_folder(each).relative_to(each)) for each in self.toolchains]
        return {
            "PATH": ":".join([*first, system_path(isolated=self.isolated), self.inside(self.program.folder)]),
            "HOME": scratch,
            "TMPDIR": scratch,
            "USER": "nobody",
            "LANG": "C.UTF-8",
            "PYTHONUTF8": "1",
            "PYTHONUNBUFFERED": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": "0",
            "OPENBLAS_NUM_THREADS": "1",
            **_heap_settings(self.limits.program_memory_mb),
        }

    def _spawn(self, argv: Sequence[str], streams: tuple[int, int, int], **options: Any) -> None:
        stdin, stdout, stderr = streams
        self._process = subprocess.Popen(
            argv, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True, **options
        )


def _heap_settings(megabytes: int) -> dict[str, str]:
    """For the runtimes that would size their heaps by the machine's memory."""
    # Each needs some memory beside its heap, and Java the most.
    heap = max((megabytes - 96) * 7 // 8, megabytes // 2, 1)
    java_percent = max(75 * (megabytes - 160) // megabytes, 50)
    java = f"-XX:MaxRAM={megabytes}m -XX:MaxRAMPercentage={java_percent}"
    return {
        # Java would also leave a folder in /tmp after each case, and .NET its sockets.
        "JAVA_TOOL_OPTIONS": f"{java} -XX:-UsePerfData",
        "NODE_OPTIONS": f"--max-old-space-size={heap}",
        "GOMEMLIMIT": f"{heap}MiB",
        "DOTNET_GCHeapHardLimit": f"{heap * MB:x}",
        "DOTNET_EnableDiagnostics": "0",
    }


def process_ids(proc: str | int) -> set[str]:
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


def write_case(folder: Path | str, name: str, content: CaseFiles) -> None:
    """Writes a case, with modes and times that say nothing about it."""
    if isinstance(content, bytes):
        _write(f"{folder}/{name}", content)
    else:
        # With the slash that ends its name, a folder is its own last parent.
        paths = [f"{name}/", *(f"{name}/{inner}" for inner in content)]
        folders = sorted({path[:at] for path in paths for at, letter in enumerate(path) if letter == "/"})
        for path in folders:
            Path(folder, path).mkdir()
            Path(folder, path).chmod(0o755)
        for inner in sorted(content):
            if not inner.endswith("/"):
                _write(f"{folder}/{name}/{inner}", content[inner])
        for path in folders:
            os.utime(Path(folder, path), _FIXED_TIMES)
    os.utime(folder, _FIXED_TIMES)


def _write(path: str, content: bytes) -> None:
    """Without pathlib or a file object, which would double what a small case costs."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL)
    try:
        rest = memoryview(content)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
        os.fchmod(descriptor, 0o444)
        os.utime(descriptor, _FIXED_TIMES)
    finally:
        os.close(descriptor)

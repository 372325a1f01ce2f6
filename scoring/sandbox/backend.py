"""A sandbox's files, environment and processes. The backend in this file isolates nothing."""

import marshal
import operator
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from importlib.util import MAGIC_NUMBER
from itertools import count
from pathlib import Path

from scoring.core.limits import KB, MB, MOST_MEMORY_MB, Limits
from scoring.sandbox.launcher import Process, end, launch, tethered
from scoring.sandbox.metering import numbered, read_holdings, read_memory
from scoring.sandbox.programs import PACKAGES, CaseFiles, Function, Program
from scoring.sandbox.toolchains import PYTHON, PYTHON_NAMES, bin_folder, find_toolchains, system_path

_FIXED_TIMES = (946_684_800, 946_684_800)
_OPEN_FILES = 1024
_LEAK_SHARE = 1 / 16
"""How much a persistent program may leak, of the room that it had left after its first case."""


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
        _write(f"{self.runner}/server.pyc", _compiled_server())
        for name in PYTHON_NAMES:
            (self.runner / "bin" / name).symlink_to(self.inside(PYTHON))
        self._cases_inside = self.inside(self.cases)
        self._process: Process | None = None
        self._held = ExitStack()
        self._most_holdings: list[float] = []

    def inside(self, path: Path) -> str:
        """The path at which the program sees one of the host's paths."""
        return str(path)

    def start(self, streams: Sequence[int]) -> None:
        """Starts the server, with the given descriptors as its standard streams."""
        environment = self._environment(str(self._scratch))
        self._process = launch(self._server(), streams, cwd=self.program.folder, env=environment)
        self._held.enter_context(tethered(self._process))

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

    def processes(self) -> list[str]:
        """The folder in /proc of each of the sandbox's processes, on a system that has such folders."""
        found = []
        for number in numbered("/proc"):
            with suppress(OSError):
                if self._process and os.getsid(int(number)) == self._process.pid:
                    found.append(f"/proc/{number}")
        return found

    def over_memory(self) -> bool:
        """Whether the program uses more than it may, where that can be known. Only this counts a stack."""
        return any(read_memory(each)[0] > self.limits.program_memory_mb * MB for each in self.processes())

    def is_reusable(self) -> bool:
        """Whether the last case left nothing that the next could notice. A persistent program may."""
        if not is_untouched(Path(f"{self.cases}{self._within}")):
            return False
        return (
            not self._has_leaked(read_holdings(self.processes()))
            if self.program.persistent
            else is_untouched(self._scratch)
        )

    def _has_leaked(self, of_processes: list[int], file_systems: Sequence[os.statvfs_result] = ()) -> bool:
        """Whether a persistent program has kept enough to fail a case that a new process would pass.

        It may catch the error and just reject the case, so it is restarted long before it meets a limit.
        """
        holdings = of_processes + [each.f_blocks - each.f_bfree for each in file_systems]
        if not self._most_holdings:
            memory = self.limits.program_memory_mb * MB
            limits = [memory, self.limits.program_processes, memory, _OPEN_FILES]
            limits += [each.f_blocks for each in file_systems]
            self._most_holdings = [
                used + _LEAK_SHARE * (limit - used) for used, limit in zip(holdings, limits, strict=True)
            ]
        return any(map(operator.gt, holdings, self._most_holdings))

    def stop(self) -> None:
        with self._held:
            if self._process:
                end(self._process)

    def _rlimits(self) -> dict[str, int]:
        # RLIMIT_DATA, unlike RLIMIT_AS, lets a runtime reserve address space that it does not use.
        data = MOST_MEMORY_MB if self.program.reserves_freely else self.limits.program_memory_mb
        return {
            "RLIMIT_DATA": data * MB,
            "RLIMIT_FSIZE": self.limits.program_scratch_mb * MB,
            "RLIMIT_NOFILE": _OPEN_FILES,
            "RLIMIT_CORE": 0,
        }

    def _server(self) -> list[str]:
        program = self.program
        watches_peak = program.reserves_freely and sys.platform == "linux"
        config = {
            "function": (program.file, program.attribute) if isinstance(program, Function) else None,
            "persistent": program.persistent,
            "isolated": self.isolated,
            "limits": self._rlimits(),
            "most_resident_kb": self.limits.program_memory_mb * KB if watches_peak else 0,
            "packages": self._packages(),
        }
        script = f"{self.inside(self.runner)}/server.pyc"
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


@cache
def _compiled_server() -> bytes:
    """So that no sandbox has to compile it. Of a script's header, Python reads only the first number."""
    code = compile(Path(__file__).with_name("server.py").read_bytes(), "<server>", "exec", optimize=0)
    return MAGIC_NUMBER + bytes(12) + marshal.dumps(code)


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


def is_untouched(folder: Path | str) -> bool:
    try:
        return os.stat(folder).st_mode & 0o777 == 0o755 and not os.listdir(folder)  # noqa: PTH116, PTH208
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

"""Isolation on Linux: namespaces through bubblewrap, a system-call filter and a watch on memory."""

import json
import os
import select
import shutil
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from scoring.errors import ServerError
from scoring.limits import KB, MB
from scoring.sandbox.seccomp import compiled_filter
from scoring.sandbox.walls import PYTHON, Walls, is_untouched, numbered

_BASE = Path(sys.base_prefix).resolve()
_SYSTEM = ("bin", "lib", "lib64")
_SHARED = ("/usr/include", "/usr/libexec", "/usr/share", "/etc/alternatives", "/etc/ld.so.cache")
_OWN = {"case", "dev", "fixtures", "proc", "program", "py", "runner", "source", "tmp", "toolchains"}
SOURCE = "/source"
"""Where a build finds the program's files, since its own folder starts empty."""
_NOBODY = "65534"
_SERVER = "2"
_INIT_AND_SERVER = {"1", _SERVER}

# The limit on processes does not bind root, so root drops to nobody first. Nobody may be unable to reach a
# folder that is to be bound, so each is first mounted under the stage, in a mount namespace of its own.
_STAGE = """
mount -t tmpfs -o mode=755 stage "$0"; i=0
while [ "$1" != -- ]; do mkdir "$0/$i"; mount --bind "$1" "$0/$i"; i=$((i+1)); shift; done
shift; exec "$@"
"""


class Bubblewrap(Walls):
    isolated = True
    _init: int | None = None
    _proc: int | None = None

    def inside(self, path: Path) -> str:
        if path == PYTHON:
            return f"/py/bin/{PYTHON.name}"
        if path == self.fixtures:
            return "/fixtures"
        if path in self.toolchains:
            # Many toolchains know their own path, so it is kept unless the sandbox has another use for it.
            return f"/toolchains/{self.toolchains.index(path)}" if path.parts[1] in _OWN else str(path)
        return {self.program: "/program", self.runner: "/runner", self.cases: "/case"}[path]

    def launch(self, function: str | None, control: int, output: int) -> None:
        binds = {"/py/bin": PYTHON.parent}
        binds |= {f"/py/{name}": _BASE / name for name in ("lib", "lib64") if (_BASE / name).is_dir()}
        binds |= {self.inside(path): path for path in (self.program, self.runner, self.cases)}
        binds |= {self.inside(path): path for path in self.toolchains}
        if self.fixtures:
            binds[self.inside(self.fixtures)] = self.fixtures
        if self.building:
            binds[SOURCE] = binds.pop(self.inside(self.program))
        argv = [_tool("bwrap")]
        if os.geteuid() == 0:
            # Any folder that anyone can reach and that holds nothing to be bound will do as the stage.
            stage = Path("/sys")
            staging = [_tool("unshare"), "--mount", _tool("sh"), "-ec", _STAGE, str(stage)]
            dropping = [_tool("setpriv"), "--reuid", _NOBODY, "--regid", _NOBODY, "--clear-groups"]
            argv = [*staging, *map(str, binds.values()), "--", *dropping, *argv]
            binds = {target: stage / str(number) for number, target in enumerate(binds)}
        with ExitStack() as passed:
            self._status, status = os.pipe()
            self._held.append(self._status)
            passed.callback(os.close, status)
            rules = _in_memory(compiled_filter(), passed)
            options = [*self._options(binds), "--json-status-fd", str(status), "--seccomp", str(rules)]
            # The program can read bubblewrap's command line, so the host's paths go by descriptor.
            hidden = _in_memory(b"".join(os.fsencode(option) + b"\0" for option in options), passed)
            argv += ["--args", str(hidden), *self._server(function)]
            self._spawn(
                argv, control, output, cwd="/", env={"PATH": os.defpath}, pass_fds=[status, rules, hidden]
            )

    def started(self) -> None:
        init = json.loads(os.read(self._status, 4096).splitlines()[0])["child-pid"]
        self._root = Path(f"/proc/{init}/root")
        self._tmp = self._root / "tmp"
        try:
            self._init = os.pidfd_open(init)
            self._held.append(self._init)
            self._proc = os.open(self._root / "proc", os.O_RDONLY)
            self._held.append(self._proc)
        except (FileNotFoundError, ProcessLookupError):
            return  # The program has ended it already, which the caller is about to find.
        except OSError as error:
            raise ServerError(f"the sandbox's processes cannot be watched ({error})") from None

    def processes(self) -> list[Path]:
        return [self._root / "proc" / number for number in self._numbers()]

    def over_memory(self) -> bool:
        pages: dict[str, int] = {}
        inodes = 0
        with suppress(OSError):
            for writable in self._writable():
                scratch = os.statvfs(f"{self._root}{writable}")
                inodes += scratch.f_files - scratch.f_ffree
        for process in self.processes():
            with suppress(OSError, IndexError):
                pages[process.name] = int((process / "statm").read_bytes().split()[1])
        # A case's process shares the server's pages, which are not to be counted twice.
        resident = max(pages.pop(_SERVER, 0), sum(pages.values())) * os.sysconf("SC_PAGE_SIZE")
        # Empty files take no scratch space, but the kernel keeps about a kilobyte for each.
        return resident + inodes * KB > self.limits.program_memory_mb * MB

    def clean(self) -> bool:
        return self._numbers() == _INIT_AND_SERVER and is_untouched(self._tmp)

    def stop(self) -> None:
        # Every other process in the sandbox is gone by the time that its init is.
        init = os.dup(self._init) if self._init is not None else None
        super().stop()
        if init is not None:
            waiting = select.poll()
            waiting.register(init)
            waiting.poll(10_000)
            os.close(init)

    def _writable(self) -> list[str]:
        return ["/tmp", self.inside(self.program)] if self.building else ["/tmp"]

    def _numbers(self) -> set[str]:
        return set() if self._proc is None else numbered(self._proc)

    def _rlimits(self) -> dict[str, int]:
        return super()._rlimits() | {"RLIMIT_NPROC": self.limits.program_processes + len(_INIT_AND_SERVER)}

    def _options(self, binds: dict[str, Path]) -> list[str]:
        # Without --new-session, so that ending the process group reaches init, which takes the rest with it.
        options = ["--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent"]
        options += ["--hostname", "sandbox", "--dir", "/usr"]
        for name in _SYSTEM:
            options += ["--ro-bind-try", f"/usr/{name}", f"/usr/{name}"]
            if Path("/", name).is_symlink():
                options += ["--symlink", f"usr/{name}", f"/{name}"]
            else:
                options += ["--ro-bind-try", f"/{name}", f"/{name}"]
        # Debian keeps part of each Java runtime in /etc.
        for path in (*_SHARED, *map(str, Path("/etc").glob("java*"))):
            options += ["--ro-bind-try", path, path]
        for target, source in binds.items():
            options += ["--ro-bind", str(source), target]
        for target, source in (("/py", _BASE), ("/usr", Path("/usr"))):
            for packages in source.glob("lib*/python3*/*-packages"):
                if packages.relative_to(source).parts[0] in _SYSTEM and not packages.is_symlink():
                    hidden = f"{target}/{packages.relative_to(source)}"
                    options += ["--tmpfs", hidden, "--remount-ro", hidden]
        options += ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev", "--remount-ro", "/dev"]
        for writable in self._writable():
            options += ["--size", str(self.limits.program_scratch_mb * MB), "--tmpfs", writable]
        options += ["--remount-ro", "/", "--chdir", self.inside(self.program), "--clearenv"]
        environment = {**self._environment("/usr/bin:/bin", "/tmp"), "LD_LIBRARY_PATH": "/py/lib"}
        for name, value in environment.items():
            options += ["--setenv", name, value]
        return options


def _tool(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise ServerError(f"{'bubblewrap' if name == 'bwrap' else name} is not installed")


def _in_memory(content: bytes, passed: ExitStack) -> int:
    descriptor = os.memfd_create("minrank")
    passed.callback(os.close, descriptor)
    os.write(descriptor, content)
    os.lseek(descriptor, 0, os.SEEK_SET)
    return descriptor

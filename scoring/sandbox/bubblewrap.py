"""Isolation on Linux: namespaces through bubblewrap, a system-call filter and a check on total memory."""

import errno
import json
import os
import shutil
import socket
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from scoring.core.errors import ServerError
from scoring.core.limits import KB, MB
from scoring.sandbox.backend import Backend, is_untouched
from scoring.sandbox.launcher import launch
from scoring.sandbox.metering import numbered, read_holdings, read_memory
from scoring.sandbox.programs import Build
from scoring.sandbox.toolchains import PYTHON, secret_folders

_BASE = Path(sys.base_prefix).resolve()
_SYSTEM = ("bin", "lib", "lib64")
_SHARED = ("/usr/include", "/usr/libexec", "/usr/share", "/etc/alternatives", "/etc/ld.so.cache")
_OWN = {"case", "dev", "fixtures", "proc", "program", "py", "runner", "source", "tmp", "toolchains"}
SOURCE = "/source"
"""Where a build finds the program's files, since its own folder starts empty."""
_NOBODY = "65534"
_ACCOUNTS = {
    "passwd": f"nobody:x:{_NOBODY}:{_NOBODY}:nobody:/tmp:/bin/sh\n",
    "group": f"nobody:x:{_NOBODY}:\n",
}
_SHARED_MEMORY_MB = 64
_INIT, _SERVER = "1", "2"
_INIT_AND_SERVER = {_INIT, _SERVER}
_STOP_SECONDS = 10
_FIRST_PROCESS_ENTRY = 256
"""Where Linux starts to list processes in /proc. Reading what comes before would slow every case."""

_DENIED_CALLS = (
    *("ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd"),
    *("mount", "umount2", "pivot_root", "unshare", "setns"),
    *("bpf", "perf_event_open", "userfaultfd", "io_uring_setup", "keyctl", "add_key", "request_key"),
    # These hold memory that no limit would count, or that would outlast a case.
    *("memfd_create", "memfd_secret", "shmget", "msgget", "semget", "mq_open"),
)
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C

# The limit on processes does not apply to root, so root first becomes the user `nobody`. That user may be
# unable to reach the folders to be bound, so each is first mounted at a staging point, in a new namespace.
# Any folder that anyone can reach and that holds nothing to be bound will do as the stage.
_STAGE = Path("/sys")
_MOUNT_THEN_RUN = 'mount --no-mtab --all --fstab "$0"; exec "$@"'


class Bubblewrap(Backend):
    isolated = True
    _proc: int | None = None
    """A descriptor of the sandbox's own /proc, once it has started."""
    _folders: Sequence[int] = ()
    """Those of the folders that the program can write to."""

    def inside(self, path: Path) -> str:
        if path == PYTHON:
            return f"/py/bin/{PYTHON.name}"
        if path == self.fixtures:
            return "/fixtures"
        if path in self.toolchains:
            # Many toolchains know their own path, so it is kept unless the sandbox has another use for it.
            return f"/toolchains/{self.toolchains.index(path)}" if path.parts[1] in _OWN else str(path)
        return {self.program.folder: "/program", self.runner: "/runner", self.cases: "/case"}[path]

    def start(self, streams: Sequence[int]) -> None:
        binds = {"/py/bin": PYTHON.parent}
        binds |= {f"/py/{name}": _BASE / name for name in ("lib", "lib64") if (_BASE / name).is_dir()}
        _check_secrets_are_outside([*binds.values(), *_SHARED, *(f"/usr/{name}" for name in _SYSTEM)])
        binds |= {self.inside(path): path for path in (self.program.folder, self.runner, self.cases)}
        binds |= {self.inside(path): path for path in self.toolchains}
        if self.fixtures:
            binds[self.inside(self.fixtures)] = self.fixtures
        if isinstance(self.program, Build):
            binds[SOURCE] = binds.pop(self.inside(self.program.folder))
        for name, content in _ACCOUNTS.items():
            (self.runner / name).write_text(content)
            (self.runner / name).chmod(0o644)
        argv = [_tool("bwrap")]
        if os.geteuid() == 0:
            staged = {target: _STAGE / str(number) for number, target in enumerate(binds)}
            table = self.runner.with_name("fstab")
            table.write_text(_mount_table({staged[target]: source for target, source in binds.items()}))
            staging = [_tool("unshare"), "--mount", _tool("sh"), "-ec", _MOUNT_THEN_RUN, str(table)]
            dropping = [_tool("setpriv"), "--reuid", _NOBODY, "--regid", _NOBODY, "--clear-groups"]
            argv, binds = [*staging, *dropping, *argv], staged
        with ExitStack() as passed:
            self._status, status = os.pipe()
            self._held.callback(os.close, self._status)
            passed.callback(os.close, status)
            rules = _unnamed_file(compiled_filter(), passed)
            options = [*self._options(binds), "--json-status-fd", str(status), "--seccomp", str(rules)]
            # The program can read bubblewrap's command line, so the host's paths go by descriptor.
            hidden = _unnamed_file(b"".join(os.fsencode(option) + b"\0" for option in options), passed)
            argv += ["--args", str(hidden), *self._server()]
            descriptors = [status, rules, hidden]
            self._process = launch(argv, streams, cwd="/", env={"PATH": os.defpath}, pass_fds=descriptors)

    def started(self) -> None:
        init = json.loads(os.read(self._status, 4096).splitlines()[0])["child-pid"]
        self._root = f"/proc/{init}/root"
        try:
            proc = self._open("/proc", os.O_RDONLY)
            folders = [self._open(writable, os.O_PATH) for writable in self._writable()]
        except (FileNotFoundError, ProcessLookupError):
            return  # The program has ended it already, which the caller is about to find.
        except OSError as error:
            raise ServerError(f"the sandbox's processes cannot be watched ({error})") from None
        self._proc, self._folders = proc, folders
        self._held.callback(self._wait_until_empty)

    def _open(self, folder: str, flags: int) -> int:
        """Finding a path inside the sandbox takes longer than what is asked about it after each case."""
        self._held.callback(os.close, descriptor := os.open(f"{self._root}{folder}", flags))
        return descriptor

    def processes(self) -> list[str]:
        return [f"{self._root}/proc/{number}" for number in self._process_ids()]

    def over_memory(self) -> bool:
        if self._proc is None:
            return False
        inodes = sum(each.f_files - each.f_ffree for each in self._file_systems())
        by_process = {number: read_memory(number, self._proc)[0] for number in self._process_ids()}
        # A case's process shares the server's pages, which are not to be counted twice.
        resident = max(by_process.pop(_SERVER, 0), sum(by_process.values()))
        # Empty files take no scratch space, but the kernel keeps about a kilobyte for each.
        return resident + inodes * KB > self.limits.program_memory_mb * MB

    def is_reusable(self) -> bool:
        if self._proc is None:
            return False
        if not self.program.persistent:
            folders = (f"{self._root}{writable}" for writable in self._writable())
            return self._process_ids() == _INIT_AND_SERVER and all(map(is_untouched, folders))
        own = read_holdings(self._process_ids() - _INIT_AND_SERVER, self._proc)
        # It may keep files, but not so many that a later case runs out of room.
        file_systems = self._file_systems()
        has_room = all(2 * each.f_bfree >= each.f_blocks for each in file_systems)
        return has_room and not self._has_leaked(own, file_systems)

    def _wait_until_empty(self) -> None:
        """The kernel ends every other process in the sandbox when its init ends, but not at once."""
        deadline = time.monotonic() + _STOP_SECONDS
        while self._process_ids() - {_INIT} and time.monotonic() < deadline:
            time.sleep(0.001)

    def _writable(self) -> dict[str, int]:
        """Each folder that the program can write to, with its size in megabytes."""
        scratch = self.limits.program_scratch_mb
        sizes = {"/tmp": scratch, "/dev/shm": min(scratch, _SHARED_MEMORY_MB)}
        return sizes | (
            {self.inside(self.program.folder): scratch} if isinstance(self.program, Build) else {}
        )

    def _file_systems(self) -> list[os.statvfs_result]:
        return list(map(os.fstatvfs, self._folders))

    def _process_ids(self) -> set[str]:
        if self._proc is None:
            return set()
        os.lseek(self._proc, _FIRST_PROCESS_ENTRY, os.SEEK_SET)
        return numbered(self._proc)

    def _rlimits(self) -> dict[str, int]:
        return super()._rlimits() | {"RLIMIT_NPROC": self.limits.program_processes + len(_INIT_AND_SERVER)}

    def _options(self, binds: dict[str, Path]) -> list[str]:
        # Without --new-session, so that ending the process group reaches init, which takes the rest with it.
        options = ["--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent"]
        options += ["--uid", _NOBODY, "--gid", _NOBODY, "--hostname", "sandbox", "--dir", "/usr"]
        for name in _ACCOUNTS:
            options += ["--symlink", f"{self.inside(self.runner)}/{name}", f"/etc/{name}"]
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
        for writable, megabytes in self._writable().items():
            options += ["--size", str(megabytes * MB), "--tmpfs", writable]
        options += ["--remount-ro", "/", "--chdir", self.inside(self.program.folder), "--clearenv"]
        environment = {**self._environment("/tmp"), "LD_LIBRARY_PATH": "/py/lib"}
        for name, value in environment.items():
            options += ["--setenv", name, value]
        return options


def _check_secrets_are_outside(readable: list[Path | str]) -> None:
    for secret in filter(Path.exists, secret_folders()):
        for folder in readable:
            if secret.is_relative_to(Path(folder).resolve()):
                raise ServerError(f"{secret} holds answers, and programs can read all of {folder}. Move it")


def _tool(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise ServerError(f"{'bubblewrap' if name == 'bwrap' else name} is not installed")


def _mount_table(sources: dict[Path, Path]) -> str:
    """The stage and a bind for each of its folders. With a table, one `mount` process makes them all."""
    lines = [f"stage {_STAGE} tmpfs mode=755"]
    for target, source in sources.items():
        escaped = "".join(f"\\{byte:03o}" for byte in os.fsencode(source.absolute()))
        lines.append(f"{escaped} {target} none bind,X-mount.mkdir")
    return "\n".join([*lines, ""])


def _unnamed_file(content: bytes, stack: ExitStack) -> int:
    """A descriptor from which `content` can be read. Some builds of Python lack `os.memfd_create`."""
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 (the stack closes it)
    file.write(content)
    file.seek(0)
    return file.fileno()


@cache
def compiled_filter() -> bytes:
    """The system calls that a program is denied, as a seccomp program."""
    try:
        import pyseccomp
    except (ImportError, OSError, RuntimeError):
        raise ServerError("libseccomp is not installed") from None
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    deny = pyseccomp.ERRNO(errno.EPERM)
    for call in _DENIED_CALLS:
        rules.add_rule(deny, call)
    # multiprocessing needs local sockets. The network namespace hides the host's abstract ones.
    rules.add_rule(deny, "socket", pyseccomp.Arg(0, pyseccomp.NE, socket.AF_UNIX))
    for request in (_TIOCSTI, _TIOCLINUX):
        rules.add_rule(deny, "ioctl", pyseccomp.Arg(1, pyseccomp.MASKED_EQ, 0xFFFFFFFF, request))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()

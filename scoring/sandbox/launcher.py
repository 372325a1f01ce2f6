"""Starts a process in a session of its own, ties it to this one, and ends it with all that it started."""

import os
import signal
import subprocess
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

NOTHING = subprocess.DEVNULL


def launch(
    argv: Sequence[str], streams: Sequence[int | None] = (NOTHING,) * 3, **options: Any
) -> subprocess.Popen[bytes]:
    """`streams` become its standard input, output and error. `options` are those of `subprocess.Popen`."""
    stdin, stdout, stderr = streams
    return subprocess.Popen(
        argv, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True, **options
    )


class Fork:
    """Launches a copy of this process that calls `main`. It is handled as a `subprocess.Popen` is."""

    def __init__(self, main: Callable[[], object], streams: Sequence[int] = ()) -> None:
        self.returncode: int | None = None
        self.pid = os.fork()
        if self.pid == 0:
            try:
                os.setsid()
                for number in (signal.SIGTERM, signal.SIGCHLD):
                    signal.signal(number, signal.SIG_DFL)
                for standard, descriptor in enumerate(streams):
                    os.dup2(descriptor, standard)
                for descriptor in set(streams) - {0, 1, 2}:
                    os.close(descriptor)
                main()
            except BaseException:  # noqa: BLE001 (a fork must never return to its caller)
                traceback.print_exc()
            finally:
                os._exit(1)

    def poll(self) -> int | None:
        if self.returncode is None and (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
            self.returncode = os.waitstatus_to_exitcode(ended[1])
        return self.returncode

    def wait(self) -> int:
        if self.returncode is None:
            self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self.returncode


Process = subprocess.Popen[bytes] | Fork


def end(process: Process, *, strays: bool = False) -> int:
    """Kills a launched process and its group, unless it has been waited for. Returns its exit status.

    `strays` adds the descendants that have left the group, which takes a search of all processes.
    """
    if process.returncode is None:
        # By its id too, since a fork may not have made its group yet. A negative id names the group.
        for target in (process.pid, -process.pid, *(descendants(process.pid) if strays else ())):
            with suppress(ProcessLookupError, PermissionError):
                os.kill(target, signal.SIGKILL)
    return process.wait()


def descendants(pid: int) -> list[int]:
    import psutil  # It is slow to import.

    try:
        return [each.pid for each in psutil.Process(pid).children(recursive=True)]
    except psutil.Error:
        return []


@contextmanager
def tethered(process: Process) -> Iterator[None]:
    """Meanwhile, a launched process's group is killed if this process dies, which closes a shell's input."""
    argv = ["/bin/sh", "-c", f"read line; kill -KILL -{process.pid}"]
    with launch(argv, (subprocess.PIPE, NOTHING, NOTHING), env={}) as shell:
        try:
            yield
        finally:
            end(shell)

"""Starts child processes by forking one that has done their imports, which take longer than most tasks.

The fork server never sees a task. For each one it forks a supervisor, which forks the child and holds a
socket to the caller. When that socket closes, the supervisor kills the child and reports its exit status.

`multiprocessing`'s fork server cannot take its place:

- It starts with the working folder first on `sys.path`. `minrank score` may run in a pull request's checkout,
  whose `selectors.py` would then run outside the sandbox.
- Each child runs the caller's `__main__` again, and the server's environment cannot be set.
- Nothing kills a child whose caller has died. A child cannot see to that while it is stuck in C code.
"""

import atexit
import gc
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NoReturn

# NumPy would start a thread for each core, whose buffers count toward the memory limit.
_DEFAULTS = {"OPENBLAS_NUM_THREADS": "1"}


@dataclass
class Child:
    output: IO[bytes]
    """Its standard output, which ends when it does."""
    supervisor: socket.socket

    def end(self) -> int | None:
        """Kills the child if it is still running. Returns its exit status, or None if that was lost."""
        with suppress(OSError, ValueError):
            self.supervisor.shutdown(socket.SHUT_WR)
            return int(self.supervisor.recv(16))
        return None


class _Fork:
    """A copy of this process that calls `main`, started and handled as `subprocess.Popen` would."""

    def __init__(self, main: Callable[[], None], stdin: int) -> None:
        self._status: int | None = None
        self.pid = os.fork()
        if self.pid == 0:
            try:
                os.setsid()
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                os.dup2(stdin, 0)
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
                os.closerange(3, os.sysconf("SC_OPEN_MAX"))
                main()
            finally:
                os._exit(0)

    def poll(self) -> int | None:
        if self._status is None and (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
            self._status = ended[1]
        return self._status

    def kill(self) -> None:
        if self.poll() is None:
            os.kill(self.pid, signal.SIGKILL)

    def wait(self) -> None:
        if self._status is None:
            self._status = os.waitpid(self.pid, 0)[1]


class ForkServer:
    """The caller's side. `argv` starts a process that calls `serve`. Threads may share it."""

    def __init__(self, argv: Sequence[str]) -> None:
        self._argv = argv
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | _Fork | None = None
        atexit.register(self.close)

    def start(self, main: Callable[[], None] | None = None) -> None:
        """Starts the process without waiting for it, or starts it again if it is gone or out of date.

        With `main`, it is a fork of this process that calls `main`, and no interpreter has to start.
        """
        # A fork cannot follow a change in the variables that Python reads as it starts.
        settings = {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
        with self._lock:
            if self._process and self._process.poll() is None and settings == self._settings:
                return
            self.close()
            self._settings: dict[str, str] = settings
            self._requests, theirs = socket.socketpair()
            with theirs:
                if main:
                    self._process = _Fork(main, theirs.fileno())
                    return
                self._process = subprocess.Popen(
                    self._argv,
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    start_new_session=True,
                    env=_DEFAULTS | dict(os.environ),
                )

    def close(self) -> None:
        """Ends the server. Children that are running carry on."""
        with self._lock:
            if process := self._process:
                self._process = None
                self._requests.close()
                process.kill()
                process.wait()

    @contextmanager
    def child(self, scratch: Path, errors: IO[bytes]) -> Iterator[Child]:
        """Starts a child with the caller's environment and folder. If the caller dies, `scratch` goes."""
        supervisor, theirs = socket.socketpair()
        read_end, write_end = os.pipe()
        with supervisor, os.fdopen(read_end, "rb") as output:
            with theirs, os.fdopen(write_end, "wb"), self._lock:
                self.start()
                # A fork server that has just died shows as a child that ends with no status.
                with suppress(ConnectionError):
                    socket.send_fds(self._requests, [b"!"], [theirs.fileno(), write_end, errors.fileno()])
            folder = "/"
            with suppress(OSError):
                folder = str(Path.cwd())
            with suppress(ConnectionError):
                supervisor.sendall(
                    json.dumps([str(scratch), folder, _DEFAULTS | dict(os.environ)]).encode() + b"\n"
                )
            yield Child(output, supervisor)


def serve(work: Callable[[Path], NoReturn]) -> None:
    """The server's side, until its standard input closes. A child calls `work` with its scratch folder."""
    requests = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, _reap)
    gc.freeze()  # Otherwise a collection in a child would copy most of these pages.
    while descriptors := socket.recv_fds(requests, 1, 3)[1]:
        if os.fork() == 0:
            try:
                requests.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for standard, descriptor in enumerate(descriptors):
                    os.dup2(descriptor, standard)
                    os.close(descriptor)
                _supervise(work)
            except BaseException:  # noqa: BLE001 (a fork must never return to this loop)
                traceback.print_exc()
            finally:
                os._exit(1)
        for descriptor in descriptors:
            os.close(descriptor)


def _reap(*_: object) -> None:
    """Waiting for supervisors adds their processor time to this process's. Ignoring them would lose it."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _supervise(work: Callable[[Path], NoReturn]) -> None:
    """Standard input is the socket to the caller."""
    scratch, folder, environment = json.loads(sys.stdin.buffer.readline())
    if (child := os.fork()) == 0:
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(folder)
        work(Path(scratch))
    os.close(1)
    with suppress(ConnectionError):
        os.read(0, 1)
    os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        os.write(0, b"%d" % status)
    except ConnectionError:
        shutil.rmtree(scratch, ignore_errors=True)

"""Starts child processes by forking one that has done their imports, which take longer than most tasks.

The fork server never sees a task. For each one it forks a supervisor, which forks the child and holds a
socket to the caller. When that socket closes, the supervisor kills the child and reports its exit status.

A command has done those imports itself, so it forks each supervisor and needs no server.

The caller and the child talk in pickles. The child sends its id, reads its task and its limit on memory
unless it inherited them, and sends any news and then its answer. Both ends are ours: no program gets this
socket.

`multiprocessing`'s fork server cannot take its place:

- It starts with the working folder first on `sys.path`. `minrank score` may run in a pull request's checkout,
  whose `selectors.py` would then run outside the sandbox.
- Each child runs the caller's `__main__` again, and the server's environment cannot be set.
- Nothing kills a child whose caller has died. A child cannot see to that while it is stuck in C code.
"""

import atexit
import errno
import gc
import json
import os
import pickle
import resource
import shutil
import signal
import socket
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, NoReturn

from scoring.sandbox.launcher import Fork, Process, end, launch
from scoring.sandbox.metering import numbered, read_memory

OUT_OF_MEMORY = errno.ENOMEM
"""The exit status of a child that met its limit."""
# NumPy would start a thread for each core, whose buffers count toward the memory limit.
_DEFAULTS = {"OPENBLAS_NUM_THREADS": "1"}

Tell = Callable[[int | str], None]
"""Takes a child's news, such as its progress."""
Work = Callable[[Any, Tell], object]
"""Does a task in the child. What it returns is the answer, which must not be None, a number or a string."""


class _Request(NamedTuple):
    task: object
    memory: int
    scratch: str


class Child:
    """The caller's view of a child."""

    def __init__(self) -> None:
        self.pid: int | None = None
        self.answer: Any = None
        """None until it has answered."""
        self.status: int | None = None
        """Its exit status, once it has been ended, unless that was lost."""
        self.done = threading.Event()
        """Set once it has answered, or cannot."""

    def talk(self, channel: socket.socket, request: _Request | None, hear: Tell) -> None:
        try:
            with (
                suppress(ConnectionError, EOFError, pickle.UnpicklingError),
                channel.makefile("rwb") as stream,
            ):
                self.pid = pickle.load(stream)
                if request:
                    pickle.dump(request, stream, pickle.HIGHEST_PROTOCOL)
                    stream.flush()
                while isinstance(message := pickle.load(stream), int | str):
                    hear(message)
                self.answer = message
        finally:
            self.done.set()


class ForkServer:
    """The caller's side. `argv` starts a process that calls `serve`. Threads may share it."""

    def __init__(self, argv: Sequence[str]) -> None:
        self._argv = argv
        self._lock = threading.RLock()
        self._process: Process | None = None
        self._answer_here: Callable[[_Request], NoReturn] | None = None
        atexit.register(self.close)
        os.register_at_fork(after_in_child=self._forget)

    def _forget(self) -> None:
        """A fork of the caller, such as a data loader's worker, starts its own server if it needs one."""
        self._lock = threading.RLock()
        if process := self._process:
            self._process, process.returncode = None, 0
            self._requests.close()

    def fork_from_here(self, work: Work) -> None:
        """Children become forks of this process, whenever it has one thread, and inherit their tasks.

        What this process comes to hold from now on does not count toward their limits.
        """
        self._answer_here = partial(_answer, work, read_memory("/proc/self")[1])

    def start(self) -> None:
        """Starts the process without waiting for it, or starts it again if it is gone or out of date."""
        # A fork cannot follow a change in the variables that Python reads as it starts.
        settings = {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
        with self._lock:
            if self._process and self._process.poll() is None and settings == self._settings:
                return
            self.close()
            self._settings: dict[str, str] = settings
            self._requests, theirs = socket.socketpair()
            with theirs, Path(os.devnull).open("wb") as nothing:
                streams = theirs.fileno(), nothing.fileno(), None
                self._process = launch(self._argv, streams, env=_DEFAULTS | dict(os.environ))

    def close(self) -> None:
        """Ends the server. Children that are running carry on."""
        with self._lock:
            if process := self._process:
                self._process = None
                self._requests.close()
                end(process)

    @contextmanager
    def child(
        self, task: object, memory: int, hear: Tell, scratch: Path, errors: IO[bytes]
    ) -> Iterator[Child]:
        """Gives `task` to a new child, which is killed when the block ends.

        It has the caller's environment and folder, and `memory` bytes beside the task. `scratch` is its
        temporary folder, and goes if the caller dies.
        """
        (supervisor, their_supervisor), (channel, their_channel) = socket.socketpair(), socket.socketpair()
        request, answer_here = _Request(task, memory, str(scratch)), self._answer_here
        with ExitStack() as stack, supervisor, channel:
            with their_supervisor, their_channel:
                streams = [each.fileno() for each in (their_supervisor, their_channel, errors)]
                # A library's own threads count too, since a fork could wait for them for ever.
                if answer_here and len(numbered("/proc/self/task")) == 1:
                    stack.callback(Fork(partial(_supervise, partial(answer_here, request)), streams).wait)
                    unsent = None
                else:
                    self._ask_for_child(streams)
                    unsent = request
            folder = "/"
            with suppress(OSError):
                folder = str(Path.cwd())
            surroundings = json.dumps([str(scratch), folder, _DEFAULTS | dict(os.environ)])
            with suppress(ConnectionError):
                supervisor.sendall(f"{surroundings}\n".encode())
            child = Child()
            talker = threading.Thread(target=child.talk, args=(channel, unsent, hear))
            talker.start()
            try:
                yield child
            finally:
                with suppress(OSError, ValueError):
                    supervisor.shutdown(socket.SHUT_WR)
                    child.status = int(supervisor.recv(16))
                talker.join()
                # It outlasts `join` by a moment, in which the next child would be left to a server.
                while str(talker.native_id) in numbered("/proc/self/task"):
                    os.sched_yield()

    def _ask_for_child(self, streams: Sequence[int]) -> None:
        with self._lock:
            self.start()
            # A fork server that has just died shows as a child that ends with no status.
            with suppress(ConnectionError):
                socket.send_fds(self._requests, [b"!"], streams)


def serve(work: Callable[[], NoReturn]) -> None:
    """The server's side, until its standard input closes. A child calls `work`, which calls `answer`."""
    requests = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, _reap)
    while streams := socket.recv_fds(requests, 1, 3)[1]:
        Fork(partial(_supervise, work), streams)
        for descriptor in streams:
            os.close(descriptor)


def _reap(*_: object) -> None:
    """Waiting for supervisors adds their processor time to this process's. Ignoring them would lose it."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _supervise(work: Callable[[], NoReturn]) -> None:
    """Standard input is the socket to the caller."""
    gc.freeze()  # Otherwise a collection in the child would copy most of the pages that it inherits.
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    scratch, folder, environment = json.loads(os.fdopen(0, "rb", closefd=False).readline())
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    child = Fork(work)
    os.close(1)
    _wait_for_caller_to_end()
    try:
        os.write(0, b"%d" % end(child))
    except ConnectionError:
        shutil.rmtree(scratch, ignore_errors=True)


def _wait_for_caller_to_end() -> None:
    with suppress(ConnectionError):
        os.read(0, 1)


def answer(work: Work) -> NoReturn:
    """The side of a server's child."""
    _answer(work, read_memory("/proc/self")[1], None)


def _answer(work: Work, own_bytes: int, request: _Request | None) -> NoReturn:
    """Of the memory that this process has once it holds its task, `own_bytes` count toward the limit."""

    def end_with_caller() -> None:
        """For a child whose supervisor was killed."""
        _wait_for_caller_to_end()
        os._exit(1)

    def tell(news: int | str) -> None:
        with suppress(ConnectionError):
            os.write(channel, pickle.dumps(news))

    threading.Thread(target=end_with_caller, daemon=True).start()
    # Whatever is printed goes with the errors, and cannot be taken for a message.
    channel = os.dup(1)
    os.dup2(2, 1)
    tell(os.getpid())
    # Reading makes millions of objects and no garbage. At the usual pace the collector takes half the time.
    gc.set_threshold(200_000, 50, 50)
    task, memory, tempfile.tempdir = request or pickle.load(os.fdopen(channel, "rb", closefd=False))
    uncounted = max(read_memory("/proc/self")[1] - own_bytes, 0)
    # Only the soft limit, because a sandbox sets its own for the program. Not every system enforces this one.
    with suppress(ValueError, OSError):
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (memory + uncounted, hard))
    stream = os.fdopen(channel, "wb", closefd=False)
    try:
        pickle.dump(work(task, tell), stream, pickle.HIGHEST_PROTOCOL)
        stream.flush()
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    os._exit(0)

"""The host's side of the fork server. It alone holds the clock, and it trusts nothing that it is told."""

import errno
import marshal
import os
import select
import signal
import socket
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from scoring.errors import InputError, ServerError
from scoring.limits import KB, MB, Limits
from scoring.sandbox.bubblewrap import Bubblewrap
from scoring.sandbox.clock import Clock, read_usage
from scoring.sandbox.pipes import Pipe
from scoring.sandbox.placing import clear, place
from scoring.sandbox.programs import Build, Command, Execution, Failure, Function, Program, fill
from scoring.sandbox.walls import Walls

_WATCH_SECONDS, _LEAST_WATCH_SECONDS = 0.05, 0.005
_MOST_STRETCH = 5
"""By the wall clock nothing gets more than this many times its limit, whatever it hides from the count."""
_START_SECONDS = 30
_LEAST_IMPORT_SECONDS = 10
_LOST = "ended the process that was running it"
_RESULTS = {
    b"T": Execution("returned a true value", returned=True),
    b"F": Execution("returned a false value", returned=False),
    b"E": Execution("raised an exception", failure=Failure.EXCEPTION),
}


class _StoppedError(Exception):
    def __init__(self, failure: Failure, cause: str) -> None:
        self.failure, self.cause = failure, cause


class Sandbox:
    """Runs `program` on cases, one at a time. A case that leaves anything behind costs a fresh start.

    bubblewrap ends with the thread that started it, so a sandbox belongs to one thread.
    """

    def __init__(
        self,
        program: Program,
        limits: Limits,
        *,
        isolated: bool,
        fixtures: Path | None = None,
        stdin: int | None = None,
    ) -> None:
        """`fixtures` is a folder that every case may read, as `case["fixtures"]` or `{fixtures}`.

        Its files must be readable by any user. `stdin` is a descriptor for a command's standard input.
        """
        self._fixtures = fixtures
        self._given = [] if stdin is None else [stdin]
        self._program = program
        self._limits = limits
        self._form = Bubblewrap if isolated else Walls
        self._alive: ExitStack | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def run(
        self, name: str, content: bytes | Mapping[str, bytes], facts: Mapping[str, str | None]
    ) -> Execution:
        """Shows the program a file or a folder called `name`, and tells it `facts`.

        Raises InputError if the program cannot be loaded or started, and ServerError if the sandbox cannot.
        """
        execution = self._try(name, content, facts)
        # Something outside may have ended the sandbox. If it happens twice, it is the program.
        return self._try(name, content, facts) if execution.failure is Failure.SANDBOX_LOST else execution

    def _try(
        self, name: str, content: bytes | Mapping[str, bytes], facts: Mapping[str, str | None]
    ) -> Execution:
        if self._alive is None:
            self._start()
        place(self._walls.cases, name, content)
        request = self._request(f"{self._cases_inside}/{name}", facts)
        began, most = time.monotonic(), self._limits.output_mb * MB
        with closing(Pipe(32)) as result, closing(Pipe(most)) as stdout, closing(Pipe(most)) as stderr:
            try:
                self._send(request, [result, stdout, stderr])
                reply = self._await_line([stdout, stderr], self._limits.program_seconds)
                result.drain(KB)
                ended = self._interpret(reply, bytes(result.kept))
                # An output pipe that is still open is held by a process that the case left behind.
                reusable = stdout.ended and stderr.ended
            except _StoppedError as stopped:
                ended, reusable = Execution(stopped.cause, failure=stopped.failure), False
            seconds = time.monotonic() - began
            if not (reusable and clear(self._walls.cases, name, content) and self._walls.clean()):
                self._stop()
            return replace(ended, stdout=bytes(stdout.kept), stderr=bytes(stderr.kept), seconds=seconds)

    def _start(self) -> None:
        program = self._program
        function = f"{program.file}:{program.attribute}" if isinstance(program, Function) else None
        with ExitStack() as alive, closing(Pipe(self._limits.output_kept_kb * KB)) as output:
            work = alive.enter_context(TemporaryDirectory(prefix="minrank-", ignore_cleanup_errors=True))
            self._walls = self._form(
                Path(work), program.folder, self._limits, self._fixtures, building=isinstance(program, Build)
            )
            alive.callback(self._walls.stop)
            self._cases_inside = self._walls.inside(self._walls.cases)
            self._control, theirs = socket.socketpair()
            alive.enter_context(self._control)
            self._control.settimeout(self._limits.program_seconds)
            self._heard = b""
            with theirs:
                self._walls.launch(function, theirs.fileno(), output.write_end)
            output.close_write_end()
            try:
                self._await_line([output], _START_SECONDS, watch=False)
            except _StoppedError as stopped:
                raise ServerError(
                    f"the sandbox did not start ({output.text.strip() or stopped.cause})"
                ) from None
            self._walls.started()
            try:
                self._await_line([output], max(self._limits.program_seconds, _LEAST_IMPORT_SECONDS))
            except _StoppedError as stopped:
                if not isinstance(program, Function):
                    raise ServerError(f"the sandbox {stopped.cause} before any command ran") from None
                why = "" if stopped.cause == _LOST and output.size else f" It {stopped.cause}."
                raise InputError(
                    f"{program.name} could not be imported.{why}\n\n{output.text}".strip()
                ) from None
            self._alive = alive.pop_all()

    def _stop(self) -> None:
        alive, self._alive = self._alive, None
        if alive:
            alive.close()

    def _request(self, path: str, facts: Mapping[str, str | None]) -> dict[str, Any]:
        if self._fixtures:
            facts = {**facts, "fixtures": self._walls.inside(self._fixtures)}
        if isinstance(self._program, Function):
            return {"path": path, "case": {**facts, "path": path}}
        values = {name: value or "" for name, value in facts.items()} | {"path": path}
        return {"argv": fill(self._program.argv, values), "stdin": None if self._program.takes_path else path}

    def _send(self, request: dict[str, Any], pipes: list[Pipe]) -> None:
        # marshal is safe in this direction only: nothing that comes back is read with it.
        body = marshal.dumps(request)
        message = len(body).to_bytes(4) + body
        try:
            sent = socket.send_fds(
                self._control, [message], [*(pipe.write_end for pipe in pipes), *self._given]
            )
            if sent < len(message):
                self._control.sendall(message[sent:])
        except (ConnectionError, TimeoutError):
            raise _StoppedError(Failure.SANDBOX_LOST, _LOST) from None
        finally:
            for pipe in pipes:
                pipe.close_write_end()

    def _await_line(self, outputs: list[Pipe], seconds: float, *, watch: bool = True) -> bytes:
        """The server's next line. Meanwhile takes in the output and enforces the limits."""
        limits = self._limits
        clock = Clock()
        began = now = time.monotonic()
        next_watch = now + min(seconds, _WATCH_SECONDS)
        events = select.poll()
        events.register(self._control, select.POLLIN)
        for output in outputs:
            events.register(output.read_end, select.POLLIN)
        while b"\n" not in self._heard:
            if now >= next_watch:
                clock.look(now - began, read_usage(self._walls.processes()) if watch else None)
                _check_time(clock, seconds)
                if watch and self._walls.over_memory():
                    cause = f"used more than the memory limit of {limits.program_memory_mb:,} MB"
                    raise _StoppedError(Failure.MEMORY_LIMIT, cause)
                now = time.monotonic()
                next_watch = now + min(max(seconds - clock.counted, _LEAST_WATCH_SECONDS), _WATCH_SECONDS)
            ready = {descriptor for descriptor, _ in events.poll(1000 * (next_watch - now))}
            for output in outputs:
                if not output.ended:
                    output.drain(MB)
                    if output.ended:
                        events.unregister(output.read_end)
            if sum(output.size for output in outputs) > limits.output_mb * MB:
                cause = f"wrote more than the output limit of {limits.output_mb} MB"
                raise _StoppedError(Failure.OUTPUT_LIMIT, cause)
            if self._control.fileno() in ready:
                received = b""
                with suppress(ConnectionError):
                    received = self._control.recv(64)
                if not received or len(self._heard) > 64:
                    raise _StoppedError(Failure.SANDBOX_LOST, _LOST)
                self._heard += received
            now = time.monotonic()
        line, _, self._heard = self._heard.partition(b"\n")
        return line

    def _interpret(self, reply: bytes, result: bytes) -> Execution:
        try:
            code = int(reply)
        except ValueError:
            raise _StoppedError(Failure.SANDBOX_LOST, _LOST) from None
        if code < 0:
            names = {int(number): number.name for number in signal.Signals}
            return Execution(f"was ended by signal {names.get(-code, -code)}", failure=Failure.SIGNAL)
        if isinstance(self._program, Command):
            if result.startswith(b"X") and result[1:].isdigit():
                if os.statvfs(self._program.folder).f_flag & getattr(os, "ST_NOEXEC", 0):
                    raise ServerError("the temporary folder is mounted noexec; set TMPDIR to one that is not")
                raise InputError(_not_started(self._program, int(result[1:])))
            return Execution(f"exited with code {code}", exit_code=code)
        if code == 0 and result in _RESULTS:
            return _RESULTS[result]
        return Execution(f"exited with code {code} instead of returning", failure=Failure.NO_RETURN)


def _check_time(clock: Clock, seconds: float) -> None:
    if clock.counted >= seconds:
        raise _StoppedError(Failure.TIME_LIMIT, f"ran past the time limit of {seconds:g} s")
    if clock.elapsed >= _MOST_STRETCH * seconds:
        cause = f"took {_MOST_STRETCH} times the time limit of {seconds:g} s, mostly waiting for a core"
        raise _StoppedError(Failure.TIME_LIMIT, cause)


def _not_started(command: Command, number: int) -> str:
    """Quotes the command as it was given, since the words that were tried may tell of a case."""
    hints = {
        errno.ENOENT: "it, or the interpreter that its first line names, was not found",
        errno.ENOEXEC: "it has no #! line and is not a program for this machine",
    }
    return f"{command.argv[0]} could not be started: {hints.get(number) or os.strerror(number).lower()}."

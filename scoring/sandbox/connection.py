"""The host's end of one running sandbox. It enforces the limits, and trusts nothing that the sandbox says.

`server.py` is the other end, and describes the protocol.
"""

import marshal
import os
import re
import select
import socket
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from scoring.core.errors import InputError, ServerError
from scoring.core.limits import KB, MB, Limits
from scoring.core.scratch import scratch_folder
from scoring.sandbox.backend import Backend
from scoring.sandbox.bubblewrap import Bubblewrap
from scoring.sandbox.metering import read_snapshot
from scoring.sandbox.programs import Execution, Failure, Function, Program
from scoring.sandbox.timing import WALL_CLOCK_FACTOR, CaseTimer

_CHECK_SECONDS, _LEAST_CHECK_SECONDS = 0.05, 0.005
_START_SECONDS = 30
_LEAST_IMPORT_SECONDS = 10
_LONGEST_LINE = 64
_OUT_OF_MEMORY = re.compile(r"memory|alloc|failed to map|can't start new thread", re.IGNORECASE)


class AbortedError(Exception):
    """The program passed a limit or the sandbox was lost, and the connection cannot be used again."""

    def __init__(
        self, failure: Failure = Failure.SANDBOX_LOST, cause: str = "ended the process that was running it"
    ) -> None:
        self.failure, self.cause = failure, cause


class Pipe:
    """A pipe from the sandbox. The host reads it without blocking, and keeps the first `keep` bytes."""

    def __init__(self, keep: int) -> None:
        self.read_end, self.write_end = os.pipe()
        os.set_blocking(self.read_end, False)
        # Lets a program that runs as another user open /dev/stdout and /dev/stderr.
        with suppress(OSError):
            os.fchmod(self.write_end, 0o622)
        self._keep = keep
        self._writing = True
        self.data = bytearray()
        self.size = 0
        """Bytes read since the last `take`, including any that were not kept."""
        self.ended = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close_write_end()
        os.close(self.read_end)

    def drain(self) -> None:
        """Reads what is waiting, but stops after a megabyte so that a flood cannot hold up the caller."""
        enough = self.size + MB
        with suppress(BlockingIOError):
            while not self.ended and self.size <= enough:
                chunk = os.read(self.read_end, 64 * KB)
                self.data += chunk[: self._keep - len(self.data)]
                self.size += len(chunk)
                self.ended = not chunk

    def take(self) -> bytes:
        data, self.data, self.size = self.data, bytearray(), 0
        return bytes(data)

    def close_write_end(self) -> None:
        if self._writing:
            self._writing = False
            os.close(self.write_end)


class Connection:
    """Starts a sandbox, and waits until it has loaded the program. Closing `stack` ends the sandbox."""

    def __init__(
        self, stack: ExitStack, program: Program, limits: Limits, fixtures: Path | None, *, isolated: bool
    ) -> None:
        self._limits = limits
        self._received = b""
        self._next_memory_check = time.monotonic() + _CHECK_SECONDS
        work = stack.enter_context(scratch_folder())
        self.backend = (Bubblewrap if isolated else Backend)(work, program, limits, fixtures)
        stack.callback(self.backend.stop)
        self.outputs = [stack.enter_context(Pipe(limits.output_mb * MB)) for _ in range(2)]
        """The server's own standard output and standard error, which a persistent function also uses."""
        self._control, theirs = socket.socketpair()
        stack.enter_context(self._control).settimeout(limits.program_seconds)
        with theirs:
            self.backend.start([theirs.fileno(), *(pipe.write_end for pipe in self.outputs)])
        for pipe in self.outputs:
            pipe.close_write_end()
        self._wait_until_ready(program)

    def _wait_until_ready(self, program: Program) -> None:
        try:
            self.wait(self.outputs, _START_SECONDS)
        except AbortedError as error:
            if error.failure is Failure.MEMORY_LIMIT:
                raise InputError(cannot_start_within(self._limits)) from None
            raise ServerError(f"the sandbox did not start ({self._take_output() or error.cause})") from None
        self.backend.started()
        try:
            if self.wait(self.outputs, max(self._limits.program_seconds, _LEAST_IMPORT_SECONDS)) != b"ready":
                raise AbortedError
        except AbortedError as error:
            if not isinstance(program, Function):
                if error.failure is Failure.MEMORY_LIMIT:
                    raise InputError(cannot_start_within(self._limits)) from None
                raise ServerError(f"the sandbox {error.cause} before any command ran") from None
            output = self._take_output()
            why = "" if output and error.failure is Failure.SANDBOX_LOST else f" It {error.cause}."
            if error.failure is not Failure.MEMORY_LIMIT and _OUT_OF_MEMORY.search(output):
                why += f" The memory limit is {self._limits.program_memory_mb:,} MB."
            raise InputError(f"{program.name} could not be imported.{why}\n\n{output}".strip()) from None
        self._take_output()

    def _take_output(self) -> str:
        for pipe in self.outputs:
            pipe.drain()
        stdout, stderr = (pipe.take() for pipe in self.outputs)
        return Execution("", stdout=stdout, stderr=stderr).excerpt(self._limits.output_kept_kb * KB).strip()

    def send(self, request: dict[str, Any], pipes: Sequence[Pipe] = (), stdin: int | None = None) -> None:
        """Sends a request, with the write ends of `pipes`."""
        # marshal is safe in this direction only: nothing that comes back is read with it.
        body = marshal.dumps(request)
        message = len(body).to_bytes(4) + body
        descriptors = [pipe.write_end for pipe in pipes] + ([] if stdin is None else [stdin])
        try:
            sent = 0
            with suppress(BlockingIOError):  # `send` would poll first.
                sent = (
                    socket.send_fds(self._control, [message], descriptors)
                    if descriptors
                    else os.write(self._control.fileno(), message)
                )
            if sent < len(message):
                self._control.sendall(message[sent:])
        except (ConnectionError, TimeoutError):
            raise AbortedError from None
        finally:
            for pipe in pipes:
                pipe.close_write_end()

    def wait(
        self, outputs: Sequence[Pipe], seconds: float, until: Callable[[], bool] = lambda: False
    ) -> bytes | None:
        """Returns the server's next line, or None as soon as `until()` is true.

        Meanwhile it reads `outputs` and enforces the limits. It calls `until` at least every 50 ms.
        """
        timer = CaseTimer()
        began = now = time.monotonic()
        next_time_check = now + min(seconds, _CHECK_SECONDS)
        events = select.poll()
        # First, so that a poll which finds a line also finds the output that was written before it.
        events.register(self._control, select.POLLIN)
        open_outputs = [output for output in outputs if not output.ended]
        for output in open_outputs:
            events.register(output.read_end, select.POLLIN)
        while not until():
            if b"\n" in self._received:
                line, _, self._received = self._received.partition(b"\n")
                if line == b"M":
                    raise self._out_of_memory()
                return line
            # The schedule runs on from case to case, since each of a persistent program's may be brief.
            if now >= self._next_memory_check:
                self._check_memory()
            if now >= next_time_check:
                timer.sample(now - began, read_snapshot(self.backend.processes()))
                _check_time(timer, seconds)
                now = time.monotonic()
                left = seconds - timer.counted
                next_time_check = now + min(max(left, _LEAST_CHECK_SECONDS), _CHECK_SECONDS)
            pause = max(min(next_time_check, self._next_memory_check) - now, 0)
            ready = dict(events.poll(1000 * pause))
            has_spoken = ready.pop(self._control.fileno(), 0)
            # All of them, since an answer in one may be complete by now, after more was written to another.
            for output in open_outputs[:] if ready else ():
                output.drain()
                if output.ended:
                    events.unregister(output.read_end)
                    open_outputs.remove(output)
            self._check_output(outputs)
            if has_spoken:
                self._receive()
            now = time.monotonic()
        return None

    def _receive(self) -> None:
        received = b""
        with suppress(ConnectionError):
            received = os.read(self._control.fileno(), _LONGEST_LINE)  # `recv` would poll again.
        if not received or len(self._received) > _LONGEST_LINE:
            raise AbortedError
        self._received += received

    def _check_memory(self) -> None:
        if self.backend.over_memory():
            raise self._out_of_memory()
        self._next_memory_check = time.monotonic() + _CHECK_SECONDS

    def _out_of_memory(self) -> AbortedError:
        cause = f"used more than the memory limit of {self._limits.program_memory_mb:,} MB"
        return AbortedError(Failure.MEMORY_LIMIT, cause)

    def _check_output(self, outputs: Sequence[Pipe]) -> None:
        if sum(output.size for output in outputs) > self._limits.output_mb * MB:
            cause = f"wrote more than the output limit of {self._limits.output_mb} MB"
            raise AbortedError(Failure.OUTPUT_LIMIT, cause)


def cannot_start_within(limits: Limits) -> str:
    return f"The program could not start within the memory limit of {limits.program_memory_mb:,} MB."


def _check_time(timer: CaseTimer, seconds: float) -> None:
    if timer.counted >= seconds:
        raise AbortedError(Failure.TIME_LIMIT, f"ran past the time limit of {seconds:g} s")
    if timer.elapsed >= WALL_CLOCK_FACTOR * seconds:
        cause = f"took {WALL_CLOCK_FACTOR} times the time limit of {seconds:g} s, mostly waiting for a core"
        raise AbortedError(Failure.TIME_LIMIT, cause)

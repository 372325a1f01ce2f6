"""Runs a program on one case after another, and replaces its sandbox whenever that is needed."""

import errno
import json
import os
import signal
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from scoring.errors import InputError, ServerError
from scoring.limits import MB, Limits
from scoring.sandbox.connection import AbortedError, Connection, Pipe
from scoring.sandbox.programs import (
    CaseFiles,
    Command,
    Execution,
    Failure,
    Function,
    Program,
    fill,
    printable,
)
from scoring.sandbox.toolchains import NOT_FOUND_ADVICE

Facts = Mapping[str, str | None]

_RESULT_BYTES = 32
_FUNCTION_RESULTS = {
    b"T": Execution("returned a true value", returned=True),
    b"F": Execution("returned a false value", returned=False),
    b"E": Execution("raised an exception", failure=Failure.EXCEPTION),
}
_MAY_BE_INHERITED = (Failure.SIGNAL, Failure.NO_RETURN, Failure.MEMORY_LIMIT, Failure.BAD_ANSWER)
"""Failures of a persistent program that an earlier case may have caused."""


class Sandbox:
    """Runs `program` on cases, one at a time.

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
        self._program, self._limits, self._isolated = program, limits, isolated
        self._fixtures, self._stdin = fixtures, stdin
        self._stack = ExitStack()
        self._connection: Connection | None = None
        self._command: _PersistentCommand | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def run(self, name: str, content: CaseFiles, facts: Facts) -> Execution:
        """Shows the program a file or a folder called `name`, and tells it `facts`.

        Raises InputError if the program cannot be loaded or started, and ServerError if the sandbox cannot.
        """
        has_history = self._program.persistent and self._connection is not None
        execution = self._attempt(name, content, facts)
        # Something outside may have ended the sandbox. If it happens twice, the program did it.
        lost = execution.failure is Failure.SANDBOX_LOST
        if lost or (has_history and execution.failure in _MAY_BE_INHERITED):
            return self._attempt(name, content, facts)
        return execution

    def _attempt(self, name: str, content: CaseFiles, facts: Facts) -> Execution:
        program, connection = self._program, self._connection or self._start()
        backend = connection.backend
        case = {**facts, "path": backend.add_case(name, content)}
        if self._fixtures:
            case["fixtures"] = backend.inside(self._fixtures)
        began = time.monotonic()
        if not program.persistent:
            execution, reusable = self._run_in_new_process(connection, case)
        elif isinstance(program, Function):
            execution = self._call_persistent_function(connection, case)
            reusable = not execution.failure
        else:
            self._command = self._command or _PersistentCommand(
                self._stack, connection, program, self._limits
            )
            execution = self._command.ask(case)
            reusable = not execution.failure and self._command.is_waiting()
        seconds = time.monotonic() - began
        if not (reusable and backend.remove_case(name, content) and backend.is_reusable()):
            self._stop()
        return replace(execution, seconds=seconds)

    def _start(self) -> Connection:
        try:
            self._connection = Connection(
                self._stack, self._program, self._limits, self._fixtures, isolated=self._isolated
            )
        except BaseException:
            self._stop()
            raise
        return self._connection

    def _stop(self) -> None:
        self._connection = self._command = None
        self._stack.close()

    def _run_in_new_process(self, connection: Connection, case: Facts) -> tuple[Execution, bool]:
        """Also says whether the case's processes have all let go of their output."""
        program, most = self._program, self._limits.output_mb * MB
        request: dict[str, object] = {"path": case["path"], "case": case}
        if isinstance(program, Command):
            argv = fill(program.argv, {name: value or "" for name, value in case.items()})
            request = {"argv": argv, "stdin": None if program.takes_path else case["path"]}
        with Pipe(_RESULT_BYTES) as result, Pipe(most) as stdout, Pipe(most) as stderr:
            try:
                connection.send(request, [result, stdout, stderr], self._stdin)
                line = connection.wait([stdout, stderr], self._limits.program_seconds)
                result.drain()
                execution = _process_ended(program, line, result.take())
                reusable = stdout.ended and stderr.ended
            except AbortedError as error:
                execution, reusable = Execution(error.cause, failure=error.failure), False
            return replace(execution, stdout=stdout.take(), stderr=stderr.take()), reusable

    def _call_persistent_function(self, connection: Connection, case: Facts) -> Execution:
        stdout, stderr = connection.outputs
        try:
            connection.send({"path": case["path"], "case": case})
            line = connection.wait([stdout, stderr], self._limits.program_seconds)
            execution = _function_result(line or b"") or _process_ended(self._program, line, b"")
        except AbortedError as error:
            execution = Execution(error.cause, failure=error.failure)
        return replace(execution, stdout=stdout.take(), stderr=stderr.take())


class _PersistentCommand:
    """A running command that reads a line of JSON for each case, and answers with one."""

    def __init__(self, stack: ExitStack, connection: Connection, command: Command, limits: Limits) -> None:
        self._connection, self._command, self._limits = connection, command, limits
        sizes = (_RESULT_BYTES, limits.output_mb * MB, limits.output_mb * MB)
        self._result, self._stdout, self._stderr = (stack.enter_context(Pipe(size)) for size in sizes)
        # The host keeps the read end open too, so writing to a command that has ended is not an error.
        self._their_stdin, self._stdin = os.pipe()
        for descriptor in (self._their_stdin, self._stdin):
            stack.callback(os.close, descriptor)
        os.set_blocking(self._stdin, False)
        with suppress(OSError):
            os.fchmod(self._stdin, 0o644)  # Lets a program that runs as another user open /dev/stdin.
        self._started = self._said_more = False
        self._unsent = b""

    def ask(self, case: Facts) -> Execution:
        self._unsent = json.dumps({"family": None, "anchor": None, "fixtures": None, **case}).encode() + b"\n"
        try:
            if not self._started:
                self._started = True
                argv = fill(self._command.argv, {"fixtures": case.get("fixtures") or ""})
                pipes = [self._result, self._stdout, self._stderr]
                self._connection.send({"argv": argv, "stdin": None}, pipes, self._their_stdin)
            outputs = [self._stdout, self._stderr]
            if (line := self._connection.wait(outputs, self._limits.program_seconds, self._exchange)) is None:
                answer, _, rest = self._stdout.take().partition(b"\n")
                self._said_more = bool(rest)
                return _read_answer(answer, self._stderr.take())
            self._result.drain()
            execution = _process_ended(self._command, line, self._result.take())
        except AbortedError as error:
            hint = " without writing and flushing a line" if error.failure is Failure.TIME_LIMIT else ""
            execution = Execution(error.cause + hint, failure=error.failure)
        return replace(execution, stdout=self._stdout.take(), stderr=self._stderr.take())

    def is_waiting(self) -> bool:
        """False if the command is out of step, so that a line of its could be taken for the next answer."""
        self._stdout.drain()
        return not (self._said_more or self._unsent or self._stdout.size or self._stdout.ended)

    def _exchange(self) -> bool:
        """Sends as much of the question as the pipe takes, and says whether the answer has come."""
        if self._unsent:
            with suppress(BlockingIOError):
                self._unsent = self._unsent[os.write(self._stdin, self._unsent) :]
        return b"\n" in self._stdout.data


def _read_answer(line: bytes, stderr: bytes) -> Execution:
    def bad(problem: str) -> Execution:
        return Execution(f"wrote a line {problem}", failure=Failure.BAD_ANSWER, stdout=line, stderr=stderr)

    try:
        # Bytes that are not UTF-8 pass through to the output as they are.
        answer = json.loads(line.decode("utf-8-sig", "surrogateescape"))
    except (ValueError, RecursionError):
        return bad("that is not JSON (only answers may go to standard output)")
    if not (isinstance(answer, dict) and isinstance(answer.get("accept"), bool)):
        return bad('in which "accept" is neither true nor false')
    if answer.keys() - {"accept", "output", "message"}:
        return bad('with a key other than "accept", "output" and "message"')
    output, message = answer.get("output"), answer.get("message")
    if not (isinstance(output, str | None) and isinstance(message, str | None)):
        return bad('in which "output" or "message" is not a string')
    cause = f'answered "accept": {json.dumps(answer["accept"])}'
    return Execution(cause, returned=answer["accept"], stdout=_utf8(output), stderr=_utf8(message) + stderr)


def _utf8(text: str | None) -> bytes:
    try:
        return (text or "").encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return (text or "").encode("utf-8", "surrogatepass")


def _function_result(result: bytes) -> Execution | None:
    execution = _FUNCTION_RESULTS.get(result[:1])
    return execution and replace(execution, returned_type=printable(result[1:]))


def _process_ended(program: Program, line: bytes | None, result: bytes) -> Execution:
    """`line` is the exit code that the server reported, and `result` is what the process itself wrote."""
    try:
        code = int(line or b"")
    except ValueError:
        raise AbortedError from None
    if code < 0:
        names = {int(number): number.name for number in signal.Signals}
        return Execution(f"was ended by signal {names.get(-code, -code)}", failure=Failure.SIGNAL)
    if isinstance(program, Function):
        if code == 0 and (execution := _function_result(result)):
            return execution
        return Execution(f"exited with code {code} instead of returning", failure=Failure.NO_RETURN)
    if result.startswith(b"X") and result[1:].isdigit():
        raise _not_started(program, int(result[1:]))
    if program.persistent:
        return Execution(f"exited with code {code} instead of answering", failure=Failure.NO_RETURN)
    return Execution(f"exited with code {code}", exit_code=code)


def _not_started(command: Command, number: int) -> Exception:
    """Quotes the command as it was given, since the filled-in arguments may tell of a case."""
    if os.statvfs(command.folder).f_flag & getattr(os, "ST_NOEXEC", 0):
        return ServerError("the temporary folder is mounted noexec; set TMPDIR to one that is not")
    hints = {
        errno.ENOENT: "it, or the interpreter that its first line names, was not found",
        errno.ENOEXEC: "it has no #! line and is not a program for this machine",
    }
    why = hints.get(number) or os.strerror(number).lower()
    advice = f" {NOT_FOUND_ADVICE}" if number == errno.ENOENT else ""
    return InputError(f"{command.argv[0]} could not be started: {why}.{advice}")

"""Runs a program on one case after another, and replaces its sandbox whenever that is needed."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from scoring.core.limits import MB, Limits
from scoring.sandbox.connection import AbortedError, Connection, Pipe
from scoring.sandbox.endings import RESULT_BYTES, function_result, process_ended
from scoring.sandbox.persistent import PersistentCommand
from scoring.sandbox.programs import CaseFiles, Command, Execution, Facts, Failure, Function, Program, fill

_NOT_FLUSHED = "answers only once its input has ended, so it does not flush standard output after each answer"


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
        on_doubt: Callable[[], None] | None = None,
    ) -> None:
        """`fixtures` is a folder that every case may read, as `case["fixtures"]` or `{fixtures}`.

        Its files must be readable by any user. `stdin` is a descriptor for a command's standard input.
        `on_doubt` is called if a persistent command that repeats no ids turns out to have been out of step,
        so that answers which were returned already may belong to other cases.
        """
        self._program, self._limits, self._isolated = program, limits, isolated
        self._fixtures, self._stdin, self._on_doubt = fixtures, stdin, on_doubt
        self._stack = ExitStack()
        self._connection: Connection | None = None
        self._command: PersistentCommand | None = None
        self._last_case: tuple[str, CaseFiles] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if not error:
                self._retire()
        finally:
            self._stop()

    def run(self, name: str, content: CaseFiles, facts: Facts) -> Execution:
        """Shows the program a file or a folder called `name`, and tells it `facts`.

        Raises InputError if the program cannot be loaded or started, and ServerError if the sandbox cannot.
        """
        if not self._program.persistent:
            execution = self._attempt(name, content, facts)
            # Something outside may have ended the sandbox. If it happens twice, the program did it.
            if execution.failure is Failure.SANDBOX_LOST:
                execution = self._attempt(name, content, facts)
        else:
            execution = self._run_persistent(name, content, facts)
        if execution.thread_may_have_overflowed:
            # Where the main stack has no limit, glibc gives threads 2 MB each, and not their usual 8.
            execution = self._attempt(name, content, facts, usual_stack=True)
            if self._program.persistent:
                self._stop()
        return execution

    def _run_persistent(self, name: str, content: CaseFiles, facts: Facts) -> Execution:
        """A failure counts only on the first case of a process, since an earlier case may cause it."""
        if not self._can_take_another():
            self._retire()
        has_history, command = self._connection is not None, self._command
        execution = self._attempt(name, content, facts)
        if execution.failure and (has_history or execution.failure is Failure.SANDBOX_LOST):
            self._stop()
            execution = self._attempt(name, content, facts)
            # One that is a case behind fails on a file that has gone.
            if not execution.failure and command and command.is_taken_on_trust and self._on_doubt:
                self._on_doubt()
        if execution.failure is Failure.TIME_LIMIT and self._command and self._command.has_more_to_say():
            # It may merely have been slow, in which case it is no quicker when its input ends at once.
            self._stop()
            again = self._attempt(name, content, facts, last=True)
            self._stop()
            if not again.failure and again.seconds < self._limits.program_seconds / 2:
                return execution._replace(cause=_NOT_FLUSHED, failure=Failure.NOT_FLUSHED)
        if execution.failure:
            self._stop()
        return execution

    def _can_take_another(self) -> bool:
        """Whether a persistent program is still as good as a new one. Removes its last case."""
        if not (self._connection and self._last_case):
            return False
        program, backend = self._program, self._connection.backend
        if isinstance(program, Command) and program.one_case_each:
            return False
        if self._command and not self._command.is_waiting():
            return False
        return backend.remove_case(*self._last_case) and backend.is_reusable()

    def _attempt(
        self, name: str, content: CaseFiles, facts: Facts, *, usual_stack: bool = False, last: bool = False
    ) -> Execution:
        program, connection = self._program, self._connection or self._start()
        backend = connection.backend
        case = {**facts, "path": backend.add_case(name, content)}
        if self._fixtures:
            case["fixtures"] = backend.inside(self._fixtures)
        began, self._last_case = time.monotonic(), (name, content)
        if not program.persistent:
            execution, reusable = self._run_in_new_process(connection, case, usual_stack=usual_stack)
        elif isinstance(program, Function):
            execution = self._call_persistent_function(connection, case)
        else:
            self._command = self._command or PersistentCommand(self._stack, connection, program, self._limits)
            execution = self._command.ask(case, usual_stack=usual_stack, last=last)
        seconds = time.monotonic() - began
        if not (
            program.persistent or (reusable and backend.remove_case(name, content) and backend.is_reusable())
        ):
            self._stop()
        return execution._replace(seconds=seconds)

    def _start(self) -> Connection:
        try:
            self._connection = Connection(
                self._stack, self._program, self._limits, self._fixtures, isolated=self._isolated
            )
        except BaseException:
            self._stop()
            raise
        return self._connection

    def _retire(self) -> None:
        command = self._command
        if self._on_doubt and command and command.is_taken_on_trust and command.has_more_to_say():
            self._on_doubt()
        self._stop()

    def _stop(self) -> None:
        self._connection = self._command = self._last_case = None
        self._stack.close()

    def _run_in_new_process(
        self, connection: Connection, case: Facts, *, usual_stack: bool
    ) -> tuple[Execution, bool]:
        """Also says whether the case's processes have all let go of their output."""
        program, most = self._program, self._limits.output_mb * MB
        request: dict[str, object] = {"path": case["path"], "case": case}
        if isinstance(program, Command):
            argv = fill(program.argv, {name: value or "" for name, value in case.items()})
            request = {
                "argv": argv,
                "stdin": None if program.takes_path else case["path"],
                "usual_stack": usual_stack,
            }
        with Pipe(RESULT_BYTES) as result, Pipe(most) as stdout, Pipe(most) as stderr:
            try:
                connection.send(request, [result, stdout, stderr], self._stdin)
                line = connection.wait([stdout, stderr], self._limits.program_seconds)
                result.drain()
                execution = process_ended(program, line, result.take())
                reusable = stdout.ended and stderr.ended
            except AbortedError as error:
                execution, reusable = Execution(error.cause, failure=error.failure), False
            return execution._replace(stdout=stdout.take(), stderr=stderr.take()), reusable

    def _call_persistent_function(self, connection: Connection, case: Facts) -> Execution:
        stdout, stderr = connection.outputs
        try:
            connection.send({"path": case["path"], "case": case})
            line = connection.wait([stdout, stderr], self._limits.program_seconds)
            execution = function_result(line or b"") or process_ended(self._program, line, b"")
        except AbortedError as error:
            execution = Execution(error.cause, failure=error.failure)
        return execution._replace(stdout=stdout.take(), stderr=stderr.take())

"""Reads what the server says of how a program ended."""

import errno
import os
import signal

from scoring.core.display import storable
from scoring.core.errors import InputError, ServerError
from scoring.sandbox.connection import AbortedError
from scoring.sandbox.programs import Command, Execution, Failure, Function, Program
from scoring.sandbox.toolchains import NOT_FOUND_ADVICE

RESULT_BYTES = 32
_FUNCTION_RESULTS = {
    b"T": Execution("returned a true value", returned=True),
    b"F": Execution("returned a false value", returned=False),
    b"E": Execution("raised an exception", failure=Failure.EXCEPTION),
}


def function_result(result: bytes) -> Execution | None:
    execution = _FUNCTION_RESULTS.get(result[:1])
    return execution and execution._replace(returned_type=storable(result[1:]))


def process_ended(program: Program, line: bytes | None, result: bytes) -> Execution:
    """`line` is the exit code that the server reported, and `result` is what the process itself wrote."""
    try:
        code = int((line or b"").removesuffix(b"+"))
    except ValueError:
        raise AbortedError from None
    threads = isinstance(program, Command) and b"+" in (line or b"")
    return _ending(program, code, result)._replace(thread_may_have_overflowed=threads)


def _ending(program: Program, code: int, result: bytes) -> Execution:
    if code < 0:
        names = {int(number): number.name for number in signal.Signals}
        return Execution(f"was ended by signal {names.get(-code, -code)}", failure=Failure.SIGNAL)
    if isinstance(program, Function):
        if code == 0 and (execution := function_result(result)):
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

"""Talks to a running command that reads a line of JSON for each case, and answers with one."""

import json
import os
import secrets
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from scoring.core.limits import MB, Limits
from scoring.sandbox.connection import AbortedError, Connection, Pipe
from scoring.sandbox.endings import RESULT_BYTES, process_ended
from scoring.sandbox.programs import Command, Execution, Facts, Failure, fill

_LAST_WORDS_SECONDS = 1


class PersistentCommand:
    def __init__(self, stack: ExitStack, connection: Connection, command: Command, limits: Limits) -> None:
        self._connection, self._command, self._limits = connection, command, limits
        sizes = (RESULT_BYTES, limits.output_mb * MB, limits.output_mb * MB)
        self._result, self._stdout, self._stderr = (stack.enter_context(Pipe(size)) for size in sizes)
        # The host keeps the read end open too, so writing to a command that has ended is not an error.
        self._their_stdin, stdin = os.pipe()
        stack.callback(os.close, self._their_stdin)
        self._stdin = stack.enter_context(os.fdopen(stdin, "wb", buffering=0))
        os.set_blocking(stdin, False)
        with suppress(OSError):
            os.fchmod(stdin, 0o644)  # Lets a program that runs as another user open /dev/stdin.
        self._started = self._ended = self._repeats_ids = self._is_last = False
        self._unsent = self._surplus = b""
        self._answers = 0

    def ask(self, case: Facts, *, usual_stack: bool, last: bool) -> Execution:
        """If it is the `last` case, the command's input ends after it."""
        case_id = secrets.token_hex(8)
        question = {"id": case_id, "family": None, "anchor": None, "fixtures": None, **case}
        self._unsent, self._is_last = json.dumps(question).encode() + b"\n", last
        try:
            if not self._started:
                self._started = True
                argv = fill(self._command.argv, {"fixtures": case.get("fixtures") or ""})
                request = {"argv": argv, "stdin": None, "usual_stack": usual_stack}
                self._connection.send(request, [self._result, self._stdout, self._stderr], self._their_stdin)
            outputs = [self._stdout, self._stderr]
            if (line := self._connection.wait(outputs, self._limits.program_seconds, self._exchange)) is None:
                answer, _, self._surplus = self._stdout.take().partition(b"\n")
                ids = [case_id] if self._repeats_ids else [case_id, None]
                execution, repeated = _read_answer(answer, self._stderr.take(), ids)
                self._repeats_ids |= repeated is not None
                self._answers += not execution.failure
                return execution
            self._ended = True
            self._result.drain()
            execution = process_ended(self._command, line, self._result.take())
        except AbortedError as error:
            self._ended = error.failure is not Failure.TIME_LIMIT
            hint = "" if self._ended else " without writing and flushing a line"
            execution = Execution(error.cause + hint, failure=error.failure)
        return execution._replace(stdout=self._stdout.take(), stderr=self._stderr.take())

    @property
    def is_taken_on_trust(self) -> bool:
        """Whether it gave an answer that only its place tied to its case, and that could be a late one."""
        return self._answers > 1 and not self._repeats_ids

    def is_waiting(self) -> bool:
        """False if the command is out of step, so that a line of its could be taken for the next answer."""
        self._stdout.drain()
        return not (self._surplus or self._unsent or self._stdout.size or self._stdout.ended)

    def has_more_to_say(self) -> bool:
        """Ends its input, and says whether it then has written more than the answers that were taken."""
        self._stdin.close()
        if not self._ended:
            self._ended = True
            with suppress(AbortedError):
                seconds = min(self._limits.program_seconds, _LAST_WORDS_SECONDS)
                self._connection.wait([self._stdout, self._stderr], seconds)
        return b'"accept"' in self._surplus + self._stdout.data

    def _exchange(self) -> bool:
        """Sends as much of the question as the pipe takes, and says whether the answer has come."""
        if self._unsent:
            self._unsent = self._unsent[self._stdin.write(self._unsent) or 0 :]
            if self._is_last and not self._unsent:
                self._stdin.close()
        return b"\n" in self._stdout.data


def _read_answer(line: bytes, stderr: bytes, ids: Sequence[str | None]) -> tuple[Execution, str | None]:
    """With the id that it repeats, which must be one of `ids`."""

    def bad(problem: str) -> tuple[Execution, None]:
        cause = f"wrote a line {problem}"
        return Execution(cause, failure=Failure.BAD_ANSWER, stdout=line, stderr=stderr), None

    try:
        # Bytes that are not UTF-8 pass through to the output as they are.
        answer = json.loads(line.decode("utf-8-sig", "surrogateescape"))
    except (ValueError, RecursionError):
        return bad("that is not JSON (only answers may go to standard output)")
    if not (isinstance(answer, dict) and isinstance(answer.get("accept"), bool)):
        return bad('in which "accept" is neither true nor false')
    if answer.keys() - {"id", "accept", "output", "message"}:
        return bad('with a key other than "id", "accept", "output" and "message"')
    if answer.get("id") not in ids:
        return bad('whose "id" is not that of the case')
    output, message = answer.get("output"), answer.get("message")
    if not (isinstance(output, str | None) and isinstance(message, str | None)):
        return bad('in which "output" or "message" is not a string')
    cause = f'answered "accept": {json.dumps(answer["accept"])}'
    stdout, stderr = _utf8(output), _utf8(message) + stderr
    return Execution(cause, returned=answer["accept"], stdout=stdout, stderr=stderr), answer.get("id")


def _utf8(text: str | None) -> bytes:
    try:
        return (text or "").encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return (text or "").encode("utf-8", "surrogatepass")

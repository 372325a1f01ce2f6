"""Runs an atlas's checker.py, which decides whether an output is right, in a sandbox of its own."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from scoring.atlas.pack import Pack
from scoring.core.cases import Case
from scoring.core.display import printable
from scoring.core.errors import CHECKER_FAILED, InputError, SetupError
from scoring.core.limits import KB, Limits
from scoring.core.scratch import scratch_folder
from scoring.sandbox import Function, Sandbox
from scoring.verifiers.artifacts import CHECKER_FILE, EXPECTED, Artifact, AtlasFacts
from scoring.verifiers.programs.installing import normalise_files

_LONGEST_MESSAGE, _SHOWN_OUTPUT = 2 * KB, 80
_CALLER = """
import contextlib, pathlib, sys
from checker import check

def verify(path):
    files = [pathlib.Path(path, name).read_bytes() for name in ("input", "output", "expected")]
    texts = [each.decode("utf-8-sig", "replace").replace("\\r\\n", "\\n") for each in files]
    with contextlib.redirect_stdout(sys.stderr):
        result = check(*texts)
    verdict, message = result if isinstance(result, tuple | list) and len(result) == 2 else (result, "")
    if not isinstance(verdict, bool):
        raise TypeError(f"check returned {result!r:.200}, and not True, False or one of them with a message")
    sys.stdout.buffer.write(str(message or "").encode("utf-8", "backslashreplace"))
    return verdict
"""


class Checked(NamedTuple):
    right: bool
    message: str
    """It may tell the answer, so it is as secret as the case."""


Check = Callable[[Case, bytes], Checked]
"""Takes what a program printed on a case. Raises SetupError if the checker fails."""


@contextmanager
def open_checker(atlas: Pack, *, isolated: bool = True, local: bool = False) -> Iterator[Check | None]:
    """None if the atlas has no checker. It is imported once, and called in a fork for each output."""
    facts = AtlasFacts.read(atlas.prepared())
    if not facts.checker:
        yield None
        return
    if not (isolated or local):
        # Whoever released a program to run without isolation has not vouched for the organiser's code.
        raise SetupError(f"The atlas's {CHECKER_FILE} runs only in a sandbox, and this machine has none.")
    # The atlas's limits are for entrants.
    limits = Limits.from_environment().but(**facts.checker_limits)

    def check(case: Case, output: bytes) -> Checked:
        given = atlas.read(case, Artifact.of(case).name)
        files = {"input": given, "output": output, "expected": atlas.read(case, EXPECTED)}
        try:
            execution = thread.submit(sandbox.run, "case", files, {}).result()
        except InputError as error:
            raise SetupError(CHECKER_FAILED, str(error)) from None
        if execution.returned is None:
            said = execution.excerpt(limits.output_kept_kb * KB)
            start = output[:_SHOWN_OUTPUT].decode(errors="replace")
            what = f"On the case {case.id}, whose output began {start!r}, it {execution.cause}."
            raise SetupError(CHECKER_FAILED, f"{what}\n{said}".strip())
        message = execution.stdout[:_LONGEST_MESSAGE].decode(errors="replace")
        return Checked(execution.returned, printable(" ".join(message.split())))

    # A sandbox belongs to one thread, and several run the entrant's program.
    with scratch_folder() as folder, ThreadPoolExecutor(1) as thread, ExitStack() as stack:
        Path(folder, CHECKER_FILE).write_text(facts.checker, "utf-8")
        Path(folder, "caller.py").write_text(_CALLER)
        normalise_files(folder)
        program = Function(folder, "caller.py", CHECKER_FILE)
        sandbox = stack.enter_context(Sandbox(program, limits, isolated=isolated))
        yield check

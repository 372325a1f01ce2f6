from contextlib import ExitStack

import pytest

from scoring.limits import Limits
from scoring.sandbox import Command, Function, Sandbox
from tests.support import write

# Each case is a piece of Python for the program to run, so that one program can misbehave in every way.
OBEY = """
import os, sys

def verify(path):
    exec(open(path).read(), {"os": os, "sys": sys, "path": path})
    return True

if __name__ == "__main__":
    verify(sys.argv[1])
"""


def succeeded(execution):
    return execution.returned is True or execution.exit_code == 0


@pytest.fixture
def start(tmp_path, request):
    """Starts a sandbox, and gives a function that runs it on one case."""
    with ExitStack() as stack:

        def start(form="function", source=OBEY, *, isolated=True, fixtures=None, **limits):
            if isolated:
                request.getfixturevalue("sandbox")
            home = tmp_path / "program"
            write(home / "verifier.py", source).chmod(0o755)
            home.chmod(0o755)
            argv = ("python3", "verifier.py", "{path}") if form == "command" else form
            program = Function(home, "verifier.py", "mine.py") if form == "function" else Command(home, argv)
            box = stack.enter_context(
                Sandbox(program, Limits(**limits), isolated=isolated, fixtures=fixtures)
            )
            return lambda code="": box.run("case.txt", code.encode(), {})

        yield start

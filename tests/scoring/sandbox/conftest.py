from contextlib import ExitStack

import pytest

from scoring.core.limits import Limits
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


either_form = pytest.mark.parametrize("form", ["function", "command"])
either_way = pytest.mark.parametrize("isolated", [True, False], ids=["isolated", "not isolated"])

FINDS_ALL_WELL = """
scratch = os.environ["TMPDIR"]
assert os.listdir(scratch) == [] and os.listdir(os.path.dirname(path)) == ["case.txt"]
open(scratch + "/note", "w").write("x" * 100_000)
os.remove(scratch + "/note")
if os.fork() == 0:
    os._exit(0)
os.wait()
print("all is well")
"""


def assert_unaffected(run):
    execution = run(FINDS_ALL_WELL)
    assert succeeded(execution)
    assert execution.stdout == b"all is well\n"


def succeeded(execution):
    return execution.returned is True or execution.exit_code == 0


@pytest.fixture
def start(tmp_path, request):
    """Starts a sandbox, and gives a function that runs it on one case."""
    with ExitStack() as stack:

        def start(
            form="function",
            source=OBEY,
            *,
            isolated=True,
            fixtures=None,
            file="verifier.py",
            persistent=False,
            **limits,
        ):
            if isolated:
                request.getfixturevalue("sandbox")
            home = tmp_path / "program"
            write(home / file, source).chmod(0o755)
            home.chmod(0o755)
            argv = ("python3", file, "{path}") if form == "command" else form
            program = (
                Function(home, file, "mine.py", persistent=persistent)
                if form == "function"
                else Command(home, argv, persistent=persistent)
            )
            box = stack.enter_context(
                Sandbox(program, Limits(**limits), isolated=isolated, fixtures=fixtures)
            )
            return lambda code="", facts={}: box.run("case.txt", code.encode(), facts)

        yield start

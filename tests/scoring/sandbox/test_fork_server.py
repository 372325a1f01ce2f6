import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from scoring.core.limits import MB
from scoring.sandbox.fork_server import OUT_OF_MEMORY, ForkServer
from tests.support import eventually, folder, running

# Each task is a Python expression, and some bytes beside it.
EVALUATE = "from scoring.sandbox.fork_server import *; serve(lambda: answer(lambda task, _: [eval(task[0])]))"


@pytest.fixture(scope="module")
def server():
    yield (server := ForkServer([sys.executable, "-c", EVALUATE]))
    server.close()


@pytest.fixture
def ask(server, tmp_path):
    def ask(expression, load=b""):
        with (
            (tmp_path / "log").open("wb") as log,
            server.child((expression, load), 60 * MB, print, tmp_path, log) as child,
        ):
            assert child.done.wait(30)
        return child

    return ask


@pytest.mark.skipif(sys.platform != "linux", reason="not every system enforces the limit")
def test_the_limit_on_memory_leaves_out_the_task_and_covers_the_answer(ask):
    assert ask("len(bytes(30 << 20))", load=bytes(70 * MB)).answer == [30 * MB]
    assert ask("len(bytes(60 << 20))", load=bytes(70 * MB)).status == OUT_OF_MEMORY
    cut_short = ask("['x' * (1 << 20), 'é' * (25 << 20)]")  # As UTF-8 it is twice as long.
    assert (cut_short.answer, cut_short.status) == (None, OUT_OF_MEMORY)


def test_what_a_child_prints_is_not_taken_for_its_answer(ask, tmp_path):
    assert ask("os.write(1, pickle.dumps(['forged'])) and 'own'").answer == ["own"]
    assert b"forged" in (tmp_path / "log").read_bytes()


def test_what_a_child_started_ends_with_it(ask, marker):
    assert ask(f"os.system('sleep {marker} &')").answer == [0]
    eventually(lambda: not running(f"sleep {marker}"))


@pytest.mark.skipif(sys.platform != "linux", reason="only there is a command forked")
def test_a_command_forks_itself_unless_it_has_threads_and_keeps_the_limit(tmp_path):
    script = f"""
import _thread, sys, time
from scoring.sandbox.fork_server import *

def ask(expression):
    with server.child([expression], 60 << 20, print, Path.cwd(), sys.stderr) as child:
        child.done.wait(30)
    print(child.answer or child.status)

server = ForkServer([sys.executable, "-c", {EVALUATE!r}])
server.fork_from_here(lambda task, _: [eval(task[0])])
held = bytes(70 << 20)
ask("len(held) + len(bytes(30 << 20)) >> 20")
ask("len(bytes(60 << 20))")
for _ in range(30):
    ask("'held' in globals()")
_thread.start_new_thread(time.sleep, (30,))
ask("'held' in globals()")
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.split() == ["[100]", str(OUT_OF_MEMORY), *["[True]"] * 30, "[False]"]


LOOKS_AROUND = """
import builtins, contextlib, gc, os, re, stat

def verify(path):
    seen = [str([each for each in gc.get_objects() if isinstance(each, dict | list)]), open(path).read()]
    for name in (f"/proc/{n}/{file}" for n in os.listdir("/proc") for file in ("environ", "cmdline")):
        with contextlib.suppress(OSError):
            seen.append(open(name, errors="replace").read())
    files = [n for n in range(256) if os.path.exists(f"/dev/fd/{n}") and stat.S_ISREG(os.fstat(n).st_mode)]
    left = [os.listdir("/case"), os.listdir("/tmp"), hasattr(builtins, "left")]
    print(*set(re.findall("marked-[a-z]+", "".join(seen))), files, left)
    builtins.left = open("/tmp/left", "w")
"""


def test_nothing_of_a_forked_command_or_of_another_case_reaches_a_program(sandbox, tmp_path):
    cases = {f"{name}.in": f"marked-{name}" for name in "abc"}
    cases |= {f"{name}.out": "marked-answer" for name in "abc"}
    entry = {"verifier.py": LOOKS_AROUND, "minrank.toml": 'function = "verifier:verify"'}
    argv = ["score", folder(tmp_path / "marked-atlas", cases), folder(tmp_path / "entry", entry)]
    with (tmp_path / "marked-atlas/a.out").open() as held:
        printed = subprocess.check_output(
            [Path(sys.executable).with_name("minrank"), *argv, "--json", "--jobs", "1"],
            env=os.environ | {"SECRET": "marked-setting"},
            stdin=held,
            pass_fds=[held.fileno()],
        )
    assert [case["answer"] for case in json.loads(printed)["cases"]] == [
        f"marked-{name} [] [['case.in'], [], False]\n" for name in "abc"
    ]

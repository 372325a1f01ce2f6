"""Waiting for a core does not count against a program. Working and sleeping do."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from scoring.sandbox import Failure, session
from scoring.sandbox.clock import Clock, Usage
from tests.scoring.sandbox.conftest import succeeded

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the limit is by the wall clock")

SPIN = """
import threading, time
def spin(clock, seconds):
    until = clock() + seconds
    while clock() < until: pass
"""


@pytest.fixture
def crowded_core():
    """A core of which a program can get a third at most."""
    core = max(os.sched_getaffinity(0))
    with ExitStack() as stack:
        for _ in range(2):
            # Linux may share a core out by session first.
            rival = subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True)
            stack.enter_context(rival)
            stack.callback(rival.kill)
            os.sched_setaffinity(rival.pid, {core})
        yield core


@on_linux
@pytest.mark.parametrize(
    ("isolated", "work"),
    [
        (
            True,
            "thread = threading.Thread(target=spin, args=(time.time, 0.7)); thread.start(); thread.join()",
        ),
        (False, "os.wait() if os.fork() else spin(time.time, 0.7)"),
    ],
    ids=["isolated, in a thread", "not isolated, in a child"],
)
def test_a_case_that_is_kept_from_a_core_may_outlast_the_limit(start, isolated, work, request):
    run = start(isolated=isolated, program_seconds=0.5)
    run()
    core = request.getfixturevalue("crowded_core")
    execution = run(f"{SPIN}os.sched_setaffinity(0, {{{core}}})\n{work}")
    assert succeeded(execution)
    assert execution.seconds > 0.5


@on_linux
@pytest.mark.parametrize(
    "work",
    [
        "os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})\n"
        "for _ in range(4):\n  if os.fork() == 0: spin(time.process_time, 0.15); os._exit(0)\n"
        "for _ in range(4): os.wait()",
        "for _ in range(60):\n  if os.fork() == 0: spin(time.process_time, 0.01); os._exit(0)\n  os.wait()",
    ],
    ids=["crowding itself out", "in children too brief to be seen"],
)
def test_the_work_of_all_its_processes_counts(start, work):
    assert start(program_seconds=0.2)(SPIN + work).failure is Failure.TIME_LIMIT


def test_a_case_that_never_gets_a_core_is_stopped_all_the_same(start, monkeypatch):
    run = start(isolated=False, program_seconds=0.3)
    monkeypatch.setattr(session, "read_usage", lambda processes: Usage(0, runnable=True))
    execution = run("import signal; signal.pause()")
    assert execution.failure is Failure.TIME_LIMIT
    assert execution.cause == "took 5 times the time limit of 0.3 s, mostly waiting for a core"


@pytest.mark.parametrize(
    ("looks", "counted"),
    [
        ([Usage(70, True), Usage(70.25, True), Usage(70.5, True)], 1.5),
        ([Usage(70, True), Usage(70.25, True), Usage(70.25, False)], 2.25),
        ([Usage(70, True), Usage(74, True), Usage(78, True)], 3),
        ([None, None, None], 3),
    ],
    ids=["a quarter of a core", "and then asleep", "four cores", "no /proc"],
)
def test_the_count_after_a_look_each_second(looks, counted):
    clock = Clock()
    for elapsed, usage in enumerate(looks, 1):
        clock.look(elapsed, usage)
    assert clock.counted == counted

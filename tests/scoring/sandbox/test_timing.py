"""Waiting for a core does not count against a program. Working and sleeping do."""

import sys

import pytest

from scoring.sandbox import Failure, connection
from scoring.sandbox.metering import ProcessSnapshot, ThreadTimes
from scoring.sandbox.timing import CaseTimer, RunTimer
from tests.scoring.sandbox.conftest import succeeded

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the limit is by the wall clock")

SPIN = """
import threading, time
def spin(clock, seconds):
    until = clock() + seconds
    while clock() < until: pass
"""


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
    monkeypatch.setattr(connection, "read_snapshot", lambda processes: ProcessSnapshot(0, runnable=True))
    execution = run("import signal; signal.pause()")
    assert execution.failure is Failure.TIME_LIMIT
    assert execution.cause == "took 5 times the time limit of 0.3 s, mostly waiting for a core"


@pytest.mark.parametrize(
    ("samples", "counted"),
    [
        ([ProcessSnapshot(70, True), ProcessSnapshot(70.25, True), ProcessSnapshot(70.5, True)], 1.5),
        ([ProcessSnapshot(70, True), ProcessSnapshot(70.25, True), ProcessSnapshot(70.25, False)], 2.25),
        ([ProcessSnapshot(70, True), ProcessSnapshot(74, True), ProcessSnapshot(78, True)], 3),
        ([None, None, None], 3),
    ],
    ids=["a quarter of a core", "and then asleep", "four cores", "no /proc"],
)
def test_the_count_after_a_sample_each_second(samples, counted):
    timer = CaseTimer()
    for elapsed, usage in enumerate(samples, 1):
        timer.sample(elapsed, usage)
    assert timer.counted == counted


@pytest.mark.parametrize(
    ("threads", "counted"),
    [
        ([(4, 0, True)], 1),
        ([(1, 3, True)], 0.25),
        ([(2, 2, True)] * 2, 0.5),
        ([(1, 3, True)] * 8, 1),
        ([(1, 3, False)], 1),
        ([], 1),
    ],
    ids=[
        "alone",
        "a quarter of a core",
        "sharing with another run",
        "crowding itself out",
        "asleep",
        "no /proc",
    ],
)
def test_a_second_of_a_run_on_two_cores(threads, counted):
    timer = RunTimer(cores=2)
    timer.sample(1, {number: ThreadTimes(*times) for number, times in enumerate(threads)})
    assert timer.counted == counted

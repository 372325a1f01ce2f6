import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from scoring.core.errors import InputError, ServerError
from scoring.core.limits import Limits
from scoring.evaluation import child
from scoring.evaluation.child import in_child
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.score import ScoreTask
from scoring.sandbox.fork_server import ForkServer
from scoring.sandbox.metering import ThreadTimes
from tests.support import PERFECT, SUITE, eventually, folder, running, write, zipped


@pytest.fixture
def task(tmp_path, prepare, can_isolate):
    def task(program, command="", **limits):
        return ScoreTask(
            path=write(tmp_path / "upload", program),
            name="check.py",
            pack=prepare(SUITE),
            results=tmp_path / "results",
            limits=Limits(**limits),
            options={"command": command},
            isolated=can_isolate,
        )

    return task


def test_a_child_gives_the_same_answer_and_reports_progress(task):
    steps = []
    assert in_child(task(PERFECT), steps.append) == task(PERFECT)()
    assert steps == list(range(1, 9))


def test_passing_the_deadline_is_a_refusal_and_ends_the_program(task, marker):
    with pytest.raises(InputError, match=r"check\.py was not finished within the limit of 1 seconds"):
        in_child(task("unused", f"sleep {marker}", run_seconds=1))
    eventually(lambda: not running(f"sleep {marker}"))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the limit is by the wall clock")
def test_a_run_that_is_kept_from_a_core_may_outlast_the_limit(task, request):
    in_child(task(PERFECT))
    source = f"""
    import os, time
    def verify(path):
        os.sched_setaffinity(0, {{{request.getfixturevalue("crowded_core")}}})
        until = time.monotonic() + 0.35
        while time.monotonic() < until: pass
    """
    # Each of the eight cases runs twice, the second time to see whether its verdict holds.
    began = time.monotonic()
    assert in_child(task(source, run_seconds=4)).report.totals.cases == 8
    assert time.monotonic() - began > 4


def test_a_run_that_never_gets_a_core_is_our_fault(task, marker, monkeypatch):
    in_child(task(PERFECT))
    monkeypatch.setattr(child, "read_threads", lambda pid: {pid: ThreadTimes(0, time.monotonic_ns(), True)})
    with pytest.raises(ServerError, match="too busy"):
        in_child(task("unused", f"sleep {marker}", run_seconds=0.4))


def test_work_that_is_no_longer_wanted_ends_with_its_program(task, marker):
    with pytest.raises(InterruptedError):
        in_child(task("unused", f"sleep {marker}"), wanted=lambda: not running(f"sleep {marker}"))
    eventually(lambda: not running(f"sleep {marker}"))


def test_passing_the_memory_cap_is_a_refusal(tmp_path):
    atlas = write(tmp_path / "a.zip", zipped({"index.json": b"[" + b"{}," * 5_000_000 + b"{}]"}))
    with pytest.raises(InputError, match=r"a\.zip needs more than the limit of 200 MB of memory"):
        in_child(
            PrepareTask(path=atlas, name="a.zip", pack=tmp_path / "pack", limits=Limits(atlas_memory_mb=200))
        )


def test_a_lost_file_is_our_fault_and_not_a_refusal(task):
    score = task(PERFECT)
    score.path.unlink()
    with pytest.raises(ServerError, match="FileNotFoundError"):
        in_child(score)


def test_a_child_follows_the_working_folder_and_the_environment(task, tmp_path, monkeypatch):
    in_child(task(PERFECT))
    monkeypatch.chdir(tmp_path)
    folder(tmp_path / "suite", SUITE)
    assert (
        in_child(PrepareTask(path=Path("suite"), name="suite", pack=Path("pack"), limits=Limits())).cases == 8
    )
    monkeypatch.setenv("MINRANK_TOOLCHAINS", "/nowhere")
    with pytest.raises(ServerError, match="names /nowhere"):
        in_child(task(PERFECT))


def test_children_that_start_together_each_get_their_own_task(tmp_path):
    def cases(more):
        atlas = folder(tmp_path / str(more), SUITE | {f"valid/{n}.txt": "" for n in range(more)})
        return in_child(
            PrepareTask(path=atlas, name="a", pack=atlas.with_suffix(".pack"), limits=Limits())
        ).cases

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(cases, range(6))) == list(range(8, 14))


def family():
    """The fork server, and while there is a task its supervisor and its child."""
    ours = running("-m scoring.evaluation.child")
    return [process for process in psutil.Process().children(recursive=True) if process in ours]


def test_a_child_that_is_killed_is_our_fault(task, marker):
    def kill_it():
        if running(f"sleep {marker}"):
            for process in family()[2:3]:
                os.kill(process.pid, signal.SIGKILL)
        return True

    with pytest.raises(ServerError, match="ended with status -9"):
        in_child(task("unused", f"sleep {marker}"), wanted=kill_it)
    eventually(lambda: not running(f"sleep {marker}"))


def test_a_child_ends_without_its_supervisor_and_the_fork_server_is_replaced(task, marker):
    def wanted():
        if found := running(f"sleep {marker}"):
            for process in family()[:2]:
                process.kill()
        return not found

    with pytest.raises(InterruptedError):
        in_child(task("unused", f"sleep {marker}"), wanted=wanted)
    eventually(lambda: not running(f"sleep {marker}"))
    assert in_child(task(PERFECT)).report.totals.score == 1


def test_nothing_is_left_when_the_process_that_asked_is_killed(task, marker, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    ask = "from scoring.evaluation.child import *; in_child(ScoreTask.model_validate_json(input()))"
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen([sys.executable, "-c", ask], stdin=subprocess.PIPE, env=environment) as asker:
        asker.stdin.write(task("unused", f"sleep {marker}").model_dump_json().encode())
        asker.stdin.close()
        eventually(lambda: running(f"sleep {marker}"))
        started = psutil.Process(asker.pid).children(recursive=True)
        asker.kill()
    eventually(lambda: not {p for p in running("") if p.info["cmdline"]} & set(started))
    assert list(scratch.iterdir()) == []


def test_a_child_that_starts_afresh_as_it_does_off_linux_gives_the_same(task, monkeypatch):
    server = ForkServer(
        [sys.executable, "-c", "import scoring.evaluation.child as c; c.serve(c._work_in_new_interpreter)"]
    )
    monkeypatch.setattr(child, "_fork_server", server)
    assert in_child(task(PERFECT)) == task(PERFECT)()
    server.close()

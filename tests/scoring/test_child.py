import pytest

from scoring.child import in_child
from scoring.errors import InputError, ServerError
from scoring.limits import Limits
from scoring.pipeline import Score
from scoring.preparing import Prepare
from tests.support import PERFECT, SUITE, eventually, running, write, zipped


@pytest.fixture
def task(tmp_path, prepare, can_isolate):
    def task(program, command="", **limits):
        return Score(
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
    with pytest.raises(InputError, match=r"check\.py was not finished within the limit of 3 seconds"):
        in_child(task("unused", f"sleep {marker}", run_seconds=3))
    eventually(lambda: not running(f"sleep {marker}"))


def test_work_that_is_no_longer_wanted_ends_with_its_program(task, marker):
    with pytest.raises(InterruptedError):
        in_child(task("unused", f"sleep {marker}"), wanted=lambda: not running(f"sleep {marker}"))
    eventually(lambda: not running(f"sleep {marker}"))


def test_passing_the_memory_cap_is_a_refusal(tmp_path):
    atlas = write(tmp_path / "a.zip", zipped({"index.json": b"[" + b"{}," * 10_000_000 + b"{}]"}))
    with pytest.raises(InputError, match=r"a\.zip needs more than the limit of 200 MB of memory"):
        in_child(Prepare(path=atlas, name="a.zip", pack=tmp_path / "pack", limits=Limits(run_memory_mb=200)))


def test_a_lost_file_is_our_fault_and_not_a_refusal(task):
    score = task(PERFECT)
    score.path.unlink()
    with pytest.raises(ServerError, match="FileNotFoundError"):
        in_child(score)

import gc
import os
import subprocess
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import pytest

from scoring.core.limits import Limits
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.score import ScoreTask
from tests.scoring.evaluating import evaluate
from tests.support import SUITE, folder, write

# As in the scoring child. At the usual pace, collecting takes much of the time on a large atlas.
gc.set_threshold(200_000, 50, 50)


@pytest.fixture
def prepare(tmp_path):
    """Prepares an atlas from a path or from {name: content}, and gives the pack's path."""
    numbers = count()

    def prepare(atlas, **limits):
        work = tmp_path / f"atlas{next(numbers)}"
        work.mkdir()
        path = atlas if isinstance(atlas, Path) else folder(work / "atlas", atlas)
        PrepareTask(path=path, name=path.name, pack=work / "pack", limits=Limits(**limits))()
        return work / "pack"

    return prepare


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


@pytest.fixture(scope="session")
def can_isolate(sandbox_problem):
    return sandbox_problem() is None


@pytest.fixture
def report(tmp_path, prepare, can_isolate):
    """Scores an upload, in a sandbox where there is one. Each case also gets the program's `output`."""

    def report(content, name="verifier.py", *, atlas=SUITE, command="", track="", jobs=1, **limits):
        pack, results = prepare(atlas), tmp_path / "results"
        task = ScoreTask(
            path=write(tmp_path / "upload", content),
            name=name,
            pack=pack,
            results=results,
            limits=Limits(**limits),
            track=track,
            options={"command": command},
            isolated=can_isolate,
            jobs=jobs,
        )
        _, judgements, built = evaluate(task)
        for case, judgement in zip(built["cases"], judgements.values(), strict=True):
            case["output"] = judgement.evidence["output"]
        return built

    return report

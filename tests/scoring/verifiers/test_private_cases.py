"""Nothing that a program does on private cases refuses it, or changes a public result."""

import time

import pytest

from scoring.core.limits import Limits
from scoring.evaluation.child import in_child
from scoring.evaluation.score import ScoreTask
from tests.support import SUITE, accepting, indexed, write

SECRETS = {f"{label}/secret/{n}.txt": f"secret {n}" for label in ("valid", "invalid") for n in range(10)}
HANGS_ON_SECRETS = "import time\n" + accepting("time.sleep(60) if 'secret' in text else 'good' in text")


@pytest.fixture
def atlas(load):
    return load(SUITE | SECRETS, private_cases="\n".join(name.removesuffix(".txt") for name in SECRETS))


def test_timeouts_in_a_row_make_the_other_private_cases_wrong(run, atlas):
    limits = {"program_seconds": 0.3, "timeouts_in_a_row": 2}
    report = run(HANGS_ON_SECRETS, "a.py", atlas=atlas, limits=limits).summary
    assert (report.score, report.totals.counts.get("timed_out"), report.hints) == (1, None, [])
    counts = report.private.totals.counts
    assert (report.private.score, counts["timed_out"], counts["not_run"]) == (0, 2, 18)


def test_a_command_that_cannot_start_on_a_private_case_is_not_refused(run):
    public = [{"id": f"{valid}", "valid": valid, "anchor": "a"} for valid in (True, False)]
    private = [
        each | {"id": f"p{each['id']}", "visibility": "private", "anchor": "a" * 10_000} for each in public
    ]
    command = "sh -c 'grep -q good' " + "{anchor}" * 20  # With a long anchor, too long for an argument.
    report = run("unused", "a", command=command, atlas=indexed(*public, *private), track="anchored").summary
    assert (report.score, report.private.totals.counts) == (1, {"not_run": 2})


def test_private_cases_have_a_time_limit_of_their_own_and_no_progress(sandbox, atlas, tmp_path):
    limits = Limits(program_seconds=0.5, run_seconds=2, timeouts_in_a_row=100)
    path, steps = write(tmp_path / "a.py", HANGS_ON_SECRETS), []
    task = ScoreTask(path=path, name="a.py", pack=atlas.pack, results=tmp_path / "results", limits=limits)
    report = in_child(task, steps.append).report
    assert (report.score, steps) == (1, list(range(1, len(SUITE) + 1)))
    assert report.private.totals.counts["not_run"] > 0


def test_a_hint_is_made_before_any_private_case_runs(run, atlas):
    source = "import time\ndef verify(path):\n    raise ValueError(time.time())"
    scored = run(source, "a.py", atlas=atlas)
    times = {id_: float(each.evidence["output"].split()[-1]) for id_, each in scored.judgements.items()}
    public, private = (
        [at for id_, at in times.items() if ("secret" in id_) == want] for want in (False, True)
    )
    assert max(public) < float(scored.summary.hints[0].split()[-1]) < min(private) < time.time()


def test_output_on_private_cases_takes_a_bounded_share_of_the_runs_memory(run, atlas):
    scored = run(accepting("print('x' * 20_000)"), "a.py", atlas=atlas, limits={"run_memory_mb": 1})
    kept = {("secret" in id_, len(each.evidence["output"])) for id_, each in scored.judgements.items()}
    assert kept == {(False, 16 << 10), (True, (1 << 20) // 64 // len(SECRETS))}

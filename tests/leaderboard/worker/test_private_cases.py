"""Programs that are slow, or hang, on private cases alone."""

import pytest

from leaderboard.submissions.admission import attempts
from leaderboard.submissions.models import Run
from leaderboard.worker.jobs.runs import _private_seconds
from leaderboard.worker.process import WorkerProcess
from tests.support import PERFECT, accepting, words

CASES = {
    f"{label}/plain/{pool}{n}.txt": f"{text} {pool} {n}"
    for label, text in (("valid", "good"), ("invalid", "bad"))
    for pool, count in (("public", 3), ("secret", 6))
    for n in range(count)
}


def sleeping(**seconds):
    return "import time\n" + accepting(f"time.sleep({seconds}.get(text.split()[1], 0)) or 'good' in text")


@pytest.fixture
def atlas(make_atlas, monkeypatch):
    monkeypatch.setattr("leaderboard.worker.process.describe_platform", lambda: "Linux on x86_64")
    return make_atlas(CASES, private_cases="\n".join(name[:-4] for name in CASES if "secret" in name))


@pytest.fixture
def watch(atlas, upload, worker, as_user, owner):
    """Gives the run, and each different state that its owner sees before, during and after each job."""
    client = as_user(owner)

    def watch(source):
        run, seen = upload(atlas, source), []

        def look():
            said = client.get(f"/api/v1/submissions/{run.submission_id}").json()
            state = [said[name] for name in ("status", "cases_done", "score", "private")]
            state += words(client.get(run.submission.get_absolute_url()), ".status")
            if state not in seen[-1:]:
                seen.append(state)

        while work := worker.claim():
            look(), worker.do(work), look()
        return Run.objects.get(pk=run.pk), seen

    return watch


def test_an_entrant_sees_the_same_whatever_happens_on_private_cases(watch, settings, atlas, owner):
    settings.LIMITS = settings.LIMITS.but(program_seconds=0.3, timeouts_in_a_row=2)
    quick, expected = watch(PERFECT)
    assert [state[:2] for state in expected] == [["running", 0], ["running", 6], ["scored", 6]]
    hanging, seen = watch(sleeping(secret=9))
    assert seen == expected
    assert (quick.private_score, hanging.private_score) == (1, 0)
    assert attempts(atlas, (owner.pk,)).count() == 2


def test_private_cases_past_the_time_limit_are_wrong_and_only_organisers_are_told(
    watch, monkeypatch, atlas, as_user, superuser
):
    monkeypatch.setattr("leaderboard.worker.jobs.runs._private_seconds", lambda *_: 0.5)
    run, seen = watch(sleeping(secret=9))
    assert [state[:3] for state in seen] == [["running", 0, None], ["running", 6, None], ["scored", 6, 1]]
    assert (run.private_score, run.report.private.totals.counts) == (0, {"not_run": 12})
    assert "within the limit of 0.5 seconds" in atlas.events.latest("pk").text
    page = as_user(superuser).get(run.submission.get_absolute_url(), {"pool": "private"})
    assert "stopped before this case" in page.text


def test_many_private_cases_get_the_time_that_the_public_ones_suggest(atlas):
    run = Run(version=atlas.version, conditions={"limits": {"run_seconds": 100}})
    assert [_private_seconds(run, public) for public in (1, 90)] == [100, 360]


@pytest.mark.parametrize("slice_seconds", [0.001, 100], ids=["in slices", "in one piece"])
def test_a_program_never_runs_where_it_is_seen_after_a_private_case(
    atlas, upload, settings, tmp_path, slice_seconds
):
    """With no sandbox, the program can keep a diary. It accepts everything, which earns it a hint."""
    settings.SLICE_SECONDS, diary = slice_seconds, tmp_path / "diary"
    noting = f"print('secret' in text, file=open({str(diary)!r}, 'a')) or time.sleep(0.01) or 'yes'"
    upload(atlas, "import time\n" + accepting(noting), trusted=True)
    WorkerProcess().work()
    private = diary.read_text().split()
    assert (private[-12:], set(private[:-12]), len(private) > 18) == (["True"] * 12, {"False"}, True)
    run = Run.objects.get()
    assert (run.status, run.cases_done, bool(run.report.hints)) == ("scored", 6, True)

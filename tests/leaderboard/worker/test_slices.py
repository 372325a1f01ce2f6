"""Real programs on an atlas of 16 cases, with slices so short that every run counts as long."""

from datetime import timedelta

import pytest
from django.utils import timezone

from leaderboard.atlases.models import KindRevision
from leaderboard.services import submissions
from leaderboard.submissions.models import Run, Slice
from leaderboard.worker.process import WorkerProcess
from tests.leaderboard.worker.claiming import claim_job
from tests.support import PERFECT, accepting, words, zipped

CASES = {
    f"{label}/plain/{n}.txt": f"{text} {n}"
    for label, text in (("valid", "good"), ("invalid", "bad"))
    for n in range(8)
}
SLOW = "import time\n" + accepting("time.sleep(0.01) or 'good' in text or '7' in text")


@pytest.fixture(autouse=True)
def _short_slices(settings, monkeypatch):
    settings.SLICE_SECONDS = 0.001
    monkeypatch.setattr("leaderboard.worker.jobs.runs._MOST_SLICES", 3)
    monkeypatch.setattr("leaderboard.worker.process.describe_platform", lambda: "Linux on x86_64")


@pytest.fixture
def atlas(make_atlas):
    return make_atlas(CASES)


@pytest.fixture
def step(worker):
    """Does the next job, and gives it."""

    def step():
        worker.do(work := worker.claim())
        return work.job

    return step


@pytest.fixture
def split(atlas, upload, step):
    """A run whose first slice is done."""

    def split(source=SLOW, **fields):
        run = upload(atlas, source, **fields)
        while step() != run:
            pass
        run.refresh_from_db()
        assert (run.status, run.lease_until, 0 < run.cases_done < 16) == ("running", None, True)
        return run

    return split


def take(worker):
    return claim_job(worker.find_platform())


def verdicts(run):
    with run.open_results() as results:
        return [results[at].verdict for at in range(16)]


@pytest.mark.usefixtures("transactional_db")
def test_a_report_is_the_same_however_it_was_cut(split, atlas, score, worker, settings, stored):
    sliced = split()
    left = [at for each in sliced.slices.filter(status="queued").order_by("pk") for at in each.positions]
    assert sorted([*sliced.slices.get(status="done").positions, *left]) == list(range(16))
    assert left != sorted(left)
    worker.work()
    sliced.refresh_from_db()
    settings.SLICE_SECONDS = 100
    whole = score(atlas, SLOW)
    assert (sliced.score, sliced.token, whole.token) == (7 / 8, 2, 1)
    assert (sliced.report, verdicts(sliced)) == (whole.report, verdicts(whole))
    assert (Slice.objects.count(), [path for path in stored() if "slices" in path.parts]) == (0, [])


def test_the_program_is_built_once(split, worker):
    manifest = 'build = "head -c 9 /dev/urandom | base64 > stamp"\ncommand = "sh check.sh {path}"'
    check = 'cat stamp; sleep 0.01; grep -q good "$1"'
    run = split(zipped({"minrank.toml": manifest, "check.sh": check}), file_name="a.zip")
    worker.work()
    run.refresh_from_db()
    with run.open_results() as results:
        [stamp] = {results[at].evidence["output"] for at in range(16)}
    assert (run.score, len(stamp)) == (1, 13)


def test_a_dead_worker_costs_only_its_slice(split, step, worker, client):
    run = split()
    done, lost = step(), take(worker)
    assert words(client.get(run.submission.get_absolute_url()), ".status h2") == ["Running"]
    Slice.objects.filter(pk=lost.pk).update(lease_until=timezone.now() - timedelta(seconds=1))
    worker.poll()
    assert "It takes turns" in words(client.get(run.submission.get_absolute_url()), ".status")[0]
    later = []
    while Run.objects.unfinished().exists():
        later.append(step())
    assert (later.count(lost), later.count(done), Run.objects.get().score) == (1, 0, 7 / 8)


def test_entrants_take_turns_between_slices(split, step, atlas, upload, rival, mate):
    first, second = split(), split(owner=rival)
    blocked, quick = upload(atlas, PERFECT), upload(atlas, PERFECT, owner=mate)
    jobs = [step() for _ in range(4)]
    assert [getattr(job, "run", job) for job in jobs] == [first, second, quick, first]
    assert Run.objects.get(pk=blocked.pk).token == 0


def test_the_time_limit_is_for_all_slices_together(split, worker, atlas):
    run = split()
    assert 0 < run.slices.get(status="done").seconds < 60
    run.slices.filter(status="done").update(seconds=atlas.limits.run_seconds + 1)
    worker.work()
    run.refresh_from_db()
    assert (run.status, run.cases_done > 0, Slice.objects.count()) == ("refused", True, 0)
    assert "not finished within the limit of 3600 seconds" in run.message


def test_a_program_that_hangs_is_stopped_as_in_an_uncut_run(atlas, score, settings):
    settings.LIMITS = settings.LIMITS.but(program_seconds=0.1, timeouts_in_a_row=5)
    run = score(atlas, "#!/bin/sh\nsleep 5", file_name="check.sh")
    assert (run.status, run.token, "on 5 cases in a row" in run.message) == ("refused", 1, True)


def test_cancelling_takes_every_slice_from_its_worker(split, worker, organiser):
    run, held = split(), take(worker)
    assert submissions.cancel([run], organiser) == 1
    assert (held.renew(), take(worker), Slice.objects.count()) == (False, None, 0)


def test_a_slice_that_keeps_failing_fails_its_run_which_can_be_retried(split, worker, settings, organiser):
    settings.MAX_TRIES = 1
    run = split()
    take(worker).retry_or_fail("The disk broke.")
    worker.work()
    run.refresh_from_db()
    assert (run.status, run.fault) == ("failed", "The disk broke.")
    settings.SLICE_SECONDS = 100
    submissions.retry([run], organiser)
    worker.work()
    assert Run.objects.get().score == 7 / 8


@pytest.mark.parametrize("change", ["platform", "scorer"])
def test_a_run_that_no_worker_can_continue_starts_again(split, worker, change):
    run, other = split(), WorkerProcess()
    other.name, other.platform = "other", "Linux on aarch64"
    other.try_sandbox()
    worker.poll()
    assert (other.poll(), Run.objects.get().status) == (0, "running")
    if change == "platform":
        worker.sign_off()
    else:
        KindRevision.objects.update_or_create(kind="verifiers", defaults={"revision": "next"})
    other.poll()
    run.refresh_from_db()
    assert (run.status, run.cases_done, run.slice_platform, Slice.objects.count()) == ("queued", 0, "", 0)

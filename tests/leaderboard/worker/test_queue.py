import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection, transaction
from django.utils import timezone

from leaderboard.boards.models import Standing
from leaderboard.queueing.lease import Lease
from leaderboard.queueing.models import LostClaimError
from leaderboard.services import submissions
from leaderboard.submissions.models import Run
from leaderboard.submissions.waiting import why_waiting
from leaderboard.worker.process import WorkerProcess
from tests.leaderboard.worker.claiming import claim_job
from tests.support import eventually, running, words

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.fixture
def messages(settings):
    """Takes the messages out of the broker's folder, and gives their number."""
    queue = Path(settings.CELERY["broker_transport_options"]["data_folder_in"])

    def take():
        return len([path.unlink() for path in queue.iterdir()])

    take()
    return take


def expire():
    Run.objects.filter(status="running").update(lease_until=timezone.now() - timedelta(seconds=1))


def test_owners_take_turns_and_rescoring_comes_last(atlas, upload, rival, settle, add_version):
    for name in ("a1", "a2", "a3"):
        upload(atlas, name=name)
    settle(claim_job())
    add_version(atlas, draft=True)
    upload(atlas, name="b1", owner=rival)
    order = []
    while run := claim_job():
        order.append((settle(run).submission.name, run.version.number))
    assert order[:3] == [("a2", 1), ("b1", 1), ("a3", 1)]
    assert sorted(order[3:]) == [("a1", 2), ("a2", 2), ("a3", 2), ("b1", 2)]


def test_an_owner_has_one_program_running_on_an_atlas(atlas, upload, rival):
    first, second, other = upload(atlas), upload(atlas), upload(atlas, owner=rival)
    assert [claim_job() for _ in range(3)] == [first, other, None]
    WorkerProcess().poll()
    second.submission.trusted = True
    assert "they run one at a time" in why_waiting(second)


def test_of_workers_that_claim_at_once_one_wins(atlas, upload):
    run, together = upload(atlas), threading.Barrier(6)

    def claim(_):
        mine = Run.objects.get(pk=run.pk)
        together.wait()
        try:
            return mine.claim()
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(claim, range(6))) == 1


def test_a_worker_that_comes_back_late_changes_nothing(atlas, upload, settle, stored):
    upload(atlas)
    late = claim_job()
    expire()
    WorkerProcess().poll()
    prompt, before = claim_job(), stored()
    assert not late.renew()
    with pytest.raises(LostClaimError):
        settle(late, missed=4)
    assert stored() == before
    settle(prompt)
    assert Standing.objects.get().score == 1


def test_a_lease_is_renewed_for_as_long_as_the_work_takes(atlas, upload, settings):
    settings.LEASE_SECONDS = 1
    upload(atlas)
    run = claim_job()
    first_end = run.lease_until
    with Lease(run, threading.Event()) as lease:
        lease.progress(3)
        eventually(lambda: Run.objects.filter(lease_until__gt=first_end + timedelta(seconds=1), cases_done=3))
        Run.objects.update(token=99)
        eventually(lambda: not lease.held)


def test_a_lease_that_is_renewed_at_the_last_moment_is_not_taken_back(atlas, upload):
    upload(atlas)
    run = claim_job()
    expire()
    [seen_as_abandoned] = Run.abandoned()
    assert run.renew()
    seen_as_abandoned.reclaim()
    assert Run.objects.get().is_leased


def test_a_run_whose_worker_has_gone_says_so_though_nobody_polls(atlas, upload, client):
    address = upload(atlas).submission.get_absolute_url()
    claim_job()
    assert words(client.get(address), "#result h2") == ["Running"]
    expire()
    assert words(client.get(address), "#result")[0].startswith("Queued No worker is running")


def test_the_bell_rings_only_after_the_commit(atlas, upload, messages):
    with transaction.atomic():
        upload(atlas)
        assert messages() == 0
    assert messages() == 1


def test_a_poll_finds_work_whose_messages_were_lost_for_each_free_slot(atlas, upload, worker, messages):
    for _ in range(3):
        upload(atlas)
    assert messages() == 3
    assert worker.poll() == 2
    worker.work()
    worker.work()
    assert worker.poll() == 0
    assert list(Run.objects.values_list("status", "tries")) == [("scored", 1)] * 3


def test_an_upload_is_kept_when_the_broker_is_down(atlas, upload, settings):
    queue = Path(settings.CELERY["broker_transport_options"]["data_folder_in"])
    away = queue.rename(queue.with_name("away"))
    try:
        assert upload(atlas).status == "queued"
    finally:
        away.rename(queue)


def test_a_fault_of_ours_is_retried_then_owned_up_to(atlas, upload, worker, settings, as_user, owner):
    settings.POLL_SECONDS, settings.MAX_TRIES = 0, 2
    run = upload(atlas)
    pack = settings.MEDIA_ROOT / atlas.version.pack
    away = pack.rename(pack.with_name("away"))
    worker.work()
    run.refresh_from_db()
    assert (run.status, run.tries, run.score) == ("failed", 2, None)
    page = words(as_user(owner).get(run.submission.get_absolute_url()), "#result")[0]
    assert "The fault is the server" in page
    assert "Traceback" not in page
    away.rename(pack)
    assert submissions.retry([run], owner) == 1
    worker.work()
    assert Standing.objects.get().score == 1


def test_a_run_that_keeps_losing_its_worker_ends_as_failed(atlas, upload, settings):
    settings.POLL_SECONDS = 0
    upload(atlas)
    while claim_job():
        expire()
        WorkerProcess().poll()
    assert list(Run.objects.values_list("status", "tries")) == [("failed", settings.MAX_TRIES)]


def test_a_worker_that_is_stopping_hands_its_run_back_untried(atlas, upload, worker, marker):
    upload(atlas, options={"command": f"sleep {marker}"})
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(worker.work)
        eventually(lambda: running(marker))
        worker.stopping.set()
        working.result()
        pool.submit(lambda: connection.close())
    assert list(Run.objects.values_list("status", "tries")) == [("queued", 0)]


def test_a_waiting_run_says_when_there_is_no_worker(atlas, upload, worker):
    run = upload(atlas)
    assert why_waiting(run).startswith("No worker is running")
    worker.poll()
    assert why_waiting(run) == "It is waiting for a free worker."
    worker.sign_off()
    assert why_waiting(run).startswith("No worker is running")

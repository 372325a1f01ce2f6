"""Storage and database faults, in a folder and in a bucket."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import OperationalError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.test import Client
from django.utils import timezone

from leaderboard.accounts.services import issue_token
from leaderboard.atlases.models import Participant
from leaderboard.backups.inventory import take_inventory
from leaderboard.boards.models import Standing
from leaderboard.cli import doctor
from leaderboard.queueing.lease import Lease
from leaderboard.services import submissions, versions
from leaderboard.storage.files import DurableStorage, local_copy, names_in_storage, open_stored, put, storing
from leaderboard.submissions.admission import Quota
from leaderboard.submissions.models import Run, Submission
from leaderboard.submissions.waiting import why_waiting
from leaderboard.worker.process import WorkerProcess
from tests.leaderboard.services.test_finals import PRIVATE
from tests.leaderboard.worker.claiming import claim_job
from tests.support import (
    GRID_ANSWERS,
    GRID_QUESTIONS,
    MISSES_QUIET,
    PERFECT,
    SUITE,
    eventually,
    json_lines,
    running,
    words,
    write,
    zipped,
)

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.fixture(params=["folder", "bucket"])
def either_storage(request):
    if request.param == "bucket":
        request.getfixturevalue("bucket")


@pytest.fixture
def lose_next_commit(monkeypatch):
    """The database's answer to the next commit never comes, whether or not it `took`."""

    def lose(took):
        commit = BaseDatabaseWrapper.commit

        def unanswered(self):
            monkeypatch.setattr(BaseDatabaseWrapper, "commit", commit)
            if took:
                commit(self)
            raise OperationalError("server closed the connection unexpectedly")

        monkeypatch.setattr(BaseDatabaseWrapper, "commit", unanswered)

    return lose


def attempts_left(atlas, user):
    return Quota.of(Participant.of(atlas, user.pk), timezone.now()).left_in_all


def in_background(pool, work):
    def then_close():
        try:
            work()
        finally:
            connection.close()

    return pool.submit(then_close)


def test_a_site_works_from_a_bucket_with_a_cache_too_small_for_anything(
    bucket, atlas, score, add_version, worker, settings, as_user, owner, stored
):
    settings.FILE_CACHE_MB = 0
    run = score(atlas, MISSES_QUIET)
    add_version(atlas, SUITE | {"invalid/loud/4.txt": "bad loud 4"})
    worker.work()
    assert [(run.score, run.report.cases_reused) for run in Run.objects.order_by("pk")] == [
        (0.75, 0),
        (0.8, 8),
    ]
    shutil.rmtree(settings.FILE_CACHE)
    address = run.submission.get_absolute_url()
    assert "invalid/quiet/1" in words(as_user(owner).get(address))[0]
    assert as_user(owner).get(f"{address}file/").getvalue() == MISSES_QUIET.encode()
    assert stored() == []


def test_an_upload_that_cannot_be_stored_gets_a_503_and_costs_nothing(bucket, make_atlas, owner):
    atlas, client = make_atlas(total_quota=1), Client(raise_request_exception=False)
    client.force_login(owner)
    token = issue_token("owner", admin=False)
    bucket.failing = True
    response = client.post("/atlases/suite/submit/", {"file": ContentFile(PERFECT, "a.py")})
    assert (response.status_code, response["Retry-After"]) == (503, "10")
    assert words(response, "h1") == ["Not available just now"]
    response = client.post(
        "/api/v1/atlases/suite/submissions",
        {"file": ContentFile(PERFECT, "a.py"), "name": "mine"},
        headers={"Authorization": f"Bearer {token}"},
    )
    assert (response.status_code, response.json()["code"]) == (503, "unavailable")
    assert (Submission.objects.count(), attempts_left(atlas, owner)) == (0, 1)
    assert client.get(atlas.get_absolute_url()).status_code == 200


def test_a_storage_outage_spends_no_tries_and_says_why_the_run_waits(bucket, atlas, upload, worker, settings):
    settings.POLL_SECONDS, settings.MAX_TRIES = 0, 1
    run = upload(atlas)
    bucket.failing = True
    worker.work()
    worker.recheck()
    assert worker.poll() == 0
    run.refresh_from_db()
    assert (run.status, run.tries) == ("queued", 0)
    assert why_waiting(run).startswith("No worker can use the file storage")
    bucket.failing = False
    worker.recheck()
    worker.work()
    assert Standing.objects.get().score == 1


def test_the_lease_is_held_while_a_hanging_storage_is_probed(atlas, upload, worker, settings, monkeypatch):
    settings.LEASE_SECONDS, settings.MAX_TRIES = 1, 1
    default_storage.delete(upload(atlas).submission.file)
    probing, timed_out = threading.Event(), threading.Event()

    def hang(*_):
        probing.set()
        timed_out.wait()
        raise TimeoutError

    monkeypatch.setattr(DurableStorage, "save", hang)
    with ThreadPoolExecutor(1) as pool:
        working = in_background(pool, worker.work)
        try:
            assert probing.wait(60)
            later = Run.objects.get().lease_until + timedelta(seconds=0.5)
            eventually(lambda: Run.objects.filter(status="running", lease_until__gt=later))
        finally:
            timed_out.set()
        working.result()
    assert Run.objects.values_list("status", "tries").get() == ("queued", 0)


@pytest.mark.parametrize("content", [None, b"def verify(pa"])
def test_an_upload_that_we_lose_or_damage_fails_and_is_not_refused(
    either_storage, make_atlas, upload, worker, settings, owner, content
):
    settings.POLL_SECONDS, settings.MAX_TRIES = 0, 2
    run = upload(atlas := make_atlas(total_quota=1))
    default_storage.delete(run.submission.file)
    if content:
        put(run.submission.file, ContentFile(content))
    worker.work()
    run.refresh_from_db()
    assert (run.status, attempts_left(atlas, owner)) == ("failed", 1)
    assert ("does not match its digest" if content else "is missing") in run.fault


def test_a_damaged_atlas_gives_no_score(atlas, upload, worker, settings):
    settings.POLL_SECONDS, settings.MAX_TRIES = 0, 2
    with open_stored(atlas.version.pack) as file:
        put(atlas.version.pack, ContentFile(file.read().replace(b"good 1", b"gxod 1")))
    upload(atlas)
    worker.work()
    assert Run.objects.values_list("status", "score").get() == ("failed", None)


def test_lost_results_are_judged_afresh_on_the_next_version(atlas, upload, worker, add_version):
    upload(atlas, MISSES_QUIET)
    worker.work()
    default_storage.delete(Run.objects.get().results)
    add_version(atlas)
    worker.work()
    run = Run.objects.live().get()
    assert (run.version.number, run.score, run.report.cases_reused) == (2, 0.75, 0)


def test_a_damaged_copy_of_a_sound_file_is_downloaded_again(bucket, settings):
    with storing("submissions", ContentFile(b"sound")) as name, local_copy(name) as path:
        path.write_bytes(b"damaged")
    with local_copy(name, check=True) as path:
        assert path.read_bytes() == b"sound"


def test_the_inventory_names_missing_files_and_old_unused_ones(either_storage, atlas, upload, time_machine):
    default_storage.delete(lost := upload(atlas).submission.file)
    default_storage.save("notes/not-ours.txt", ContentFile(b"notes"))
    with storing("submissions", ContentFile(b"its row may still come")) as orphan:
        assert take_inventory() == (3, [lost], [])
    time_machine.move_to(timezone.now() + timedelta(hours=25))
    assert take_inventory() == (3, [lost], [orphan])
    assert default_storage.exists(orphan)


def test_the_inventory_passes_over_a_file_that_goes_while_it_is_taken(either_storage, atlas, monkeypatch):
    with storing("submissions", ContentFile(b"about to be refused")) as name:
        listed = names_in_storage()
    default_storage.delete(name)
    monkeypatch.setattr("leaderboard.backups.inventory.names_in_storage", lambda: listed)
    assert take_inventory() == (2, [], [])


@pytest.mark.parametrize(
    ("unreadable", "level", "text"),
    [("lost+found", "ok", "2 in use, none missing"), ("packs", "error", "Permission denied: packs")],
)
def test_doctor_gives_its_findings_though_a_folder_cannot_be_read(
    atlas, settings, monkeypatch, unreadable, level, text
):
    def listdir(storage, folder, real=DurableStorage.listdir):
        if folder == unreadable:
            raise PermissionError(f"Permission denied: {folder}")
        return real(storage, folder)

    (settings.MEDIA_ROOT / "lost+found").mkdir()
    monkeypatch.setattr(DurableStorage, "listdir", listdir)
    [finding] = doctor._files()
    assert (finding.level, finding.text.endswith(text)) == (level, True)


def test_a_full_disk_is_an_outage_and_never_a_refusal(atlas, upload, worker, monkeypatch):
    upload(atlas, "def verify(:")
    monkeypatch.setattr("leaderboard.storage.files.LEAST_FREE_MB", 2**40)
    worker.work()
    run = Run.objects.get()
    assert (run.status, run.tries, "MB free" in run.fault) == ("queued", 0, True)


def test_the_file_is_kept_when_the_answer_to_its_commit_is_lost(atlas, upload, lose_next_commit):
    lose_next_commit(took=True)
    with pytest.raises(OperationalError):
        upload(atlas)
    with open_stored(Submission.objects.get().file) as file:
        assert file.read() == PERFECT.encode()


@pytest.mark.parametrize("took", [False, True])
def test_a_result_is_recorded_once_when_the_answer_to_its_commit_is_lost(
    atlas, upload, worker, lose_next_commit, monkeypatch, took
):
    finish, calls = submissions.finish, []

    def finish_unanswered(*arguments):
        if not calls:
            lose_next_commit(took)
        calls.append(arguments)
        finish(*arguments)

    monkeypatch.setattr(submissions, "finish", finish_unanswered)
    upload(atlas)
    worker.work()
    run = Run.objects.get()
    assert (run.status, run.token, len(calls), Standing.objects.get().score) == ("scored", 1, 2, 1)
    with run.open_results() as results:
        assert len(results.verdicts_only.codes) == len(SUITE)


def test_a_version_that_exposes_private_cases_is_held_though_its_first_commit_fails(
    make_atlas, superuser, worker, lose_next_commit
):
    atlas = make_atlas(private_cases=PRIVATE)
    atlas.private_cases = ""
    file = ContentFile(zipped(SUITE), "suite.zip")
    version = versions.upload_version(atlas, file, draft=False, by=superuser, edited=["private_cases"])
    lose_next_commit(took=False)
    worker.work()
    version.refresh_from_db()
    assert (version.status, version.draft, version.went_live_at) == ("ready", True, None)


def test_a_stop_hands_the_job_back_though_its_work_is_stuck(atlas, upload):
    upload(atlas)
    with Lease(claim_job(), stopping := threading.Event()):
        stopping.set()
        eventually(lambda: Run.objects.filter(status="queued", tries=0))


def test_a_cancelled_run_stops_costs_no_attempt_and_can_be_retried(
    make_atlas, upload, worker, marker, superuser, owner, as_user, settings
):
    settings.LEASE_SECONDS = 3
    atlas = make_atlas(total_quota=2)
    runs = [upload(atlas, options={"command": f"sleep {marker}"}), upload(atlas)]

    def act(action, runs):
        form = {"action": action, "_selected_action": [run.pk for run in runs]}
        return words(as_user(superuser).post("/admin/submissions/run/", form, follow=True), ".messagelist")

    with ThreadPoolExecutor(1) as pool:
        working = in_background(pool, worker.work)
        eventually(lambda: running(marker))
        worker.poll()
        assert words(as_user(superuser).get("/admin/submissions/worker/"), ".field-running") == [
            f"run {runs[0].pk}"
        ]
        assert act("cancel", runs) == ["Cancelled 2."]
        working.result()
    eventually(lambda: not running(marker))
    assert attempts_left(atlas, owner) == 2
    page = words(as_user(owner).get(runs[0].submission.get_absolute_url()), "#result")[0]
    assert "An organiser cancelled this run. It costs no attempt." in page
    assert act("retry", runs[1:]) == ["Queued 1 again."]
    worker.work()
    assert act("cancel", runs) == ["Cancelled 0."]
    assert list(Run.objects.order_by("pk").values_list("status", "score")) == [
        ("failed", None),
        ("scored", 1),
    ]


def test_programs_leave_a_slot_for_answer_files(atlas, make_atlas, upload, rival, worker, marker, tmp_path):
    grids = make_atlas(write(tmp_path / "grids.jsonl", json_lines(GRID_QUESTIONS)), slug="grids")
    upload(atlas, options={"command": f"sleep {marker}"})
    upload(atlas, owner=rival)
    with ThreadPoolExecutor(1) as pool:
        in_background(pool, worker.work)
        try:
            eventually(lambda: running(marker))
            assert worker.poll() == 0
            answers = json_lines({"id": key, "answer": text} for key, text in GRID_ANSWERS.items())
            upload(grids, answers, file_name="answers.jsonl")
            assert worker.poll() == 1
            worker.work()
            statuses = list(Run.objects.order_by("pk").values_list("status", flat=True))
        finally:
            worker.stopping.set()
    assert statuses == ["running", "queued", "scored"]


def test_a_worker_without_a_sandbox_leaves_programs_to_one_that_has_it(atlas, upload, worker, rival):
    upload(atlas)
    upload(atlas, owner=rival, trusted=True)
    bare = WorkerProcess()
    bare.name = "bare"
    assert (bare.poll(), worker.poll(), bare.poll()) == (1, 2, 0)
    bare.work()
    worker.work()
    assert list(Run.objects.values_list("status", "isolated", "token")) == [("scored", True, 1)] * 2

"""One cast for every test of the site. Runs are really scored, by the worker's own loop."""

from datetime import datetime
from itertools import count

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.contrib.contenttypes.models import ContentType
from django.core.cache import caches
from django.core.files.base import ContentFile
from django.db import connection
from django.db.models.signals import post_migrate
from django.test import Client

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas
from leaderboard.config import environment
from leaderboard.services import submissions, versions
from leaderboard.services.atlases import apply_settings
from leaderboard.submissions.models import Run
from leaderboard.worker.process import WorkerProcess
from scoring.core.cases import Judgement, Tally
from scoring.evaluation.results import write_results
from scoring.evaluation.score import summarise
from scoring.kind import SubmissionInfo
from tests.support import PERFECT, SUITE, as_bytes, folder


@pytest.fixture(autouse=True, scope="session")
def _quick_flush():
    """Remaking permissions and content types after each test takes longer than most tests do."""
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)


@pytest.fixture(autouse=True)
def _fresh_site(db, settings, tmp_path, monkeypatch):
    """A test is rolled back, unless it asks for `transactional_db` to commit or to share its rows."""
    if connection.in_atomic_block:
        # The thread that renews a lease has its own connection, which cannot see or write this test's rows.
        monkeypatch.setattr("leaderboard.queueing.lease._PROGRESS_SECONDS", None)
    # The tests fill every core already, so a second sandbox for a run would only add its start.
    monkeypatch.setattr("leaderboard.worker.jobs.runs.usable_cores", lambda: 1)
    settings.MEDIA_ROOT = tmp_path / "stored"
    for each in caches.all():
        each.clear()
    ContentType.objects.clear_cache()


@pytest.fixture
def stored(settings):
    """Lists the files in storage."""
    return lambda: sorted(path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file())


@pytest.fixture
def owner():
    return User.objects.create_user("owner")


@pytest.fixture
def rival():
    return User.objects.create_user("rival")


@pytest.fixture
def organiser():
    return User.objects.create_user("organiser", is_staff=True)


@pytest.fixture
def superuser():
    return User.objects.create_superuser("superuser")


@pytest.fixture
def as_user():
    def as_user(user):
        client = Client()
        if user:
            client.force_login(user)
        return client

    return as_user


@pytest.fixture
def add_version(tmp_path):
    numbers = count()

    def add_version(atlas, files=SUITE, **options):
        path = folder(tmp_path / f"files{next(numbers)}", files) if isinstance(files, dict) else files
        version = versions.import_version(atlas, path, **options)
        atlas.refresh_from_db()
        return version

    return add_version


@pytest.fixture
def make_atlas(add_version):
    def make_atlas(files=SUITE, **fields):
        apply_settings(atlas := Atlas(slug="suite", title="The suite"), **fields)
        add_version(atlas, files)
        return atlas

    return make_atlas


@pytest.fixture
def atlas(make_atlas):
    return make_atlas()


@pytest.fixture
def upload(owner):
    """Submits a program, and gives its run."""

    def upload(atlas, source=PERFECT, *, file_name="check.py", **fields):
        file = ContentFile(as_bytes(source), file_name)
        submission = submissions.submit(atlas=atlas, file=file, **{"owner": owner, "name": "mine", **fields})
        return Run.objects.live().get(submission=submission)

    return upload


@pytest.fixture
def worker(sandbox):
    worker = WorkerProcess()
    worker.try_sandbox()
    return worker


@pytest.fixture
def score(upload, worker):
    """Submits a program and has it scored."""

    def score(*args, **kwargs):
        run = upload(*args, **kwargs)
        worker.work()
        return Run.objects.get(pk=run.pk)

    return score


@pytest.fixture
def settle(tmp_path):
    """Finishes a run as if its program had been wrong on so many of each side's first cases."""

    def settle(run, missed=0, false_alarms=0):
        assert run.status == "running" or run.claim()
        left, judgements = {"detection": missed, "precision": false_alarms}, []
        with run.version.open_pack() as pack:
            for case in pack.cases():
                [side] = case.sides
                left[side] -= 1
                right = left[side] < 0
                judgements.append(Judgement("caught" if right else "missed", right, {side: Tally(right, 1)}))
            outcomes = write_results(tmp_path / "results", judgements)
            info = SubmissionInfo(track=run.track)
            evaluation = summarise(pack, outcomes, info, rules=run.version.rules, isolated=True)
        submissions.finish(
            run,
            evaluation,
            tmp_path / "results",
            {"scorer": "a test", "limits": run.version.atlas.limits.model_dump()},
        )
        return run

    return settle


@pytest.fixture
def clock(time_machine):
    """Sets the time, such as "03-01 18:30", in UTC. It runs on from there."""

    def clock(text):
        moment = datetime.fromisoformat(f"2031-{text}+00:00")
        time_machine.move_to(moment)
        return moment

    return clock


@pytest.fixture
def mate():
    return User.objects.create_user("mate")


@pytest.fixture
def bucket(s3, settings, monkeypatch, tmp_path):
    """Keeps the site's files in a new bucket. Ask for it before anything that stores one."""
    for name, value in s3.new_bucket().items():
        monkeypatch.setenv(name, value)
    settings.STORAGES = settings.STORAGES | {"default": environment.file_storage()}
    settings.FILE_CACHE = tmp_path / "cache"
    return s3

"""A site whose only worker has no sandbox."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from leaderboard.accounts.services import make_token
from leaderboard.submissions.models import Run, Submission
from leaderboard.submissions.waiting import why_rescoring_waits
from leaderboard.worker.process import WorkerProcess
from tests.support import PERFECT, confirm, press, soup

BUTTON = "Run it without a sandbox"


@pytest.fixture
def bare():
    (bare := WorkerProcess()).poll()
    return bare


def test_a_superusers_program_waits_until_they_release_it_from_its_page(
    atlas, bare, superuser, client, as_user, tmp_path
):
    trace = tmp_path / "ran"
    file = SimpleUploadedFile("check.py", f"open({str(trace)!r}, 'w').close()\n{PERFECT}".encode())
    token = {"Authorization": f"Bearer {make_token(superuser, 'test')}"}
    sent = client.post("/api/v1/atlases/suite/submissions", {"file": file}, headers=token).json()
    bare.work()
    assert "releases it from its page" in sent["message"]
    asked = press(as_user(superuser), sent["url"], BUTTON)
    bare.work()
    assert (Run.objects.get().status, trace.exists()) == ("queued", False)
    assert not soup(confirm(asked)).select("#release")
    bare.work()
    assert (*Run.objects.values_list("score", "isolated"), trace.exists()) == ((1, False), True)


def test_nobody_else_can_release_one(atlas, bare, upload, as_user, owner, organiser):
    atlas.organisers.add(organiser)
    page = upload(atlas).submission.get_absolute_url()
    for client in map(as_user, (owner, organiser)):
        assert not soup(client.get(page)).select("#release")
        assert client.post(f"{page}release/").status_code == 403
    assert not Submission.objects.get().trusted


def test_a_rescoring_waits_for_a_release_too(atlas, bare, upload, settle, add_version, superuser, as_user):
    run = settle(upload(atlas, owner=superuser))
    version = add_version(atlas)
    bare.work()
    assert (version.runs.get().status, "releases them" in why_rescoring_waits(version)) == ("queued", True)
    confirm(press(as_user(superuser), run.submission.get_absolute_url(), BUTTON))
    bare.work()
    assert version.runs.get().status == "scored"

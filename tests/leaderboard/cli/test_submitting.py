from itertools import count
from types import SimpleNamespace

from django.core.files.uploadedfile import SimpleUploadedFile
from rich.progress import Progress

from leaderboard.accounts.services import issue_token
from leaderboard.api.schemas import NewSubmission
from leaderboard.cli import submit
from leaderboard.cli.remote import Remote
from leaderboard.submissions.models import Submission
from scoring.kind import COMMON_FIELDS
from scoring.presentation import Term
from tests.support import write


def test_a_long_wait_says_why_once_a_minute(monkeypatch, capsys):
    queued = {"id": 1, "url": "/submissions/1/", "status": "queued", "cases_done": 0, "message": "No worker."}
    clock, seconds = SimpleNamespace(now=0), count(10, 10)
    clock.monotonic, clock.sleep = lambda: clock.now, lambda _: setattr(clock, "now", next(seconds))
    monkeypatch.setattr(submit, "time", clock)
    site = SimpleNamespace(ask=lambda _: queued if clock.now < 150 else {"status": "scored"})
    assert submit._await(site, queued, 8, Progress(disable=True)) == {"status": "scored"}
    assert capsys.readouterr() == ("", "/submissions/1/ is queued. No worker.\n" * 2)


def test_options_go_as_fields_that_the_site_takes(atlas, owner, client, minrank, monkeypatch, tmp_path):
    def ask(site, route, method="GET", data=None, files=None, headers=None):
        upload = (
            {"data": data | {"file": SimpleUploadedFile("a.sh", files["file"][1].read())}} if files else {}
        )
        send = getattr(client, method.lower())
        return send(f"/api/v1/{route}", headers={"Authorization": f"Bearer {token}"}, **upload).json()

    token = issue_token(owner.username, admin=False)
    monkeypatch.setenv("MINRANK_TOKEN", token)
    monkeypatch.setattr(Remote, "ask", ask)
    monkeypatch.setattr(atlas.kind, "options", [Term("mood", "Mood")])
    write(tmp_path / "a.sh", "true")
    minrank("submit", "http://testserver", atlas.slug, "a.sh", "--option", "mood=a=b")
    assert Submission.objects.get().options == {"mood": "a=b"}


def test_no_option_can_share_a_name_with_another_field_of_the_api():
    assert {"file", *NewSubmission.model_fields} - {"command"} == COMMON_FIELDS

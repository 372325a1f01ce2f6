import shutil
import sys
from itertools import count
from types import SimpleNamespace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from rich.progress import Progress

from leaderboard.accounts.services import issue_token
from leaderboard.api.schemas import NewSubmission
from leaderboard.cli import submit
from leaderboard.cli.remote import Remote
from leaderboard.submissions.models import Run, Submission
from scoring.core.errors import InputError
from scoring.kind import COMMON_FIELDS, Term
from tests.support import SUITE, folder, unzipped, write


def test_a_long_wait_says_why_once_a_minute(monkeypatch, capsys):
    queued = {"id": 1, "url": "/submissions/1/", "status": "queued", "cases_done": 0, "message": "No worker."}
    clock, seconds = SimpleNamespace(now=0), count(10, 10)
    clock.monotonic, clock.sleep = lambda: clock.now, lambda _: setattr(clock, "now", next(seconds))
    monkeypatch.setattr(submit, "time", clock)
    site = SimpleNamespace(ask=lambda _: queued if clock.now < 150 else {"status": "scored"})
    assert submit._await(site, queued, 8, Progress(disable=True)) == {"status": "scored"}
    assert capsys.readouterr() == ("", "/submissions/1/ is queued. No worker.\n" * 2)


@pytest.fixture
def site(owner, client, monkeypatch):
    """Has `minrank submit` talk to the test's site."""

    def ask(site, route, method="GET", data=None, files=None, headers=None):
        upload = (
            {"data": data | {"file": SimpleUploadedFile(files["file"][0], files["file"][1].read())}}
            if files
            else {}
        )
        send = getattr(client, method.lower())
        return send(f"/api/v1/{route}", headers={"Authorization": f"Bearer {token}"}, **upload).json()

    token = issue_token(owner.username, admin=False)
    monkeypatch.setenv("MINRANK_TOKEN", token)
    monkeypatch.setattr(Remote, "ask", ask)


def test_options_go_as_fields_that_the_site_takes(atlas, site, minrank, monkeypatch, tmp_path):
    monkeypatch.setattr(atlas.kind, "options", [Term("mood", "Mood")])
    write(tmp_path / "a.sh", "true")
    minrank("submit", "http://testserver", atlas.slug, "a.sh", "--option", "mood=a=b")
    assert Submission.objects.get().options == {"mood": "a=b"}


def test_no_option_can_share_a_name_with_another_field_of_the_api():
    assert {"file", *NewSubmission.model_fields} - {"command"} == COMMON_FIELDS


ENTRY = {
    "minrank.toml": 'build = "cp .cargo/rule out/rule"\ncommand = "sh check.sh {path}"',
    "check.sh": 'test ! -e .env && test -e vendor/a/.env && lib/a/.bin/judge "$1"',
    ".cargo/rule": "good",
    "vendor/a/.env": "A crate's checksums cover all its files.",
    "vendor/a/.bin/judge": '#!/bin/sh\ngrep -q -f out/rule "$1"',
    **dict.fromkeys((".env", "src/.env.local", ".git/config", ".npmrc", ".cargo/credentials.toml"), "SECRET"),
}


def test_a_folder_has_one_score_however_it_is_sent(atlas, site, score, worker, minrank, tmp_path, stored):
    entry = folder(tmp_path / "entry", ENTRY)
    (entry / "out").mkdir()
    (entry / "lib").symlink_to("vendor")
    (entry / ".venv").symlink_to(sys.prefix)
    left_out = "caches: .cargo/credentials.toml, .env, .git, .npmrc, .venv, src/.env.local."
    here = minrank("score", folder(tmp_path / "suite", SUITE), "entry", "--jobs", 1, "--min-score", 1)
    assert (here.returncode, left_out in here.stdout, here.stderr) == (0, True, "")
    assert left_out in minrank("score", "suite", "entry", "--case", "valid/plain/1").stderr
    shutil.make_archive(tmp_path / "entry", "tar", entry)

    for name in ("entry", "entry.tar"):
        said = minrank("submit", "http://testserver", atlas.slug, name).stderr
        assert (left_out in said, "hidden files go with it: .cargo." in said) == (True, True)
    [sent] = {path.read_bytes() for path in stored() if path.parent.name == "submissions"}
    assert b"SECRET" not in b"".join(unzipped(sent).values())
    uploaded = score(atlas, (tmp_path / "entry.tar").read_bytes(), file_name="entry.tar")
    assert left_out in uploaded.report.read_as
    assert [run.score for run in Run.objects.all()] == [1, 1, 1]

    (entry / "key").symlink_to(write(tmp_path / "secret", "mine alone"))
    with pytest.raises(InputError, match="is a link that leads outside it"):
        minrank("submit", "http://testserver", atlas.slug, "entry")


def test_an_organiser_says_when_an_upload_to_a_contest_is_ranked(make_atlas, site, minrank, owner, tmp_path):
    make_atlas(total_quota=5).organisers.add(owner)
    write(tmp_path / "a.py", "pass")
    for flags in ((), ("--ranked",)):
        minrank("submit", "http://testserver", "suite", "a.py", *flags)
    assert list(Submission.objects.order_by("pk").values_list("baseline", flat=True)) == [True, False]

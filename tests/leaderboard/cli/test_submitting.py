from itertools import count
from types import SimpleNamespace

from rich.progress import Progress

from leaderboard.cli import submitting
from tests.support import folder, write


def test_a_long_wait_says_why_once_a_minute(monkeypatch, capsys):
    queued = {"id": 1, "url": "/submissions/1/", "status": "queued", "cases_done": 0, "message": "No worker."}
    clock, seconds = SimpleNamespace(now=0), count(10, 10)
    clock.monotonic, clock.sleep = lambda: clock.now, lambda _: setattr(clock, "now", next(seconds))
    monkeypatch.setattr(submitting, "time", clock)
    site = SimpleNamespace(ask=lambda _: queued if clock.now < 150 else {"status": "scored"})
    assert submitting._await(site, queued, 8, Progress(disable=True)) == {"status": "scored"}
    assert capsys.readouterr() == ("", "/submissions/1/ is queued. No worker.\n" * 2)


def test_a_folders_links_are_followed_inside_it_and_nowhere_else(atlas, score, tmp_path):
    entry = folder(tmp_path / "entry", {"kept/rule.txt": "Accept all."})
    (entry / "lib").symlink_to(entry / "kept")

    def sent():
        content = submitting._zipped(entry, tmp_path / "sent.zip").read_bytes()
        return score(atlas, content, file_name="entry.zip", options={"command": "cat lib/rule.txt {path}"})

    assert sent().totals.values["precision"] == 1
    (entry / "key").symlink_to(write(tmp_path / "secret", "mine alone"))
    assert "is a link that leads outside it" in sent().message

from itertools import count
from types import SimpleNamespace

from rich.progress import Progress

from leaderboard.cli import submitting


def test_a_long_wait_says_why_once_a_minute(monkeypatch, capsys):
    queued = {"id": 1, "url": "/submissions/1/", "status": "queued", "cases_done": 0, "message": "No worker."}
    clock, seconds = SimpleNamespace(now=0), count(10, 10)
    clock.monotonic, clock.sleep = lambda: clock.now, lambda _: setattr(clock, "now", next(seconds))
    monkeypatch.setattr(submitting, "time", clock)
    site = SimpleNamespace(ask=lambda _: queued if clock.now < 150 else {"status": "scored"})
    assert submitting._await(site, queued, 8, Progress(disable=True)) == {"status": "scored"}
    assert capsys.readouterr() == ("", "/submissions/1/ is queued. No worker.\n" * 2)

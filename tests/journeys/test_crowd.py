"""Small forms of `benchmarks.crowd`, on real processes."""

import time
from contextlib import ExitStack
from datetime import datetime

import httpx
import pytest

from leaderboard.web.server import THREADS
from scoring.core.limits import MB
from tests.journeys.conftest import MINRANK
from tests.journeys.crowd import ANSWERS, BOARD, SUBMIT, Crowd
from tests.support import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def crowd(machine):
    with ExitStack() as stack:
        yield Crowd(machine, stack, people=3 * THREADS, entries=1, megabytes=12)


def port_of(server):
    return httpx.URL(server.url).port


@pytest.mark.parametrize("proxies", [0, 2])
def test_a_crowd_is_answered_and_an_upload_that_queues_past_the_deadline_is_on_time(crowd, proxies):
    crowd.open_site(lambda: port_of(crowd.machine.serve("web")), proxies)
    crowd.idle(120, timeout=30)
    with crowd.waiting_and_downloading(10, THREADS + 2, opened_in=0) as (polls, read):
        eventually(lambda: all(read) and len(polls) > 10)
        assert crowd.browser(timeout=30).ask(BOARD).status == 200
    assert set(polls) == {200}

    *on_time, (late, late_form) = crowd.forms()
    with crowd.database() as database:
        # The lock keeps every thread waiting, so most uploads get one only after the deadline.
        database.execute("BEGIN IMMEDIATE")
        for browser, form in on_time:
            browser.send(*form)
        time.sleep(1.5)
        crowd.close_at(time.time(), database)
        late.send(*late_form)
        database.execute("COMMIT")
    assert [browser.reply().status for browser, _ in on_time] == [302] * len(on_time)
    assert "closed on" in late.reply().text
    [(count, last, closed)] = crowd.machine.query(
        "SELECT count(*), max(uploaded_at), closes_at FROM submissions_submission"
        " JOIN atlases_atlas ON atlases_atlas.id = atlas_id"
    )
    assert count == 1 + len(crowd.queued) + len(on_time)
    assert datetime.fromisoformat(last) < datetime.fromisoformat(closed)


def test_an_upload_that_the_disk_cannot_hold_gets_a_503(crowd, sandbox, tmp_path):
    machine, small = crowd.machine, tmp_path / "small"
    small.mkdir()
    token = machine.run("token", "admin").stdout.strip()
    machine.env["TMPDIR"] = str(small)
    mounts = ["--die-with-parent", "--dev-bind", "/", "/"]
    for folder, megabytes in ((small, 32), (machine.home / "minrank-data/incoming", 16)):
        mounts += ["--size", str(megabytes * MB), "--tmpfs", str(folder)]
    crowd.open_site(lambda: port_of(machine.serve(*mounts, MINRANK, "web", program="bwrap")))

    def through_api(megabytes, *, chunked=False):
        files = {"file": ("a.jsonl", ANSWERS + b" " * (megabytes * MB))}
        form = httpx.Request("POST", f"{crowd.url}/api/v1/atlases/grid/submissions", files=files)
        headers = {"Content-Type": form.headers["Content-Type"], "Authorization": f"Bearer {token}"}
        body = iter([form.read()]) if chunked else form.read()
        return httpx.post(form.url, content=body, headers=headers, timeout=60)

    # One of 20 MB is received, and finds no room only in the data folder.
    for reply in (through_api(40), through_api(40, chunked=True), through_api(20)):
        assert (reply.status_code, reply.json()["code"]) == (503, "unavailable")
    browser = crowd.browser(crowd.sessions[1])
    page = browser.ask(*browser.fill_in(SUBMIT, {"file": ("a.jsonl", b" " * (40 * MB))}))
    assert (page.status, "no room for this upload" in page.text) == (503, True)
    assert browser.ask(*browser.fill_in(SUBMIT, {"file": ("a.jsonl", b" " * (20 * MB))})).status == 503
    assert machine.query("SELECT count(*) FROM submissions_submission") == [(1 + len(crowd.queued),)]
    assert through_api(4).status_code == 202

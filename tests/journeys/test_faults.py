import os
import signal

import httpx
import psutil
import pytest

from tests.journeys.conftest import PASSWORD
from tests.journeys.ordeal import BATCH, Ordeal
from tests.services import PostgreSQL, Redis
from tests.support import SUITE, eventually, folder, running, words


def slow_verifier(marker):
    """Right on every case, and slow enough to be caught at work."""
    return f"""
import subprocess

def verify(path):
    subprocess.run(["timeout", "--foreground", "1.5", "sleep", "{marker}"])
    return open(path).read().startswith("good")
"""


@pytest.fixture
def upload(machine, sandbox):
    """Adds an atlas, and gives a function that signs up at a site and uploads there."""
    machine.run("atlas", "add", folder(machine.home / "suite", SUITE), "--slug", "suite")

    def upload(site, source):
        with httpx.Client(base_url=site.url, timeout=60) as client:
            client.get("/accounts/signup/")
            form = {"username": "entrant", "password1": PASSWORD, "password2": PASSWORD}
            client.post("/accounts/signup/", data=form | {"csrfmiddlewaretoken": client.cookies["csrftoken"]})
            form = {"name": "mine", "csrfmiddlewaretoken": client.cookies["csrftoken"]}
            response = client.post(
                "/atlases/suite/submit/", data=form, files={"file": ("a.py", source.encode())}
            )
            return site.url + response.headers["location"]

    return upload


def test_killing_the_worker_in_mid_run_loses_nothing(machine, upload, marker):
    machine.env["MINRANK_LEASE_SECONDS"] = "6"
    site, worker = machine.serve("web"), machine.start("worker")
    address = upload(site, slow_verifier(marker))
    eventually(lambda: running(marker))
    family = psutil.Process(worker.pid).children(recursive=True)
    os.kill(worker.pid, signal.SIGKILL)
    eventually(lambda: not any(p.is_running() and p.status() != "zombie" for p in family), 10)
    assert machine.query("SELECT status FROM submissions_run") == [("running",)]

    machine.start("worker")
    assert eventually(lambda: words(httpx.get(address), "#score"), 60) == ["1.0000"]
    assert machine.query("SELECT status, attempts FROM submissions_run") == [("scored", 2)]
    assert machine.query("SELECT score FROM boards_standing") == [(1,)]
    assert len(list((machine.home / "minrank-data/files/results").iterdir())) == 1


def test_stopping_the_site_hands_work_back_and_the_next_start_finishes_it(machine, upload, marker):
    site = machine.serve("serve")
    upload(site, slow_verifier(marker))
    eventually(lambda: running(marker))
    site.send_signal(signal.SIGINT)
    assert site.wait(60) == 0
    assert machine.query("SELECT status, attempts FROM submissions_run") == [("queued", 0)]
    assert "Traceback" not in site.log.read_text()
    machine.serve("serve")
    assert eventually(lambda: machine.query("SELECT score FROM boards_standing")) == [(1,)]


def test_serve_replaces_a_dead_worker_and_its_worker_does_not_outlive_it(machine):
    site = machine.serve("serve")

    def workers():
        return [p for p in psutil.Process(site.pid).children() if p.status() != "zombie"]

    [first] = eventually(workers)
    first.kill()
    [second] = eventually(lambda: [p for p in workers() if p != first])
    eventually(lambda: machine.query(f"SELECT 1 FROM submissions_worker WHERE name LIKE '%:{second.pid}'"))
    site.kill()
    eventually(lambda: not second.is_running() or second.status() == "zombie")


def test_every_accepted_upload_is_scored_once_whatever_breaks(machine, s3, sandbox):
    """The short form of benchmarks/faults.py: each fault once."""
    with PostgreSQL() as postgresql, Redis() as redis:
        ordeal = Ordeal(machine, postgresql, redis, s3, seed=1, seconds=300)
        figures = ordeal.run(uploads=BATCH * len(ordeal.faults))
    assert len(figures.faults) == len(ordeal.faults)
    assert figures.replies[503] > 0
    assert figures.taken_again > 0

"""Real processes are stopped and killed in the middle of a run."""

import re
import signal

import httpx
import psutil
import pytest

from tests.journeys.conftest import PASSWORD
from tests.journeys.fault_injection import BATCH, FaultInjection
from tests.services import PostgreSQL, Redis
from tests.support import SUITE, eventually, folder, running, words, write

RUNS = "SELECT status, tries FROM submissions_run"


def stalling_verifier(marker):
    """Right on every case. On one of them it first waits until the test ends its sleep."""
    return f"""
import subprocess

def verify(path):
    text = open(path).read()
    if "quiet" in text:
        subprocess.run(["sleep", "{marker}"])
    return text.startswith("good")
"""


def sign_up_and_upload(site, source):
    """Gives the path of the submission's page."""
    with httpx.Client(base_url=site.url, timeout=60) as client:
        client.get("/accounts/signup/")
        form = {"username": "entrant", "password1": PASSWORD, "password2": PASSWORD}
        client.post("/accounts/signup/", data=form | {"csrfmiddlewaretoken": client.cookies["csrftoken"]})
        form = {"name": "mine", "csrfmiddlewaretoken": client.cookies["csrftoken"]}
        response = client.post("/atlases/suite/submit/", data=form, files={"file": ("a.py", source.encode())})
        return response.headers["location"]


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def workers_of(site):
    return list(filter(alive, psutil.Process(site.pid).children()))


@pytest.mark.slow
def test_a_run_outlasts_a_stopped_site_and_a_killed_worker(machine, sandbox, marker, tmp_path):
    def caught_at_work(attempt):
        eventually(lambda: machine.query(RUNS) == [("running", attempt)])
        [sleep] = eventually(lambda: running(marker))
        return sleep

    machine.env["MINRANK_LEASE_SECONDS"] = "6"
    machine.run("atlas", "add", folder(tmp_path / "suite", SUITE), "--slug", "suite")
    write(machine.home / "ninja.py", "open('imported', 'w')")
    site = machine.serve("serve")
    page = sign_up_and_upload(site, stalling_verifier(marker))

    # Ctrl-C hands the run back untried.
    sleep = caught_at_work(1)
    site.send_signal(signal.SIGINT)
    assert site.wait(60) == 0
    assert machine.query(RUNS) == [("queued", 0)]
    assert not re.search("Traceback|py.warnings", site.log.read_text())
    eventually(lambda: not alive(sleep), 10)

    # The next start takes it up. A killed worker leaves it claimed, and leaves no process behind.
    site = machine.serve("serve")
    caught_at_work(1)
    [first] = workers_of(site)
    family = first.children(recursive=True)
    first.kill()
    eventually(lambda: not any(map(alive, family)), 10)
    assert machine.query(RUNS) == [("running", 1)]

    # The site starts another worker, which finishes it once the lease has lapsed.
    caught_at_work(2).terminate()
    assert eventually(lambda: machine.query("SELECT score FROM boards_standing")) == [(1,)]
    assert machine.query(RUNS) == [("scored", 2)]
    assert words(httpx.get(site.url + page), "#score") == ["1.0000"]
    assert len(list((machine.home / "minrank-data/files/results").iterdir())) == 1
    assert not (machine.home / "imported").exists(), "a file in the working folder was taken for a library"

    # No worker outlives its site.
    [second] = workers_of(site)
    assert machine.query(f"SELECT 1 FROM submissions_worker WHERE name LIKE '%:{second.pid}'")
    site.kill()
    eventually(lambda: not alive(second))


@pytest.mark.slow
def test_every_accepted_upload_is_scored_once_whatever_breaks(machine, s3, sandbox):
    """The short form of benchmarks/faults.py: each fault once."""
    with PostgreSQL() as postgresql, Redis() as redis:
        injection = FaultInjection(machine, postgresql, redis, s3, seed=1, seconds=300)
        figures = injection.run(uploads=BATCH * len(injection.faults))
    assert len(figures.faults) == len(injection.faults)
    assert figures.replies[503] > 0
    assert figures.taken_again + figures.slices_taken_again > 0

"""What slices gain on a long run, on PostgreSQL, Redis and S3.

    .venv/bin/python -m benchmarks.slices [spread] [killed] [quick]

The verifiers sleep, so that two cores are enough. Each worker is a process with one slot and its own folder.
The clock starts when the workers are up and the submission is let go.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import Popen
from typing import Any

from scoring.evaluation.score import usable_cores
from tests.journeys.conftest import Machine
from tests.services import S3, PostgreSQL, Redis
from tests.support import PERFECT, accepting, eventually, folder, write

SECONDS, WORKERS = 120, 4
CASES = SECONDS * usable_cores()
"""Each takes a second, and a worker judges one on each core."""
SLEEPER = "import time\n" + accepting("time.sleep(1) or 'good' in text")
SUBMIT = """
from django.core.files import File
from leaderboard.accounts.services import ensure_user
from leaderboard.atlases.models import Atlas
from leaderboard.services.submissions import submit
for number, name in enumerate(%r):
    with open(name, "rb") as file:
        submit(atlas=Atlas.objects.get(), owner=ensure_user(f"entrant{number}"), file=File(file))
"""


@contextmanager
def site(servers: list[Any], workers: int, files: list[str]) -> Iterator[tuple[Machine, list[Popen[str]]]]:
    """Its workers are up, and its submissions are held back until `let_go`."""
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        machine = Machine(Path(home), stack)
        machine.use(*servers)
        write(machine.home / "sleeper.py", SLEEPER)
        write(machine.home / "quick.py", PERFECT)
        labels = [("valid", "good"), ("invalid", "bad")] * (CASES // 2)
        suite = {f"{label}/plain/{n}.txt": f"{text} {n}" for n, (label, text) in enumerate(labels)}
        machine.run("atlas", "add", folder(machine.home / "suite", suite), "--slug", "suite")
        machine.run("manage", "shell", "-c", SUBMIT % files)
        machine.query("UPDATE submissions_run SET not_before = now() + interval '1 day'")
        started = [machine.start("worker", "--workers", "1", "--data", f"worker{n}") for n in range(workers)]
        up = "SELECT count(*) FROM submissions_worker WHERE platform <> ''"
        eventually(lambda: machine.query(up) == [(workers,)], 300)
        yield machine, started


def let_go(machine: Machine, runs: str) -> float:
    """No message is sent, so a worker finds them at its next poll."""
    machine.query(f"UPDATE submissions_run SET not_before = now() WHERE {runs}")
    return time.time()


def wait_for(machine: Machine, condition: str) -> None:
    # Asked seldom, so that the asking takes little of the processor.
    eventually(lambda: machine.query(f"SELECT {condition} FROM pg_sleep(0.3)") == [(True,)], 5 * SECONDS)


def finished_at(machine: Machine, run: int = 1) -> float:
    wait_for(machine, f"(SELECT finished_at IS NOT NULL FROM submissions_run WHERE id = {run})")
    [[score, at]] = machine.query(f"SELECT score, finished_at FROM submissions_run WHERE id = {run}")
    if score != 1:
        sys.exit("The run did not get the right score.")
    return float(at.timestamp())


def spread(servers: list[Any]) -> None:
    times = []
    for workers in (WORKERS, 1):
        with site(servers, workers, ["sleeper.py"]) as (machine, _):
            let_go(machine, "true")
            eventually(lambda: machine.query("SELECT token FROM submissions_run") != [(0,)], 30)
            began = time.time()
            times.append(finished_at(machine) - began)
            print(f"{workers} at work: {times[-1]:.1f} s from the first claim to the score")
    print(f"{WORKERS} workers are {times[1] / times[0]:.2f} times as fast as one")


def killed(servers: list[Any]) -> None:
    with site(servers, 1, ["sleeper.py"]) as (machine, [worker]):
        let_go(machine, "true")
        held = "SELECT json_array_length(positions::json) FROM submissions_slice WHERE status = 'running'"
        wait_for(machine, f"(SELECT cases_done FROM submissions_run) + ({held}) >= {0.9 * CASES}")
        worker.kill()
        [[kept]], lost = machine.query("SELECT cases_done FROM submissions_run"), machine.query(held)
        machine.start("worker", "--workers", "1", "--data", "replacement")
        wait_for(machine, "(SELECT max(token) FROM submissions_slice) > 1")
        finished_at(machine)
        if machine.query("SELECT token FROM submissions_run") != [(2,)]:
            sys.exit("The run started again.")
    redone = sum(cases for [cases] in lost)
    print(f"killed with {kept} of {CASES} cases kept: at most {redone} redone, {redone / CASES:.1%}")


def quick(servers: list[Any]) -> None:
    slow, waits = WORKERS, []
    with site(servers, WORKERS, ["sleeper.py"] * slow + ["quick.py"] * 5) as (machine, _):
        let_go(machine, f"id <= {slow}")
        for run in range(slow + 1, slow + 6):
            wait_for(
                machine, f"(SELECT count(*) FROM submissions_slice WHERE status = 'running') = {WORKERS}"
            )
            began = let_go(machine, f"id = {run}")
            wait_for(machine, f"(SELECT token FROM submissions_run WHERE id = {run}) > 0")
            waits.append(time.time() - began)
            finished_at(machine, run)
    print(f"behind {slow} slow programs, a quick one started after {min(waits):.1f} to {max(waits):.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (spread, killed, quick)}
    with PostgreSQL() as postgresql, Redis() as redis, S3() as s3:
        for name in sys.argv[1:] or parts:
            parts[name]([postgresql, redis, s3])

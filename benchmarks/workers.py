"""How much sooner eight workers clear a backlog than one, on PostgreSQL, Redis and S3.

    .venv/bin/python -m benchmarks.workers [--uploads 16] [--sleep 20]

The verifier sleeps, so that two cores are enough. Each worker is a process with one slot and its own folder.
The clock starts when the workers are up and the backlog is let go, and stops at the last score.
"""

import argparse
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from scoring.evaluation.score import usable_cores
from tests.journeys.conftest import Machine
from tests.services import S3, PostgreSQL, Redis
from tests.support import SUITE, accepting, eventually, folder, write

MANY, LEAST_GAIN = 8, 7
BACKLOG = """
from django.core.files import File
from leaderboard.accounts.services import ensure_user
from leaderboard.atlases.models import Atlas
from leaderboard.services.submissions import submit
for number in range(%d):
    with open("sleeper.py", "rb") as file:
        submit(atlas=Atlas.objects.get(), owner=ensure_user(f"entrant{number}"), file=File(file))
"""


def seconds_to_clear(servers: list[object], workers: int, uploads: int, sleep: float) -> float:
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        machine = Machine(Path(home), stack)
        machine.use(*servers)
        rounds = -(-len(SUITE) // usable_cores())
        verifier = "import time\n" + accepting(f"time.sleep({sleep / rounds}) or 'good' in text")
        write(machine.home / "sleeper.py", verifier)
        machine.run("atlas", "add", folder(machine.home / "suite", SUITE), "--slug", "suite")
        machine.run("manage", "shell", "-c", BACKLOG % uploads)
        machine.query("UPDATE submissions_run SET not_before = now() + interval '1 day'")
        for number in range(workers):
            machine.start("worker", "--workers", "1", "--data", f"worker{number}")
        up = "SELECT count(*) FROM submissions_worker WHERE platform <> ''"
        eventually(lambda: machine.query(up) == [(workers,)], 300)
        [[began]] = machine.query("SELECT now()")
        machine.query("UPDATE submissions_run SET not_before = now()")
        # Asked seldom, so that the asking takes little of the processor.
        waiting = "SELECT count(*) FROM submissions_run, pg_sleep(2) WHERE finished_at IS NULL"
        eventually(lambda: machine.query(waiting) == [(0,)], 120 + 2 * uploads * sleep)
        if machine.query("SELECT score, count(*) FROM submissions_run GROUP BY 1") != [(1, uploads)]:
            sys.exit("Not every upload got the right score.")
        [[ended]] = machine.query("SELECT max(finished_at) FROM submissions_run")
        taken = ended - began
        print(f"{workers} at work: {taken.total_seconds():.1f} s, load average {os.getloadavg()[0]:.1f}")
        return float(taken.total_seconds())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uploads", type=int, default=16)
    parser.add_argument("--sleep", type=float, default=20, help="the seconds that one run sleeps for")
    given = parser.parse_args()
    with PostgreSQL() as postgresql, Redis() as redis, S3() as s3:
        many, one = (
            seconds_to_clear([postgresql, redis, s3], n, given.uploads, given.sleep) for n in (MANY, 1)
        )
    print(f"{MANY} workers are {one / many:.2f} times as fast as one")
    if one / many < LEAST_GAIN:
        sys.exit(f"That is less than {LEAST_GAIN}.")


if __name__ == "__main__":
    main()

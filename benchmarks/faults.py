"""The long form of the fault test. It needs what the tests need: PostgreSQL, Redis, moto and bubblewrap.

.venv/bin/python -m benchmarks.faults [--uploads 200] [--seed 1]
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.journeys.conftest import Machine
from tests.journeys.fault_injection import FaultInjection
from tests.services import S3, PostgreSQL, Redis

MOST_SECONDS_WITHOUT_REDIS = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uploads", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        servers = [stack.enter_context(server()) for server in (PostgreSQL, Redis, S3)]
        machine = Machine(Path(home), stack)
        figures = FaultInjection(machine, *servers, seed=given.seed, seconds=120 + 6 * given.uploads).run(
            given.uploads
        )
    waits = figures.seconds_without_redis
    print(
        f"{given.uploads} uploads, each scored once and as minrank score does",
        f"faults: {dict(figures.faults)}",
        f"replies: {dict(figures.replies)}",
        f"uploads that arrived without a 202: {figures.arrived_unanswered}",
        f"runs that were taken more than once: {figures.taken_again}",
        f"sliced runs: {figures.sliced}; slices that were taken more than once: {figures.slices_taken_again}",
        f"{len(waits)} without Redis: median {statistics.median(waits):.2f} s, slowest {max(waits):.2f} s",
        f"{time.monotonic() - began:.0f} s in all, at a load average of {os.getloadavg()[1]:.1f}",
        sep="\n",
    )
    if max(waits) > MOST_SECONDS_WITHOUT_REDIS:
        sys.exit(f"An upload took more than {MOST_SECONDS_WITHOUT_REDIS} s while Redis was down.")


if __name__ == "__main__":
    main()

"""Every list and plot at 2,000 uploads, with 5,000 defects and with 25, through Django's test client.

    .venv/bin/python -m benchmarks.lists ['heat map' export ...]

Each site has a process of its own, and the same 5,004 cases. Its rows are copies of one real upload.
"""

import gc
import logging
import statistics
import sys
import tempfile
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.pages import crowd, scored
from leaderboard.cli.main import tune_garbage_collector
from leaderboard.cli.site import open_site
from scoring.core.limits import MB
from tests.leaderboard.web.lists import WIDE_EXPORT, WITH_DEFECTS, WITHOUT_DEFECTS, fetch, suite
from tests.support import accepting, folder, write

DEFECTS, UPLOADS, ENTRIES, ROUNDS = (25, 5000), 2000, 400, 7
site: dict[str, Any] = {}


def fill(home: Path, defects: int) -> float:
    """Gives the size of the database in MB."""
    tune_garbage_collector()
    open_site(home / "site")
    logging.disable(logging.INFO)
    from django.db import connection
    from django.test import Client

    from leaderboard.accounts.models import User
    from leaderboard.accounts.services import make_token

    program = write(home / "check.py", accepting("text.startswith('good') or text.endswith('7')"))
    [upload] = scored("suite", folder(home / "suite", suite(defects, max(DEFECTS))), program)
    crowd(upload, UPLOADS, ENTRIES, breakdowns=True)
    User.objects.filter(pk=upload.owner_id).update(is_staff=True, is_superuser=True)
    token = make_token(upload.owner, "lists")
    site.update(
        pk=upload.pk, client=Client(headers={"Host": "localhost", "Authorization": f"Bearer {token}"})
    )
    site["client"].force_login(upload.owner)
    connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return Path(connection.settings_dict["NAME"]).stat().st_size / MB


def milliseconds(address: str) -> float:
    began = time.perf_counter()
    fetch(site["client"], address.format(**site))
    return (time.perf_counter() - began) * 1000


def megabytes(address: str) -> tuple[float, float]:
    """The peak that tracemalloc sees, and the size of the answer."""
    gc.collect()
    tracemalloc.start()
    size = fetch(site["client"], address.format(**site))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / MB, size / MB


def main(home: Path, processes: list[ProcessPoolExecutor], wanted: list[str]) -> None:
    def in_turn(*call: Any) -> list[Any]:
        return [process.submit(*call).result() for process in processes]

    filling = [each.submit(fill, home / str(n), n) for each, n in zip(processes, DEFECTS, strict=True)]
    print("database: {:.0f} and {:.0f} MB".format(*(each.result() for each in filling)))
    for name, address in (WITHOUT_DEFECTS | WITH_DEFECTS).items():
        if wanted and name not in wanted:
            continue
        first, *rounds = (in_turn(milliseconds, address) for _ in range(ROUNDS + 1))
        few, many = map(statistics.median, zip(*rounds, strict=True))
        (small, _), (large, _) = in_turn(megabytes, address)
        print(
            f"{name}: {few:.0f} and {many:.0f} ms, {many / few:.1f} times;",
            f"{small:.2f} and {large:.2f} MB, {large / small:.1f} times; at first {first[1]:.0f} ms",
            flush=True,
        )
    if wanted and "export" not in wanted:
        return
    took, (peak, size) = (processes[1].submit(how, WIDE_EXPORT).result() for how in (milliseconds, megabytes))
    print(f"the export of every defect: {size:.0f} MB in {took / 1000:.1f} s, at a peak of {peak:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as a, ProcessPoolExecutor(1) as b:
        main(Path(scratch), [a, b], sys.argv[1:])

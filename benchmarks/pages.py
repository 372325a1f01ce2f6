"""Pages on a crowded board and on a large atlas, each beside a small one, through Django's test client.

    MINRANK_REFERENCE_DATA=... .venv/bin/python -m benchmarks.pages

The crowded board's rows are copies of one real upload, with seeded scores.
"""

import copy
import html
import logging
import random
import re
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.live import path_runs, percentile
from leaderboard.cli.main import tune_garbage_collector
from leaderboard.cli.site import open_site

ROUNDS = 60


class Cost(NamedTuple):
    median: float
    slow: float
    queries: int
    size: int


def costs(addresses: dict[str, str], cached: str = "") -> dict[str, Cost]:
    """The pages take turns, so that a change in load affects all alike. All but `cached` are drawn afresh."""
    from django.core.cache import caches
    from django.db import connection, reset_queries
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    client, times, found = Client(headers={"Host": "localhost"}), {name: [] for name in addresses}, {}

    def prepare(name: str) -> None:
        caches["boards"].clear()
        if name == cached:
            client.get(addresses[name])

    for _ in range(ROUNDS + 1):
        for name, address in addresses.items():
            prepare(name)
            began = time.perf_counter()
            assert client.get(address).status_code == 200, address
            times[name].append((time.perf_counter() - began) * 1000)
    for name, address in addresses.items():
        prepare(name)
        reset_queries()
        with CaptureQueriesContext(connection) as queries:
            size = len(client.get(address).content)
        warm = times[name][1:]
        found[name] = Cost(statistics.median(warm), percentile(warm, 95), len(queries), size)
    return found


def show(name: str, cost: Cost, baseline: Cost) -> None:
    print(
        f"{name}: {cost.median:.1f} ms against {baseline.median:.1f} ms,",
        f"{cost.median / baseline.median:.2f} times; p95 {cost.slow:.1f} ms;",
        f"{cost.queries} queries against {baseline.queries}; {cost.size / 1000:.0f} kB",
    )


def scored(slug: str, path: Path, *uploads: Path) -> list[Any]:
    from django.core.files.base import ContentFile

    from leaderboard.accounts.services import ensure_user
    from leaderboard.atlases.models import Atlas
    from leaderboard.services.submissions import submit
    from leaderboard.services.versions import import_version
    from leaderboard.worker.process import worker

    import_version(atlas := Atlas(slug=slug, title=slug, visibility="open"), path)
    atlas.refresh_from_db()
    files = [ContentFile(each.read_bytes(), each.name) for each in uploads]
    sent = [
        submit(atlas=atlas, owner=ensure_user(f"user{n}"), file=file, trusted=True)
        for n, file in enumerate(files)
    ]
    worker.work()
    return sent


def crowd(upload: Any, submissions: int, entries: int, *, breakdowns: bool = False) -> None:
    from leaderboard.accounts.models import User
    from leaderboard.boards.models import Standing
    from leaderboard.submissions.breakdowns import Breakdown
    from leaderboard.submissions.models import Run, Submission

    def like(original: Any, **fields: Any) -> Any:
        twin = copy.copy(original)
        for name, value in (fields | {"pk": None}).items():
            setattr(twin, name, value)
        return twin

    draw, run, standing = random.Random(1).random, upload.runs.get(), Standing.objects.get(submission=upload)
    users = User.objects.bulk_create(User(username=f"{upload.atlas.slug}{n}") for n in range(entries - 1))
    owners = (users[n % len(users)] for n in range(submissions - 1))
    uploads = Submission.objects.bulk_create(like(upload, owner=owner) for owner in owners)
    runs = Run.objects.bulk_create(
        (like(run, submission=each, score=draw()) for each in uploads), batch_size=200
    )
    for stored in Breakdown.objects.filter(run=run) if breakdowns else ():
        Breakdown.objects.bulk_create(like(stored, run=each) for each in runs)
    Standing.objects.bulk_create(
        like(
            standing, row_id=str(each.pk), run=each, score=each.score, submission=each.submission, owner=owner
        )
        for each, owner in zip(runs, users, strict=False)
    )


def boards(scratch: Path) -> None:
    from leaderboard.demo.receipts import ATLAS

    ATLAS.write_atlas(atlas := scratch / "receipts")
    entry = next(iter(ATLAS.entries()))
    (program := scratch / entry.file_name).write_bytes(entry.content)
    crowd(*scored("small", atlas, program), 100, 100)
    crowd(*scored("large", atlas, program), 100_000, 20_000)
    pages = {"first": (1, 1), "last": (2, 400)}
    found = costs(
        {
            f"{name} {slug}": f"/atlases/{slug}/?page={number}"
            for name, numbers in pages.items()
            for slug, number in zip(("small", "large"), numbers, strict=True)
        }
    )
    for name in pages:
        show(f"{name} page of 20,000 entries, against 100", found[f"{name} large"], found[f"{name} small"])
    for slug in ("small", "large"):
        found = costs(dict.fromkeys(("afresh", "cached"), f"/atlases/{slug}/"), "cached")
        show(f"the {slug} board from the cache, against drawing it", found["cached"], found["afresh"])


def last_case(page: str) -> str:
    """The address from which a list fetches its last case, when a reader unfolds it."""
    from django.test import Client

    listed = Client(headers={"Host": "localhost"}).get(page).text
    return html.unescape(re.findall(r'<details class="case"\s+hx-get="([^"]+)"', listed)[-1])


def large_atlas() -> None:
    runs = path_runs()
    page = scored("routes", runs[0], *runs * 10)[-1].get_absolute_url()
    last_page = f"{page}?show=all&page=953"
    found = costs(
        {
            "board": "/atlases/routes/",
            "heat map": "/atlases/routes/heatmap/",
            "Cases tab": "/atlases/routes/cases/",
            "Cases tab, filtered and searched": "/atlases/routes/cases/?filter=disputed&q=1&page=20",
            "submission page": page,
            "case browser, last page": last_page,
            "unfolding the last case": last_case(last_page),
        }
    )
    board = found.pop("board")
    for name, cost in found.items():
        show(f"{name} on 19,044 cases by 50 entries, against its board", cost, board)


if __name__ == "__main__":
    tune_garbage_collector()
    with tempfile.TemporaryDirectory() as folder:
        open_site(Path(folder, "site"))
        logging.disable(logging.INFO)
        boards(Path(folder))
        large_atlas()

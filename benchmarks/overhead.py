"""The processor time of a small upload, from its first byte to its rank, beside that of scoring it.

    .venv/bin/python -m benchmarks.overhead

It counts every process of an embedded site. Uploads go one at a time, and the benchmark watches the database
itself, so that asking for the result costs the site nothing. The uploads and the baselines take turns.
"""

import json
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import psutil

from benchmarks.live import Site, serving
from scoring.core.limits import Limits
from scoring.evaluation.child import in_child
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.score import ScoreTask

ROUNDS, UPLOADS = 5, 30
QUESTIONS = [{"id": n, "n": 6, "start": [0, 0], "goals": [divmod(n, 6)], "obstacles": []} for n in range(36)]
QUESTIONS[0]["start"] = [5, 5]


def seconds_used(processes: list[psutil.Process]) -> float:
    """By these processes, and by the children that they have waited for."""
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def upload(site: Site, answers: bytes) -> None:
    submission = site.send("small", "entry.jsonl", answers)
    with closing(sqlite3.connect(site.data / "database/minrank.sqlite3")) as database:
        sql = "SELECT status FROM submissions_run WHERE submission_id = ? AND finished_at IS NOT NULL"
        while not (row := database.execute(sql, [submission]).fetchone()):
            time.sleep(0.02)
    assert row == ("scored",)


def milliseconds(work: Callable[[], object], clocks: list[Callable[[], float]]) -> list[float]:
    """What each clock counts for one piece of work."""
    before = [clock() for clock in clocks]
    for _ in range(UPLOADS):
        work()
    time.sleep(0.1)  # What follows a result, such as the log and the metrics, counts too.
    return [1000 * (clock() - then) / UPLOADS for clock, then in zip(clocks, before, strict=True)]


def main(site: Site, folder: Path) -> None:
    (folder / "q.json").write_text(json.dumps(QUESTIONS))
    site.add_atlas("small", "q.json", (folder / "q.json").read_bytes())
    (folder / "entry.jsonl").write_bytes(answers := site.client.get("/atlases/small/example/").content)
    common = {"pack": folder / "pack", "limits": Limits()}
    PrepareTask(path=folder / "q.json", name="q.json", **common)()
    task = ScoreTask(path=folder / "entry.jsonl", name="entry.jsonl", results=folder / "results", **common)
    upload(site, answers), task(), in_child(task)

    [worker] = site.process.children()
    [fork_server] = [each for each in psutil.Process().children() if each != site.process]
    parts = [[site.process], [worker], worker.children()]

    def with_children() -> float:
        return time.process_time() + seconds_used([fork_server])

    rounds = [
        [
            *milliseconds(lambda: upload(site, answers), [partial(seconds_used, part) for part in parts]),
            *milliseconds(task, [time.process_time]),
            *milliseconds(lambda: in_child(task), [with_children]),
        ]
        for _ in range(ROUNDS)
    ]
    web, queue, child, plain, forked = map(statistics.median, zip(*rounds, strict=True))
    total = web + queue + child
    print(f"an upload: {total:.1f} ms (web {web:.1f}, worker {queue:.1f}, its children {child:.1f})")
    print(f"scoring it in a warm process: {plain:.1f} ms; the upload takes {total / plain:.1f} times as long")
    print(f"in a child of a warm fork server: {forked:.1f} ms; {total / forked:.1f} times")


if __name__ == "__main__":
    with serving() as live, tempfile.TemporaryDirectory() as scratch:
        main(live, Path(scratch))

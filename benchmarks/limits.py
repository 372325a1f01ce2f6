"""Each limit on what is read, at its default: an input that is exactly at it, and one that is just past it.

    .venv/bin/python -m benchmarks.limits [TRIAL...]

With no name, each limit is tried once. `files-tar`, `files-folder`, `files-indexed` and `submission-rows` try
two of them in other forms, and run only when named.

Each input is read in a process of its own, with the memory that a worker would allow it and a deadline. An
atlas is prepared and audited, and a submission is read and judged. It needs 9 GB in the temporary folder.
"""

import gc
import gzip
import io
import json
import multiprocessing
import os
import resource
import sys
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from scoring.core.errors import InputError
from scoring.core.limits import KB, MB, Limits
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.score import ScoreTask
from tests.scoring.traces.documents import drawn, one_panel

LIMITS = Limits()
DEADLINE_SECONDS = 600
ANSWERS = 20_000
ROUTE = "[(0, 0), (0, 1)]"
READ = "read"

Files = Iterable[tuple[str, bytes]]
Maker = Callable[[Path, int], None]
"""Writes an input at a path. The number is how far past the limit it is: 0 or 1."""


def write_zip(path: Path, files: Files, level: int = 1) -> None:
    method = zipfile.ZIP_DEFLATED if level else zipfile.ZIP_STORED
    with zipfile.ZipFile(path, "w", method, compresslevel=level) as archive:
        for name, content in files:
            archive.writestr(name, content)


def write_tar(path: Path, files: Files) -> None:
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for name, content in files:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def write_folder(path: Path, files: Files) -> None:
    """A folder's files are links to its first, since some disks take minutes to free so many blocks."""
    firsts: dict[Path, Path] = {}
    for name, content in files:
        file = path / name
        if file.parent in firsts:
            file.hardlink_to(firsts[file.parent])
        else:
            file.parent.mkdir(parents=True)
            file.write_bytes(content)
            firsts[file.parent] = file


def shares(total: int, count: int) -> list[int]:
    return [total // count + (number < total % count) for number in range(count)]


def suite(sizes: Iterable[int]) -> Files:
    """Two folders of cases, no two alike."""
    for number, size in enumerate(sizes):
        label = "valid" if number % 2 else "invalid"
        yield f"{label}/family{number // 2 % 50}/{number}.txt", (b"%d" % number).ljust(size)


def many_files(write: Callable[[Path, Files], None], path: Path, more: int) -> None:
    write(path, suite([100] * (LIMITS.files + more)))


def many_indexed_files(path: Path, more: int) -> None:
    numbers = range(LIMITS.files + more - 1)
    cases = [{"id": n, "family": "sums", "valid": n % 2 == 0, "path": f"cases/{n}.json"} for n in numbers]
    files = [(f"cases/{n}.json", b'{"total": %d}' % n) for n in numbers]
    write_zip(path, [("index.json", json.dumps({"cases": cases}).encode()), *files])


def large_atlas(path: Path, more: int) -> None:
    write_zip(path, suite([8] * 64), level=0)
    wrapping = path.stat().st_size - 8 * 64
    write_zip(path, suite(shares(LIMITS.atlas_mb * MB + more - wrapping, 64)), level=0)


def large_unpacked_atlas(path: Path, more: int) -> None:
    write_tar(path, suite(shares(LIMITS.atlas_unpacked_mb * MB + more, 64)))


def large_case(path: Path, more: int) -> None:
    write_zip(path, suite([LIMITS.case_mb * MB + more, 8]))


def question(side: int = 6, goals: int = 1, **more: object) -> str:
    cells = [[0, column + 1] for column in range(goals)]
    return json.dumps({"n": side, "start": [0, 0], "goals": cells, "obstacles": [], **more}) + "\n"


def many_rows(path: Path, more: int) -> None:
    path.write_text(question() * (LIMITS.cases + more))


def deep_json(path: Path, more: int) -> None:
    depth = LIMITS.json_depth + more - 1
    path.write_text(question(note=json.loads("[" * depth + "]" * depth)))


def wide_grid(path: Path, more: int) -> None:
    path.write_text(question(side=LIMITS.path_side + more, goals=LIMITS.path_goals))


def many_goals(path: Path, more: int) -> None:
    path.write_text(question(side=20, goals=LIMITS.path_goals + more))


def long_search(path: Path, more: int) -> None:
    count = LIMITS.path_work // (LIMITS.path_side**2 * 10)
    path.write_text(question(side=LIMITS.path_side, goals=10) * count + question(side=2) * more)


def large_map(path: Path, more: int) -> None:
    path.write_text(json.dumps(one_panel(drawn(["..."]))).ljust(LIMITS.trace_mb * MB + more))


def many_cells(path: Path, more: int) -> None:
    rows = ["." * 2000] * (LIMITS.trace_cells // 2000 + more)
    path.write_text(json.dumps(one_panel(drawn(rows))))


def long_answers(size: int) -> Iterator[bytes]:
    """JSON Lines of that many bytes, in which a model thinks aloud before each route."""
    thought = "Let me look at the next cell. " * (size // ANSWERS // 30)
    for length in shares(size, ANSWERS):
        words = thought[: length - len(json.dumps({"answer": ROUTE})) - 1]
        yield json.dumps({"answer": words + ROUTE}).encode() + b"\n"


def large_submission(path: Path, more: int) -> None:
    with path.open("wb") as file:
        file.writelines(long_answers(LIMITS.submission_mb * MB + more))


def large_unpacked_submission(path: Path, more: int) -> None:
    with gzip.open(path, "wb", compresslevel=1) as file:
        file.writelines(long_answers(LIMITS.submission_unpacked_mb * MB + more))


def many_answers(path: Path, more: int) -> None:
    path.write_text((json.dumps({"answer": ROUTE}) + "\n") * (LIMITS.cases + more))


def submission_of_many_files(path: Path, more: int) -> None:
    logs = [(f"logs/{number}.txt", b"") for number in range(LIMITS.files + more - 1)]
    write_zip(path, [("answers.json", json.dumps([ROUTE] * ANSWERS).encode()), *logs])


class Trial(NamedTuple):
    make: Maker
    refusal: str
    """Words that the refusal must have."""
    questions: int = 0
    """For a submission, the size of the atlas that it answers."""


USUAL = {
    "files-zip": Trial(partial(many_files, write_zip), "200,000 files"),
    "atlas-size": Trial(large_atlas, "1,024 MB"),
    "atlas-unpacked": Trial(large_unpacked_atlas, "4,096 MB"),
    "case-size": Trial(large_case, "256 MB"),
    "cases": Trial(many_rows, "1,000,000 cases"),
    "json-depth": Trial(deep_json, "100 levels"),
    "path-side": Trial(wide_grid, "limit of 1,000"),
    "path-goals": Trial(many_goals, "limit is 12"),
    "path-work": Trial(long_search, "limit is 1,000,000,000"),
    "trace-size": Trial(large_map, "64 MB"),
    "trace-cells": Trial(many_cells, "4,000,000 cells"),
    "submission-size": Trial(large_submission, "200 MB", questions=ANSWERS),
    "submission-unpacked": Trial(large_unpacked_submission, "1,024 MB", questions=ANSWERS),
    "submission-files": Trial(submission_of_many_files, "200,000 files", questions=ANSWERS),
}
TRIALS = USUAL | {
    "files-tar": Trial(partial(many_files, write_tar), "200,000 files"),
    "files-folder": Trial(partial(many_files, write_folder), "200,000 files"),
    "files-indexed": Trial(many_indexed_files, "200,000 files"),
    "submission-rows": Trial(many_answers, "1,000,000 cases", questions=LIMITS.cases),
}


def task_for(trial: Trial, more: int, folder: Path) -> PrepareTask | ScoreTask:
    path, pack = folder / "input", folder / "pack"
    trial.make(path, more)
    if not trial.questions:
        return PrepareTask(path=path, name=path.name, pack=pack, limits=LIMITS, audit=True)
    (questions := folder / "questions").write_text(question() * trial.questions)
    PrepareTask(path=questions, name=questions.name, pack=pack, limits=LIMITS)()
    return ScoreTask(path=path, name=path.name, pack=pack, results=folder / "results", limits=LIMITS)


def work(task: PrepareTask | ScoreTask, sender: Connection) -> None:
    """Sets itself up as the worker's child process does, and sends the outcome, CPU seconds and peak MB."""
    tempfile.tempdir = str(task.path.parent)
    gc.set_threshold(200_000, 50, 50)
    memory_mb = LIMITS.atlas_memory_mb if isinstance(task, PrepareTask) else LIMITS.run_memory_mb
    resource.setrlimit(resource.RLIMIT_DATA, (memory_mb * MB, memory_mb * MB))
    began = time.process_time()
    try:
        task()
        outcome = READ
    except InputError as error:
        outcome = f"refused: {error}"
    except MemoryError:
        outcome = f"out of memory, with {memory_mb:,} MB"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (MB if sys.platform == "darwin" else KB)
    sender.send((outcome, time.process_time() - began, peak))


def attempt(name: str, more: int) -> bool:
    """Prints one line, and gives whether the outcome was the right one."""
    trial, processes = TRIALS[name], multiprocessing.get_context("forkserver")
    label = f"{name:20} {'past' if more else 'at':4}"
    with tempfile.TemporaryDirectory() as scratch:
        receiver, sender = processes.Pipe(duplex=False)
        child = processes.Process(target=work, args=(task_for(trial, more, Path(scratch)), sender))
        child.start()
        began = time.perf_counter()
        child.join(DEADLINE_SECONDS)
        wall = time.perf_counter() - began
        child.kill()
        child.join()
    if not receiver.poll():
        print(f"{label} {wall:6.1f} {'':6} {'':7}  did not finish")
        return False
    outcome, cpu, peak = receiver.recv()
    print(f"{label} {wall:6.1f} {cpu:6.1f} {peak:7,.0f}  {outcome}")
    return bool(trial.refusal in outcome if more else outcome == READ)


def main() -> None:
    if unknown := [name for name in sys.argv[1:] if name not in TRIALS]:
        sys.exit(f"There is no trial called {unknown[0]}. The trials are: {', '.join(TRIALS)}.")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    multiprocessing.set_forkserver_preload(["scoring.evaluation.child"])
    print(f"{'trial':25} {'wall s':>6} {'CPU s':>6} {'peak MB':>7}  outcome")
    wrong = [name for name in sys.argv[1:] or USUAL for more in (0, 1) if not attempt(name, more)]
    if wrong:
        sys.exit(f"These had the wrong outcome: {', '.join(dict.fromkeys(wrong))}.")


if __name__ == "__main__":
    main()

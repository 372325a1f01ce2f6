"""How long real answers take to read and judge, beside the time that `json.loads` takes on their run file.

    MINRANK_REFERENCE_DATA=... .venv/bin/python -m benchmarks.paths

Each time is the best of several, on one core. Only `json.loads` has the garbage collector off.
"""

import gzip
import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.measuring import json_milliseconds, megabytes, milliseconds
from scoring.atlas.pack import Pack
from scoring.core.cases import Judgements
from scoring.core.limits import Limits
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.score import ScoreTask
from scoring.paths.judging import judge_answers
from scoring.paths.questions import AnswerKey

LIMITS = Limits()


def prepare(rows: list[Any], pack: Path) -> Path:
    (path := pack.with_suffix(".json")).write_text(json.dumps(rows))
    PrepareTask(path=path, name=path.name, pack=pack, limits=LIMITS)()
    return pack


def judging(pack: Path, answers: list[str]) -> Callable[[], Judgements]:
    """From the strings and the prepared file on disk, to a judgement for each question."""

    def work() -> Judgements:
        with Pack(pack) as atlas:
            return judge_answers(answers, AnswerKey.from_bytes(atlas.prepared()), LIMITS)

    return work


def compare(run: Path, pack: Path) -> None:
    content = gzip.decompress(run.read_bytes())
    answers = [row["generated_answer"] for row in json.loads(content)["generations"]]
    baseline = json_milliseconds(content)
    judged = milliseconds(judging(pack, answers), 7)
    whole = milliseconds(
        ScoreTask(path=run, name=run.name, pack=pack, results=pack.with_name("r"), limits=LIMITS), 3
    )
    name = run.name.removesuffix("_PPNL_single.json.gz")
    print(f"{name:<18}{baseline:>8.0f} ms{judged:>8.0f} ms{judged / baseline:>7.2f}{whole:>10.0f} ms")


def main() -> None:
    runs = sorted(Path(os.environ.get("MINRANK_REFERENCE_DATA", ""), "paths/runs").glob("*.json.gz"))
    if not runs:
        sys.exit("MINRANK_REFERENCE_DATA does not name a folder that holds paths/runs/.")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        rows = json.loads(gzip.decompress(runs[-1].read_bytes()))["generations"]
        packs = {times: prepare(rows * times, Path(scratch, f"pack{times}")) for times in (1, 10)}
        answers = [row["generated_answer"] for row in rows]
        del rows
        print(f"{'run':<18}{'json.loads':>11}{'judging':>11}{'ratio':>7}{'whole file':>13}")
        for run in runs:
            compare(run, packs[1])
        for times, pack in packs.items():
            work = judging(pack, answers * times)
            cost = f"{milliseconds(work, 3):.0f} ms, {megabytes(work):.0f} MB"
            print(f"{len(answers) * times:>7,} answers: {cost}")


if __name__ == "__main__":
    main()

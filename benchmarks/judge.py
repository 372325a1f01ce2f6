"""What one answer costs from Python, beside its share of a batch.

    MINRANK_REFERENCE_DATA=... .venv/bin/python -m benchmarks.judge

A batch is `atlas.score` on a mapping of all the answers, or `paths.compute` on all of them. Each time is the
best of several.
"""

import gzip
import json
import os
import sys
import warnings
from collections.abc import Callable, Mapping
from itertools import starmap
from pathlib import Path

import scoring
from benchmarks.measuring import milliseconds
from scoring.paths import compute


def compare(title: str, count: int, batch: Callable[[], object], singly: Callable[[], object]) -> None:
    share, alone = (milliseconds(work, 5) * 1000 / count for work in (batch, singly))
    print(f"{title:<44}{share:>8.1f} µs{alone:>8.1f} µs{alone / share:>7.2f}")


def judging(title: str, atlas: scoring.Atlas, answers: Mapping[str, object]) -> None:
    compare(
        f"judge, {title}",
        len(answers),
        lambda: atlas.score(answers),
        lambda: sum(each.correct for each in starmap(atlas.judge, answers.items())),
    )


def paths(run: Path) -> None:
    rows = json.loads(gzip.decompress(run.read_bytes()))["generations"]
    columns = [[row[name] for row in rows] for name in ("generated_answer", "gold_path", "obs", "end", "n")]
    ones = [[[value] for value in row] for row in zip(*columns, strict=True)]
    atlas, name = scoring.load(run), run.name.removesuffix("_PPNL_single.json.gz")
    judging(f"routes of {name}", atlas, dict(zip(atlas.ids, columns[0], strict=True)))
    compare(
        f"compute, routes of {name}",
        len(rows),
        lambda: compute(*columns),
        lambda: sum(map(len, starmap(compute, ones))),
    )


def main() -> None:
    runs = sorted(Path(os.environ.get("MINRANK_REFERENCE_DATA", ""), "paths/runs").glob("*.json.gz"))
    if not runs:
        sys.exit("MINRANK_REFERENCE_DATA does not name a folder that holds paths/runs/.")
    warnings.simplefilter("ignore")
    print(f"{'':<44}{'in a batch':>11}{'alone':>11}{'ratio':>7}")
    for run in runs:
        paths(run)


if __name__ == "__main__":
    main()

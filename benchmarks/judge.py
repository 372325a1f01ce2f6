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


def keys(folder: Path) -> None:
    labels = scoring.load(folder / "tweeteval/emoji-labels.txt")
    predicted = (folder / "tweeteval/emoji-predictions.txt").read_text().split()
    judging("labels of TweetEval", labels, dict(zip(labels.ids, predicted, strict=True)))
    numbers = scoring.load(folder / "gsm8k/test.jsonl.gz")
    texts = [row["generation"] for row in _rows(folder / "gsm8k/175b_verification.jsonl.gz")]
    judging("texts of GSM8K", numbers, dict(zip(numbers.ids, texts, strict=True)))
    replies = _rows(folder / "mmlu-pro/gemini-1.5-pro-002.jsonl.gz")
    by_id = {str(row["question_id"]): row["generation"] for row in replies}
    judging("texts of MMLU-Pro", scoring.load(folder / "mmlu-pro/key.csv"), by_id)


def _rows(path: Path) -> list[dict[str, object]]:
    return list(map(json.loads, gzip.decompress(path.read_bytes()).splitlines()))


def main() -> None:
    runs = sorted(Path(os.environ.get("MINRANK_REFERENCE_DATA", ""), "paths/runs").glob("*.json.gz"))
    if not runs:
        sys.exit("MINRANK_REFERENCE_DATA does not name a folder that holds paths/runs/.")
    warnings.simplefilter("ignore")
    print(f"{'':<44}{'in a batch':>11}{'alone':>11}{'ratio':>7}")
    for run in runs:
        paths(run)
    keys(runs[0].parents[2] / "keys")


if __name__ == "__main__":
    main()

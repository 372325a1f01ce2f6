"""A run's judgements on disk: gzipped JSON Lines, a header and then one line a case, in atlas order."""

import gzip
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from scoring.cases import Judgement, Tally
from scoring.errors import ServerError

_HEADER = {"format": "minrank-results/1"}


def write_results(path: Path, judgements: Iterable[Judgement]) -> None:
    with gzip.open(path, "wt", encoding="ascii", compresslevel=3) as file:
        file.write(json.dumps(_HEADER) + "\n")
        for j in judgements:
            file.write(json.dumps([j.verdict, j.correct, j.sides, j.flags, j.counters, j.detail, j.evidence]))
            file.write("\n")


def read_results(path: Path) -> Iterator[Judgement]:
    with gzip.open(path, "rt", encoding="ascii") as file:
        if (header := json.loads(file.readline())) != _HEADER:
            raise ServerError(f"The results file has the header {header}, which this release does not read.")
        for line in file:
            verdict, correct, sides, flags, counters, detail, evidence = json.loads(line)
            tallies = {name: Tally(*pair) for name, pair in sides.items()}
            yield Judgement(verdict, correct, tallies, tuple(flags), counters, detail, evidence)

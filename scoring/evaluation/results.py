"""A run's judgements on disk, as a zip file.

`outcomes.json` holds all that is counted, which is small because cases repeat it. Details and evidence come
in numbered parts, so that a page unpacks only those of the cases that it shows. A regression's
estimates are two more members, of doubles.
"""

import json
import zipfile
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

from scoring.core.cases import Estimated, Judgement, Judgements, Tally, in_full
from scoring.core.columns import Categorical, decoded, encoded
from scoring.core.errors import ServerError
from scoring.inputs.packing import write_zip

FORMAT = "minrank-results/1"
_OUTCOMES, _ESTIMATES = "outcomes.json", ("actual", "predicted")
_FEWEST_PARTS, _MOST_IN_A_PART = 64, 128


def write_results(path: Path, judgements: Sequence[Judgement]) -> Categorical[Judgement]:
    """Gives the outcomes, as `Results` would."""
    columns = Judgements.of(judgements)
    outcomes = columns.outcomes
    texts = ((name, json.dumps(value).encode()) for name, value in _members(columns))
    arrays = (outcomes.actual, outcomes.predicted) if isinstance(outcomes, Estimated) else ()
    write_zip(path, chain(texts, zip(_ESTIMATES, map(bytes, arrays), strict=False)))
    return outcomes


def _members(judgements: Judgements) -> Iterator[tuple[str, Any]]:
    # An atlas of few cases may have large ones, so each gets a part to itself.
    step = max(1, min(len(judgements) // _FEWEST_PARTS, _MOST_IN_A_PART))
    rows = judgements.outcomes.map(_row)
    yield _OUTCOMES, {"format": FORMAT, "part": step, "distinct": rows.distinct, "codes": list(rows.codes)}
    rest = zip(judgements.details, judgements.evidence, strict=True)
    for number, _ in enumerate(range(0, len(judgements), step)):
        yield f"{number}.json", list(islice(rest, step))


def as_stored(judgements: Judgements) -> Judgements:
    """With the values that a file would give back, and no object of the kind's own."""
    distinct = [_outcome(*json.loads(json.dumps(_row(each)))) for each in judgements.outcomes.distinct]
    outcomes = replace(judgements.outcomes, distinct=distinct)
    return Judgements(outcomes, judgements.details, decoded(encoded(judgements.evidence)))


def outcomes_of(judgements: Iterable[Judgement]) -> Categorical[Judgement]:
    """Each judgement, without its detail and evidence."""
    return Judgements.of(judgements).outcomes


def _row(outcome: Judgement) -> list[Any]:
    return [outcome.verdict, outcome.correct, outcome.sides, outcome.flags, outcome.counters]


def _outcome(verdict: str, correct: bool, sides: Any, flags: Any, counters: Any) -> Judgement:
    return Judgement(verdict, correct, {k: Tally(*pair) for k, pair in sides.items()}, tuple(flags), counters)


def _head(archive: zipfile.ZipFile) -> Any:
    head = json.loads(archive.read(_OUTCOMES))
    if head["format"] != FORMAT:
        archive.close()
        raise ServerError(f"The results have the format {head['format']}, and this release reads {FORMAT}.")
    return head


def read_verdicts(path: Path) -> tuple[Categorical[Judgement], Sequence[int]]:
    """The distinct outcomes with only their verdicts and flags, and each case's place among them."""
    with zipfile.ZipFile(path) as archive:
        head = _head(archive)
    rows = Categorical.of((verdict, right, tuple(flags)) for verdict, right, _, flags, _ in head["distinct"])
    return rows.map(lambda row: Judgement(row[0], row[1], {}, row[2])), head["codes"]


class Results:
    """Reads what `write_results` wrote."""

    def __init__(self, path: Path) -> None:
        self._archive = zipfile.ZipFile(path)
        head = _head(self._archive)
        distinct, codes = [_outcome(*row) for row in head["distinct"]], head["codes"]
        arrays = [
            array("d", self._archive.read(name)) for name in _ESTIMATES if name in self._archive.NameToInfo
        ]
        self.verdicts_only = Estimated(distinct, codes, *arrays) if arrays else Categorical(distinct, codes)
        """Each case's judgement, without its detail and evidence."""
        self._step: int = head["part"]
        self._part: tuple[int, Any] = (-1, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._archive.close()

    def __getitem__(self, position: int) -> Judgement:
        number, place = divmod(position, self._step)
        if self._part[0] != number:
            self._part = number, json.loads(self._archive.read(f"{number}.json"))
        return in_full(self.verdicts_only.at(position), *self._part[1][place])


def read_results(path: Path) -> Iterator[Judgement]:
    """Every judgement, in atlas order."""
    with Results(path) as results:
        for position in range(len(results.verdicts_only)):
            yield results[position]

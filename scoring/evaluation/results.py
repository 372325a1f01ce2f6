"""A run's judgements on disk, as a zip file.

`outcomes.json` holds all that is counted, which is small because cases repeat it. Details and evidence come
in numbered parts, so that a page unpacks only those of the cases that it shows.
"""

import json
import zipfile
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from scoring.core.cases import Categorical, Judgement, Tally
from scoring.core.errors import ServerError

FORMAT = "minrank-results/1"
_OUTCOMES = "outcomes.json"
_FEWEST_PARTS, _MOST_IN_A_PART = 64, 128


def write_results(path: Path, judgements: Sequence[Judgement]) -> Categorical[Judgement]:
    """Gives the outcomes, as `Results` would."""
    column = outcomes_of(judgements)
    # An atlas of few cases may have large ones, so each gets a part to itself.
    step = max(1, min(len(judgements) // _FEWEST_PARTS, _MOST_IN_A_PART))
    rows = [[j.verdict, j.correct, j.sides, j.flags, j.counters] for j in column.distinct]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        head = {"format": FORMAT, "part": step, "distinct": rows, "codes": column.codes}
        archive.writestr(_OUTCOMES, json.dumps(head))
        for number, start in enumerate(range(0, len(judgements), step)):
            part = [(j.detail, j.evidence) for j in judgements[start : start + step]]
            archive.writestr(f"{number}.json", json.dumps(part))
    return column


def outcomes_of(judgements: Iterable[Judgement]) -> Categorical[Judgement]:
    """Each judgement, without its detail and evidence."""
    column = Categorical.of(judgements, _outcome)
    return Categorical([j.verdict_only() for j in column.distinct], column.codes)


def _outcome(j: Judgement) -> Hashable:
    return j.verdict, j.correct, j.flags, tuple(j.sides.items()), tuple(j.counters.items())


class Results:
    """Reads what `write_results` wrote."""

    def __init__(self, path: Path) -> None:
        self._archive = zipfile.ZipFile(path)
        head = json.loads(self._archive.read(_OUTCOMES))
        if head["format"] != FORMAT:
            self._archive.close()
            raise ServerError(
                f"The results have the format {head['format']}, and this release reads {FORMAT}."
            )
        distinct = [
            Judgement(
                verdict, correct, {k: Tally(*pair) for k, pair in sides.items()}, tuple(flags), counters
            )
            for verdict, correct, sides, flags, counters in head["distinct"]
        ]
        self.verdicts_only = Categorical(distinct, head["codes"])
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
        detail, evidence = self._part[1][place]
        return replace(self.verdicts_only[position], detail=detail, evidence=evidence)


def read_results(path: Path) -> Iterator[Judgement]:
    """Every judgement, in atlas order."""
    with Results(path) as results:
        for position in range(len(results.verdicts_only.codes)):
            yield results[position]

"""A board's cases across its ranked entries. It reads only the verdicts that the board's reader sees.

A stored file never changes, so what is read from one is kept under its name.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache
from random import random
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leaderboard.boards.queries import Board
from leaderboard.storage.files import local_copy
from leaderboard.submissions.permissions import NotFoundError
from scoring.atlas.pack import Pack
from scoring.core.cases import CaseMetadata, Judgement
from scoring.core.limits import MB
from scoring.evaluation.comparison import Change, flips
from scoring.evaluation.results import read_verdicts

Mask = NDArray[np.bool_]
"""A value for each case of the version, in atlas order."""
_NAMED_CHANGES = 5
_KEPT_BYTES, _FORGOTTEN = 128 * MB, 0.05


class Filter(StrEnum):
    ALL_WRONG = "all-wrong"
    DISPUTED = "disputed"
    ONLY = "only"
    """One chosen entry is wrong, and no other."""


class Verdicts(NamedTuple):
    """One run's judgements, without their tallies."""

    distinct: Sequence[Judgement]
    codes: NDArray[np.unsignedinteger]

    def at(self, position: int) -> Judgement:
        return self.distinct[int(self.codes[position])]

    @property
    def wrong(self) -> Mask:
        return np.array([not each.correct for each in self.distinct], bool).take(self.codes)

    @property
    def size(self) -> int:
        """About how many bytes it takes."""
        return self.codes.nbytes + 400 * (1 + len(self.distinct))


class _KeptVerdicts:
    """Bounded by memory, and forgets at random.

    A board's runs are read in turn, so forgetting the oldest would miss every one once they did not all fit.
    """

    def __init__(self) -> None:
        self._kept: dict[str, Verdicts] = {}
        self._bytes, self._lock = 0, Lock()

    def __call__(self, results: str) -> Verdicts:
        if found := self._kept.get(results):
            return found
        found = _read_verdicts(results)
        with self._lock:
            if self._bytes > _KEPT_BYTES:
                self._kept = {name: each for name, each in self._kept.items() if random() > _FORGOTTEN}
                self._bytes = sum(each.size for each in self._kept.values())
            self._kept[results] = found
            self._bytes += found.size
        return found


verdicts_in = _KeptVerdicts()


def _read_verdicts(results: str) -> Verdicts:
    with local_copy(results) as path:
        brief, places = read_verdicts(path)
    codes = np.array(brief.codes, np.min_scalar_type(len(brief.distinct)))
    return Verdicts(brief.distinct, codes[np.fromiter(places, np.intp, len(places))])


class CaseIndex:
    """What is shown of each case beside its verdicts."""

    def __init__(self, stored_pack: str) -> None:
        with local_copy(stored_pack) as path, Pack(path) as pack:
            self.ids, self.metadata = pack.ids, pack.metadata
            self.titles = [case.title for case in pack.cases()]
        self._codes = np.array(self.metadata.codes)

    def where(self, chosen: Sequence[bool]) -> Mask:
        """`chosen` has a value for each of the distinct metadata."""
        return np.array(chosen, bool).take(self._codes)

    def matching(self, search: str) -> Mask:
        words = search.casefold().split()
        found = np.ones(len(self.ids), bool)
        for word in words:
            found &= [word in text for text in self._searched]
        return found

    @cached_property
    def _searched(self) -> list[str]:
        return [f"{case_id} {title}".casefold() for case_id, title in zip(self.ids, self.titles, strict=True)]


case_index = lru_cache(maxsize=16)(CaseIndex)


@lru_cache(maxsize=32)
def _wrong_and_disputed(stored_pack: str, results: tuple[str, ...]) -> tuple[NDArray[np.int32], Mask]:
    """How many of the runs are wrong on each case, and whether they disagree on it."""
    index = case_index(stored_pack)
    wrong = np.zeros(len(index.ids), np.int32)
    for each in results:
        wrong += verdicts_in(each).wrong
    disputed = (wrong > 0) & (wrong < len(results))
    # On a case that counts toward no side every verdict is right, but verdicts can still differ.
    sideless = np.flatnonzero(index.where([not case.sides for case in index.metadata.distinct]))
    if sideless.size and results:
        first, *others = (
            np.array([each.verdict for each in found.distinct])[found.codes[sideless]]
            for found in map(verdicts_in, results)
        )
        for names in others:
            disputed[sideless] |= names != first
    return wrong, disputed


class Entry(NamedTuple):
    submission: int
    score: float
    results: str


class CaseRow(NamedTuple):
    id: str
    title: str
    metadata: CaseMetadata
    wrong: int
    """The counted entries that are wrong on it."""
    judgements: list[Judgement]


@dataclass(frozen=True)
class CaseTable:
    board: Board

    @cached_property
    def entries(self) -> list[Entry]:
        """Best first."""
        return list(map(Entry._make, self.board.standings.values_list("submission", "score", "run__results")))

    @cached_property
    def counted(self) -> tuple[str, ...]:
        """The results of the entries that score above 0. One that rejects everything disputes every case."""
        return tuple(entry.results for entry in self.entries if entry.score)

    @property
    def index(self) -> CaseIndex:
        return case_index(self.board.version.pack)

    @cached_property
    def seen(self) -> Mask:
        """The board's cases whose verdicts the reader sees."""
        pool, sees = self.board.pool, self.board.reader.sees_verdict
        return self.index.where([case.pool is pool and sees(case) for case in self.index.metadata.distinct])

    def within(self, facet: str = "", group: str | None = None, search: str = "") -> Mask:
        """The cases that the reader sees in the group, whose id or title has every word of the search."""
        # A case's id and groups are only ever shown beside a verdict.
        index, chosen = self.index, self.seen & bool(self.entries)
        if group is not None:
            chosen &= index.where([case.in_group(facet, group) for case in index.metadata.distinct])
        return chosen & index.matching(search) if search else chosen

    def changes(self, before: str, after: str) -> dict[Change, tuple[int, list[str]]]:
        """Between two results: how many cases were fixed and broken, and the first that the reader sees."""
        index, was, now = self.index, verdicts_in(before).wrong, verdicts_in(after).wrong
        pooled, seen = (
            index.where([case.pool is self.board.pool for case in index.metadata.distinct]),
            self.within(),
        )
        return {
            change: (
                int(np.count_nonzero(pooled & changed)),
                [index.ids[at] for at in np.flatnonzero(seen & changed)[:_NAMED_CHANGES]],
            )
            for change, changed in flips(was, now).items()
        }

    def passing(self, wanted: Filter | None, submission: int = 0) -> Mask:
        wrong, disputed = self._counts
        if wanted is Filter.ALL_WRONG:
            return np.asarray(wrong == max(1, len(self.counted)))
        if wanted is Filter.DISPUTED:
            return disputed
        if wanted is Filter.ONLY:
            if not (entry := next((each for each in self.entries if each.submission == submission), None)):
                raise NotFoundError("unknown_submission", "That submission is not ranked on this board.")
            return np.asarray(verdicts_in(entry.results).wrong & (wrong == bool(entry.score)))
        return np.ones(wrong.size, bool)

    def hardest_first(self, chosen: Mask) -> NDArray[np.intp]:
        """Their positions. Cases on which as many entries are wrong stay in atlas order."""
        positions = np.flatnonzero(chosen)
        return positions[np.argsort(-self._counts[0][positions], kind="stable")]

    def rows(self, positions: Sequence[int] | NDArray[np.intp], entries: Sequence[Entry]) -> list[CaseRow]:
        index, wrong = self.index, self._counts[0]
        columns = [
            [found.distinct[code] for code in found.codes[positions].tolist()]
            for found in (verdicts_in(entry.results) for entry in entries)
        ]
        return [
            CaseRow(index.ids[at], index.titles[at], index.metadata[at], int(wrong[at]), judgements)
            for at, *judgements in zip(map(int, positions), *columns, strict=True)
        ]

    @cached_property
    def _counts(self) -> tuple[NDArray[np.int32], Mask]:
        return _wrong_and_disputed(self.board.version.pack, self.counted)

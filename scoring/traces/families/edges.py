"""`edges`: whether each of the key's edges is read as passable or not. A door blocks, as a wall does."""

from collections import Counter
from collections.abc import Sequence

from scoring.traces.families.base import Result, ratio
from scoring.traces.families.matching import masked_cells
from scoring.traces.grids import NO_READING, PASSABLE, Mask, among, count, touching
from scoring.traces.preparation import PanelPair


class EdgeTally(Result, frozen=True):
    total: int
    right: int
    walls_read_as_open: int
    open_read_as_blocked: int

    @property
    def accuracy(self) -> float | None:
        return ratio(self.right, self.total)

    @property
    def perfect(self) -> bool:
        return self.right == self.total


class EdgesScore(Result, frozen=True):
    all: EdgeTally
    straight: EdgeTally
    cave: EdgeTally
    """The edges that touch one of the key's `cave` cells."""

    @property
    def perfect(self) -> bool:
        return self.all.perfect


def score_edges(pairs: Sequence[PanelPair], *, whole: bool) -> EdgesScore:
    straight: Counter[str] = Counter()
    cave: Counter[str] = Counter()
    for pair in pairs:
        masks, caves = touching(masked_cells(pair, whole)), touching(pair.key.cave)
        for key, trace, masked, in_cave in zip(
            pair.key.grid.edges, pair.aligned.edges, masks, caves, strict=True
        ):
            counted = (key != NO_READING) & ~masked
            key_open, trace_open = among(key, PASSABLE), among(trace, PASSABLE)
            straight.update(_counts(counted & ~in_cave, key_open, trace_open))
            cave.update(_counts(counted & in_cave, key_open, trace_open))
    return EdgesScore(all=_tally(straight + cave), straight=_tally(straight), cave=_tally(cave))


def _counts(counted: Mask, key_open: Mask, trace_open: Mask) -> dict[str, int]:
    return {
        "total": count(counted),
        "right": count(counted & (key_open == trace_open)),
        "walls_read_as_open": count(counted & trace_open & ~key_open),
        "open_read_as_blocked": count(counted & key_open & ~trace_open),
    }


def _tally(counts: Counter[str]) -> EdgeTally:
    return EdgeTally(**{field: counts[field] for field in EdgeTally.model_fields})

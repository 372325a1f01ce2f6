"""The families that compare panels: `floor`, `doors` and `edges`.

Water is not floor. For `edges`, a door blocks as a wall does.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from scoring.traces.alignment import PanelPair
from scoring.traces.grids import (
    FLOOR,
    NO_READING,
    PASSABLE,
    Letters,
    Mask,
    Numbers,
    count,
    has_letter,
    touching,
)
from scoring.traces.metrics import Metric, Share, ratio


class LetterLayer(NamedTuple):
    """The cells of a pair of panels, or their edges along one axis."""

    key: Letters
    trace: Letters
    aligned: Letters
    masked: Mask
    """The positions on the key's grid that are left out of all counts."""


def masked_cells(pair: PanelPair, whole: bool) -> Mask:
    """The cells to leave out: the key's partial cells if `whole` is set, and otherwise none."""
    return pair.key.partial if whole else np.zeros_like(pair.key.partial)


def count_letter(layers: Iterable[LetterLayer], letter: int) -> tuple[int, int, int]:
    """Counts a letter in the key, in the trace (even off the key's grid) and in both at one position."""
    key = trace = both = 0
    for layer in layers:
        in_key, in_trace = (layer.key == letter) & ~layer.masked, layer.aligned == letter
        key += count(in_key)
        trace += count(layer.trace == letter) - count(in_trace & layer.masked)
        both += count(in_key & in_trace)
    return key, trace, both


class FloorScore(Metric, frozen=True):
    key_cells: int
    trace_cells: int
    both: int

    @property
    def overlap(self) -> float | None:
        """Intersection over union."""
        return ratio(self.both, self.key_cells + self.trace_cells - self.both)

    @property
    def perfect(self) -> bool:
        return self.key_cells == self.trace_cells == self.both


def score_floor(pairs: Sequence[PanelPair], *, whole: bool) -> FloorScore:
    layers = (
        LetterLayer(pair.key.grid.cells, pair.trace.grid.cells, pair.aligned.cells, masked_cells(pair, whole))
        for pair in pairs
    )
    key, trace, both = count_letter(layers, FLOOR)
    return FloorScore(key_cells=key, trace_cells=trace, both=both)


class DoorTally(Metric, frozen=True):
    key: int
    trace: int
    matched: int

    @property
    def precision(self) -> float | None:
        return ratio(self.matched, self.trace)

    @property
    def recall(self) -> float | None:
        return ratio(self.matched, self.key)

    @property
    def perfect(self) -> bool:
        return self.key == self.trace == self.matched


class DoorsScore(Metric, frozen=True):
    door: DoorTally
    locked: DoorTally
    secret: DoorTally

    @property
    def perfect(self) -> bool:
        return self.door.perfect and self.locked.perfect and self.secret.perfect


def score_doors(pairs: Sequence[PanelPair], *, whole: bool) -> DoorsScore:
    layers: list[LetterLayer] = []
    for pair in pairs:
        masked = touching(masked_cells(pair, whole))
        layers += map(LetterLayer, pair.key.grid.edges, pair.trace.grid.edges, pair.aligned.edges, masked)

    def tally(letter: str) -> DoorTally:
        key, trace, matched = count_letter(layers, ord(letter))
        return DoorTally(key=key, trace=trace, matched=matched)

    return DoorsScore(door=tally("d"), locked=tally("l"), secret=tally("s"))


class EdgeTally(Share, frozen=True):
    walls_read_as_open: int
    open_read_as_blocked: int

    @property
    def accuracy(self) -> float | None:
        return ratio(self.right, self.total)


class EdgesScore(Metric, frozen=True):
    all: EdgeTally
    straight: EdgeTally
    cave: EdgeTally
    """The edges that touch one of the key's `cave` cells."""

    @property
    def perfect(self) -> bool:
        return self.all.perfect


def edge_mistakes(key: Letters, trace: Letters) -> tuple[Mask, Mask]:
    """The key's walls that the trace reads as open, and its open edges that the trace reads as blocked."""
    key_open, trace_open = has_letter(key, PASSABLE), has_letter(trace, PASSABLE)
    return (key != NO_READING) & ~key_open & trace_open, key_open & ~trace_open


def score_edges(pairs: Sequence[PanelPair], *, whole: bool) -> EdgesScore:
    everywhere, cave = np.zeros((2, 3), np.int64)
    for pair in pairs:
        masks, caves = touching(masked_cells(pair, whole)), touching(pair.key.cave)
        for key, trace, masked, in_cave in zip(
            pair.key.grid.edges, pair.aligned.edges, masks, caves, strict=True
        ):
            counted = [edges & ~masked for edges in (key != NO_READING, *edge_mistakes(key, trace))]
            everywhere += [count(edges) for edges in counted]
            cave += [count(edges & in_cave) for edges in counted]
    return EdgesScore(all=_tally(everywhere), straight=_tally(everywhere - cave), cave=_tally(cave))


def _tally(counts: Numbers) -> EdgeTally:
    total, opened, blocked = counts.tolist()
    return EdgeTally(
        total=total, right=total - opened - blocked, walls_read_as_open=opened, open_read_as_blocked=blocked
    )

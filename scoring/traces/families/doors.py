"""`doors`: whether each plain, locked and secret door is on the right edge."""

from collections.abc import Sequence

from scoring.traces.families.base import Result, ratio
from scoring.traces.families.matching import Layer, count_letter, masked_cells
from scoring.traces.grids import touching
from scoring.traces.preparation import PanelPair


class DoorTally(Result, frozen=True):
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


class DoorsScore(Result, frozen=True):
    door: DoorTally
    locked: DoorTally
    secret: DoorTally

    @property
    def perfect(self) -> bool:
        return self.door.perfect and self.locked.perfect and self.secret.perfect


def score_doors(pairs: Sequence[PanelPair], *, whole: bool) -> DoorsScore:
    layers: list[Layer] = []
    for pair in pairs:
        masked = touching(masked_cells(pair, whole))
        layers += map(Layer, pair.key.grid.edges, pair.trace.grid.edges, pair.aligned.edges, masked)

    def tally(letter: str) -> DoorTally:
        key, trace, matched = count_letter(layers, ord(letter))
        return DoorTally(key=key, trace=trace, matched=matched)

    return DoorsScore(door=tally("d"), locked=tally("l"), secret=tally("s"))

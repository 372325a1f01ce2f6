"""`halves`: whether a map that is split over two images was put together as the key has it."""

from scoring.traces.document import GeometryTruth
from scoring.traces.families.base import Result


class HalvesScore(Result, frozen=True):
    total: int
    right: int

    @property
    def perfect(self) -> bool:
        return self.right == self.total


def score_halves(trace: GeometryTruth, key: GeometryTruth) -> HalvesScore:
    total = len(key.half_pairs)
    return HalvesScore(total=total, right=total - len(wrong_halves(trace, key)))


def wrong_halves(trace: GeometryTruth, key: GeometryTruth) -> list[tuple[str, str]]:
    """The regions of each of the key's pairs that the trace lacks, or has otherwise."""
    last_said = {pair.regions: pair for pair in trace.half_pairs}
    return [pair.regions for pair in key.half_pairs if last_said.get(pair.regions) != pair]

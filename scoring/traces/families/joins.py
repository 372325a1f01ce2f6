"""`joins`: which rooms open directly onto which. Each document is read on its own grid."""

import numpy as np

from scoring.traces.families.base import Result
from scoring.traces.grids import WALKABLE, among
from scoring.traces.preparation import Comparison, PreparedLevel


class JoinsScore(Result, frozen=True):
    key_joins: int
    matched: int
    missing: tuple[str, ...]
    """As `dungeon/level/a~b`, like `extra`."""
    extra: tuple[str, ...]

    @property
    def perfect(self) -> bool:
        return not self.missing and not self.extra


def score_joins(comparison: Comparison) -> JoinsScore:
    total = 0
    missing: list[str] = []
    extra: list[str] = []
    for level_id, pair in comparison.levels.items():
        in_key, in_trace = joins_on(pair.key), joins_on(pair.trace)
        total += len(in_key)
        missing += (f"{level_id}/{a}~{b}" for a, b in sorted(in_key - in_trace))
        extra += (f"{level_id}/{a}~{b}" for a, b in sorted(in_trace - in_key))
    return JoinsScore(
        key_joins=total, matched=total - len(missing), missing=tuple(missing), extra=tuple(extra)
    )


def joins_on(level: PreparedLevel | None) -> set[tuple[str, str]]:
    if level is None or len(level.area_numbers) < 2:
        return set()
    names, (x, y) = list(level.area_numbers), level.area_cells.T
    nobody = len(names)
    # A cell that is listed in several areas counts for the first.
    owners = np.full(level.grid.cells.shape, nobody)
    np.minimum.at(owners, (y, x), level.owners)

    joins: set[tuple[str, str]] = set()
    for areas, vertical in ((owners, level.grid.vertical), (owners.T, level.grid.horizontal.T)):
        west, east = areas[:, :-1], areas[:, 1:]
        joined = among(vertical[:, 1:-1], WALKABLE) & (west != east) & (west != nobody) & (east != nobody)
        for one, other in zip(west[joined].tolist(), east[joined].tolist(), strict=True):
            a, b = sorted((names[one], names[other]))
            joins.add((a, b))
    return joins

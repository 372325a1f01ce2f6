"""The families that compare rooms: `areas` (their cells), `keys` (their numbers) and `joins` (neighbours)."""

import math
from itertools import compress

import numpy as np

from scoring.traces.alignment import Alignment, LevelPair, PreparedLevel
from scoring.traces.grids import WALKABLE, has_letter, is_member, parse_cells
from scoring.traces.metrics import Metric, Share, ratio


class AreaOverlap(Metric, frozen=True):
    dungeon: str
    level: int
    key: str
    """The area's name."""
    key_cells: int
    trace_cells: int
    both: int

    @property
    def overlap(self) -> float | None:
        """Intersection over union."""
        return ratio(self.both, self.key_cells + self.trace_cells - self.both)


class AreasScore(Metric, frozen=True):
    areas: tuple[AreaOverlap, ...]
    extra: tuple[str, ...]
    """The areas that only the trace has, as `dungeon/level/name`."""

    @property
    def mean_overlap(self) -> float | None:
        return ratio(overlap_sum(self), len(self.areas))

    @property
    def perfect(self) -> bool:
        return not self.extra and all(area.overlap == 1 for area in self.areas)


def overlap_sum(score: AreasScore) -> float:
    return math.fsum(area.overlap or 0 for area in score.areas)


def score_areas(alignment: Alignment) -> AreasScore:
    areas: list[AreaOverlap] = []
    extra: list[str] = []
    for level_id, pair in alignment.levels.items():
        in_key = pair.key.count_by_area() if pair.key else {}
        in_trace = pair.trace.count_by_area() if pair.trace else {}
        extra += (f"{level_id}/{name}" for name in in_trace if name not in in_key)
        if key := pair.key:
            in_both = key.count_by_area(is_member(key.area_codes, pair.covered))
            areas += (
                AreaOverlap(
                    dungeon=level_id.dungeon,
                    level=level_id.number,
                    key=name,
                    key_cells=cells,
                    trace_cells=in_trace.get(name, 0),
                    both=in_both[name],
                )
                for name, cells in in_key.items()
            )
    return AreasScore(areas=tuple(areas), extra=tuple(extra))


class KeysScore(Share, frozen=True):
    wrong: tuple[str, ...]
    """As `dungeon/level/label`."""


def score_keys(alignment: Alignment) -> KeysScore:
    """A room number is right if the trace's area covers it, and the trace puts it in the key's area."""
    total, wrong = 0, []
    for level_id, pair in alignment.levels.items():
        if not (key := pair.key):
            continue
        placed = key.source.keys
        areas = key.number_areas([one.area for one in placed])
        covered = is_member(key.codes(areas, parse_cells([one.cell for one in placed])), pair.covered)
        labelled = _labels_in_their_areas(pair, key)
        total += len(placed)
        wrong += [
            f"{level_id}/{one.label}"
            for one, is_covered in zip(placed, covered, strict=True)
            if not (is_covered and (one.label, one.area) in labelled)
        ]
    return KeysScore(total=total, right=total - len(wrong), wrong=tuple(wrong))


def _labels_in_their_areas(pair: LevelPair, key: PreparedLevel) -> set[tuple[str, str]]:
    """The label and area of each of the trace's room numbers that lands in the key's area of that name."""
    if not (pair.trace and pair.mapping):
        return set()
    mapped = pair.mapping.map_array(parse_cells([one.cell for one in pair.trace.source.keys]))
    placed = list(compress(pair.trace.source.keys, mapped.mappable))
    codes = key.codes(key.number_areas([one.area for one in placed]), mapped.cells)
    inside = is_member(codes, key.area_codes)
    return {(one.label, one.area) for one in compress(placed, inside)}


class JoinsScore(Metric, frozen=True):
    key_joins: int
    matched: int
    missing: tuple[str, ...]
    """As `dungeon/level/a~b`, like `extra`."""
    extra: tuple[str, ...]

    @property
    def perfect(self) -> bool:
        return not self.missing and not self.extra


def score_joins(alignment: Alignment) -> JoinsScore:
    total = 0
    missing: list[str] = []
    extra: list[str] = []
    for level_id, pair in alignment.levels.items():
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
        joined = (
            has_letter(vertical[:, 1:-1], WALKABLE) & (west != east) & (west != nobody) & (east != nobody)
        )
        for one, other in zip(west[joined].tolist(), east[joined].tolist(), strict=True):
            a, b = sorted((names[one], names[other]))
            joins.add((a, b))
    return joins

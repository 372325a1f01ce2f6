"""`keys`: whether each printed room number was read, and given to the right room."""

from itertools import compress

from scoring.traces.addresses import parse_cells
from scoring.traces.families.base import Result
from scoring.traces.grids import contained
from scoring.traces.preparation import Comparison, LevelPair, PreparedLevel


class KeysScore(Result, frozen=True):
    total: int
    right: int
    wrong: tuple[str, ...]
    """As `dungeon/level/label`."""

    @property
    def perfect(self) -> bool:
        return self.right == self.total


def score_keys(comparison: Comparison) -> KeysScore:
    """A placed key is right if the trace's area covers it and the trace's label falls in the key's area."""
    total, wrong = 0, []
    for level_id, pair in comparison.levels.items():
        if not (key := pair.key):
            continue
        placed = key.source.keys
        areas = key.number_areas([one.area for one in placed])
        covered = contained(key.codes(areas, parse_cells([one.cell for one in placed])), pair.covered)
        labelled = _labels_in_their_areas(pair, key)
        total += len(placed)
        wrong += [
            f"{level_id}/{one.label}"
            for one, is_covered in zip(placed, covered, strict=True)
            if not (is_covered and (one.label, one.area) in labelled)
        ]
    return KeysScore(total=total, right=total - len(wrong), wrong=tuple(wrong))


def _labels_in_their_areas(pair: LevelPair, key: PreparedLevel) -> set[tuple[str, str]]:
    """The label and area of each of the trace's placed keys that lands in the key's area of that name."""
    if not (pair.trace and pair.mapping):
        return set()
    landed = pair.mapping.map_array(parse_cells([one.cell for one in pair.trace.source.keys]))
    placed = list(compress(pair.trace.source.keys, landed.mappable))
    codes = key.codes(key.number_areas([one.area for one in placed]), landed.cells)
    inside = contained(codes, key.area_codes)
    return {(one.label, one.area) for one in compress(placed, inside)}

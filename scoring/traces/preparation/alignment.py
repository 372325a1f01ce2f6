"""Forgives a trace for starting its grid a few cells away from where the key does."""

from itertools import product

from scoring.traces.compass import Cell
from scoring.traces.grids import Mask, count, overlap

ALIGNMENT_SEARCH = 3
"""The furthest that a trace's panel is shifted to meet the key's, in cells along each axis."""

_OFFSETS_BY_PREFERENCE = sorted(
    product(range(-ALIGNMENT_SEARCH, ALIGNMENT_SEARCH + 1), range(-ALIGNMENT_SEARCH, ALIGNMENT_SEARCH + 1)),
    key=lambda offset: (abs(offset[0]) + abs(offset[1]), offset[1], offset[0]),
)


def align(trace_floor: Mask, key_floor: Mask) -> Cell:
    """The offset that, added to the trace's cells, puts the most of its floor on the key's."""

    def shared(offset: Cell) -> int:
        from_x, to_x = overlap(trace_floor.shape[1], offset[0], key_floor.shape[1])
        from_y, to_y = overlap(trace_floor.shape[0], offset[1], key_floor.shape[0])
        return count(trace_floor[from_y, from_x] & key_floor[to_y, to_x])

    if shared((0, 0)) == min(count(trace_floor), count(key_floor)):
        # No other can do better.
        return 0, 0
    return max(_OFFSETS_BY_PREFERENCE, key=shared)

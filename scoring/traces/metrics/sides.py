"""The eight sides that traces are ranked by.

A panel that a trace drops, or a level that it calls a fallback, leaves most families, and an empty family is
perfect. So that this gains nothing, each side's total starts from what the key scores against itself.
"""

from collections.abc import Mapping

from scoring.core.cases import Tally
from scoring.traces.alignment import Alignment
from scoring.traces.metrics.counters import Parts, parts_of
from scoring.traces.metrics.links import PLACEMENTS, reached_areas
from scoring.traces.metrics.scores import ScoreSet

EXACT, MINOR_FAULTS, INEXACT, INVALID, MISSING = "exact", "minor_faults", "inexact", "invalid", "missing"
VERDICTS = (INEXACT, INVALID, MISSING, MINOR_FAULTS, EXACT)
_SUMS = {
    "floor": ("floor",),
    "edges": ("edges",),
    "doors": ("doors",),
    "areas": ("areas",),
    "links": PLACEMENTS,
    "verdicts": ("verdicts",),
    "keys": ("keys",),
}
"""The families that add up to each side but `connections`."""


def least_totals(own: ScoreSet) -> dict[str, float]:
    """The least that each side's total can be. `own` is `score_trace(key, key).after`.

    Every map has at least one item in `connections`, so that every atlas ranks that side.
    """
    connections = own.joins.key_joins + own.halves.total + len(own.areas.areas)
    return {side: _sum(own, side).key for side in _SUMS} | {"connections": max(1, connections)}


def tallies(alignment: Alignment, after: ScoreSet, least: Mapping[str, float]) -> dict[str, Tally]:
    """A trace's tally on each side in `least`. Items that only the trace has are added to the total."""
    parts = {side: _sum(after, side) for side in _SUMS}
    right = {side: part.right for side, part in parts.items()} | {"connections": 1}
    if not any(level.keys for level in alignment.key.levels.values()):
        right["keys"] = least["keys"]
    if least["areas"] or after.halves.total:
        reached = _rightly_reached(alignment, has_all_links=right["links"] == least["links"])
        right["connections"] = after.joins.matched + after.halves.right + reached
    extra = {side: part.extra for side, part in parts.items()}
    # If the key has nothing on a side, the atlas may not rank that side, and an invented item would be free.
    invented = sum(count for side, count in extra.items() if not least.get(side))
    extra["connections"] = len(after.joins.extra) + invented
    return {side: Tally(right[side], total + extra[side]) for side, total in least.items()}


def _sum(scores: ScoreSet, side: str) -> Parts:
    return Parts(*map(sum, zip(*(parts_of(scores, family) for family in _SUMS[side]), strict=True)))


def _rightly_reached(alignment: Alignment, *, has_all_links: bool) -> int:
    """Counts the key's areas that are reachable in both documents, or unreachable in both.

    The unreachable ones count only if the trace has every link and reaches all the others. Otherwise it could
    make up for a wrong opening by dropping the right stairs that lead to it.
    """
    key, trace = alignment.key, alignment.trace
    in_key = reached_areas(key, key.levels.keys() - key.traced.keys())
    in_trace = reached_areas(trace, alignment.excluded)
    if not (has_all_links and in_key <= in_trace):
        return len(in_key & in_trace)
    in_both = {
        (level_id, name)
        for level_id, pair in alignment.levels.items()
        if pair.key and pair.trace
        for name in pair.key.area_numbers.keys() & pair.trace.area_numbers.keys()
    }
    return len(in_key) + len(in_both - in_trace)

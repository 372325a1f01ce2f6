"""The eight sides that traces are ranked by.

A panel that a trace drops, or a level that it calls a fallback, leaves most families, and an empty family is
perfect. So that this gains nothing, each side's total starts from what the key scores against itself.
"""

from collections.abc import Mapping

from scoring.core.cases import Tally
from scoring.traces.alignment import Alignment
from scoring.traces.metrics.areas import overlap_sum
from scoring.traces.metrics.links import PlacementScore, reached_areas
from scoring.traces.metrics.panels import DoorTally
from scoring.traces.metrics.scores import ScoreSet

EXACT, MINOR_FAULTS, INEXACT, INVALID, MISSING = "exact", "minor_faults", "inexact", "invalid", "missing"
VERDICTS = (INEXACT, INVALID, MISSING, MINOR_FAULTS, EXACT)


def least_totals(own: ScoreSet) -> dict[str, int]:
    """The least that each side's total can be. `own` is `score_trace(key, key).after`.

    Every map has at least one item in `connections`, so that every atlas ranks that side.
    """
    return {
        "floor": own.floor.key_cells,
        "edges": own.edges.all.total,
        "doors": sum(kind.key for kind in _doors(own)),
        "areas": len(own.areas.areas),
        "links": sum(family.total for family in _links(own)),
        "verdicts": own.verdicts.regions + own.verdicts.levels,
        "keys": own.keys.total,
        "connections": max(1, own.joins.key_joins + own.halves.total + len(own.areas.areas)),
    }


def tallies(alignment: Alignment, after: ScoreSet, least: Mapping[str, float]) -> dict[str, Tally]:
    """A trace's tally on each side in `least`. Items that only the trace has are added to the total."""
    has_room_numbers = any(level.keys for level in alignment.key.levels.values())
    right = {
        "floor": after.floor.both,
        "edges": after.edges.all.right,
        "doors": sum(kind.matched for kind in _doors(after)),
        "areas": overlap_sum(after.areas),
        "links": sum(family.right for family in _links(after)),
        "verdicts": after.verdicts.regions_right + after.verdicts.levels_right,
        "keys": after.keys.right if has_room_numbers else least["keys"],
        "connections": 1,
    }
    if least["areas"] or after.halves.total:
        reached = _rightly_reached(alignment, has_all_links=right["links"] == least["links"])
        right["connections"] = after.joins.matched + after.halves.right + reached
    extra = {
        "floor": after.floor.trace_cells - after.floor.both,
        "doors": sum(kind.trace - kind.matched for kind in _doors(after)),
        "areas": len(after.areas.extra),
        "links": sum(family.extra for family in _links(after)),
    }
    # If the key has nothing on a side, the atlas may not rank that side, and an invented item would be free.
    invented = sum(count for side, count in extra.items() if not least[side])
    extra["connections"] = len(after.joins.extra) + invented
    return {side: Tally(right[side], total + extra.get(side, 0)) for side, total in least.items()}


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


def _doors(scores: ScoreSet) -> tuple[DoorTally, ...]:
    return scores.doors.door, scores.doors.locked, scores.doors.secret


def _links(scores: ScoreSet) -> tuple[PlacementScore, ...]:
    return scores.entrance, scores.transitions, scores.passages

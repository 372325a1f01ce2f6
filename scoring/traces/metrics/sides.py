"""The six sides that traces are ranked by.

A trace can shrink its own totals: a panel that it drops, or a level that it calls a fallback, leaves most
families, and an empty family is perfect. So the totals here start from what the key scores against itself.
"""

from collections.abc import Mapping

from scoring.atlas.cases import Tally
from scoring.traces.metrics.areas import overlap_sum
from scoring.traces.metrics.links import PlacementScore
from scoring.traces.metrics.panels import DoorTally
from scoring.traces.metrics.scores import ScoreSet

SIDES = ("floor", "edges", "doors", "areas", "links", "verdicts")


def least_totals(own: ScoreSet) -> dict[str, int]:
    """The least that each side's total can be. `own` is `score_trace(key, key).after`."""
    return {
        "floor": own.floor.key_cells,
        "edges": own.edges.all.total,
        "doors": sum(kind.key for kind in _doors(own)),
        "areas": len(own.areas.areas),
        "links": sum(family.total for family in _links(own)),
        "verdicts": own.verdicts.regions + own.verdicts.levels,
    }


def tallies(after: ScoreSet, least: Mapping[str, float]) -> dict[str, Tally]:
    """A trace's tally on each side. What it has and the key lacks is added to the `least` total."""
    right_and_surplus: dict[str, tuple[float, int]] = {
        "floor": (after.floor.both, after.floor.trace_cells - after.floor.both),
        "edges": (after.edges.all.right, 0),
        "doors": (
            sum(kind.matched for kind in _doors(after)),
            sum(kind.trace - kind.matched for kind in _doors(after)),
        ),
        "areas": (overlap_sum(after.areas), len(after.areas.extra)),
        "links": (
            sum(family.right for family in _links(after)),
            sum(family.extra for family in _links(after)),
        ),
        "verdicts": (after.verdicts.regions_right + after.verdicts.levels_right, 0),
    }
    return {side: Tally(right, least[side] + surplus) for side, (right, surplus) in right_and_surplus.items()}


def _doors(scores: ScoreSet) -> tuple[DoorTally, ...]:
    return scores.doors.door, scores.doors.locked, scores.doors.secret


def _links(scores: ScoreSet) -> tuple[PlacementScore, ...]:
    return scores.entrance, scores.transitions, scores.passages

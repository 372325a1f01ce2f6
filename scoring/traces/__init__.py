"""Scores traced maps against their keys.

The file format and the scores are those of osr-forge.
"""

from typing import TYPE_CHECKING

from scoring.core.exports import on_demand

if TYPE_CHECKING:
    from scoring.traces.alignment import ALIGNMENT_SEARCH
    from scoring.traces.conversion import Conversion, WallMove, convert_five_foot
    from scoring.traces.document import GeometryTruth, Panel, load_geometry_truth
    from scoring.traces.metrics.areas import AreaOverlap, AreasScore, JoinsScore, KeysScore
    from scoring.traces.metrics.links import PlacementScore, ReachabilityScore
    from scoring.traces.metrics.panels import DoorsScore, DoorTally, EdgesScore, EdgeTally, FloorScore
    from scoring.traces.metrics.scores import FAMILIES, ScoreSet, TraceScore, score_trace
    from scoring.traces.metrics.statements import HalvesScore, RepairsScore, VerdictsScore

__all__ = [
    "ALIGNMENT_SEARCH",
    "FAMILIES",
    "AreaOverlap",
    "AreasScore",
    "Conversion",
    "DoorTally",
    "DoorsScore",
    "EdgeTally",
    "EdgesScore",
    "FloorScore",
    "GeometryTruth",
    "HalvesScore",
    "JoinsScore",
    "KeysScore",
    "Panel",
    "PlacementScore",
    "ReachabilityScore",
    "RepairsScore",
    "ScoreSet",
    "TraceScore",
    "VerdictsScore",
    "WallMove",
    "convert_five_foot",
    "load_geometry_truth",
    "score_trace",
]
__getattr__, __dir__ = on_demand(
    __name__,
    *("document", "alignment", "conversion"),
    *(f"metrics.{name}" for name in ("areas", "links", "panels", "scores", "statements")),
)

"""Scores traced maps against their keys.

The file format and the scores are those of osr-forge.
"""

from scoring.traces.conversion import Conversion, WallMove, convert_five_foot
from scoring.traces.document import GeometryTruth, Panel, load_geometry_truth
from scoring.traces.families.areas import AreaOverlap, AreasScore
from scoring.traces.families.doors import DoorsScore, DoorTally
from scoring.traces.families.edges import EdgesScore, EdgeTally
from scoring.traces.families.floor import FloorScore
from scoring.traces.families.halves import HalvesScore
from scoring.traces.families.joins import JoinsScore
from scoring.traces.families.keys import KeysScore
from scoring.traces.families.placements import PlacementScore
from scoring.traces.families.reachability import ReachabilityScore
from scoring.traces.families.repairs import RepairsScore
from scoring.traces.families.verdicts import VerdictsScore
from scoring.traces.preparation import ALIGNMENT_SEARCH
from scoring.traces.scorer import FAMILIES, ScoreSet, TraceScore, score_trace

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

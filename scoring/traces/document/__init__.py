"""The file format that traces and keys share, and the checks that a document must pass."""

from scoring.traces.document.dungeons import (
    Dungeon,
    Level,
    LevelId,
    LevelPanel,
    Passage,
    Transition,
    destination,
)
from scoring.traces.document.edges import Edges, grid_of
from scoring.traces.document.panels import Mark, Outline, Panel, Symbol
from scoring.traces.document.reading import load_geometry_truth, read_geometry
from scoring.traces.document.regions import Region
from scoring.traces.document.truth import GeometryTruth

__all__ = [
    "Dungeon",
    "Edges",
    "GeometryTruth",
    "Level",
    "LevelId",
    "LevelPanel",
    "Mark",
    "Outline",
    "Panel",
    "Passage",
    "Region",
    "Symbol",
    "Transition",
    "destination",
    "grid_of",
    "load_geometry_truth",
    "read_geometry",
]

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
from scoring.traces.document.fields import Edges, grid_of
from scoring.traces.document.geometry import GeometryTruth
from scoring.traces.document.panels import Mark, Outline, Panel, PanelRegion, Symbol
from scoring.traces.document.reading import load_geometry_truth, read_geometry, stored_key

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
    "PanelRegion",
    "Passage",
    "Symbol",
    "Transition",
    "destination",
    "grid_of",
    "load_geometry_truth",
    "read_geometry",
    "stored_key",
]

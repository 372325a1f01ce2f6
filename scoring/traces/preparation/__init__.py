"""A trace laid against its key: what the families count, and what a picture of the two needs."""

from scoring.traces.preparation.alignment import ALIGNMENT_SEARCH
from scoring.traces.preparation.comparison import Comparison, LevelPair, compare
from scoring.traces.preparation.documents import PreparedDocument
from scoring.traces.preparation.levels import PreparedLevel
from scoring.traces.preparation.mapping import Landing, LevelMapping
from scoring.traces.preparation.panels import PanelPair, PreparedPanel

__all__ = [
    "ALIGNMENT_SEARCH",
    "Comparison",
    "Landing",
    "LevelMapping",
    "LevelPair",
    "PanelPair",
    "PreparedDocument",
    "PreparedLevel",
    "PreparedPanel",
    "compare",
]

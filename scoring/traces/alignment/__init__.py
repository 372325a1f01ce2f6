"""Aligns a trace with its key, for the metrics and the pictures."""

from scoring.traces.alignment.documents import Alignment, LevelPair, PreparedDocument, align_documents
from scoring.traces.alignment.levels import LevelMapping, MappedCell, PreparedLevel
from scoring.traces.alignment.panels import ALIGNMENT_SEARCH, PanelPair, PreparedPanel

__all__ = [
    "ALIGNMENT_SEARCH",
    "Alignment",
    "LevelMapping",
    "LevelPair",
    "MappedCell",
    "PanelPair",
    "PreparedDocument",
    "PreparedLevel",
    "PreparedPanel",
    "align_documents",
]

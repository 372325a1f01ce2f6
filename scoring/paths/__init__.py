"""Scores routes on a grid. `compute` gives the six figures of GeoBenchLLM's path-planning metric."""

from scoring.paths.library import compute

__all__ = ["compute"]

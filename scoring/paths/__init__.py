"""Scores routes on a grid. `compute` gives the six figures of GeoBenchLLM's path-planning metric."""

from scoring.paths.geobench import compute

__all__ = ["compute"]

"""Scores routes on a grid. `compute` gives the six figures of GeoBenchLLM's path-planning metric."""

from typing import TYPE_CHECKING

from scoring.core.exports import on_demand

if TYPE_CHECKING:
    from scoring.paths.geobench import compute

__all__ = ["compute"]
__getattr__, __dir__ = on_demand(__name__, "geobench")

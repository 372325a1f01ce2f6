"""Converts 5-foot squares to 10-foot cells.

The input has *squares* and *segments*, and the output has *cells* and *edges*.
"""

from scoring.traces.conversion.convert import Conversion, WallMove, convert_five_foot, convert_grid
from scoring.traces.conversion.squares import converted_size

__all__ = ["Conversion", "WallMove", "convert_five_foot", "convert_grid", "converted_size"]

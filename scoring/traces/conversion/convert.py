"""The steps of the conversion, in order."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from scoring.errors import InputError
from scoring.traces.addresses import addresses_of, mask_of
from scoring.traces.compass import Cell
from scoring.traces.conversion.annotations import carry_annotations
from scoring.traces.conversion.cells import cells_holding, merge_cells, mixed_cells
from scoring.traces.conversion.edges import merge_edges
from scoring.traces.conversion.narrows import find_narrows
from scoring.traces.conversion.phase import find_phase, pad
from scoring.traces.conversion.spaces import find_spaces
from scoring.traces.conversion.walls import MovedWalls, Run, move_walls
from scoring.traces.document import Edges, Panel, grid_of
from scoring.traces.grids import Grid, Mask, rows_of, shifted


class WallMove(BaseModel, frozen=True, extra="forbid"):
    """A wall that moved from `line` to `moved_to`, over positions `start` to `end - 1`, all in squares."""

    axis: Literal["vertical", "horizontal"]
    line: int
    moved_to: int
    start: int
    end: int


class Conversion(BaseModel, frozen=True, extra="forbid"):
    panel: Panel
    phase: tuple[int, int]
    """Square `(x, y)` falls in cell `((x + phase[0]) // 2, (y + phase[1]) // 2)`."""
    moves: tuple[WallMove, ...]


@dataclass(frozen=True, eq=False)
class ConvertedGrid:
    grid: Grid
    partial: Mask
    cave: Mask
    phase: Cell
    moved: MovedWalls


def convert_five_foot(panel: Panel) -> Conversion:
    """A panel of 5-foot squares as one of 10-foot cells, still in page orientation."""
    if panel.scale_feet != 5:
        raise InputError(
            f"Only a 5-foot panel can be converted, and this one has {panel.scale_feet}-foot cells."
        )
    converted = convert_grid(panel)
    grid, phase, moved = converted.grid, converted.phase, converted.moved
    return Conversion(
        panel=Panel(
            id=panel.id,
            scale_feet=10,
            cells=rows_of(grid.cells),
            edges=Edges(vertical=rows_of(grid.vertical), horizontal=rows_of(grid.horizontal)),
            partial=addresses_of(converted.partial),
            cave=addresses_of(converted.cave),
            **carry_annotations(panel, phase, moved, grid),
        ),
        phase=phase,
        moves=tuple(_unpadded(run, direction, phase) for run, direction in moved.moves),
    )


def convert_grid(panel: Panel) -> ConvertedGrid:
    """As much of the conversion as scoring needs."""
    printed = grid_of(panel.cells, panel.edges)
    phase = find_phase(printed)
    padded = pad(printed, phase)
    spaces = find_spaces(padded, panel.yards(), phase)
    narrows = find_narrows(padded)
    moved = move_walls(padded, spaces, narrows)
    cells = merge_cells(padded.cells, narrows.cells())
    grid = merge_edges(cells, moved, narrows)
    partial, cave = (
        cells_holding(shifted(mask_of(squares, panel.size), phase, padded.cells.shape, False))
        for squares in (panel.partial, panel.cave)
    )
    return ConvertedGrid(grid, partial | mixed_cells(padded.cells), cave, phase, moved)


def _unpadded(run: Run, direction: int, phase: Cell) -> WallMove:
    across, along = phase if run.vertical else phase[::-1]
    return WallMove(
        axis="vertical" if run.vertical else "horizontal",
        line=run.line - across,
        moved_to=run.line - across + direction,
        start=run.start - along,
        end=run.end - along,
    )

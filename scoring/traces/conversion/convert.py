"""Runs the steps of the conversion, and moves marks, outlines and symbols to their new cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from scoring.core.errors import InputError
from scoring.traces.conversion.squares import (
    cells_holding,
    find_corridors,
    find_padding,
    find_spaces,
    merge_cells,
    mixed_cells,
    pad,
)
from scoring.traces.conversion.walls import LOW, MovedWalls, WallRun, merge_edges, move_walls
from scoring.traces.coordinates import (
    Cell,
    Direction,
    cell_address,
    edge_address,
    neighbour,
    parse_cell,
    parse_edge,
    turn_side,
)
from scoring.traces.document import Edges, Mark, Outline, Panel, Symbol, grid_of
from scoring.traces.grids import FLOOR, ROCK, Grid, Mask, addresses_of, mask_of, rows_of, shifted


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
    padding: Cell
    moved: MovedWalls


def convert_five_foot(panel: Panel) -> Conversion:
    """A panel of 5-foot squares as one of 10-foot cells, still in page orientation."""
    if panel.scale_feet != 5:
        raise InputError(
            f"Only a 5-foot panel can be converted, and this one has {panel.scale_feet}-foot cells."
        )
    converted = convert_grid(panel)
    grid, padding, moved = converted.grid, converted.padding, converted.moved
    return Conversion(
        panel=Panel(
            id=panel.id,
            scale_feet=10,
            cells=rows_of(grid.cells),
            edges=Edges(vertical=rows_of(grid.vertical), horizontal=rows_of(grid.horizontal)),
            partial=addresses_of(converted.partial),
            cave=addresses_of(converted.cave),
            **convert_annotations(panel, padding, moved, grid),
        ),
        phase=padding,
        moves=tuple(_unpadded(run, direction, padding) for run, direction in moved.moves),
    )


def convert_grid(panel: Panel) -> ConvertedGrid:
    """Converts the grid but not the annotations, which no score depends on."""
    printed = grid_of(panel.cells, panel.edges)
    padding = find_padding(printed)
    padded = pad(printed, padding)
    spaces = find_spaces(padded, panel.yards(), padding)
    corridors = find_corridors(padded)
    moved = move_walls(padded, spaces, corridors)
    cells = merge_cells(padded.cells, corridors.cells())
    grid = merge_edges(cells, moved, corridors)
    partial, cave = (
        cells_holding(shifted(mask_of(squares, panel.size), padding, padded.cells.shape, False))
        for squares in (panel.partial, panel.cave)
    )
    return ConvertedGrid(grid, partial | mixed_cells(padded.cells), cave, padding, moved)


def _unpadded(run: WallRun, direction: int, padding: Cell) -> WallMove:
    across, along = padding if run.vertical else padding[::-1]
    return WallMove(
        axis="vertical" if run.vertical else "horizontal",
        line=run.line - across,
        moved_to=run.line - across + direction,
        start=run.start - along,
        end=run.end - along,
    )


def convert_annotations(panel: Panel, padding: Cell, moved: MovedWalls, converted: Grid) -> dict[str, Any]:
    """The converted panel's `regions`, `marks`, `outlines` and `symbols`."""
    converter = _AnnotationConverter(padding, moved, converted)
    symbols = map(converter.symbol, panel.symbols)
    return {
        "regions": [
            part.model_copy(update={"origin": converter.cell(part.origin)}) for part in panel.regions
        ],
        "marks": [converter.mark(mark) for mark in panel.marks],
        "outlines": [converter.outline(outline) for outline in panel.outlines],
        "symbols": [symbol for symbol in symbols if symbol.cells or symbol.edge],
    }


class _AnnotationConverter:
    def __init__(self, padding: Cell, moved: MovedWalls, converted: Grid) -> None:
        self._ox, self._oy = padding
        self._padded = moved.grid
        self._converted = converted
        self._directions = {
            (run.vertical, run.line, position): direction
            for run, direction in moved.moves
            for position in range(run.start, run.end)
        }

    def cell(self, square: Cell) -> Cell:
        return (square[0] + self._ox) // 2, (square[1] + self._oy) // 2

    def mark(self, mark: Mark) -> Mark:
        return Mark(
            text=mark.text,
            cell=self._address(mark.cell),
            edge=mark.edge and self._edge(mark.edge),
            leader_to=mark.leader_to and self._leader(mark.leader_to),
        )

    def outline(self, outline: Outline) -> Outline:
        changes = {
            "rects": tuple(self._rect(*rect) for rect in outline.rects),
            "seeds": self._addresses(outline.seeds),
            "open_ground": tuple(self._rect(*rect) for rect in outline.open_ground),
        }
        return outline.model_copy(update=changes)

    def symbol(self, symbol: Symbol) -> Symbol:
        changes = {"cells": self._addresses(symbol.cells), "edge": symbol.edge and self._edge(symbol.edge)}
        return symbol.model_copy(update=changes)

    def _address(self, square: str) -> str:
        return cell_address(self.cell(parse_cell(square)))

    def _addresses(self, squares: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self._address, squares)))

    def _rect(self, x: int, y: int, width: int, height: int) -> tuple[int, int, int, int]:
        left, top = self.cell((x, y))
        right, bottom = self.cell((x + width + 1, y + height + 1))
        return left, top, right - left, bottom - top

    def _leader(self, square: str) -> str | None:
        x, y = self.cell(parse_cell(square))
        nearby = [(x, y), *((x + dx, y + dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1))]
        return next((cell_address(cell) for cell in nearby if self._converted.cell(cell) != ROCK), None)

    def _edge(self, segment: str) -> str | None:
        (x, y), side = parse_edge(segment)
        mapped = self._side((x + self._ox, y + self._oy), side)
        return mapped and edge_address(self.cell((x, y)), mapped)

    def _side(self, square: Cell, side: Direction) -> Direction | None:
        """The side of its cell that stands for a side of a square of the padded grid."""
        (x, y), vertical = square, side in ("west", "east")
        line, position = (x + (side == "east"), y) if vertical else (y + (side == "south"), x)
        if line % 2 == 0:
            return side
        if direction := self._directions.get((vertical, line, position)):
            low: Direction = "west" if vertical else "north"
            return low if direction == LOW else turn_side(low, 180)
        if self._padded.cell(square) == FLOOR:
            return side
        return turn_side(side, 180) if self._padded.cell(neighbour(square, side)) == FLOOR else None

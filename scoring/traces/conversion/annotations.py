"""Step 7: marks, outlines, symbols and region origins follow their squares. No score depends on them."""

from collections.abc import Sequence
from typing import Any

from scoring.traces.addresses import cell_address, edge_address, parse_cell, parse_edge
from scoring.traces.compass import Cell, Side, neighbour, turn_side
from scoring.traces.conversion.walls import LOW, MovedWalls
from scoring.traces.document import Mark, Outline, Panel, Symbol
from scoring.traces.grids import FLOOR, ROCK, Grid


def carry_annotations(panel: Panel, phase: Cell, moved: MovedWalls, converted: Grid) -> dict[str, Any]:
    """The converted panel's `regions`, `marks`, `outlines` and `symbols`."""
    carrier = _Carrier(phase, moved, converted)
    symbols = map(carrier.symbol, panel.symbols)
    return {
        "regions": [part.model_copy(update={"origin": carrier.cell(part.origin)}) for part in panel.regions],
        "marks": [carrier.mark(mark) for mark in panel.marks],
        "outlines": [carrier.outline(outline) for outline in panel.outlines],
        "symbols": [symbol for symbol in symbols if symbol.cells or symbol.edge],
    }


class _Carrier:
    def __init__(self, phase: Cell, moved: MovedWalls, converted: Grid) -> None:
        self._ox, self._oy = phase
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
        landed = self._side((x + self._ox, y + self._oy), side)
        return landed and edge_address(self.cell((x, y)), landed)

    def _side(self, square: Cell, side: Side) -> Side | None:
        """The side of its cell that stands for a side of a square of the padded grid."""
        (x, y), vertical = square, side in ("west", "east")
        line, position = (x + (side == "east"), y) if vertical else (y + (side == "south"), x)
        if line % 2 == 0:
            return side
        if direction := self._directions.get((vertical, line, position)):
            low: Side = "west" if vertical else "north"
            return low if direction == LOW else turn_side(low, 180)
        if self._padded.cell(square) == FLOOR:
            return side
        return turn_side(side, 180) if self._padded.cell(neighbour(square, side)) == FLOOR else None

"""What is printed, in page orientation."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import model_validator

from scoring.traces.addresses import parse_cell
from scoring.traces.compass import Size
from scoring.traces.document.edges import CellRow, Edges, checked_grid
from scoring.traces.document.fields import (
    ONLY_INTEGERS,
    CellAddress,
    EdgeAddress,
    FieldPath,
    Many,
    Ordinal,
    Origin,
    Part,
    Rect,
    Some,
    Text,
    refuse,
)
from scoring.traces.document.regions import SymbolKind


class PanelRegion(Part, frozen=True):
    """A region on a panel. `origin` is the panel cell of the region's top-left square."""

    region: Text
    origin: Origin


class Mark(Part, frozen=True):
    """A printed label. `edge` is the door that it sits on, and `leader_to` the end of its pointer line."""

    text: Text
    cell: CellAddress
    edge: EdgeAddress | None = None
    leader_to: CellAddress | None = None

    @model_validator(mode="after")
    def _check_edge(self) -> Self:
        if self.edge is not None and not self.edge.startswith(f"{self.cell}:"):
            refuse(("edge",), f"The edge should be written from the mark's own cell, {self.cell}")
        return self


class Outline(Part, frozen=True):
    """A level's extent on a panel, and its yards. A rectangle is `[x, y, width, height]`."""

    dungeon: Text
    level: Ordinal
    rects: Some[Rect]
    seeds: Some[CellAddress]
    open_ground: Many[Rect] = ()


class Symbol(Part, frozen=True):
    """A printed symbol. A cave mouth has an `edge`, and every other kind has `cells`."""

    kind: SymbolKind
    cells: Many[CellAddress] = ()
    edge: EdgeAddress | None = None
    direction: Literal["up", "down"] | None = None

    @model_validator(mode="after")
    def _check_place(self) -> Self:
        mouth = self.kind == "cave_mouth"
        rule = (
            f"A symbol of kind {self.kind!r} has {'an edge and no cells' if mouth else 'cells and no edge'}"
        )
        if (self.edge is not None) != mouth:
            refuse(("edge",), rule)
        if bool(self.cells) == mouth:
            refuse(("cells",), rule)
        return self


class Panel(Part, frozen=True):
    """A map as printed. In `cells`, `.` is floor, `~` water and `#` rock.

    `partial` cells are only partly floor, and the walls of `cave` cells ignore the grid lines.
    """

    id: Text
    regions: Some[PanelRegion]
    scale_feet: Annotated[Literal[5, 10], ONLY_INTEGERS]
    cells: Many[CellRow]
    edges: Edges
    partial: Many[CellAddress] = ()
    cave: Many[CellAddress] = ()
    marks: Many[Mark] = ()
    outlines: Many[Outline] = ()
    symbols: Many[Symbol] = ()

    @property
    def size(self) -> Size:
        return len(self.cells[0]), len(self.cells)

    def yards(self) -> set[tuple[int, int, int, int]]:
        """The part on the grid of each `open_ground` rectangle, as left, top, right and bottom."""
        columns, rows = self.size
        clipped = (
            (max(x, 0), max(y, 0), min(x + width, columns), min(y + height, rows))
            for outline in self.outlines
            for x, y, width, height in outline.open_ground
        )
        return {
            (left, top, right, bottom)
            for left, top, right, bottom in clipped
            if left < right and top < bottom
        }

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        width, height = checked_grid(self.cells, self.edges).size
        for path, address in self._addresses():
            x, y = parse_cell(address)
            if x >= width or y >= height:
                refuse(path, f"Cell {address} is off the grid, which is {width} by {height}")
        return self

    def _addresses(self) -> Iterator[tuple[FieldPath, str]]:
        for name, cells in (("partial", self.partial), ("cave", self.cave)):
            yield from (((name, index), cell) for index, cell in enumerate(cells))
        for index, mark in enumerate(self.marks):
            yield ("marks", index, "cell"), mark.cell
            if mark.leader_to is not None:
                yield ("marks", index, "leader_to"), mark.leader_to
        for index, outline in enumerate(self.outlines):
            yield from ((("outlines", index, "seeds", n), seed) for n, seed in enumerate(outline.seeds))
        for index, symbol in enumerate(self.symbols):
            yield from ((("symbols", index, "cells", n), cell) for n, cell in enumerate(symbol.cells))
            if symbol.edge is not None:
                yield ("symbols", index, "edge"), symbol.edge.partition(":")[0]

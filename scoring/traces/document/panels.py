"""What is printed: pages, their framed drawings (regions) and the drawings' grids (panels)."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import StrictBool, model_validator

from scoring.traces.coordinates import PageSide, Size, parse_cell
from scoring.traces.document.fields import (
    ONLY_INTEGERS,
    CellAddress,
    CellRow,
    Count,
    EdgeAddress,
    Edges,
    FieldPath,
    Integer,
    Many,
    Number,
    Ordinal,
    Origin,
    Rect,
    Some,
    StrictModel,
    Text,
    checked_grid,
    refuse,
)

Style = Literal[
    "tsr_blue",
    "black_white",
    "dark_rock",
    "cave",
    "hex",
    "isometric",
    "side_view",
    "outdoor",
    "town",
    "no_grid",
]
SymbolKind = Literal[
    "stairs",
    "ladder",
    "trapdoor",
    "hinged_floor",
    "chute",
    "slide",
    "pit",
    "cave_mouth",
    "pillar",
    "statue",
    "pool",
    "steps",
    "bridge",
    "footing",
    "locked_door",
]


class PageImage(StrictModel, frozen=True):
    """An image on a page. The file is only a name, and is never opened."""

    file: Text
    hidden: StrictBool = False


class Page(StrictModel, frozen=True):
    """A printed page. `spread_with` is a facing page that shares an image with it."""

    number: Ordinal
    images: Many[PageImage] = ()
    blanked: StrictBool = False
    spread_with: Integer | None = None


class Scale(StrictModel, frozen=True):
    """The feet to a printed square, normally 5 or 10."""

    feet: Integer | None = None
    printed: StrictBool
    text: Text | None = None


class Compass(StrictModel, frozen=True):
    """Where north is on the page. `angle` is in degrees, clockwise from the top."""

    north: PageSide
    printed: StrictBool
    angle: Number | None = None

    @model_validator(mode="after")
    def _check_angle(self) -> Self:
        if self.angle is None:
            return self
        if not self.printed:
            refuse(("angle",), "Only a printed compass has an angle")
        if not 0 <= self.angle < 360:
            refuse(("angle",), "The angle should be at least 0 and less than 360")
        north = ("top", "right", "bottom", "left", "top")[sum(self.angle > a for a in (45, 135, 225, 315))]
        if self.north != north:
            refuse(("north",), f"At an angle of {self.angle}, north should be {north!r}")
        return self


class Legend(StrictModel, frozen=True):
    """A drawing's legend. `from_page` is the page that it is borrowed from."""

    printed: StrictBool
    from_page: Integer | None = None
    symbols: Many[SymbolKind] = ()


class Registration(StrictModel, frozen=True):
    """The position in pixels of each grid corner, row by row."""

    corners: Many[Many[tuple[Number, Number]]]


class Region(StrictModel, frozen=True):
    """One framed drawing, measured in printed squares. It has a `registration` or else a `reason`."""

    id: Text
    page: Ordinal
    image: Text
    style: Style
    columns: Count
    rows: Count
    scale: Scale
    compass: Compass
    legend: Legend
    cut_off: Many[PageSide] = ()
    verdict: Literal["registered", "unregistered", "refused"]
    reason: Text | None = None
    registration: Registration | None = None

    @model_validator(mode="after")
    def _check_verdict(self) -> Self:
        needed, barred = "registration", "reason"
        if self.verdict != "registered":
            needed, barred = barred, needed
        if getattr(self, needed) is None:
            refuse((needed,), f"A region that is {self.verdict} needs a {needed}")
        if getattr(self, barred) is not None:
            refuse((barred,), f"A region that is {self.verdict} may not have a {barred}")
        return self

    @model_validator(mode="after")
    def _check_corners(self) -> Self:
        if self.registration is None:
            return self
        path, corners = ("registration", "corners"), self.registration.corners
        if not self.rows or not self.columns:
            refuse(path, "A registration has at least 2 by 2 corners, so the region needs a row and a column")
        if len(corners) != self.rows + 1:
            refuse(path, f"The number of rows should be {self.rows + 1}, not {len(corners)}")
        for index, row in enumerate(corners):
            if len(row) != self.columns + 1:
                refuse((*path, index), f"The number of points should be {self.columns + 1}, not {len(row)}")
        return self


class HalfPair(StrictModel, frozen=True):
    """One map split over two regions, in page order. `rows` and `columns` shift the second half."""

    regions: tuple[Text, Text]
    joined: StrictBool
    rows: Integer
    columns: Integer | None = None

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        if self.joined != (self.columns is not None):
            refuse(("columns",), "This should be set if the halves are joined, and only then")
        return self


class PanelRegion(StrictModel, frozen=True):
    """A region on a panel. `origin` is the panel cell of the region's top-left square."""

    region: Text
    origin: Origin


class Mark(StrictModel, frozen=True):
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


class Outline(StrictModel, frozen=True):
    """A level's extent on a panel, and its yards. A rectangle is `[x, y, width, height]`."""

    dungeon: Text
    level: Ordinal
    rects: Some[Rect]
    seeds: Some[CellAddress]
    open_ground: Many[Rect] = ()


class Symbol(StrictModel, frozen=True):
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


class Panel(StrictModel, frozen=True):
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

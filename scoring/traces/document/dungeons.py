"""What was built from the panels, in 10-foot cells with north up: dungeons, levels and repairs."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, StrictBool, field_validator, model_validator

from scoring.traces.coordinates import Direction, parse_cell, parse_edge
from scoring.traces.document.fields import (
    LONGEST_NAME,
    ONLY_INTEGERS,
    CellAddress,
    CellRow,
    EdgeAddress,
    Edges,
    FieldPath,
    Many,
    Name,
    Number,
    Ordinal,
    Origin,
    Some,
    StrictModel,
    Text,
    check_text,
    check_unique,
    checked_grid,
    quoted,
    refuse,
)
from scoring.traces.grids import DOORS, WALL


class LevelId(NamedTuple):
    dungeon: str
    number: int

    def __str__(self) -> str:
        return f"{self.dungeon}/{self.number}"


class LevelPanel(StrictModel, frozen=True):
    """A panel, turned clockwise to put north up. `origin` is the level cell of its top-left cell then."""

    panel: Text
    origin: Origin
    rotation: Annotated[Literal[0, 90, 180, 270], ONLY_INTEGERS] = 0


class Area(StrictModel, frozen=True):
    """A numbered room."""

    cells: Some[CellAddress]
    synthesized: StrictBool = False


class PlacedKey(StrictModel, frozen=True):
    """A room's number or letter as printed, and the name of the area that it stands for."""

    label: Text
    cell: CellAddress
    area: Text
    moved: StrictBool = False


class Transition(StrictModel, frozen=True):
    """A one-way link from a cell. Without `to_dungeon`, it stays in its own dungeon."""

    cell: CellAddress
    kind: Literal["stairs_up", "stairs_down", "trapdoor", "chute"]
    to_dungeon: Text | None = None
    to_level: Ordinal
    to_cell: CellAddress


class Passage(StrictModel, frozen=True):
    """A one-way step through a wall that arrives elsewhere. Without `to_dungeon`, in its own dungeon."""

    cell: CellAddress
    side: Direction
    to_dungeon: Text | None = None
    to_level: Ordinal
    to_cell: CellAddress


def destination(link: Transition | Passage, dungeon: str) -> LevelId:
    """The level that a link of the given dungeon leads to."""
    return LevelId(dungeon if link.to_dungeon is None else link.to_dungeon, link.to_level)


class Level(StrictModel, frozen=True):
    """One level of a dungeon. A `fallback` level has no map, only a `reason`."""

    number: Ordinal
    verdict: Literal["traced", "fallback"]
    reason: Text | None = None
    panels: Many[LevelPanel] = ()
    cells: Many[CellRow] = ()
    edges: Edges | None = None
    areas: dict[Name, Area] = Field(default_factory=dict)
    keys: Many[PlacedKey] = ()
    transitions: Many[Transition] = ()
    passages: Many[Passage] = ()
    locked_doors: Many[EdgeAddress] = ()
    flags: Many[Text] = ()

    @property
    def traced(self) -> bool:
        return self.verdict == "traced"

    def letter_at(self, address: str) -> str:
        x, y = parse_cell(address)
        return self.cells[y][x] if y < len(self.cells) and x < len(self.cells[0]) else "#"

    @field_validator("areas", mode="before")
    @classmethod
    def _check_names(cls, areas: object) -> object:
        """Runs before other validation, because pydantic copies an area's name into each of its errors."""
        for name in areas if isinstance(areas, dict) else ():
            if isinstance(name, str) and len(check_text(name)) > LONGEST_NAME:
                raise ValueError(f"An area's name may have at most {LONGEST_NAME} characters")
        return areas

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.traced:
            self._check_traced()
        else:
            self._check_fallback()
        return self

    def _check_fallback(self) -> None:
        if self.reason is None:
            refuse(("reason",), "A fallback level needs a reason")
        for name in ("panels", "cells", "edges", "areas", "keys", "transitions", "passages", "locked_doors"):
            if getattr(self, name):
                refuse((name,), f"A fallback level may not have {name}")

    def _check_traced(self) -> None:
        if self.reason is not None:
            refuse(("reason",), "A traced level may not have a reason")
        if not self.panels:
            refuse(("panels",), "A traced level needs at least one panel")
        if not self.cells:
            refuse(("cells",), "A traced level needs cells")
        if self.edges is None:
            refuse(("edges",), "A traced level needs edges")
        grid = checked_grid(self.cells, self.edges)
        for path, address in self._addresses():
            if self.letter_at(address) == "#":
                refuse(path, f"Cell {address} is neither floor nor water on this level")
        for index, key in enumerate(self.keys):
            if key.area not in self.areas:
                refuse(("keys", index, "area"), f"This level has no area {quoted(key.area)}")
        for index, passage in enumerate(self.passages):
            if grid.edge(parse_cell(passage.cell), passage.side) != WALL:
                refuse(("passages", index, "side"), f"Edge {passage.cell}:{passage.side} should read 'w'")
        for index, edge in enumerate(self.locked_doors):
            if chr(grid.edge(*parse_edge(edge))) not in DOORS:
                refuse(("locked_doors", index), f"Edge {edge} is not a door on this level")

    def _addresses(self) -> Iterator[tuple[FieldPath, str]]:
        for name, area in self.areas.items():
            yield from ((("areas", name, "cells", index), cell) for index, cell in enumerate(area.cells))
        for name in ("keys", "transitions", "passages"):
            yield from (((name, index, "cell"), item.cell) for index, item in enumerate(getattr(self, name)))


class Entrance(StrictModel, frozen=True):
    """The floor cell at which a dungeon is entered."""

    level: Ordinal
    cell: CellAddress


class Dungeon(StrictModel, frozen=True):
    """A set of levels. It has an entrance exactly when one of them is traced."""

    id: Name
    name: Text
    entrance: Entrance | None = None
    levels: Some[Level]

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_unique((level.number for level in self.levels), "levels", "number")
        traced = {level.number: level for level in self.levels if level.traced}
        if self.entrance is None:
            if traced:
                refuse(("entrance",), "A dungeon with a traced level needs an entrance")
        elif not traced:
            refuse(("entrance",), "A dungeon with no traced level may not have an entrance")
        elif self.entrance.level not in traced:
            refuse(("entrance", "level"), f"This dungeon has no traced level {self.entrance.level}")
        elif traced[self.entrance.level].letter_at(self.entrance.cell) != ".":
            refuse(("entrance", "cell"), f"Cell {self.entrance.cell} is not floor on that level")
        return self


EdgeLetter = Literal["o", "p", "w", "n", "d", "l", "s", "-"]


class DamagedEdge(StrictModel, frozen=True):
    """An edge of a level, with its letter before and after a repair."""

    edge: EdgeAddress
    before: EdgeLetter
    after: EdgeLetter


class Repair(StrictModel, frozen=True):
    """One fault that a tracer found in its own reading, and mended. Addresses are the level's."""

    dungeon: Text
    level: Ordinal
    fault: Literal["area_unreachable", "floor_cut_off", "door_without_floor"]
    edges: Many[DamagedEdge] = ()
    cells: Many[CellAddress] = ()
    cost: Annotated[Number, Field(ge=0)]

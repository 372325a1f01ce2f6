"""What a tracer changed after its first reading."""

from typing import Annotated, Literal

from pydantic import Field

from scoring.traces.document.fields import CellAddress, EdgeAddress, Many, Number, Ordinal, Part, Text

EdgeLetter = Literal["o", "p", "w", "n", "d", "l", "s", "-"]


class DamagedEdge(Part, frozen=True):
    """An edge of a level, with its letter before and after a repair."""

    edge: EdgeAddress
    before: EdgeLetter
    after: EdgeLetter


class Repair(Part, frozen=True):
    """One fault that a tracer found in its own reading, and mended. Addresses are the level's."""

    dungeon: Text
    level: Ordinal
    fault: Literal["area_unreachable", "floor_cut_off", "door_without_floor"]
    edges: Many[DamagedEdge] = ()
    cells: Many[CellAddress] = ()
    cost: Annotated[Number, Field(ge=0)]

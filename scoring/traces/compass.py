"""Cells, sides and quarter turns. `x` grows to the east and `y` to the south."""

from typing import Literal

Cell = tuple[int, int]
Size = tuple[int, int]
"""Width, then height."""
Side = Literal["north", "east", "south", "west"]
PageSide = Literal["top", "right", "bottom", "left"]

CLOCKWISE: tuple[Side, ...] = ("north", "east", "south", "west")
STEPS: dict[Side, Cell] = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
ROTATIONS: dict[PageSide, int] = {"top": 0, "left": 90, "bottom": 180, "right": 270}
"""By where north is on the page, the clockwise turn that puts it up."""


def neighbour(cell: Cell, side: Side) -> Cell:
    dx, dy = STEPS[side]
    return cell[0] + dx, cell[1] + dy


def turn_side(side: Side, degrees: int) -> Side:
    return CLOCKWISE[(CLOCKWISE.index(side) + degrees // 90) % 4]


def turn_size(size: Size, degrees: int) -> Size:
    return (size[1], size[0]) if degrees % 180 else size


def turn_cell(cell: Cell, size: Size, degrees: int) -> Cell:
    """Where a cell goes when its grid, of `size`, is turned clockwise."""
    (x, y), (width, height) = cell, size
    for _ in range(degrees // 90 % 4):
        x, y, width, height = height - 1 - y, x, height, width
    return x, y

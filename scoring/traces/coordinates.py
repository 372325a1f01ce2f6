"""Cells, directions, quarter turns and addresses such as `3,1` and `3,1:east`.

`x` grows to the east and `y` to the south.
"""

from typing import Literal, cast

Cell = tuple[int, int]
Size = tuple[int, int]
"""Width, then height."""
Direction = Literal["north", "east", "south", "west"]
PageSide = Literal["top", "right", "bottom", "left"]

CLOCKWISE: tuple[Direction, ...] = ("north", "east", "south", "west")
STEPS: dict[Direction, Cell] = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
ROTATIONS: dict[PageSide, int] = {"top": 0, "left": 90, "bottom": 180, "right": 270}
"""For each position of north on the page, the clockwise rotation that puts north at the top."""


def neighbour(cell: Cell, side: Direction) -> Cell:
    dx, dy = STEPS[side]
    return cell[0] + dx, cell[1] + dy


def turn_side(side: Direction, degrees: int) -> Direction:
    return CLOCKWISE[(CLOCKWISE.index(side) + degrees // 90) % 4]


def turn_size(size: Size, degrees: int) -> Size:
    return (size[1], size[0]) if degrees % 180 else size


def turn_cell(cell: Cell, size: Size, degrees: int) -> Cell:
    """Where a cell goes when its grid, of `size`, is turned clockwise."""
    (x, y), (width, height) = cell, size
    for _ in range(degrees // 90 % 4):
        x, y, width, height = height - 1 - y, x, height, width
    return x, y


def parse_cell(address: str) -> Cell:
    x, y = address.split(",")
    return int(x), int(y)


def parse_edge(address: str) -> tuple[Cell, Direction]:
    cell, side = address.split(":")
    return parse_cell(cell), cast(Direction, side)


def cell_address(cell: Cell) -> str:
    return f"{cell[0]},{cell[1]}"


def edge_address(cell: Cell, side: Direction) -> str:
    return f"{cell_address(cell)}:{side}"

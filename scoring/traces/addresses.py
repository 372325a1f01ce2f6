"""Cell addresses such as `3,1` and edge addresses such as `3,1:east`, once they are known to be valid."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from scoring.traces.compass import Cell, Side, Size
from scoring.traces.grids import Mask, Numbers


def parse_cell(address: str) -> Cell:
    x, y = address.split(",")
    return int(x), int(y)


def parse_edge(address: str) -> tuple[Cell, Side]:
    cell, side = address.split(":")
    return parse_cell(cell), cast(Side, side)


def cell_address(cell: Cell) -> str:
    return f"{cell[0]},{cell[1]}"


def edge_address(cell: Cell, side: Side) -> str:
    return f"{cell_address(cell)}:{side}"


def parse_cells(addresses: Sequence[str]) -> Numbers:
    """One `(x, y)` row for each address. They must have been checked against a grid, to fit in 64 bits."""
    return np.fromstring(",".join(addresses), np.int64, sep=",").reshape(-1, 2)


def mask_of(addresses: Sequence[str], size: Size) -> Mask:
    x, y = parse_cells(addresses).T
    mask = np.zeros((size[1], size[0]), np.bool_)
    mask[y, x] = True
    return mask


def addresses_of(mask: Mask) -> tuple[str, ...]:
    """In row order."""
    return tuple(cell_address((x, y)) for y, x in np.argwhere(mask).tolist())

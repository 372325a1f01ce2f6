"""The rows of letters that panels and levels are drawn in."""

import re
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import StrictStr

from scoring.traces.document.fields import FieldPath, Many, Part, matching, refuse
from scoring.traces.grids import CELL_LETTERS, EDGE_LETTERS, NO_READING, ROCK, Grid, touching

CellRow = Annotated[StrictStr, matching(f"[{CELL_LETTERS}]+")]
EdgeRow = Annotated[StrictStr, matching(f"[{EDGE_LETTERS}]+")]


class Edges(Part, frozen=True):
    """The lines around W by H cells: H vertical rows of W+1 letters, and H+1 horizontal rows of W.

    `o` is open, `p` a printed line that blocks nothing, `w` a wall and `n` a window. `d`, `l` and `s` are
    plain, locked and secret doors. An edge is `-` exactly when it touches neither floor nor water.
    """

    vertical: Many[EdgeRow]
    horizontal: Many[EdgeRow]


def grid_of(cells: Sequence[str], edges: Edges) -> Grid:
    return Grid.from_rows(cells, edges.vertical, edges.horizontal)


def checked_grid(cells: Sequence[str], edges: Edges) -> Grid:
    if not cells or not cells[0]:
        refuse(("cells", 0) if cells else ("cells",), "A grid should be at least 1 by 1")
    width, height = len(cells[0]), len(cells)
    _check_rows(("cells",), cells, width, height, CELL_LETTERS)
    _check_rows(("edges", "vertical"), edges.vertical, width + 1, height, EDGE_LETTERS)
    _check_rows(("edges", "horizontal"), edges.horizontal, width, height + 1, EDGE_LETTERS)
    grid = grid_of(cells, edges)
    _check_readings(grid)
    return grid


def _check_rows(path: FieldPath, rows: Sequence[str], width: int, height: int, letters: str) -> None:
    if len(rows) != height:
        refuse(path, f"The number of rows should be {height}, not {len(rows)}")
    stray = re.compile(f"[^{letters}]")
    for y, row in enumerate(rows):
        if len(row) != width:
            refuse((*path, y), f"The number of letters should be {width}, not {len(row)}")
        if found := stray.search(row):
            refuse((*path, y), f"Column {found.start()} reads {found[0]!r}, which is not one of {letters!r}")


def _check_readings(grid: Grid) -> None:
    needs = touching(grid.cells != ROCK)
    for axis, letters, needed in zip(("vertical", "horizontal"), grid.edges, needs, strict=True):
        wrong = (letters != NO_READING) != needed
        if wrong.any():
            y, x = divmod(int(np.argmax(wrong)), wrong.shape[1])
            problem = (
                "touches floor or water, so it may not read '-'"
                if needed[y, x]
                else "touches neither floor nor water, so it should read '-'"
            )
            refuse(("edges", axis, y), f"The edge in column {x} {problem}")

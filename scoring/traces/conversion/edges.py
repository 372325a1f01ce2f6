"""Step 6: one edge from two segments."""

import numpy as np

from scoring.traces.conversion.narrows import Narrows
from scoring.traces.conversion.walls import MovedWalls
from scoring.traces.grids import (
    NO_READING,
    OPEN,
    PASSABLE,
    ROCK,
    WALL,
    Grid,
    Letters,
    Mask,
    Numbers,
    among,
    beside,
)

_WEAKEST_FIRST = b"opwndsl"


def merge_edges(cells: Letters, moved: MovedWalls, narrows: Narrows) -> Grid:
    one, other = moved.spaces.rooms_of_cells()
    vertical = _vertical_edges(cells, moved.grid, narrows.vertical, (one, other))
    horizontal = _vertical_edges(cells.T, moved.grid.transposed, narrows.horizontal.T, (one.T, other.T))
    return Grid(cells, vertical, np.ascontiguousarray(horizontal.T))


def _vertical_edges(cells: Letters, padded: Grid, links: Mask, rooms: tuple[Numbers, Numbers]) -> Letters:
    edges = _merge_segments(padded)
    narrow = links[::2, ::2] | links[1::2, ::2]
    edges[narrow & ~among(edges, PASSABLE)] = OPEN
    edges[among(edges, PASSABLE) & _between_rooms(rooms)] = WALL
    west, east = beside(cells != ROCK)
    edges[~(west | east)] = NO_READING
    return edges


def _merge_segments(padded: Grid) -> Letters:
    """The stronger letter wins, but a way from floor to floor beats a wall or a window beside it."""
    kept = padded.vertical[:, ::2]
    upper, lower = kept[::2], kept[1::2]
    edges = np.full(upper.shape, WALL, np.uint8)
    for letter in _WEAKEST_FIRST:
        edges[(upper == letter) | (lower == letter)] = letter

    west, east = beside(padded.floor)
    ways = among(kept, PASSABLE) & (west & east)[:, ::2]
    np.copyto(edges, upper, where=ways[::2] & among(lower, "wn"))
    np.copyto(edges, lower, where=ways[1::2] & among(upper, "wn"))
    return edges


def _between_rooms(rooms: tuple[Numbers, Numbers]) -> Mask:
    """The edges whose cells both belong to a room, and never to the same one."""
    wests, easts = zip(*map(beside, rooms), strict=True)
    apart: Mask = np.any(wests, axis=0) & np.any(easts, axis=0)
    for west in wests:
        for east in easts:
            apart &= (west != east) | (west == 0)
    return apart

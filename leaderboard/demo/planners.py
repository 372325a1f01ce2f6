"""Simple planners, each with a weakness of its own. They take a row of the questions, and give an answer."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

Cell = tuple[int, int]
Leg = Callable[["Grid", Cell, Cell], list[Cell] | None]
"""Finds the cells that follow the first on a way to the second."""
_WORDS = {(-1, 0): "up", (1, 0): "down", (0, -1): "left", (0, 1): "right"}


class Grid:
    def __init__(self, row: dict[str, Any]) -> None:
        self.n: int = row["n"]
        self.start: Cell = tuple(row["start"])
        self.goals: list[Cell] = [tuple(cell) for cell in row["goals"]]
        self.first: list[Cell] = [tuple(cell) for cell in row.get("visit_first", ())]
        self.obstacles: set[Cell] = {tuple(cell) for cell in row["obstacles"]}

    def beside(self, cell: Cell) -> Iterator[Cell]:
        for down, right in _WORDS:
            there = cell[0] + down, cell[1] + right
            if min(there) >= 0 and max(there) < self.n and there not in self.obstacles:
                yield there


def _apart(one: Cell, other: Cell) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


def breadth_first(grid: Grid, start: Cell, goal: Cell) -> list[Cell] | None:
    ways: dict[Cell, list[Cell]] = {start: []}
    waiting = deque([start])
    while waiting:
        here = waiting.popleft()
        for there in grid.beside(here):
            if there not in ways:
                ways[there] = [*ways[here], there]
                waiting.append(there)
    return ways.get(goal)


def depth_first(grid: Grid, start: Cell, goal: Cell) -> list[Cell] | None:
    """Tries the cell nearest the goal first, and backs out of dead ends."""
    way, seen = [start], {start}
    while way and way[-1] != goal:
        if fresh := [cell for cell in grid.beside(way[-1]) if cell not in seen]:
            way.append(min(fresh, key=lambda cell: _apart(cell, goal)))
            seen.add(way[-1])
        else:
            way.pop()
    return way[1:] if way else None


def greedy(grid: Grid, start: Cell, goal: Cell) -> list[Cell] | None:
    """Only ever moves closer, and gives up when it cannot."""
    way = [start]
    while way[-1] != goal:
        closer = [cell for cell in grid.beside(way[-1]) if _apart(cell, goal) < _apart(way[-1], goal)]
        if not closer:
            return None
        way.append(closer[0])
    return way[1:]


def straight(grid: Grid, start: Cell, goal: Cell) -> list[Cell] | None:
    """Cuts corners and walks through obstacles. It gives up only on a cell that is shut in on every side."""
    if not (any(grid.beside(start)) and any(grid.beside(goal))):
        return None
    way = [start]
    while (here := way[-1]) != goal:
        down, right = ((to > at) - (to < at) for at, to in zip(here, goal, strict=True))
        blocked = (here[0] + down, here[1]) in grid.obstacles
        way.append((here[0] + down, here[1] + (right if blocked or not down else 0)))
    return way[1:]


def plan(grid: Grid, leg: Leg, *, keeps_order: bool = True) -> list[list[Cell]] | None:
    """The legs of a route that always goes on to the nearest goal, as the crow flies."""
    legs, here, left = [], grid.start, list(grid.goals)
    while left:
        allowed = [goal for goal in left if keeps_order and goal in grid.first] or left
        goal = min(allowed, key=partial(_apart, here))
        if (cells := leg(grid, here, goal)) is None:
            return None
        legs.append([here, *cells])
        left.remove(goal)
        here = goal
    return legs


def in_cells(legs: list[list[Cell]] | None) -> str:
    return str([legs[0][0], *(cell for leg in legs for cell in leg[1:])] if legs else [])


def in_actions(legs: list[list[Cell]] | None) -> str:
    if not legs:
        return "Goal not reachable"
    moves = ([_WORDS[b[0] - a[0], b[1] - a[1]] for a, b in pairwise(leg)] for leg in legs)
    return " ".join(word for words in moves for word in (*words, "inspect"))

"""Draws a question, with an answer's route and a shortest one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

from scoring.core.blocks import Label, Layer, Picture
from scoring.core.display import counted
from scoring.paths.questions import Cell, Question, format_cells
from scoring.paths.solver import shortest_route

_WIDEST, _MOST_NUMBERED = 40, 16
# The two routes run beside the middle of a cell, so that neither hides the other.
_APART = 0.11
_CROSS = "m-.3 -.3l.6 .6m0 -.6l-.6 .6"
_RING = "m-.32 0a.32 .32 0 1 0 .64 0a.32 .32 0 1 0 -.64 0"
_DOT = "m-.13 0a.13 .13 0 1 0 .26 0a.13 .13 0 1 0 -.26 0"
_SQUARE = "m-.23 -.23h.46v.46h-.46z"
_DIAMOND = "m0 -.34l.34 .34l-.34 .34l-.34 -.34z"
_ARROWS = {
    (0, 1): "m.78 0l-.26 -.17v.34z",
    (0, -1): "m-.78 0l.26 -.17v.34z",
    (1, 0): "m0 .78l-.17 -.26h.34z",
    (-1, 0): "m0 -.78l-.17 .26h.34z",
}


@dataclass(frozen=True)
class _Window:
    """The part of the grid that is drawn. What lies beyond it is drawn in the ring of cells around it."""

    top: int
    left: int
    size: int

    def holds(self, cell: Cell) -> bool:
        return 0 <= cell[0] - self.top < self.size and 0 <= cell[1] - self.left < self.size

    def point(self, cell: Cell, shift: float = 0) -> str:
        x, y = cell[1] - self.left, cell[0] - self.top
        return f"{_middle(x, self.size, shift)} {_middle(y, self.size, shift)}"

    def line(self, route: Sequence[Cell], shift: float) -> str:
        steps = dict.fromkeys((a, b) for a, b in pairwise(route) if self.holds(a) or self.holds(b))
        parts, pen = [], None
        for here, there in steps:
            if here != pen:
                parts.append(f"M{self.point(here, shift)}")
            parts.append(f"L{self.point(there, shift)}")
            pen = there
        return "".join(parts)

    def arrows(self, route: Sequence[Cell], shift: float) -> str:
        """One for each move, two thirds of the way along it, so that a move back has its own."""
        parts = []
        for here, there in dict.fromkeys(pairwise(route)):
            down, right = there[0] - here[0], there[1] - here[1]
            if abs(down) + abs(right) == 1 and self.holds(here):
                parts.append(f"M{self.point(here, shift)}{_ARROWS[down, right]}")
        return "".join(parts)

    def move_numbers(self, route: Sequence[Cell]) -> Iterator[Label]:
        """The moves of each cell's first and last visit, in the corners that no line or marker crosses."""
        visits: dict[Cell, list[int]] = {}
        for move, cell in enumerate(route):
            if self.holds(cell):
                visits.setdefault(cell, []).append(move)
        for (row, column), moves in visits.items():
            for move, y in {moves[-1]: 0.14, moves[0]: 0.87}.items():
                x = column - self.left + 0.96 - 0.07 * len(text := str(move))
                yield Label(x, row - self.top + y, text, "plain", 0.24)

    def markers(
        self, meaning: str, cells: Iterable[Cell], shape: str, shift: float = 0, **style: Any
    ) -> Layer:
        path = "".join(f"M{self.point(cell, shift)}{shape}" for cell in cells)
        return Layer(meaning, path, sample=f"M.5 .5{shape}", **style)


@lru_cache(maxsize=1024)
def _middle(at: int, size: int, shift: float) -> str:
    """Of a row or column, counted from the window's first."""
    return f"{min(max(at, -1), size) + 0.5 + shift:g}"


@lru_cache(maxsize=64)
def _grid_lines(window: _Window) -> tuple[Layer, tuple[Label, ...]]:
    """The grid's lines, and the numbers of its rows and columns."""
    size = window.size
    every, text_size = (1, 0.3) if size <= _MOST_NUMBERED else (5, 0.7)
    numbered = range(0, size, every)
    lines = "".join(f"M0 {i}h{size}M{i} 0v{size}" for i in range(size + 1))
    return Layer("", lines, "faint", width=0.015), (
        *(Label(i + 0.5, -0.4, str(window.left + i), "faint", text_size) for i in numbered),
        *(Label(-0.45, i + 0.5, str(window.top + i), "faint", text_size) for i in numbered),
    )


def draw(question: Question, reachable: bool, route: Sequence[Cell], bad_step: int | None) -> Picture:
    """`route` is the answer's, or empty. `bad_step` is the place in it of the first illegal step."""
    illegal = bad_step is not None
    stop = len(route) - 1 if bad_step is None else bad_step
    best = shortest_route(question) if reachable else []

    n, size = question.n, min(question.n, _WIDEST)
    focus = route[stop] if route else question.start or question.goals[0]
    top, left = (min(max(at - size // 2, 0), n - size) for at in focus)
    window = _Window(top, left, size)
    lines, labels = _grid_lines(window)
    starts = [cell for cell in [question.start] if cell and window.holds(cell)]
    later = [goal for goal in question.visit_later if window.holds(goal)]
    goals = [goal for goal in question.goals if window.holds(goal) and goal not in later]
    obstacles = filter(window.holds, question.obstacles)
    arrows = window.arrows(route[: stop + 1], -_APART)
    layers = (
        lines,
        window.markers("obstacle", obstacles, "m-.5 -.5h1v1h-1z", ink="faint", fill="solid"),
        window.markers("start", starts, _RING, fill="tint", width=0.04),
        window.markers("goal to visit first" if question.visit_later else "goal", goals, _SQUARE, width=0.06),
        window.markers("goal to visit later", later, _DIAMOND, width=0.06),
        Layer("a shortest route", window.line(best, _APART), "blue", width=0.08, dashes=(0.14, 0.18)),
        Layer("the answer's route", window.line(route[: stop + 1], -_APART), "orange", width=0.11),
        Layer("its direction", arrows, "orange", "solid", sample="M.8 .5l-.5 -.3v.6z"),
        Layer("the rest of it", window.line(route[stop:], -_APART), "orange", width=0.07, dashes=(0, 0.15)),
        window.markers("its end", [] if illegal else route[-1:], _DOT, -_APART, ink="orange", fill="solid"),
        window.markers("its first bad step", route[stop : stop + 1] if illegal else [], _CROSS, width=0.11),
    )
    caption = f"A shortest route takes {counted(len(best) - 1, 'move')}" if best else "There is no route"
    if size <= _MOST_NUMBERED and len(route) > 1:
        labels += tuple(window.move_numbers(route[: stop + 1]))
        caption += ". Small numbers count the answer's moves"
        if len(set(route[: stop + 1])) <= stop:
            caption += ", to a cell's first visit below and its last above"
    if size < n:
        caption += f" (a part of the {n} by {n} grid)"
    description = (
        f"A {n} by {n} grid with {counted(len(question.obstacles), 'obstacle')}. "
        f"Start: {format_cells([question.start]) if question.start else 'not given'}. "
        f"Goals: {format_cells(question.goals)}."
    )
    return Picture(caption, description, (-1, -1, size + 2, size + 2), layers, labels)

"""Draws a question, with an answer's route and a shortest one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from scoring.blocks import Label, Layer, Picture
from scoring.display import counted
from scoring.paths.grids import Grids
from scoring.paths.questions import Cell, Question, written
from scoring.paths.reading import Form
from scoring.paths.routes import Routes
from scoring.paths.tours import shortest_route
from scoring.paths.walking import walk

_WIDEST, _MOST_NUMBERED = 40, 16
# The two routes run beside the middle of a cell, so that neither hides the other.
_APART = 0.11
_CROSS = "m-.3 -.3l.6 .6m0 -.6l-.6 .6"
_RING = "m-.32 0a.32 .32 0 1 0 .64 0a.32 .32 0 1 0 -.64 0"
_DOT = "m-.13 0a.13 .13 0 1 0 .26 0a.13 .13 0 1 0 -.26 0"
_SQUARE = "m-.33 -.33h.66v.66h-.66z"
_DIAMOND = "m0 -.44l.44 .44l-.44 .44l-.44 -.44z"


@dataclass(frozen=True)
class _Window:
    """The part of the grid that is drawn. What lies beyond it is drawn in the ring of cells around it."""

    top: int
    left: int
    size: int

    def holds(self, cell: Cell) -> bool:
        return 0 <= cell[0] - self.top < self.size and 0 <= cell[1] - self.left < self.size

    def middle(self, cell: Cell, shift: float = 0) -> tuple[float, float]:
        y, x = (min(max(at, -1), self.size) + 0.5 + shift for at in (cell[0] - self.top, cell[1] - self.left))
        return x, y

    def point(self, cell: Cell, shift: float = 0) -> str:
        return "{:g} {:g}".format(*self.middle(cell, shift))

    def line(self, route: Sequence[Cell], shift: float) -> str:
        steps = dict.fromkeys(step for step in pairwise(route) if any(map(self.holds, step)))
        parts, pen = [], None
        for here, there in steps:
            parts.append(
                ("" if here == pen else f"M{self.point(here, shift)}") + f"L{self.point(there, shift)}"
            )
            pen = there
        return "".join(parts)

    def stamps(
        self, meaning: str, cells: Iterable[Cell], shape: str, shift: float = 0, **style: Any
    ) -> Layer:
        path = "".join(f"M{self.point(cell, shift)}{shape}" for cell in cells)
        return Layer(meaning, path, sample=f"M.5 .5{shape}", **style)


def draw(question: Question, reachable: bool, answer: str, form: Form) -> Picture:
    """`answer` is the text of a route, or empty."""
    grids = Grids.of([question])
    routes = Routes.read([answer], form, grids)
    route = list(zip(routes.rows.tolist(), routes.columns.tolist(), strict=True))
    walked = walk(routes, grids)
    stop, illegal = int(walked.step[0]), bool(walked.defect[0])
    best = shortest_route(question) if reachable else []

    n, size = question.n, min(question.n, _WIDEST)
    focus = route[stop] if route else question.start or question.goals[0]
    top, left = (min(max(at - size // 2, 0), n - size) for at in focus)
    window = _Window(top, left, size)
    starts = [cell for cell in [question.start] if cell and window.holds(cell)]
    later = [goal for goal in question.visit_later if window.holds(goal)]
    goals = [goal for goal in question.goals if window.holds(goal) and goal not in later]
    obstacles = filter(window.holds, question.obstacles)
    layers = (
        Layer("", "".join(f"M0 {i}h{size}M{i} 0v{size}" for i in range(size + 1)), "faint", width=0.015),
        window.stamps("obstacle", obstacles, "m-.5 -.5h1v1h-1z", ink="faint", fill="solid"),
        window.stamps("start", starts, _RING, fill="tint", width=0.04),
        window.stamps("goal to visit first" if question.visit_later else "goal", goals, _SQUARE, width=0.06),
        window.stamps("goal to visit later", later, _DIAMOND, width=0.06),
        Layer("a shortest route", window.line(best, _APART), "blue", width=0.08, dashes=(0.14, 0.18)),
        Layer("the answer's route", window.line(route[: stop + 1], -_APART), "orange", width=0.11),
        Layer("the rest of it", window.line(route[stop:], -_APART), "orange", width=0.07, dashes=(0, 0.15)),
        window.stamps("its end", [] if illegal else route[-1:], _DOT, -_APART, ink="orange", fill="solid"),
        window.stamps("its first bad step", route[stop : stop + 1] if illegal else [], _CROSS, width=0.11),
    )
    every = 1 if size <= _MOST_NUMBERED else 5
    text_size = 0.3 if every == 1 else 0.7
    labels = [
        *(Label(i + 0.5, -0.4, str(window.left + i), "faint", text_size) for i in range(0, size, every)),
        *(Label(-0.45, i + 0.5, str(window.top + i), "faint", text_size) for i in range(0, size, every)),
    ]
    caption = f"A shortest route takes {counted(len(best) - 1, 'move')}" if best else "There is no route"
    if size < n:
        caption += f" (a part of the {n} by {n} grid)"
    description = (
        f"A {n} by {n} grid with {counted(len(question.obstacles), 'obstacle')}. "
        f"Start: {written([question.start]) if question.start else 'not given'}. "
        f"Goals: {written(question.goals)}."
    )
    return Picture(caption, description, (-1, -1, size + 2, size + 2), layers, tuple(labels))

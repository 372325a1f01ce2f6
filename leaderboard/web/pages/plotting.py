"""Lays out a scatter plot: its axes, its points and their names. `templates/plot.svg` draws it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from math import ceil, floor, log10
from typing import NamedTuple, Self
from unicodedata import east_asian_width

from scoring.core.display import printable

LEFT, RIGHT, TOP, BOTTOM = 56, 416, 16, 376
_WIDTH = 450
_MOST_NAMES, _LONGEST_NAME, _MOST_TICKS = 20, 24, 7
_LINE_HEIGHT, _RADIUS, _INDENT = 14, 5, 2


class Axis(NamedTuple):
    title: str
    ticks: list[float]
    """The first and the last are its ends."""
    logarithmic: bool = False

    @classmethod
    def of_shares(cls, title: str, values: Sequence[float]) -> Self:
        low = next(low for low in (0.95, 0.9, 0.75, 0.5, 0) if low <= min(values))
        return cls(title, [low + (1 - low) * step / 5 for step in range(6)])

    @classmethod
    def of_amounts(cls, title: str, values: Sequence[float]) -> Self:
        """Logarithmic, unless some amount is 0."""
        least, most = min(values), max(values) or 1
        powers = range(floor(log10(least or most)) - 1, floor(log10(most)) + 2)
        round_numbers = [step * 10.0**power for power in powers for step in (1, 2, 5)]
        high = min(each for each in round_numbers if each > most)
        if not least:
            return cls(title, [high * step / 5 for step in range(6)])
        low = max(each for each in round_numbers if each < least)
        ticks = [each for each in round_numbers if low <= each <= high]
        if len(ticks) > _MOST_TICKS:
            first, last = floor(log10(least)), ceil(log10(most))
            step = ceil((last - first) / (_MOST_TICKS - 1))
            ticks = [10.0**power for power in range(first, last + step, step)]
        return cls(f"{title}, log scale", ticks, logarithmic=True)

    def share(self, value: float) -> float:
        low, at, high = map(log10 if self.logarithmic else float, (self.ticks[0], value, self.ticks[-1]))
        return (at - low) / (high - low)

    def label(self, tick: float) -> str:
        if not self.logarithmic and self.ticks[-1] == 1:
            return f"{tick:.2f}"
        return f"{tick:,.0f}" if 100 <= tick < 1e7 else f"{tick:.3g}"


class Point(NamedTuple):
    name: str
    rank: int | None
    submission: int
    across: float
    up: float
    on_frontier: bool = False


class _Box(NamedTuple):
    left: float
    middle: float
    width: float

    def meets(self, other: "_Box") -> bool:
        apart = self.left >= other.left + other.width or other.left >= self.left + self.width
        return not apart and abs(self.middle - other.middle) < _LINE_HEIGHT


class Name(NamedTuple):
    text: str
    x: float
    y: float
    anchor: str


class Mark(NamedTuple):
    point: Point
    x: float
    y: float
    name: Name | None


@dataclass(frozen=True)
class Plot:
    key: str
    title: str
    across: Axis
    up: Axis
    points: list[Point]
    """Best first."""
    columns: tuple[str, str]
    """The axes' names in CSV."""
    has_frontier: bool = False

    def _x(self, value: float) -> float:
        return round(LEFT + self.across.share(value) * (RIGHT - LEFT), 1)

    def _y(self, value: float) -> float:
        return round(BOTTOM - self.up.share(value) * (BOTTOM - TOP), 1)

    @property
    def x_ticks(self) -> list[tuple[float, str]]:
        return [(self._x(tick), self.across.label(tick)) for tick in self.across.ticks]

    @property
    def y_ticks(self) -> list[tuple[float, str]]:
        return [(self._y(tick), self.up.label(tick)) for tick in self.up.ticks]

    @property
    def guides(self) -> str:
        """Level lines, or for two sides the corners along which the lower of them is the same."""
        if self.has_frontier:
            return "".join(f"M{LEFT} {y}H{RIGHT}" for y, _ in self.y_ticks[1:])
        corners = zip(self.x_ticks[1:], self.y_ticks[1:], strict=True)
        return "".join(f"M{x} {TOP}V{y}H{RIGHT}" for (x, _), (y, _) in corners)

    @property
    def _corners(self) -> list[tuple[float, float]]:
        return sorted((self._x(p.across), self._y(p.up)) for p in self.points if p.on_frontier)

    @property
    def frontier(self) -> str:
        """Steps that give the best score to be had for each amount."""
        best = self._corners
        return "M{} {}".format(*best[0]) + "".join(f"H{x}V{y}" for x, y in best[1:]) if best else ""

    @property
    def marks(self) -> list[Mark]:
        """Worst first, so that the best are drawn on top. The frontier and the leaders are named first."""
        places = {point: (self._x(point.across), self._y(point.up)) for point in self.points}
        taken = [_Box(x - _RADIUS, y, 2 * _RADIUS) for x, y in set(places.values())]
        taken += (_Box(x, y, following - x) for (x, y), (following, _) in pairwise(self._corners))
        names = {}
        for point in sorted(self.points, key=lambda point: not point.on_frontier)[:_MOST_NAMES]:
            for name, box in _places_for(point.name, *places[point]):
                if not any(map(box.meets, taken)):
                    taken.append(box)
                    names[point] = name
                    break
        return [Mark(point, *places[point], names.get(point)) for point in reversed(self.points)]


def _width_of(character: str) -> float:
    """An estimate for 12 px in the widest of the usual system fonts, since the reader's font is unknown."""
    if east_asian_width(character) in "WF":
        return 14
    if character in "mwMW@%…":
        return 12
    if character in "fijlrtI -.,:'/()":
        return 5
    return 9.5 if character.isupper() else 7.7


def _places_for(name: str, x: float, y: float) -> Iterator[tuple[Name, _Box]]:
    """Inside the plot, nearest first. A long name loses what precedes its slash, then its middle."""
    text, half = printable(" ".join(name.split())), _LONGEST_NAME // 2
    text = text if len(text) <= _LONGEST_NAME else text.partition("/")[2] or text
    text = text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"
    width = _INDENT + sum(map(_width_of, text))
    for lines, way, side in product(range(_MOST_NAMES), (1, -1), (1, -1)):
        at, middle = x + side * (2 * _RADIUS + 3 * min(lines, 4)), y + way * lines * _LINE_HEIGHT
        left = at if side > 0 else at - width
        if left > LEFT and left + width <= _WIDTH and TOP / 2 <= middle <= BOTTOM - _LINE_HEIGHT / 2:
            yield (
                Name(text, round(at, 1), round(middle, 1), "start" if side > 0 else "end"),
                _Box(left, middle, width),
            )


def frontier_of(pairs: Sequence[tuple[float, float]]) -> set[tuple[float, float]]:
    """The pairs of amount and score for which no other is as good in both and better in one."""
    found: set[tuple[float, float]] = set()
    best = -1.0
    for amount, score in sorted(pairs, key=lambda pair: (pair[0], -pair[1])):
        if score > best:
            found.add((amount, best := score))
    return found

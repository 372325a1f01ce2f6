"""Draws an overlay. What only the key has is blue and what only the trace has orange, in differing shapes."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from scoring.core.blocks import Label, Layer, Picture
from scoring.traces.grids import BLOCKED, PASSABLE, Mask, has_letter, touching
from scoring.traces.metrics.panels import edge_mistakes
from scoring.traces.pages.overlays import CellFlag, Overlay

_CLOSE_UP, _WIDEST_LEGIBLE = 24, 48
_MOST_RUNS, _MOST_SYMBOLS = 20_000, 1500

Point = tuple[float, float]
_SQUARE = ((-0.8, -0.8), (0.8, -0.8), (0.8, 0.8), (-0.8, 0.8))
_DIAMOND = ((0, -1.15), (1.15, 0), (0, 1.15), (-1.15, 0))
_UP = ((0, -1.1), (1.1, 0.8), (-1.1, 0.8))
_DOWN = tuple((x, -y) for x, y in _UP)
_HOURGLASS = ((-0.9, -1), (0.9, -1), (-0.9, 1), (0.9, 1))
_ARROW = ((-1, -1), (1.2, 0), (-1, 1), (-0.4, 0))
_STAR = ((0, -1.4), (0.4, -0.4), (1.4, 0), (0.4, 0.4), (0, 1.4), (-0.4, 0.4), (-1.4, 0), (-0.4, -0.4))
_RING = ()
_DOORS = {"d": ("door", _SQUARE), "l": ("locked door", _DIAMOND), "s": ("secret door", _RING)}
_LINKS = {
    "entrance": ("entrance", _STAR),
    "stairs_up": ("stairs up", _UP),
    "stairs_down": ("stairs down", _DOWN),
    "trapdoor": ("trapdoor or chute", _HOURGLASS),
    "chute": ("trapdoor or chute", _HOURGLASS),
    "passages": ("passage", _ARROW),
}
_STATES = ("right", "missed", "extra")


def draw(overlay: Overlay, whole: bool) -> Iterator[Picture]:
    """A panel that is too large to read comes with a close-up."""
    name = f"Panel {overlay.panel[:80]}"
    if overlay.offset is None:
        caption = f"{name}: the key alone, since the trace lacks it or gave up its level"
    elif any(overlay.offset):
        caption = "{}, with the trace shifted by {}, {}".format(name, *overlay.offset)
    else:
        caption = name
    if overlay.cut:
        caption += " (a part: the key's is {:,} by {:,})".format(*overlay.size)
    yield _Drawing(overlay, whole).picture(caption)
    if max(overlay.key.size) > _WIDEST_LEGIBLE and overlay.offset is not None and overlay.differences().any():
        close_up = overlay.cropped(_CLOSE_UP)
        yield _Drawing(close_up, whole).picture(f"{name}, close up where the most is wrong")


class _Drawing:
    def __init__(self, overlay: Overlay, whole: bool) -> None:
        self.overlay, self.thinned = overlay, overlay.thinned
        self.masked = overlay.flagged(CellFlag.PARTIAL) & whole
        self.counted_edges = [~mask for mask in touching(self.masked)]
        self.span = max(overlay.key.size)
        # Lines keep some width on a large map, where a cell is only a few pixels.
        self.weight = max(1, self.span / 100)

    def picture(self, caption: str) -> Picture:
        width, height = self.overlay.key.size
        layers = tuple(
            layer
            for some in (self._cells(), self._edges(), self._areas(), self._doors(), self._links())
            for layer in some
            if layer.path
        )
        if self.thinned:
            caption += " (too crowded for every mark to be drawn)"
        meanings = ", ".join(layer.meaning for layer in layers if layer.meaning)
        description = f"A map of {width} by {height} cells, showing: {meanings or 'only rock'}."
        size = max(0.36, self.span / 50)
        margin = 2.4 * size
        box = (-margin, -margin, width + margin + size, height + margin + size)
        return Picture(caption, description, box, layers, tuple(self._labels(size)))

    def _cells(self) -> Iterator[Layer]:
        key, trace, counted = self.overlay.key, self.overlay.trace, ~self.masked
        width, height = key.size
        if self.span <= _WIDEST_LEGIBLE:
            lines = [f"M0 {y}h{width}" for y in range(height + 1)]
            lines += (f"M{x} 0v{height}" for x in range(width + 1))
            yield Layer("", "".join(lines), "faint", width=0.008)
        yield Layer("floor", self._patches(key.floor & trace.floor & counted), "faint", "tint")
        water = has_letter(key.cells, "~")
        yield self._ticks("water", water, 0.3, 0.5, ink="faint", width=0.05, dashes=(0.4, 0.6))
        yield Layer("partial cell, left out", self._patches(self.masked), "faint", "solid")
        yield Layer("floor missed", self._patches(key.floor & ~trace.floor & counted), "blue", "hatched")
        yield Layer("extra floor", self._patches(trace.floor & ~key.floor & counted), "orange", "dotted")

    def _edges(self) -> Iterator[Layer]:
        walls, opened, blocked = [], [], []
        compared = self.overlay.offset is not None
        pairs = zip(self.overlay.key.edges, self.overlay.trace.edges, self.counted_edges, strict=True)
        for key, trace, counted in pairs:
            as_open, as_blocked = edge_mistakes(key, trace)
            opened.append(as_open & counted)
            blocked.append(as_blocked & counted & compared)
            walls.append(has_letter(key, BLOCKED) & ~opened[-1])
        weight = self.weight
        yield Layer("wall", self._lines(*walls), width=0.07 * weight)
        yield Layer(
            "wall read as open",
            self._lines(*opened),
            "blue",
            width=0.19 * weight,
            dashes=(0, weight / 3),
            sample="M.16 .5h.7",
        )
        yield Layer("open, read as blocked", self._lines(*blocked), "orange", width=0.18 * weight)

    def _areas(self) -> Iterator[Layer]:
        overlay = self.overlay
        west = np.pad(overlay.flagged(CellFlag.AREA_ENDS_WEST), ((0, 0), (0, 1)))
        north = np.pad(overlay.flagged(CellFlag.AREA_ENDS_NORTH), ((0, 1), (0, 0)))
        ends = (
            mask & has_letter(key, PASSABLE)
            for mask, key in zip((west, north), overlay.key.edges, strict=True)
        )
        yield Layer("end of an area", self._lines(*ends), width=0.03, dashes=(0.1, 0.15))
        missed, extra = overlay.flagged(CellFlag.AREA_MISSED), overlay.flagged(CellFlag.AREA_EXTRA)
        yield self._ticks(
            "left out of its area", missed, 0.18, 0.22, ink="blue", width=0.1, dashes=(0.22, 0.78)
        )
        yield self._ticks("put in a wrong area", extra, 0.76, 0.76, ink="orange", width=0.22, dashes=(0, 1))

    def _doors(self) -> Iterator[Layer]:
        for letter, (noun, shape) in _DOORS.items():
            points: dict[str, list[Point]] = {state: [] for state in _STATES}
            for at, (dx, dy) in enumerate(((0, 0.5), (0.5, 0))):
                key, trace = (
                    has_letter(grid.edges[at], letter) for grid in (self.overlay.key, self.overlay.trace)
                )
                for state, mask in zip(_STATES, (key & trace, key & ~trace, trace & ~key), strict=True):
                    found = np.argwhere(mask & self.counted_edges[at])[: _MOST_SYMBOLS + 1]
                    points[state] += ((x + dx, y + dy) for y, x in found.tolist())
            yield from (self._symbols(noun, shape, state, points[state]) for state in _STATES)

    def _links(self) -> Iterator[Layer]:
        left, top = self.overlay.corner
        for noun, shape in dict(_LINKS.values()).items():
            for wanted in _STATES:
                points = [
                    (x - left + 0.5, y - top + 0.5)
                    for x, y, kind, state in self.overlay.links
                    if (_LINKS[kind][0], state) == (noun, wanted)
                ]
                yield self._symbols(noun, shape, wanted, points)

    def _labels(self, size: float) -> Iterator[Label]:
        (left, top), (width, height) = self.overlay.corner, self.overlay.key.size
        every = next(step for step in (2, 5, 10, 20, 50) if self.span <= step * 14)
        for x in range(-left % every, width, every):
            yield Label(x + 0.5, -size, str(left + x), "faint", size)
        for y in range(-top % every, height, every):
            yield Label(-1.3 * size, y + 0.5, str(top + y), "faint", size)
        if self.span <= _WIDEST_LEGIBLE:
            taken = {(x, y) for x, y, _, _ in self.overlay.links}
            for x, y, name in self.overlay.names:
                shift = 0.6 if (x, y) in taken else 0
                yield Label(x - left + 0.5 + shift, y - top + 0.5 + shift, name, size=0.62)

    def _symbols(self, noun: str, shape: Iterable[Point], state: str, points: list[Point]) -> Layer:
        """What is right is solid, what was missed is large and hollow, and what is extra is crossed out."""
        style: dict[str, Any]
        if state == "right":
            meaning, outline, style = noun, _outline(shape, 0.21), {"fill": "solid"}
        elif state == "missed":
            meaning, outline = f"{noun} missed", _outline(shape, 0.35)
            style = {"ink": "blue", "width": 0.08}
        else:
            meaning, outline = (
                f"extra {noun}",
                "m-.36 -.36l.72 .72m0 -.72l-.72 .72m.36 -.36" + _outline(shape, 0.2),
            )
            style = {"ink": "orange", "fill": "solid", "width": 0.06}
        self.thinned |= len(points) > _MOST_SYMBOLS
        path = "".join(f"M{x:g} {y:g}{outline}" for x, y in points[:_MOST_SYMBOLS])
        return Layer(meaning, path, sample=f"M.5 .5{outline}", **style)

    def _patches(self, cells: Mask) -> str:
        return "".join(f"M{x} {y}h{length}v1h-{length}z" for y, x, length in self._runs(cells))

    def _lines(self, vertical: Mask, horizontal: Mask) -> str:
        down = "".join(f"M{x} {y}v{length}" for x, y, length in self._runs(vertical.T))
        return down + "".join(f"M{x} {y}h{length}" for y, x, length in self._runs(horizontal))

    def _ticks(self, meaning: str, cells: Mask, dx: float, dy: float, **style: Any) -> Layer:
        """A line along each run, whose dashes put one mark in each cell."""
        path = "".join(f"M{x + dx:g} {y + dy:g}h{length - 0.5:g}" for y, x, length in self._runs(cells))
        return Layer(meaning, path, sample="M.4 .5h.5", **style)

    def _runs(self, mask: Mask) -> Iterator[tuple[int, int, int]]:
        """The row, first column and length of each unbroken stretch."""
        rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
        self.thinned |= len(rows) > 2 * _MOST_RUNS
        starts, ends = columns[::2], columns[1::2]
        return islice(
            zip(rows[::2].tolist(), starts.tolist(), (ends - starts).tolist(), strict=True), _MOST_RUNS
        )


def _outline(shape: Iterable[Point], radius: float) -> str:
    """A closed path around the pen. A shape with no corners is a circle."""
    corners = [(x * radius, y * radius) for x, y in shape]
    if not corners:
        return f"m-{radius} 0" + "".join(
            f"a{radius} {radius} 0 1 0 {2 * radius * way:g} 0" for way in (1, -1)
        )
    steps = zip([(0.0, 0.0), *corners], corners, strict=False)
    return "m" + " ".join(f"{x - px:.3g} {y - py:.3g}" for (px, py), (x, y) in steps) + "z"

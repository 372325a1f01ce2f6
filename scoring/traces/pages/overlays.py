"""Overlays a trace's panels on the key's, with their areas and links, in a compact form for drawing."""

import base64
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from enum import IntFlag
from math import isqrt
from typing import Any, Self

import numpy as np

from scoring.traces.alignment import Alignment, LevelPair, PreparedDocument
from scoring.traces.alignment.levels import first_containing
from scoring.traces.coordinates import Cell, Size, turn_size
from scoring.traces.document import LevelId
from scoring.traces.grids import (
    DOORS,
    PASSABLE,
    ROCK,
    Grid,
    Letters,
    Mask,
    Numbers,
    count,
    has_letter,
    is_member,
    shifted,
)
from scoring.traces.metrics.links import PLACEMENTS, Link, match_placements


class CellFlag(IntFlag):
    """Bit flags for one cell of an overlay."""

    PARTIAL = 1
    AREA_MISSED = 2
    AREA_EXTRA = 4
    AREA_ENDS_WEST = 8
    AREA_ENDS_NORTH = 16


@dataclass(frozen=True, eq=False)
class Overlay:
    """A key's panel and the trace's on one grid. Runs store its fields by name.

    It contains no text from the trace, so anyone who may see the key may see it.
    """

    panel: str
    size: Size
    """The size of the key's panel."""
    offset: Cell | None
    """None if the panel was not compared."""
    corner: Cell
    """The cell of the key's panel that is at the top left here."""
    cut: bool
    """Whether part of either panel was cropped."""
    key: Grid
    trace: Grid
    notes: Letters
    names: list[tuple[int, int, str]]
    """The key's area names. Like `links`, they are positioned in the cells of the key's panel."""
    links: list[tuple[int, int, str, str]]
    """Each with its kind, and whether it is `right`, `missed` or `extra`."""
    thinned: bool = False
    """Whether some names or links were left out."""

    def flagged(self, note: CellFlag) -> Mask:
        return np.asarray(self.notes & note.value != 0)

    def differences(self) -> Mask:
        """The cells at which the two differ."""
        found: Mask = (self.key.floor != self.trace.floor) | self.flagged(
            CellFlag.AREA_MISSED | CellFlag.AREA_EXTRA
        )
        for key, trace, cells in (
            (self.key, self.trace, found),
            (self.key.transposed, self.trace.transposed, found.T),
        ):
            differing = has_letter(key.vertical, PASSABLE) != has_letter(trace.vertical, PASSABLE)
            for door in DOORS:
                differing |= has_letter(key.vertical, door) != has_letter(trace.vertical, door)
            cells |= differing[:, :-1] | differing[:, 1:]
        for x, y, _, state in self.links:
            found[y - self.corner[1], x - self.corner[0]] |= state != "right"
        return found

    def cropped(self, span: int) -> Self:
        """Crops to at most `span` cells each way, around the most differences."""
        width, height = (min(span, length) for length in self.key.size)
        if (width, height) == self.key.size:
            return self
        left, top = _densest_window(self.differences(), width, height)
        x0, y0 = self.corner[0] + left, self.corner[1] + top

        def inside(placed: tuple[Any, ...]) -> bool:
            return bool(0 <= placed[0] - x0 < width and 0 <= placed[1] - y0 < height)

        return replace(
            self,
            corner=(x0, y0),
            cut=True,
            key=self.key.placed((-left, -top), (width, height)),
            trace=self.trace.placed((-left, -top), (width, height)),
            notes=self.notes[top : top + height, left : left + width],
            names=list(filter(inside, self.names)),
            links=list(filter(inside, self.links)),
        )

    def to_json(self) -> dict[str, Any]:
        arrays = (*self.key.arrays, *self.trace.arrays, self.notes)
        packed = zlib.compress(b"".join(array.tobytes() for array in arrays))
        plain = {
            f.name: getattr(self, f.name) for f in fields(self) if f.name not in ("key", "trace", "notes")
        }
        return plain | {"shape": self.notes.shape, "letters": base64.b64encode(packed).decode()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        plain = dict(stored)
        height, width = plain.pop("shape")
        letters = np.frombuffer(zlib.decompress(base64.b64decode(plain.pop("letters"))), np.uint8)
        shapes = [(height, width), (height, width + 1), (height + 1, width)] * 2 + [(height, width)]
        pieces = np.split(letters, np.cumsum([rows * columns for rows, columns in shapes[:-1]]))
        arrays = [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
        return cls(key=Grid(*arrays[:3]), trace=Grid(*arrays[3:6]), notes=arrays[6], **plain)


def _densest_window(cells: Mask, width: int, height: int) -> Cell:
    """The corner of a window of that size that holds the most cells, with them near its middle."""
    sums = np.pad(cells, ((1, 0), (1, 0))).cumsum(0, np.int32).cumsum(1, np.int32)
    held = sums[height:, width:] - sums[:-height, width:] - sums[height:, :-width] + sums[:-height, :-width]
    top, left = divmod(int(held.argmax()), held.shape[1])
    y, x = np.nonzero(cells[top : top + height, left : left + width])
    if len(x):
        left += (int(x.min() + x.max()) + 1 - width) // 2
        top += (int(y.min() + y.max()) + 1 - height) // 2
    return min(max(left, 0), held.shape[1] - 1), min(max(top, 0), held.shape[0] - 1)


MOST_PANELS, MOST_CELLS, WIDEST = 12, 130_000, 256
_NARROWEST, _MARGIN, _MOST_MARKS, _LONGEST_NAME = 32, 6, 2000, 10
_FAR = 2**40


def build_overlays(alignment: Alignment) -> list[Overlay]:
    """Builds at most `MOST_PANELS` overlays. If there are more panels, those that differ come first."""
    ids = list(alignment.key.panel_sizes)
    if len(ids) > MOST_PANELS:
        ids = sorted(ids, key=lambda panel_id: _agrees(alignment, panel_id))[:MOST_PANELS]
    canvases = [_Canvas(alignment, panel_id) for panel_id in ids]
    marker = _LevelMarker(alignment, canvases)
    for level_id, pair in alignment.levels.items():
        marker.mark_areas(level_id, pair)
    for family in PLACEMENTS:
        for state, items in match_placements(alignment, family)._asdict().items():
            marker.mark_links(family, state, items)
    overlays, room = [], MOST_CELLS
    for canvas in canvases:
        overlay = canvas.finish().cropped(max(_NARROWEST, min(WIDEST, isqrt(max(room, 0)))))
        room -= overlay.notes.size
        links = sorted(overlay.links, key=lambda link: link[3] == "right")
        thinned = max(len(links), len(overlay.names)) > _MOST_MARKS
        overlays.append(
            replace(overlay, names=overlay.names[:_MOST_MARKS], links=links[:_MOST_MARKS], thinned=thinned)
        )
    return overlays


def _agrees(alignment: Alignment, panel_id: str) -> bool:
    if not ((pair := alignment.panels.get(panel_id)) and pair.scored):
        return False
    key, trace = pair.key.grid.arrays, pair.aligned.arrays
    return all(map(np.array_equal, key, trace)) and count(pair.trace.grid.floor) == count(pair.aligned.floor)


class _Canvas:
    """One overlay under construction. It has a margin where the trace extends beyond the key."""

    def __init__(self, alignment: Alignment, panel_id: str) -> None:
        self.id, key = panel_id, alignment.key.panel(panel_id)
        pair = alignment.panels.get(panel_id)
        pair = pair if pair and pair.scored else None
        self.offset = pair.offset if pair else None
        low, high = np.zeros(2, int), np.array(key.grid.size)
        cut = False
        if pair and (occupied := pair.trace.grid.cells != ROCK).any():
            spans = np.array([np.flatnonzero(occupied.any(axis))[[0, -1]] for axis in (0, 1)])
            first, last = spans.T + pair.offset
            cut = bool((first < -_MARGIN).any() or (last >= high + _MARGIN).any())
            low, high = first.clip(-_MARGIN, 0), (last + 1).clip(high, high + _MARGIN)
        self.corner: Cell = int(low[0]), int(low[1])
        self.shape = int(high[1] - low[1]), int(high[0] - low[0])
        placed = self._placed(key.grid, (0, 0))
        trace = self._placed(pair.trace.grid, pair.offset) if pair else self._placed(key.grid, (_FAR, _FAR))
        partial = shifted(key.partial, (-self.corner[0], -self.corner[1]), self.shape, False)
        notes = partial.astype(np.uint8) * np.uint8(CellFlag.PARTIAL)
        self.overlay = Overlay(
            panel_id, key.grid.size, self.offset, self.corner, cut, placed, trace, notes, names=[], links=[]
        )
        self.areas = np.zeros(self.shape, np.int32)

    def _placed(self, grid: Grid, offset: Cell) -> Grid:
        height, width = self.shape
        return grid.placed((offset[0] - self.corner[0], offset[1] - self.corner[1]), (width, height))

    def finish(self) -> Overlay:
        notes, areas = self.overlay.notes, self.areas
        notes[:, 1:][areas[:, 1:] != areas[:, :-1]] |= CellFlag.AREA_ENDS_WEST.value
        notes[1:][areas[1:] != areas[:-1]] |= CellFlag.AREA_ENDS_NORTH.value
        return self.overlay


class _LevelMarker:
    """Marks each level's areas and links on the canvases of the panels that it places."""

    def __init__(self, alignment: Alignment, canvases: list[_Canvas]) -> None:
        self._alignment, self._canvases = alignment, canvases
        self._numbers = {canvas.id: number for number, canvas in enumerate(canvases)}
        self._areas_so_far = 0

    def mark_areas(self, level_id: LevelId, pair: LevelPair) -> None:
        key, trace = pair.key, pair.trace
        if key:
            missed = ~is_member(key.area_codes, pair.covered)
            names = list(key.area_numbers)
            for canvas, chosen, x, y in self._locate(self._alignment.key, level_id, key.area_cells):
                canvas.areas[y, x] = (owners := key.owners[chosen]) + self._areas_so_far + 1
                if canvas.offset is not None:
                    canvas.overlay.notes[y[missed[chosen]], x[missed[chosen]]] |= CellFlag.AREA_MISSED.value
                canvas.overlay.names.extend(
                    (
                        int(x[at]) + canvas.corner[0],
                        int(y[at]) + canvas.corner[1],
                        _short_name(names[owners[at]]),
                    )
                    for at in _middles(owners, x, y)
                )
            self._areas_so_far += len(names)
        if trace:
            extra = trace.area_cells[~is_member(pair.covered, key.area_codes)] if key else trace.area_cells
            for canvas, _, x, y in self._locate(self._alignment.trace, level_id, extra):
                canvas.overlay.notes[y, x] |= CellFlag.AREA_EXTRA.value

    def mark_links(self, family: str, state: str, items: list[Link]) -> None:
        document = self._alignment.trace if state == "extra" else self._alignment.key
        by_level: defaultdict[LevelId, list[Link]] = defaultdict(list)
        for item in dict.fromkeys(items):
            by_level[item.level].append(item)
        for level_id, some in by_level.items():
            for canvas, chosen, x, y in self._locate(document, level_id, np.array([i.cell for i in some])):
                canvas.overlay.links.extend(
                    (column + canvas.corner[0], row + canvas.corner[1], some[at].kind or family, state)
                    for at, column, row in zip(chosen.tolist(), x.tolist(), y.tolist(), strict=True)
                )

    def _locate(
        self, document: PreparedDocument, level_id: LevelId, cells: Numbers
    ) -> Iterator[tuple[_Canvas, Numbers, Numbers, Numbers]]:
        """Yields each canvas, with the indices, columns and rows of the level's cells that fall on it."""
        placements = document.levels[level_id].panels
        numbers = np.array([self._numbers.get(placed.panel, -1) for placed in placements] + [-1])
        if not len(cells) or numbers.max() < 0:
            return
        rows = []
        for placed in placements:
            # No cell of a level is anywhere near a panel that is placed so far away.
            left, top = (min(max(at, -_FAR), _FAR) for at in placed.origin)
            width, height = turn_size(document.panel_sizes[placed.panel], placed.rotation)
            rows.append((left, top, left + width, top + height, placed.rotation // 90))
        boxes = np.array(rows)
        entries = first_containing(boxes[:, :4], cells)
        for number in np.unique(numbers[numbers >= 0]):
            canvas, chosen = self._canvases[number], np.flatnonzero(numbers[entries] == number)
            if (offset := canvas.offset if document is self._alignment.trace else (0, 0)) is None:
                continue
            (left, top, right, bottom, turns), (u, v) = boxes[entries[chosen]].T, cells[chosen].T
            from_sides = [u - left, v - top, right - 1 - u, bottom - 1 - v]
            x = np.choose(turns, from_sides) + offset[0] - canvas.corner[0]
            y = np.choose((turns + 1) % 4, from_sides) + offset[1] - canvas.corner[1]
            on = (x >= 0) & (x < canvas.shape[1]) & (y >= 0) & (y < canvas.shape[0])
            yield canvas, chosen[on], x[on], y[on]


def _middles(owners: Numbers, x: Numbers, y: Numbers) -> Numbers:
    """For each area, the index of its cell that is nearest to its middle."""
    sizes = np.bincount(owners)[owners]
    dx, dy = (along - np.bincount(owners, along)[owners] / sizes for along in (x, y))
    order = np.lexsort((np.hypot(dx, dy), owners))
    return np.asarray(order[np.unique(owners[order], return_index=True)[1]])


def _short_name(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"

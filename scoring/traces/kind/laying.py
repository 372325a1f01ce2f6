"""Lays a trace's panels on the key's, and brings the areas and links of their levels back onto them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from math import isqrt

import numpy as np

from scoring.traces.compass import Cell, turn_size
from scoring.traces.document import LevelId
from scoring.traces.families.placements import PLACEMENTS, Item, match_placements
from scoring.traces.grids import ROCK, Grid, Numbers, contained, count, shifted
from scoring.traces.kind.overlays import Note, Overlay
from scoring.traces.preparation import Comparison, LevelPair, PreparedDocument
from scoring.traces.preparation.boxes import first_containing

MOST_PANELS, MOST_CELLS, WIDEST = 12, 130_000, 256
_NARROWEST, _MARGIN, _MOST_MARKS, _LONGEST_NAME = 32, 6, 2000, 10
_FAR = 2**40


def lay_panels(comparison: Comparison) -> list[Overlay]:
    """As many as a page can bear. If that is not all, those whose grids differ come first."""
    ids = list(comparison.key.panel_sizes)
    if len(ids) > MOST_PANELS:
        ids = sorted(ids, key=lambda panel_id: _agrees(comparison, panel_id))[:MOST_PANELS]
    sheets = [_Sheet(comparison, panel_id) for panel_id in ids]
    table = _Table(comparison, sheets)
    for level_id, pair in comparison.levels.items():
        table.mark_areas(level_id, pair)
    for family in PLACEMENTS:
        for state, items in match_placements(comparison, family)._asdict().items():
            table.mark_links(family, state, items)
    overlays, room = [], MOST_CELLS
    for sheet in sheets:
        overlay = sheet.finish().around_trouble(max(_NARROWEST, min(WIDEST, isqrt(max(room, 0)))))
        room -= overlay.notes.size
        links = sorted(overlay.links, key=lambda link: link[3] == "right")
        thinned = max(len(links), len(overlay.names)) > _MOST_MARKS
        overlays.append(
            replace(overlay, names=overlay.names[:_MOST_MARKS], links=links[:_MOST_MARKS], thinned=thinned)
        )
    return overlays


def _agrees(comparison: Comparison, panel_id: str) -> bool:
    if not ((pair := comparison.panels.get(panel_id)) and pair.read):
        return False
    key, trace = ((grid.cells, *grid.edges) for grid in (pair.key.grid, pair.aligned))
    return all(map(np.array_equal, key, trace)) and count(pair.trace.grid.floor) == count(pair.aligned.floor)


class _Sheet:
    """One panel while it is marked. It has a margin where the trace reaches beyond the key."""

    def __init__(self, comparison: Comparison, panel_id: str) -> None:
        self.id, key = panel_id, comparison.key.panel(panel_id)
        pair = comparison.panels.get(panel_id)
        pair = pair if pair and pair.read else None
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
        laid = self._laid(key.grid, (0, 0))
        trace = self._laid(pair.trace.grid, pair.offset) if pair else self._laid(key.grid, (_FAR, _FAR))
        partial = shifted(key.partial, (-self.corner[0], -self.corner[1]), self.shape, False)
        notes = partial.astype(np.uint8) * np.uint8(Note.PARTIAL)
        self.overlay = Overlay(
            panel_id, key.grid.size, self.offset, self.corner, cut, laid, trace, notes, names=[], links=[]
        )
        self.areas = np.zeros(self.shape, np.int32)

    def _laid(self, grid: Grid, offset: Cell) -> Grid:
        height, width = self.shape
        return grid.laid((offset[0] - self.corner[0], offset[1] - self.corner[1]), (width, height))

    def finish(self) -> Overlay:
        notes, areas = self.overlay.notes, self.areas
        notes[:, 1:][areas[:, 1:] != areas[:, :-1]] |= Note.AREA_ENDS_WEST.value
        notes[1:][areas[1:] != areas[:-1]] |= Note.AREA_ENDS_NORTH.value
        return self.overlay


class _Table:
    """The sheets side by side, since one level may lie on several."""

    def __init__(self, comparison: Comparison, sheets: list[_Sheet]) -> None:
        self._comparison, self._sheets = comparison, sheets
        self._numbers = {sheet.id: number for number, sheet in enumerate(sheets)}
        self._areas_so_far = 0

    def mark_areas(self, level_id: LevelId, pair: LevelPair) -> None:
        key, trace = pair.key, pair.trace
        if key:
            missed = ~contained(key.area_codes, pair.covered)
            names = list(key.area_numbers)
            for sheet, chosen, x, y in self._spread(self._comparison.key, level_id, key.area_cells):
                sheet.areas[y, x] = (owners := key.owners[chosen]) + self._areas_so_far + 1
                if sheet.offset is not None:
                    sheet.overlay.notes[y[missed[chosen]], x[missed[chosen]]] |= Note.AREA_MISSED.value
                sheet.overlay.names.extend(
                    (int(x[at]) + sheet.corner[0], int(y[at]) + sheet.corner[1], _short(names[owners[at]]))
                    for at in _middles(owners, x, y)
                )
            self._areas_so_far += len(names)
        if trace:
            extra = trace.area_cells[~contained(pair.covered, key.area_codes)] if key else trace.area_cells
            for sheet, _, x, y in self._spread(self._comparison.trace, level_id, extra):
                sheet.overlay.notes[y, x] |= Note.AREA_EXTRA.value

    def mark_links(self, family: str, state: str, items: list[Item]) -> None:
        document = self._comparison.trace if state == "extra" else self._comparison.key
        by_level: defaultdict[LevelId, list[Item]] = defaultdict(list)
        for item in dict.fromkeys(items):
            by_level[item.level].append(item)
        for level_id, some in by_level.items():
            for sheet, chosen, x, y in self._spread(document, level_id, np.array([i.cell for i in some])):
                sheet.overlay.links.extend(
                    (column + sheet.corner[0], row + sheet.corner[1], some[at].kind or family, state)
                    for at, column, row in zip(chosen.tolist(), x.tolist(), y.tolist(), strict=True)
                )

    def _spread(
        self, document: PreparedDocument, level_id: LevelId, cells: Numbers
    ) -> Iterator[tuple[_Sheet, Numbers, Numbers, Numbers]]:
        """For each sheet, which of a level's cells fall on it, and their columns and rows there."""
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
            sheet, chosen = self._sheets[number], np.flatnonzero(numbers[entries] == number)
            if (offset := sheet.offset if document is self._comparison.trace else (0, 0)) is None:
                continue
            (left, top, right, bottom, turns), (u, v) = boxes[entries[chosen]].T, cells[chosen].T
            from_sides = [u - left, v - top, right - 1 - u, bottom - 1 - v]
            x = np.choose(turns, from_sides) + offset[0] - sheet.corner[0]
            y = np.choose((turns + 1) % 4, from_sides) + offset[1] - sheet.corner[1]
            on = (x >= 0) & (x < sheet.shape[1]) & (y >= 0) & (y < sheet.shape[0])
            yield sheet, chosen[on], x[on], y[on]


def _middles(owners: Numbers, x: Numbers, y: Numbers) -> Numbers:
    """For each area, the index of its cell that is nearest to its middle."""
    sizes = np.bincount(owners)[owners]
    dx, dy = (along - np.bincount(owners, along)[owners] / sizes for along in (x, y))
    order = np.lexsort((np.hypot(dx, dy), owners))
    return np.asarray(order[np.unique(owners[order], return_index=True)[1]])


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"

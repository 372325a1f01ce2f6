"""Pairs the panels and levels of two documents, and decides which of them are scored."""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoring.traces.compass import Cell
from scoring.traces.document import LevelId
from scoring.traces.grids import Numbers
from scoring.traces.preparation.alignment import align
from scoring.traces.preparation.documents import PreparedDocument
from scoring.traces.preparation.levels import PreparedLevel
from scoring.traces.preparation.mapping import Landing, LevelMapping
from scoring.traces.preparation.panels import PanelPair

Place = tuple[LevelId, Cell]


@dataclass(frozen=True, eq=False)
class LevelPair:
    """A level that only one document has is still compared, against nothing."""

    trace: PreparedLevel | None
    key: PreparedLevel | None
    mapping: LevelMapping | None
    """None unless both have the level."""

    @cached_property
    def covered(self) -> Numbers:
        """Where each of the trace's `area_cells` lands, as the key's code for its area of the same name.

        It is negative if the cell is unmappable, or if the key has no such area or cell.
        """
        codes = np.full(len(self.trace.area_cells) if self.trace else 0, -1, np.int64)
        if self.trace and self.key and self.mapping:
            areas = self.key.number_areas(list(self.trace.area_numbers))[self.trace.owners]
            landed = self.mapping.map_array(self.trace.area_cells)
            codes[landed.mappable] = self.key.codes(areas[landed.mappable], landed.cells)
        return codes


@dataclass(frozen=True, eq=False)
class Comparison:
    trace: PreparedDocument
    key: PreparedDocument
    panels: dict[str, PanelPair]
    """The panels that both documents have, by id, in the key's order."""
    levels: dict[LevelId, LevelPair]
    """The levels that are compared: the key's in its order, then those that only the trace has."""
    excluded: frozenset[LevelId]
    """The levels that either document calls a fallback."""

    @property
    def read_panels(self) -> list[PanelPair]:
        return [pair for pair in self.panels.values() if pair.read]

    def land(self, places: Iterable[Place]) -> dict[Place, Landing]:
        """Where cells of the trace's levels fall on the key's. Unmappable ones are left out."""
        by_level: defaultdict[LevelId, list[Cell]] = defaultdict(list)
        for level_id, cell in places:
            by_level[level_id].append(cell)
        return {
            (level_id, cell): landing
            for level_id, cells in by_level.items()
            if (pair := self.levels.get(level_id)) and pair.mapping
            for cell, landing in zip(cells, pair.mapping.map_cells(cells), strict=True)
            if landing
        }


def compare(trace: PreparedDocument, key: PreparedDocument) -> Comparison:
    excluded = frozenset(
        level_id
        for document in (trace, key)
        for level_id, level in document.levels.items()
        if not level.traced
    )
    panels = _pair_panels(trace, key, excluded)
    levels = {}
    for level_id in key.levels | trace.levels:
        if level_id not in excluded:
            ours, theirs = trace.traced.get(level_id), key.traced.get(level_id)
            mapping = None
            if ours and theirs:
                mapping = LevelMapping(ours.source.panels, theirs.source.panels, trace.panel_sizes, panels)
            levels[level_id] = LevelPair(ours, theirs, mapping)
    return Comparison(trace, key, panels, levels, excluded)


def _pair_panels(
    trace: PreparedDocument, key: PreparedDocument, excluded: Set[LevelId]
) -> dict[str, PanelPair]:
    on_excluded: set[str] = set()
    on_compared: set[str] = set()
    for document in (trace, key):
        for level_id, level in document.levels.items():
            (on_excluded if level_id in excluded else on_compared).update(
                placed.panel for placed in level.panels
            )
    pairs = {}
    for panel_id in key.panel_sizes:
        if panel_id in trace.panel_sizes:
            ours, theirs = trace.panel(panel_id), key.panel(panel_id)
            read = panel_id in on_compared or panel_id not in on_excluded
            pairs[panel_id] = PanelPair(ours, theirs, align(ours.grid.floor, theirs.grid.floor), read)
    return pairs

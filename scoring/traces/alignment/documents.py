"""Pairs the panels and levels of two documents, and decides which of them are scored."""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoring.traces.alignment.levels import LevelMapping, MappedCell, PreparedLevel
from scoring.traces.alignment.panels import PanelPair, PreparedPanel, best_offset, prepared_size
from scoring.traces.coordinates import Cell
from scoring.traces.document import GeometryTruth, LevelId
from scoring.traces.grids import Numbers


class PreparedDocument:
    def __init__(self, source: GeometryTruth) -> None:
        self.source = source
        self.levels = source.levels()
        self.traced = {
            level_id: PreparedLevel(level, level.edges)
            for level_id, level in self.levels.items()
            if level.edges
        }
        self.panel_sizes = {panel.id: prepared_size(panel) for panel in source.panels}
        self._printed = {panel.id: panel for panel in source.panels}
        self._prepared: dict[str, PreparedPanel] = {}

    def panel(self, panel_id: str) -> PreparedPanel:
        """Converts the panel on first use, so that a panel with no partner costs nothing."""
        if panel_id not in self._prepared:
            self._prepared[panel_id] = PreparedPanel.of(self._printed[panel_id])
        return self._prepared[panel_id]


Place = tuple[LevelId, Cell]


@dataclass(frozen=True, eq=False)
class LevelPair:
    """One level of the trace and the key. A document that lacks the level has None."""

    trace: PreparedLevel | None
    key: PreparedLevel | None
    mapping: LevelMapping | None
    """None unless both have the level."""

    @cached_property
    def covered(self) -> Numbers:
        """Each of the trace's `area_cells`, mapped to the key's level and encoded by `PreparedLevel.codes`.

        It is negative if the cell is unmappable, or if the key has no such area or cell.
        """
        codes = np.full(len(self.trace.area_cells) if self.trace else 0, -1, np.int64)
        if self.trace and self.key and self.mapping:
            areas = self.key.number_areas(list(self.trace.area_numbers))[self.trace.owners]
            mapped = self.mapping.map_array(self.trace.area_cells)
            codes[mapped.mappable] = self.key.codes(areas[mapped.mappable], mapped.cells)
        return codes


@dataclass(frozen=True, eq=False)
class Alignment:
    trace: PreparedDocument
    key: PreparedDocument
    panels: dict[str, PanelPair]
    """The panels that both documents have, by id, in the key's order."""
    levels: dict[LevelId, LevelPair]
    """The levels that are compared: the key's in its order, then those that only the trace has."""
    excluded: frozenset[LevelId]
    """The levels that either document calls a fallback."""

    @property
    def scored_panels(self) -> list[PanelPair]:
        return [pair for pair in self.panels.values() if pair.scored]

    def map_to_key(self, places: Iterable[Place]) -> dict[Place, MappedCell]:
        """Maps cells of the trace's levels to the key's. Cells that cannot be mapped are left out."""
        by_level: defaultdict[LevelId, list[Cell]] = defaultdict(list)
        for level_id, cell in places:
            by_level[level_id].append(cell)
        return {
            (level_id, cell): mapped_cell
            for level_id, cells in by_level.items()
            if (pair := self.levels.get(level_id)) and pair.mapping
            for cell, mapped_cell in zip(cells, pair.mapping.map_cells(cells), strict=True)
            if mapped_cell
        }


def align_documents(trace: PreparedDocument, key: PreparedDocument) -> Alignment:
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
            in_trace, in_key = trace.traced.get(level_id), key.traced.get(level_id)
            mapping = None
            if in_trace and in_key:
                mapping = LevelMapping(
                    in_trace.source.panels, in_key.source.panels, trace.panel_sizes, panels
                )
            levels[level_id] = LevelPair(in_trace, in_key, mapping)
    return Alignment(trace, key, panels, levels, excluded)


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
            in_trace, in_key = trace.panel(panel_id), key.panel(panel_id)
            scored = panel_id in on_compared or panel_id not in on_excluded
            pairs[panel_id] = PanelPair(
                in_trace, in_key, best_offset(in_trace.grid.floor, in_key.grid.floor), scored
            )
    return pairs

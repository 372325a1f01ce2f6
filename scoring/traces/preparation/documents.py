"""One document, ready to be compared with any number of others."""

from scoring.traces.document import GeometryTruth
from scoring.traces.preparation.levels import PreparedLevel
from scoring.traces.preparation.panels import PreparedPanel, prepared_size


class PreparedDocument:
    def __init__(self, source: GeometryTruth) -> None:
        self.source = source
        self.levels = source.levels()
        self.traced = {
            level_id: PreparedLevel.of(level, level.edges)
            for level_id, level in self.levels.items()
            if level.edges
        }
        self.panel_sizes = {panel.id: prepared_size(panel) for panel in source.panels}
        self._printed = {panel.id: panel for panel in source.panels}
        self._prepared: dict[str, PreparedPanel] = {}

    def panel(self, panel_id: str) -> PreparedPanel:
        """Converted on first use, since a panel with no partner is never looked at."""
        if panel_id not in self._prepared:
            self._prepared[panel_id] = PreparedPanel.of(self._printed[panel_id])
        return self._prepared[panel_id]

"""`repairs`: whether the edges that a tracer changed after its first reading came out as the key has them."""

from collections import Counter

from scoring.traces.addresses import parse_edge
from scoring.traces.compass import Cell, Side, neighbour, turn_side
from scoring.traces.document import LevelId
from scoring.traces.families.base import Result
from scoring.traces.preparation import Comparison


class RepairsScore(Result, frozen=True):
    per_level: dict[str, int]
    """The number of repairs, by `dungeon/level`."""
    edges: int
    edges_matching: int

    @property
    def perfect(self) -> bool:
        return self.edges_matching == self.edges


def score_repairs(comparison: Comparison) -> RepairsScore:
    per_level: Counter[str] = Counter()
    changes = []
    for repair in comparison.trace.source.repairs:
        level_id = LevelId(repair.dungeon, repair.level)
        if level_id not in comparison.excluded:
            per_level[str(level_id)] += 1
            changes += [(level_id, _spellings(damaged.edge), damaged.after) for damaged in repair.edges]

    landings = comparison.land(
        (level_id, cell) for level_id, spellings, _ in changes for cell, _ in spellings
    )
    matching = 0
    for level_id, spellings, after in changes:
        for cell, side in spellings:
            if landing := landings.get((level_id, cell)):
                grid = comparison.key.traced[level_id].grid
                matching += grid.edge(landing.cell, landing.side(side)) == ord(after)
                break
    return RepairsScore(per_level=dict(per_level), edges=len(changes), edges_matching=matching)


def _spellings(edge: str) -> list[tuple[Cell, Side]]:
    """The edge as written, then from the cell across it, in case the first cell is unmappable."""
    cell, side = parse_edge(edge)
    return [(cell, side), (neighbour(cell, side), turn_side(side, 180))]

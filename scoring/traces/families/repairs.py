"""`repairs`: whether the edges that a tracer changed after its first reading came out as the key has them."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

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


class RepairedEdge(NamedTuple):
    level: LevelId
    place: tuple[Cell, Side] | None
    """On the key's level, or None if it is unmappable."""
    matches: bool


def score_repairs(comparison: Comparison) -> RepairsScore:
    levels = (LevelId(repair.dungeon, repair.level) for repair in comparison.trace.source.repairs)
    per_level = Counter(str(level_id) for level_id in levels if level_id not in comparison.excluded)
    matches = [edge.matches for edge in repaired_edges(comparison)]
    return RepairsScore(per_level=dict(per_level), edges=len(matches), edges_matching=sum(matches))


def repaired_edges(comparison: Comparison) -> Iterator[RepairedEdge]:
    changes = [
        (level_id, _spellings(damaged.edge), damaged.after)
        for repair in comparison.trace.source.repairs
        if (level_id := LevelId(repair.dungeon, repair.level)) not in comparison.excluded
        for damaged in repair.edges
    ]
    landings = comparison.land(
        (level_id, cell) for level_id, spellings, _ in changes for cell, _ in spellings
    )
    for level_id, spellings, after in changes:
        for cell, side in spellings:
            if landing := landings.get((level_id, cell)):
                place = landing.cell, landing.side(side)
                letter = comparison.key.traced[level_id].grid.edge(*place)
                yield RepairedEdge(level_id, place, letter == ord(after))
                break
        else:
            yield RepairedEdge(level_id, None, False)


def _spellings(edge: str) -> list[tuple[Cell, Side]]:
    """The edge as written, then from the cell across it, in case the first cell is unmappable."""
    cell, side = parse_edge(edge)
    return [(cell, side), (neighbour(cell, side), turn_side(side, 180))]

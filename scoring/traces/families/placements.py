"""`entrance`, `transitions` and `passages`: whether each starts and ends in the right place."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from scoring.traces.addresses import cell_address, parse_cell
from scoring.traces.compass import Cell, Side
from scoring.traces.document import LevelId, Passage, Transition, destination
from scoring.traces.families.base import Result
from scoring.traces.preparation import Comparison, Landing, PreparedDocument

PLACEMENTS = ("entrance", "transitions", "passages")


class PlacementScore(Result, frozen=True):
    total: int
    right: int
    extra: int
    """How many of the trace's items the key lacks. One that is misplaced is both extra and wrong."""
    wrong: tuple[str, ...]
    """The key's items that the trace lacks, as `dungeon/level/x,y`."""

    @property
    def perfect(self) -> bool:
        return self.right == self.total and not self.extra


class Item(NamedTuple):
    """Two items match when all of this is equal."""

    level: LevelId
    cell: Cell
    kind: str | None = None
    side: Side | None = None
    to_level: LevelId | None = None
    to_cell: Cell | None = None
    """None if the destination is an excluded level, where cells cannot be compared."""


class Matching(NamedTuple):
    """Each item is as its own document has it."""

    right: list[Item]
    missed: list[Item]
    extra: list[Item]


def score_placements(comparison: Comparison, family: str) -> PlacementScore:
    right, missed, extra = match_placements(comparison, family)
    wrong = tuple(f"{item.level}/{cell_address(item.cell)}" for item in missed)
    return PlacementScore(total=len(right) + len(missed), right=len(right), extra=len(extra), wrong=wrong)


def match_placements(comparison: Comparison, family: str) -> Matching:
    """Matching is by membership and not one to one, so a second copy of a right item is free."""
    in_key, written = (_items(comparison, each, family) for each in (comparison.key, comparison.trace))
    landings = comparison.land(
        [(item.level, item.cell) for item in written]
        + [(item.to_level, item.to_cell) for item in written if item.to_level and item.to_cell]
    )
    in_trace = [_mapped(item, landings) for item in written]
    wanted, offered = set(in_key), set(in_trace)
    return Matching(
        right=[item for item in in_key if item in offered],
        missed=[item for item in in_key if item not in offered],
        extra=[item for item, mapped in zip(written, in_trace, strict=True) if mapped not in wanted],
    )


def _items(comparison: Comparison, document: PreparedDocument, family: str) -> list[Item]:
    if family == "entrance":
        return list(_entrances(comparison, document))
    return list(_links(comparison, document, family))


def _entrances(comparison: Comparison, document: PreparedDocument) -> Iterator[Item]:
    cells = {
        LevelId(dungeon.id, dungeon.entrance.level): parse_cell(dungeon.entrance.cell)
        for dungeon in document.source.dungeons
        if dungeon.entrance
    }
    return (Item(level_id, cells[level_id]) for level_id in comparison.levels if level_id in cells)


def _links(comparison: Comparison, document: PreparedDocument, field: str) -> Iterator[Item]:
    for level_id in comparison.levels:
        for link in getattr(document.levels[level_id], field) if level_id in document.levels else ():
            to_level = destination(link, level_id.dungeon)
            yield Item(
                level_id,
                parse_cell(link.cell),
                kind=link.kind if isinstance(link, Transition) else None,
                side=link.side if isinstance(link, Passage) else None,
                to_level=to_level,
                to_cell=None if to_level in comparison.excluded else parse_cell(link.to_cell),
            )


def _mapped(item: Item, landings: Mapping[tuple[LevelId, Cell], Landing]) -> Item | None:
    """In the key's cells, or None if either end is unmappable."""
    if not (here := landings.get((item.level, item.cell))):
        return None
    if item.to_level and item.to_cell:
        if not (there := landings.get((item.to_level, item.to_cell))):
            return None
        item = item._replace(to_cell=there.cell)
    return item._replace(cell=here.cell, side=item.side and here.side(item.side))

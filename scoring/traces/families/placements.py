"""`entrance`, `transitions` and `passages`: whether each starts and ends in the right place."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from scoring.traces.addresses import cell_address, parse_cell
from scoring.traces.compass import Cell, Side
from scoring.traces.document import LevelId, Passage, Transition, destination
from scoring.traces.families.base import Result
from scoring.traces.preparation import Comparison, Landing, PreparedDocument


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


class _Item(NamedTuple):
    """Two items match when all of this is equal."""

    level: LevelId
    cell: Cell
    kind: str | None = None
    side: Side | None = None
    to_level: LevelId | None = None
    to_cell: Cell | None = None
    """None if the destination is an excluded level, where cells cannot be compared."""


def score_entrance(comparison: Comparison) -> PlacementScore:
    def items(document: PreparedDocument) -> Iterator[_Item]:
        cells = {
            LevelId(dungeon.id, dungeon.entrance.level): parse_cell(dungeon.entrance.cell)
            for dungeon in document.source.dungeons
            if dungeon.entrance
        }
        return (_Item(level_id, cells[level_id]) for level_id in comparison.levels if level_id in cells)

    return _score(comparison, items)


def score_transitions(comparison: Comparison) -> PlacementScore:
    return _score(comparison, lambda document: _links(comparison, document, "transitions"))


def score_passages(comparison: Comparison) -> PlacementScore:
    return _score(comparison, lambda document: _links(comparison, document, "passages"))


def _links(comparison: Comparison, document: PreparedDocument, field: str) -> Iterator[_Item]:
    for level_id in comparison.levels:
        for link in getattr(document.levels[level_id], field) if level_id in document.levels else ():
            to_level = destination(link, level_id.dungeon)
            yield _Item(
                level_id,
                parse_cell(link.cell),
                kind=link.kind if isinstance(link, Transition) else None,
                side=link.side if isinstance(link, Passage) else None,
                to_level=to_level,
                to_cell=None if to_level in comparison.excluded else parse_cell(link.to_cell),
            )


def _score(comparison: Comparison, items: Callable[[PreparedDocument], Iterator[_Item]]) -> PlacementScore:
    """Matching is by membership and not one to one, so a second copy of a right item is free."""
    in_key, written = list(items(comparison.key)), list(items(comparison.trace))
    landings = comparison.land(
        [(item.level, item.cell) for item in written]
        + [(item.to_level, item.to_cell) for item in written if item.to_level and item.to_cell]
    )
    in_trace = [_mapped(item, landings) for item in written]
    wanted, offered = set(in_key), set(in_trace)
    wrong = tuple(f"{item.level}/{cell_address(item.cell)}" for item in in_key if item not in offered)
    extra = sum(item not in wanted for item in in_trace)
    return PlacementScore(total=len(in_key), right=len(in_key) - len(wrong), extra=extra, wrong=wrong)


def _mapped(item: _Item, landings: Mapping[tuple[LevelId, Cell], Landing]) -> _Item | None:
    """In the key's cells, or None if either end is unmappable."""
    if not (here := landings.get((item.level, item.cell))):
        return None
    if item.to_level and item.to_cell:
        if not (there := landings.get((item.to_level, item.to_cell))):
            return None
        item = item._replace(to_cell=there.cell)
    return item._replace(cell=here.cell, side=item.side and here.side(item.side))

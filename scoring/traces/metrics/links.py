"""The families `entrance`, `transitions` and `passages`, and the `reachability` that they give."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

import numpy as np

from scoring.traces.alignment import Alignment, MappedCell, PreparedDocument
from scoring.traces.coordinates import Cell, Direction, cell_address, parse_cell
from scoring.traces.document import Dungeon, LevelId, Passage, Transition, destination
from scoring.traces.grids import FLOOR, WALKABLE, floor_groups
from scoring.traces.metrics import Share

PLACEMENTS = ("entrance", "transitions", "passages")


class PlacementScore(Share, frozen=True):
    extra: int
    """How many of the trace's items the key lacks. One that is misplaced is both extra and wrong."""
    wrong: tuple[str, ...]
    """The key's items that the trace lacks, as `dungeon/level/x,y`."""

    @property
    def perfect(self) -> bool:
        return self.right == self.total and not self.extra


class Link(NamedTuple):
    """An entrance, transition or passage. Two links match if all their fields are equal."""

    level: LevelId
    cell: Cell
    kind: str | None = None
    side: Direction | None = None
    to_level: LevelId | None = None
    to_cell: Cell | None = None
    """None if the destination is an excluded level, where cells cannot be compared."""


class LinkMatches(NamedTuple):
    """Right and missed links are in the key's coordinates, and extra ones in the trace's."""

    right: list[Link]
    missed: list[Link]
    extra: list[Link]


def score_placements(alignment: Alignment, family: str) -> PlacementScore:
    right, missed, extra = match_placements(alignment, family)
    wrong = tuple(f"{link.level}/{cell_address(link.cell)}" for link in missed)
    return PlacementScore(total=len(right) + len(missed), right=len(right), extra=len(extra), wrong=wrong)


def match_placements(alignment: Alignment, family: str) -> LinkMatches:
    """Links are compared as sets, so a second copy of a right link is not extra."""
    in_key, written = (list(_links(alignment, each, family)) for each in (alignment.key, alignment.trace))
    mapped_cells = alignment.map_to_key(
        [(link.level, link.cell) for link in written]
        + [(link.to_level, link.to_cell) for link in written if link.to_level and link.to_cell]
    )
    in_trace = [_mapped(link, mapped_cells) for link in written]
    wanted, offered = set(in_key), set(in_trace)
    return LinkMatches(
        right=[link for link in in_key if link in offered],
        missed=[link for link in in_key if link not in offered],
        extra=[link for link, mapped in zip(written, in_trace, strict=True) if mapped not in wanted],
    )


def _links(alignment: Alignment, document: PreparedDocument, family: str) -> Iterator[Link]:
    """The document's links of one family, on the levels that are compared."""
    entrances = {dungeon.id: dungeon.entrance for dungeon in document.source.dungeons}
    for level_id in (each for each in alignment.levels if each in document.levels):
        if family == "entrance":
            if (entrance := entrances[level_id.dungeon]) and entrance.level == level_id.number:
                yield Link(level_id, parse_cell(entrance.cell))
            continue
        for link in getattr(document.levels[level_id], family):
            to_level = destination(link, level_id.dungeon)
            yield Link(
                level_id,
                parse_cell(link.cell),
                kind=link.kind if isinstance(link, Transition) else None,
                side=link.side if isinstance(link, Passage) else None,
                to_level=to_level,
                to_cell=None if to_level in alignment.excluded else parse_cell(link.to_cell),
            )


def _mapped(link: Link, mapped_cells: Mapping[tuple[LevelId, Cell], MappedCell]) -> Link | None:
    """Returns the link in the key's coordinates, or None if either end cannot be mapped."""
    if not (here := mapped_cells.get((link.level, link.cell))):
        return None
    if link.to_level and link.to_cell:
        if not (there := mapped_cells.get((link.to_level, link.to_cell))):
            return None
        link = link._replace(to_cell=there.cell)
    return link._replace(cell=here.cell, side=link.side and here.side(link.side))


Zone = tuple[LevelId, int]
"""A level, and a group of its floor cells that can be walked between."""
Reached = set[tuple[LevelId, str]]
"""Areas, by level and name."""


class ReachabilityScore(Share, frozen=True):
    wrong: tuple[str, ...]
    """One for each dungeon, such as `crypt: missing 1/4, 2/3; extra 1/9`."""


def score_reachability(alignment: Alignment) -> ReachabilityScore:
    total, wrong = 0, []
    for dungeon, in_key, in_trace in reached_areas_by_dungeon(alignment):
        total += 1
        differences = [
            f"{word} {', '.join(f'{level.number}/{name}' for level, name in sorted(areas))}"
            for word, areas in (("missing", in_key - in_trace), ("extra", in_trace - in_key))
            if areas
        ]
        if differences:
            wrong.append(f"{dungeon}: {'; '.join(differences)}")
    return ReachabilityScore(total=total, right=total - len(wrong), wrong=tuple(wrong))


def reached_areas_by_dungeon(alignment: Alignment) -> Iterator[tuple[str, Reached, Reached]]:
    """Yields each compared dungeon's id, with the areas reached in the key and in the trace."""
    key, trace, excluded = alignment.key, alignment.trace, alignment.excluded
    traced = {dungeon.id: dungeon for dungeon in trace.source.dungeons}
    for dungeon in key.source.dungeons:
        if any(LevelId(dungeon.id, level.number) not in excluded for level in dungeon.levels):
            in_trace = _walk(traced[dungeon.id], trace, excluded) if dungeon.id in traced else set()
            yield dungeon.id, _walk(dungeon, key, excluded), in_trace


def reached_areas(document: PreparedDocument, excluded: Set[LevelId]) -> Reached:
    return {area for dungeon in document.source.dungeons for area in _walk(dungeon, document, excluded)}


def _walk(dungeon: Dungeon, document: PreparedDocument, excluded: Set[LevelId]) -> Reached:
    """The areas that can be walked to from the dungeon's entrance, avoiding the excluded levels."""
    if dungeon.entrance is None:
        return set()
    ids = (LevelId(dungeon.id, level.number) for level in dungeon.levels)
    levels = {level_id: document.traced[level_id] for level_id in ids if level_id not in excluded}
    groups = {level_id: floor_groups(level.grid, WALKABLE) for level_id, level in levels.items()}

    def zone(level_id: LevelId, address: str) -> Zone | None:
        """None for rock, water and levels that are not compared."""
        x, y = parse_cell(address)
        if level_id not in levels or levels[level_id].grid.cell((x, y)) != FLOOR:
            return None
        return level_id, int(groups[level_id][y, x])

    exits: defaultdict[Zone, list[Zone]] = defaultdict(list)
    for level_id, level in levels.items():
        links: tuple[Transition | Passage, ...] = (*level.source.transitions, *level.source.passages)
        for link in links:
            here, there = zone(level_id, link.cell), zone(destination(link, dungeon.id), link.to_cell)
            if here and there:
                exits[here].append(there)

    start = zone(LevelId(dungeon.id, dungeon.entrance.level), dungeon.entrance.cell)
    pending = [start] if start else []
    entered: defaultdict[LevelId, set[int]] = defaultdict(set)
    while pending:
        level_id, group = pending.pop()
        entered[level_id].add(group)
        pending += exits.pop((level_id, group), ())

    reached: Reached = set()
    for level_id, some in entered.items():
        x, y = levels[level_id].area_cells.T
        cells = levels[level_id].count_by_area(np.isin(groups[level_id][y, x], list(some)))
        reached.update((level_id, name) for name, number in cells.items() if number)
    return reached

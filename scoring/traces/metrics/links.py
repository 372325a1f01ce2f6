"""The families `entrance`, `transitions` and `passages`, and the `reachability` that they give."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

import numpy as np

from scoring.traces.alignment import Alignment, MappedCell, PreparedDocument, PreparedLevel
from scoring.traces.coordinates import Cell, Direction, cell_address, parse_cell
from scoring.traces.document import Dungeon, LevelId, Passage, Transition, destination
from scoring.traces.grids import FLOOR, WALKABLE, floor_groups
from scoring.traces.metrics import Metric

PLACEMENTS = ("entrance", "transitions", "passages")


class PlacementScore(Metric, frozen=True):
    total: int
    right: int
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
    in_key, written = (_links_of_family(alignment, each, family) for each in (alignment.key, alignment.trace))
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


def _links_of_family(alignment: Alignment, document: PreparedDocument, family: str) -> list[Link]:
    if family == "entrance":
        return list(_entrances(alignment, document))
    return list(_level_links(alignment, document, family))


def _entrances(alignment: Alignment, document: PreparedDocument) -> Iterator[Link]:
    cells = {
        LevelId(dungeon.id, dungeon.entrance.level): parse_cell(dungeon.entrance.cell)
        for dungeon in document.source.dungeons
        if dungeon.entrance
    }
    return (Link(level_id, cells[level_id]) for level_id in alignment.levels if level_id in cells)


def _level_links(alignment: Alignment, document: PreparedDocument, field: str) -> Iterator[Link]:
    for level_id in alignment.levels:
        for link in getattr(document.levels[level_id], field) if level_id in document.levels else ():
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
Reached = set[tuple[int, str]]
"""Areas, by level number and name."""


class ReachabilityScore(Metric, frozen=True):
    total: int
    right: int
    wrong: tuple[str, ...]
    """One for each dungeon, such as `crypt: missing 1/4, 2/3; extra 1/9`."""

    @property
    def perfect(self) -> bool:
        return self.right == self.total


def score_reachability(alignment: Alignment) -> ReachabilityScore:
    total, wrong = 0, []
    for dungeon, in_key, in_trace in reached_areas_by_dungeon(alignment):
        total += 1
        differences = [
            f"{word} {', '.join(f'{number}/{name}' for number, name in sorted(areas))}"
            for word, areas in (("missing", in_key - in_trace), ("extra", in_trace - in_key))
            if areas
        ]
        if differences:
            wrong.append(f"{dungeon}: {'; '.join(differences)}")
    return ReachabilityScore(total=total, right=total - len(wrong), wrong=tuple(wrong))


def reached_areas_by_dungeon(alignment: Alignment) -> Iterator[tuple[str, Reached, Reached]]:
    """Yields each compared dungeon's id, with the areas reached in the key and in the trace."""
    traced = {dungeon.id: dungeon for dungeon in alignment.trace.source.dungeons}
    for dungeon in alignment.key.source.dungeons:
        if _walkable_levels(dungeon, alignment.key, alignment.excluded):
            yield (
                dungeon.id,
                _reached_in_dungeon(dungeon, alignment.key, alignment.excluded),
                _reached_in_dungeon(traced.get(dungeon.id), alignment.trace, alignment.excluded),
            )


def reached_areas(document: PreparedDocument, excluded: Set[LevelId]) -> set[tuple[LevelId, str]]:
    """The areas that can be walked to from their dungeon's entrance, avoiding the excluded levels."""
    return {
        (LevelId(dungeon.id, number), name)
        for dungeon in document.source.dungeons
        for number, name in _reached_in_dungeon(dungeon, document, excluded)
    }


def _walkable_levels(
    dungeon: Dungeon, document: PreparedDocument, excluded: Set[LevelId]
) -> dict[LevelId, PreparedLevel]:
    ids = (LevelId(dungeon.id, level.number) for level in dungeon.levels)
    return {level_id: document.traced[level_id] for level_id in ids if level_id not in excluded}


def _reached_in_dungeon(
    dungeon: Dungeon | None, document: PreparedDocument, excluded: Set[LevelId]
) -> Reached:
    if dungeon is None or dungeon.entrance is None:
        return set()
    walk = _Walk(_walkable_levels(dungeon, document, excluded))
    start = walk.zone(LevelId(dungeon.id, dungeon.entrance.level), dungeon.entrance.cell)
    return walk.areas_from(start) if start else set()


class _Walk:
    def __init__(self, levels: Mapping[LevelId, PreparedLevel]) -> None:
        self._levels = levels
        self._groups = {level_id: floor_groups(level.grid, WALKABLE) for level_id, level in levels.items()}

    def zone(self, level_id: LevelId, address: str) -> Zone | None:
        """Returns None for rock, water and levels that are not compared."""
        x, y = parse_cell(address)
        if level_id not in self._levels or self._levels[level_id].grid.cell((x, y)) != FLOOR:
            return None
        return level_id, int(self._groups[level_id][y, x])

    def areas_from(self, start: Zone) -> Reached:
        found: Reached = set()
        for level_id, groups in self._groups_from(start).items():
            level = self._levels[level_id]
            x, y = level.area_cells.T
            reached = level.count_by_area(np.isin(self._groups[level_id][y, x], list(groups)))
            found.update((level_id.number, name) for name, cells in reached.items() if cells)
        return found

    def _groups_from(self, start: Zone) -> dict[LevelId, set[int]]:
        exits = self._exits()
        reached: defaultdict[LevelId, set[int]] = defaultdict(set)
        pending = [start]
        while pending:
            level_id, group = zone = pending.pop()
            reached[level_id].add(group)
            pending += exits.pop(zone, ())
        return reached

    def _exits(self) -> dict[Zone, list[Zone]]:
        exits: defaultdict[Zone, list[Zone]] = defaultdict(list)
        for level_id, level in self._levels.items():
            links: tuple[Transition | Passage, ...] = (*level.source.transitions, *level.source.passages)
            for link in links:
                here = self.zone(level_id, link.cell)
                there = self.zone(destination(link, level_id.dungeon), link.to_cell)
                if here and there:
                    exits[here].append(there)
        return exits

"""`reachability`: whether the same rooms can be walked to from the entrance, in each document alone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set

import numpy as np

from scoring.traces.addresses import parse_cell
from scoring.traces.connectivity import floor_groups
from scoring.traces.document import Dungeon, LevelId, Passage, Transition, destination
from scoring.traces.families.base import Result
from scoring.traces.grids import FLOOR, WALKABLE
from scoring.traces.preparation import Comparison, PreparedDocument, PreparedLevel

Zone = tuple[LevelId, int]
"""A level, and a group of its floor cells that can be walked between."""
Reached = set[tuple[int, str]]
"""Areas, by level number and name."""


class ReachabilityScore(Result, frozen=True):
    total: int
    right: int
    wrong: tuple[str, ...]
    """One for each dungeon, such as `crypt: missing 1/4, 2/3; extra 1/9`."""

    @property
    def perfect(self) -> bool:
        return self.right == self.total


def score_reachability(comparison: Comparison) -> ReachabilityScore:
    total, wrong = 0, []
    for dungeon, in_key, in_trace in walks(comparison):
        total += 1
        differences = [
            f"{word} {', '.join(f'{number}/{name}' for number, name in sorted(areas))}"
            for word, areas in (("missing", in_key - in_trace), ("extra", in_trace - in_key))
            if areas
        ]
        if differences:
            wrong.append(f"{dungeon}: {'; '.join(differences)}")
    return ReachabilityScore(total=total, right=total - len(wrong), wrong=tuple(wrong))


def walks(comparison: Comparison) -> Iterator[tuple[str, Reached, Reached]]:
    """The id of each dungeon that counts, with what is reached in the key and in the trace."""
    traced = {dungeon.id: dungeon for dungeon in comparison.trace.source.dungeons}
    for dungeon in comparison.key.source.dungeons:
        if _walkable_levels(dungeon, comparison.key, comparison.excluded):
            yield (
                dungeon.id,
                _reached_areas(dungeon, comparison.key, comparison.excluded),
                _reached_areas(traced.get(dungeon.id), comparison.trace, comparison.excluded),
            )


def _walkable_levels(
    dungeon: Dungeon, document: PreparedDocument, excluded: Set[LevelId]
) -> dict[LevelId, PreparedLevel]:
    ids = (LevelId(dungeon.id, level.number) for level in dungeon.levels)
    return {level_id: document.traced[level_id] for level_id in ids if level_id not in excluded}


def _reached_areas(dungeon: Dungeon | None, document: PreparedDocument, excluded: Set[LevelId]) -> Reached:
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
        """None where the walk cannot go: water stops it, as rock does."""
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

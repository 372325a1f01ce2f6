"""The families that check what a trace states about the map: `halves`, `verdicts` and `repairs`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from scoring.traces.alignment import Alignment
from scoring.traces.coordinates import Cell, Direction, neighbour, parse_edge, turn_side
from scoring.traces.document import GeometryTruth, LevelId
from scoring.traces.metrics import Metric, Share


class HalvesScore(Share, frozen=True):
    pass


def score_halves(trace: GeometryTruth, key: GeometryTruth) -> HalvesScore:
    total = len(key.half_pairs)
    return HalvesScore(total=total, right=total - len(wrong_halves(trace, key)))


def wrong_halves(trace: GeometryTruth, key: GeometryTruth) -> list[tuple[str, str]]:
    """The regions of each of the key's half pairs that is missing or different in the trace."""
    last_said = {pair.regions: pair for pair in trace.half_pairs}
    return [pair.regions for pair in key.half_pairs if last_said.get(pair.regions) != pair]


Id = TypeVar("Id", str, LevelId)
Facts = dict[str, "Fact"]


class Fact(NamedTuple):
    value: str | int | None
    printed: bool | None = None
    """Whether the page states it. None for facts that are never printed."""


class VerdictsScore(Metric, frozen=True):
    regions: int
    regions_right: int
    levels: int
    levels_right: int
    wrong: tuple[str, ...]
    """Such as `region r2: verdict, style` and `level crypt/2: missing`."""

    @property
    def perfect(self) -> bool:
        return self.regions_right == self.regions and self.levels_right == self.levels


class WrongVerdict(NamedTuple):
    noun: str
    """Either "region" or "level"."""
    name: str
    key: Facts
    trace: Facts | None
    """None if the trace lacks the region or level."""

    @property
    def differing(self) -> list[str]:
        return [fact for fact, value in self.key.items() if self.trace and self.trace[fact] != value]


def score_verdicts(trace: GeometryTruth, key: GeometryTruth) -> VerdictsScore:
    wrong = wrong_verdicts(trace, key)
    regions, levels, misses = len(key.regions), len(key.levels()), Counter(each.noun for each in wrong)
    return VerdictsScore(
        regions=regions,
        regions_right=regions - misses["region"],
        levels=levels,
        levels_right=levels - misses["level"],
        wrong=tuple(f"{each.noun} {each.name}: {', '.join(each.differing) or 'missing'}" for each in wrong),
    )


def wrong_verdicts(trace: GeometryTruth, key: GeometryTruth) -> list[WrongVerdict]:
    return [
        *_differences("region", _region_facts(trace), _region_facts(key)),
        *_differences("level", _level_facts(trace), _level_facts(key)),
    ]


def _region_facts(document: GeometryTruth) -> dict[str, Facts]:
    return {
        region.id: {
            "verdict": Fact(region.verdict),
            "style": Fact(region.style),
            "scale": Fact(region.scale.feet, region.scale.printed),
            "compass": Fact(region.compass.north, region.compass.printed),
            "legend": Fact(region.legend.from_page, region.legend.printed),
        }
        for region in document.regions
    }


def _level_facts(document: GeometryTruth) -> dict[LevelId, Facts]:
    return {level_id: {"verdict": Fact(level.verdict)} for level_id, level in document.levels().items()}


def _differences(noun: str, trace: Mapping[Id, Facts], key: Mapping[Id, Facts]) -> Iterator[WrongVerdict]:
    for name, facts in key.items():
        if facts != trace.get(name):
            yield WrongVerdict(noun, str(name), facts, trace.get(name))


class RepairsScore(Metric, frozen=True):
    per_level: dict[str, int]
    """The number of repairs, by `dungeon/level`."""
    edges: int
    edges_matching: int

    @property
    def perfect(self) -> bool:
        return self.edges_matching == self.edges


class RepairedEdge(NamedTuple):
    level: LevelId
    place: tuple[Cell, Direction] | None
    """On the key's level, or None if it is unmappable."""
    matches: bool


def score_repairs(alignment: Alignment) -> RepairsScore:
    levels = (LevelId(repair.dungeon, repair.level) for repair in alignment.trace.source.repairs)
    per_level = Counter(str(level_id) for level_id in levels if level_id not in alignment.excluded)
    matches = [edge.matches for edge in repaired_edges(alignment)]
    return RepairsScore(per_level=dict(per_level), edges=len(matches), edges_matching=sum(matches))


def repaired_edges(alignment: Alignment) -> Iterator[RepairedEdge]:
    changes = [
        (level_id, _both_addresses(damaged.edge), damaged.after)
        for repair in alignment.trace.source.repairs
        if (level_id := LevelId(repair.dungeon, repair.level)) not in alignment.excluded
        for damaged in repair.edges
    ]
    mapped_cells = alignment.map_to_key(
        (level_id, cell) for level_id, addresses, _ in changes for cell, _ in addresses
    )
    for level_id, addresses, after in changes:
        for cell, side in addresses:
            if mapped_cell := mapped_cells.get((level_id, cell)):
                place = mapped_cell.cell, mapped_cell.side(side)
                letter = alignment.key.traced[level_id].grid.edge(*place)
                yield RepairedEdge(level_id, place, letter == ord(after))
                break
        else:
            yield RepairedEdge(level_id, None, False)


def _both_addresses(edge: str) -> list[tuple[Cell, Direction]]:
    """The edge as written, then from the cell across it, in case the first cell is unmappable."""
    cell, side = parse_edge(edge)
    return [(cell, side), (neighbour(cell, side), turn_side(side, 180))]

"""`verdicts`: whether each drawing was recognised for what it is, and each level traced or given up."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from scoring.traces.document import GeometryTruth, LevelId
from scoring.traces.families.base import Result

Id = TypeVar("Id", str, LevelId)
Facts = dict[str, object]


class VerdictsScore(Result, frozen=True):
    regions: int
    regions_right: int
    levels: int
    levels_right: int
    wrong: tuple[str, ...]
    """Such as `region r2: verdict, style` and `level crypt/2: missing`."""

    @property
    def perfect(self) -> bool:
        return self.regions_right == self.regions and self.levels_right == self.levels


def score_verdicts(trace: GeometryTruth, key: GeometryTruth) -> VerdictsScore:
    regions, levels = _region_facts(key), _level_facts(key)
    wrong_regions = tuple(_differences("region", _region_facts(trace), regions))
    wrong_levels = tuple(_differences("level", _level_facts(trace), levels))
    return VerdictsScore(
        regions=len(regions),
        regions_right=len(regions) - len(wrong_regions),
        levels=len(levels),
        levels_right=len(levels) - len(wrong_levels),
        wrong=wrong_regions + wrong_levels,
    )


def _region_facts(document: GeometryTruth) -> dict[str, Facts]:
    return {
        region.id: {
            "verdict": region.verdict,
            "style": region.style,
            "scale": (region.scale.feet, region.scale.printed),
            "compass": (region.compass.north, region.compass.printed),
            "legend": (region.legend.from_page, region.legend.printed),
        }
        for region in document.regions
    }


def _level_facts(document: GeometryTruth) -> dict[LevelId, Facts]:
    return {level_id: {"verdict": level.verdict} for level_id, level in document.levels().items()}


def _differences(noun: str, trace: Mapping[Id, Facts], key: Mapping[Id, Facts]) -> Iterator[str]:
    for name, facts in key.items():
        if name not in trace:
            yield f"{noun} {name}: missing"
        elif differing := [fact for fact, value in facts.items() if trace[name][fact] != value]:
            yield f"{noun} {name}: {', '.join(differing)}"

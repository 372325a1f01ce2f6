"""Scores as counters that add up over maps. They are public, so none gives a position.

A counter's name is its set, family and figure, as in `after.doors.secret.matched`. Zeros are left out, and so
are the families that a `_whole` set shares with the full set.
"""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from scoring.core.cases import Tally
from scoring.traces.metrics.areas import overlap_sum
from scoring.traces.metrics.links import PLACEMENTS
from scoring.traces.metrics.scores import FAMILIES, ScoreSet

AFTER, BEFORE, WHOLE = "after", "before", "_whole"
SETS = (AFTER, AFTER + WHOLE, BEFORE, BEFORE + WHOLE)
MASKED = ("floor", "doors", "edges")

_DOOR_KINDS = ("door", "locked", "secret")
_EDGE_FIGURES = ("total", "right", "walls_read_as_open", "open_read_as_blocked")
_FIGURES = {
    "floor": ("key_cells", "trace_cells", "both"),
    "areas": ("areas", "overlap_sum", "exact", "extra"),
    "keys": ("total", "right"),
    "joins": ("key_joins", "matched", "missing", "extra"),
    "doors": tuple(f"{kind}.{name}" for kind in _DOOR_KINDS for name in ("key", "trace", "matched")),
    "edges": tuple(f"{part}.{name}" for part in ("all", "straight", "cave") for name in _EDGE_FIGURES),
    "reachability": ("total", "right"),
    **dict.fromkeys(PLACEMENTS, ("total", "right", "extra")),
    "halves": ("total", "right"),
    "verdicts": ("regions", "regions_right", "levels", "levels_right"),
    "repairs": ("records", "edges", "edges_matching"),
}
_LEAST = "least"
"""The key's total against itself, which a trace cannot shrink by leaving out a panel or level."""

Counters = Mapping[str, float]


class Parts(NamedTuple):
    """A family's items: those that are right, those that the key has, and those that only the trace has."""

    right: float
    key: float
    extra: float = 0

    @property
    def tally(self) -> Tally:
        return Tally(self.right, self.key + self.extra)


def parts_of(scores: ScoreSet, family: str) -> Parts:
    return _parts(family, _figures_of(scores, family))


def key_totals(own: ScoreSet, own_whole: ScoreSet) -> dict[str, list[float]]:
    """Each family's totals in the key, with and without partial cells. The atlas's digest covers them."""
    return {family: [parts_of(scores, family).key for scores in (own, own_whole)] for family in FAMILIES}


def counters_of(
    stage: str, sets: tuple[ScoreSet, ScoreSet] | None, least: Mapping[str, Any]
) -> dict[str, float]:
    """The counters for AFTER or BEFORE. The counter named `stage` counts the maps that have that stage."""
    counters: dict[str, float] = {stage: int(sets is not None)}
    for index, (view, families) in enumerate(((stage, FAMILIES), (stage + WHOLE, MASKED))):
        for family in families:
            found = _figures_of(sets[index], family) if sets else {}
            found[_LEAST] = least[family][index]
            counters |= {f"{view}.{family}.{name}": value for name, value in found.items()}
    return {name: value for name, value in counters.items() if value}


def figures(counters: Counters, view: str, family: str) -> dict[str, float]:
    return {name: counters.get(f"{_prefix(view, family)}.{name}", 0) for name in _FIGURES[family]}


def family_parts(counters: Counters, view: str, family: str) -> Parts:
    """All of the key's items count, whether they were compared or not."""
    right, _, extra = _parts(family, figures(counters, view, family))
    # A key has no repairs, so those of a trace cannot miss any.
    in_key = right if family == "repairs" else counters.get(f"{_prefix(view, family)}.{_LEAST}", 0)
    return Parts(right, in_key, extra)


def family_tallies(counters: Counters, view: str) -> dict[str, Tally]:
    return {family: family_parts(counters, view, family).tally for family in FAMILIES}


def uncompared(counters: Counters, view: str, family: str) -> float:
    """How many of the key's items are on panels or levels that were not compared."""
    compared = _parts(family, figures(counters, view, family)).key
    return counters.get(f"{_prefix(view, family)}.{_LEAST}", 0) - compared


def _prefix(view: str, family: str) -> str:
    return f"{view if family in MASKED else view.removesuffix(WHOLE)}.{family}"


def _figures_of(scores: ScoreSet, family: str) -> dict[str, float]:
    if family == "areas":
        areas = scores.areas
        exact = sum(area.overlap == 1 for area in areas.areas)
        values = [len(areas.areas), overlap_sum(areas), exact, len(areas.extra)]
    elif family == "repairs":
        values = [sum(scores.repairs.per_level.values()), scores.repairs.edges, scores.repairs.edges_matching]
    else:
        found = [attrgetter(f"{family}.{name}")(scores) for name in _FIGURES[family]]
        values = [len(value) if isinstance(value, tuple) else value for value in found]
    return dict(zip(_FIGURES[family], values, strict=True))


def _parts(family: str, found: Counters) -> Parts:
    """Of the key's items, only those that were compared count."""
    match family:
        case "floor":
            return Parts(found["both"], found["key_cells"], found["trace_cells"] - found["both"])
        case "areas":
            return Parts(found["overlap_sum"], found["areas"], found["extra"])
        case "joins":
            return Parts(found["matched"], found["key_joins"], found["extra"])
        case "doors":
            key, trace, matched = (
                sum(found[f"{kind}.{name}"] for kind in _DOOR_KINDS) for name in ("key", "trace", "matched")
            )
            return Parts(matched, key, trace - matched)
        case "edges":
            return Parts(found["all.right"], found["all.total"])
        case "verdicts":
            return Parts(found["regions_right"] + found["levels_right"], found["regions"] + found["levels"])
        case "repairs":
            return Parts(found["edges_matching"], 0, found["edges"] - found["edges_matching"])
        case _:
            return Parts(found["right"], found["total"], found.get("extra", 0))

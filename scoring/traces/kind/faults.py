"""Lists what a trace got wrong, family by family."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from scoring.traces import ScoreSet
from scoring.traces.addresses import cell_address, edge_address
from scoring.traces.compass import Cell
from scoring.traces.document import LevelId
from scoring.traces.families.halves import wrong_halves
from scoring.traces.families.joins import joins_on
from scoring.traces.families.matching import masked_cells
from scoring.traces.families.placements import PLACEMENTS, Item, match_placements
from scoring.traces.families.reachability import walks
from scoring.traces.families.repairs import repaired_edges
from scoring.traces.grids import NO_READING, PASSABLE, Mask, among, count, shifted, touching
from scoring.traces.preparation import Comparison, PanelPair

MOST_LISTED, _LONGEST_ITEM = 40, 120
UNNAMED = "?"
_DOORS = {"d": "Plain", "l": "Locked", "s": "Secret"}
_SUFFIXES = ("", ":west", ":north")


class Fault(NamedTuple):
    """All the mistakes of one sort."""

    family: str
    what: str
    number: int
    places: list[str]
    """The first few. They hold no name that the key does not have."""
    own_words: list[str] | None = None
    """The same places with the upload's names, where that is different."""


class _Name(NamedTuple):
    public: str
    own: str


def panel_faults(comparison: Comparison, whole: bool) -> list[Fault]:
    """Those of the families that partial cells bear on. Addresses are on the key's panels."""
    found: dict[tuple[str, str], Fault] = {}
    for panel_id, pair in comparison.panels.items():
        for family, what, suffix, mask, (dx, dy) in _differences(pair, whole) if pair.read else ():
            fault = found.get((family, what)) or Fault(family, what, 0, [])
            if (number := count(mask)) and (room := MOST_LISTED - len(fault.places)):
                cells = (divmod(int(at), mask.shape[1]) for at in np.flatnonzero(mask)[:room])
                fault.places.extend(_short(f"{panel_id}/{x + dx},{y + dy}{suffix}") for y, x in cells)
            found[family, what] = fault._replace(number=fault.number + number)
    return [fault for fault in found.values() if fault.number]


def _differences(pair: PanelPair, whole: bool) -> Iterator[tuple[str, str, str, Mask, Cell]]:
    """Each mask comes with the suffix of its addresses, and the offset from its grid to the key's."""
    key, trace, aligned = ((g.cells, *g.edges) for g in (pair.key.grid, pair.trace.grid, pair.aligned))
    masked = masked_cells(pair, whole)
    counted = [~mask for mask in (masked, *touching(masked))]
    back = -pair.offset[0], -pair.offset[1]

    def both_ways(family: str, noun: str, letter: str, at: int) -> Iterator[tuple[str, str, str, Mask, Cell]]:
        in_key = among(key[at], letter)
        missed = in_key & counted[at] & ~among(aligned[at], letter)
        yield family, f"{noun} missed", _SUFFIXES[at], missed, (0, 0)
        # On the trace's own grid, because what lies off the key's counts too.
        excused = shifted(in_key | ~counted[at], back, trace[at].shape, False)
        yield family, f"{noun} extra", _SUFFIXES[at], among(trace[at], letter) & ~excused, pair.offset

    yield from both_ways("floor", "Cells", ".", 0)
    for at in (1, 2):
        key_open, trace_open = among(key[at], PASSABLE), among(aligned[at], PASSABLE)
        wrong = (key[at] != NO_READING) & counted[at] & (key_open != trace_open)
        yield "edges", "Walls read as open", _SUFFIXES[at], wrong & trace_open, (0, 0)
        yield "edges", "Open edges read as blocked", _SUFFIXES[at], wrong & key_open, (0, 0)
        for letter, kind in _DOORS.items():
            yield from both_ways("doors", f"{kind} doors", letter, at)


def other_faults(comparison: Comparison, scores: ScoreSet) -> list[Fault]:
    """Addresses are on levels."""
    return [fault for fault in _Lister(comparison, scores).faults() if fault.number]


class _Lister:
    def __init__(self, comparison: Comparison, scores: ScoreSet) -> None:
        self.comparison, self.scores = comparison, scores

    def faults(self) -> Iterator[Fault]:
        imperfect = self.scores.imperfect_families()
        yield from self._panels()
        if "areas" in imperfect:
            yield from self._areas()
        yield _of_key("keys", "Not in the right room", self.scores.keys.wrong)
        if "joins" in imperfect:
            yield from self._joins()
        if "reachability" in imperfect:
            yield from self._reachability()
        for family in PLACEMENTS:
            if family in imperfect:
                _, missed, extra = match_placements(self.comparison, family)
                yield _listed(family, "Missed", len(missed), map(self._link, missed))
                yield _listed(family, "Extra, in the trace's own cells", len(extra), map(self._link, extra))
        yield from self._halves()
        yield _of_key("verdicts", "Differing", self.scores.verdicts.wrong)
        if "repairs" in imperfect:
            yield from self._repairs()

    def _panels(self) -> Iterator[Fault]:
        key, trace, pairs = self.comparison.key, self.comparison.trace, self.comparison.panels
        yield _of_key("panels", "Not in the trace", [name for name in key.panel_sizes if name not in pairs])
        unread = [name for name, pair in pairs.items() if not pair.read]
        yield _of_key("panels", "Only on levels that are called fallbacks", unread)
        if len(pairs) < len(key.panel_sizes):
            others = [name for name in trace.panel_sizes if name not in pairs]
            yield _listed("panels", "Not in the key", len(others), (_Name(UNNAMED, name) for name in others))

    def _areas(self) -> Iterator[Fault]:
        inexact = [
            f"{area.dungeon}/{area.level}/{area.key}: {area.both:,} of {area.key_cells:,} cells, "
            f"{area.trace_cells:,} drawn"
            for area in self.scores.areas.areas
            if area.overlap != 1
        ]
        yield _of_key("areas", "Inexact", inexact)
        extra = (
            self._on(level_id, name)
            for level_id, pair in self.comparison.levels.items()
            for name in (pair.trace.area_numbers if pair.trace else ())
            if not (pair.key and name in pair.key.area_numbers)
        )
        yield _listed("areas", "Extra", len(self.scores.areas.extra), extra)

    def _joins(self) -> Iterator[Fault]:
        yield _of_key("joins", "Missed", self.scores.joins.missing)
        extra = (
            self._on(level_id, *join)
            for level_id, pair in self.comparison.levels.items()
            for join in sorted(joins_on(pair.trace) - joins_on(pair.key))
        )
        if number := len(self.scores.joins.extra):
            yield _listed("joins", "Extra", number, extra)

    def _reachability(self) -> Iterator[Fault]:
        cut_off: list[tuple[LevelId, str]] = []
        opened: list[tuple[LevelId, str]] = []
        for dungeon, in_key, in_trace in walks(self.comparison):
            cut_off += ((LevelId(dungeon, number), name) for number, name in sorted(in_key - in_trace))
            opened += ((LevelId(dungeon, number), name) for number, name in sorted(in_trace - in_key))
        for what, areas in (("Reached only in the key", cut_off), ("Reached only in the trace", opened)):
            yield _listed("reachability", what, len(areas), (self._on(*area) for area in areas))

    def _halves(self) -> Iterator[Fault]:
        wrong = wrong_halves(self.comparison.trace.source, self.comparison.key.source)
        yield _of_key("halves", "Put together otherwise", [" and ".join(regions) for regions in wrong])

    def _repairs(self) -> Iterator[Fault]:
        wrong = [edge for edge in repaired_edges(self.comparison) if not edge.matches]
        places = [f"{edge.level}/{edge_address(*edge.place)}" for edge in wrong if edge.place]
        yield _of_key("repairs", "Not as in the key", places)
        lost = [self._level(edge.level) for edge in wrong if not edge.place]
        yield _listed("repairs", "On none of the key's panels", len(lost), lost)

    def _level(self, level_id: LevelId) -> _Name:
        return _Name(str(level_id) if level_id in self.comparison.key.levels else UNNAMED, str(level_id))

    def _on(self, level_id: LevelId, *areas: str) -> _Name:
        level, in_key = self._level(level_id), self.comparison.key.levels.get(level_id)
        known = (area if in_key and area in in_key.areas else UNNAMED for area in areas)
        return _Name(f"{level.public}/{'~'.join(known)}", f"{level.own}/{'~'.join(areas)}")

    def _link(self, item: Item) -> _Name:
        start = f"/{edge_address(item.cell, item.side) if item.side else cell_address(item.cell)}"
        if item.kind:
            start += f" {item.kind.replace('_', ' ')}"
        public, own = (level + start for level in self._level(item.level))
        if not item.to_level:
            return _Name(public, own)
        there, end = self._level(item.to_level), f"/{cell_address(item.to_cell)}" if item.to_cell else ""
        # A link to another dungeon may name any cell at all, with digits enough to carry a message.
        shown = end if len(end) < 16 else f"/{UNNAMED}"
        return _Name(f"{public} to {there.public}{shown}", f"{own} to {there.own}{end}")


def _of_key(family: str, what: str, places: Sequence[str]) -> Fault:
    """For places that are written wholly in the key's names."""
    return Fault(family, what, len(places), [_short(place) for place in places[:MOST_LISTED]])


def _listed(family: str, what: str, number: int, names: Iterable[_Name]) -> Fault:
    first = list(islice(names, MOST_LISTED))
    public, own = [_short(name.public) for name in first], [_short(name.own) for name in first]
    return Fault(family, what, number, public, None if own == public else own)


def _short(place: str) -> str:
    half = _LONGEST_ITEM // 2
    return place if len(place) <= _LONGEST_ITEM else f"{place[:half]}…{place[-half:]}"

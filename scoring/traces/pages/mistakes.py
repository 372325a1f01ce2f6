"""Lists what a trace got wrong, family by family."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from scoring.traces.alignment import Alignment, PanelPair
from scoring.traces.coordinates import Cell, cell_address, edge_address
from scoring.traces.document import LevelId
from scoring.traces.grids import Mask, count, has_letter, shifted, touching
from scoring.traces.metrics.areas import joins_on
from scoring.traces.metrics.links import Link, match_placements, reached_areas_by_dungeon
from scoring.traces.metrics.panels import edge_mistakes, masked_cells
from scoring.traces.metrics.scores import ScoreSet
from scoring.traces.metrics.statements import Fact, WrongVerdict, repaired_edges, wrong_halves, wrong_verdicts

MOST_LISTED, _LONGEST_ITEM = 40, 120
UNNAMED = "?"
_DOORS = {"d": "Plain", "l": "Locked", "s": "Secret"}
_FACT_WORDING = {
    "scale": ("{} feet", "unknown"),
    "compass": ("north at the {}", ""),
    "legend": ("from page {}", "not borrowed"),
}
"""How a value is worded, and the wording if there is none."""
_SUFFIXES = ("", ":west", ":north")


class Mistakes(NamedTuple):
    """All mistakes of one type. Runs store these as lists, so the order of the fields is fixed."""

    family: str
    title: str
    number: int
    places: list[str]
    """The first few locations. They contain only names that the key has."""
    private_places: list[str] | None = None
    """The same locations with the trace's names, if those differ. Only the owner and organisers see them."""


class _Name(NamedTuple):
    public: str
    own: str


def panel_mistakes(alignment: Alignment, whole: bool) -> list[Mistakes]:
    """The mistakes in floor, edges and doors, with addresses on the key's panels."""
    found: dict[tuple[str, str], Mistakes] = {}
    for panel_id, pair in alignment.panels.items():
        for family, title, suffix, mask, (dx, dy) in _differences(pair, whole) if pair.scored else ():
            group = found.get((family, title)) or Mistakes(family, title, 0, [])
            if (number := count(mask)) and (room := MOST_LISTED - len(group.places)):
                cells = (divmod(int(at), mask.shape[1]) for at in np.flatnonzero(mask)[:room])
                group.places.extend(_short(f"{panel_id}/{x + dx},{y + dy}{suffix}") for y, x in cells)
            found[family, title] = group._replace(number=group.number + number)
    return [group for group in found.values() if group.number]


def _differences(pair: PanelPair, whole: bool) -> Iterator[tuple[str, str, str, Mask, Cell]]:
    """Each mask comes with the suffix of its addresses, and the offset from its grid to the key's."""
    key, trace, aligned = pair.key.grid.arrays, pair.trace.grid.arrays, pair.aligned.arrays
    masked = masked_cells(pair, whole)
    counted = [~mask for mask in (masked, *touching(masked))]
    back = -pair.offset[0], -pair.offset[1]

    def both_ways(family: str, noun: str, letter: str, at: int) -> Iterator[tuple[str, str, str, Mask, Cell]]:
        in_key = has_letter(key[at], letter)
        missed = in_key & counted[at] & ~has_letter(aligned[at], letter)
        yield family, f"{noun} missed", _SUFFIXES[at], missed, (0, 0)
        # On the trace's own grid, because what lies off the key's counts too.
        excused = shifted(in_key | ~counted[at], back, trace[at].shape, False)
        yield family, f"{noun} extra", _SUFFIXES[at], has_letter(trace[at], letter) & ~excused, pair.offset

    yield from both_ways("floor", "Cells", ".", 0)
    for at in (1, 2):
        opened, blocked = edge_mistakes(key[at], aligned[at])
        yield "edges", "Walls read as open", _SUFFIXES[at], opened & counted[at], (0, 0)
        yield "edges", "Open edges read as blocked", _SUFFIXES[at], blocked & counted[at], (0, 0)
        for letter, kind in _DOORS.items():
            yield from both_ways("doors", f"{kind} doors", letter, at)


def level_mistakes(alignment: Alignment, scores: ScoreSet) -> list[Mistakes]:
    """The mistakes in the other families, with addresses on levels."""
    return [group for group in _LevelMistakes(alignment, scores).groups() if group.number]


class _LevelMistakes:
    def __init__(self, alignment: Alignment, scores: ScoreSet) -> None:
        self.alignment, self.scores = alignment, scores

    def groups(self) -> Iterator[Mistakes]:
        key, trace = self.alignment.key.source, self.alignment.trace.source
        yield from self._panels()
        for family in self.scores.imperfect_families():
            match family:
                case "areas":
                    yield from self._areas()
                case "keys":
                    yield _in_key_names(family, "Not in the right room", self.scores.keys.wrong)
                case "joins":
                    yield from self._joins()
                case "reachability":
                    yield from self._reachability()
                case "entrance" | "transitions" | "passages":
                    _, missed, extra = match_placements(self.alignment, family)
                    for title, links in (("Missed", missed), ("Extra, in the trace's own cells", extra)):
                        yield _in_trace_names(family, title, len(links), map(self._link, links))
                case "halves":
                    pairs = [" and ".join(regions) for regions in wrong_halves(trace, key)]
                    yield _in_key_names(family, "Joined differently", pairs)
                case "verdicts":
                    lines = [line for wrong in wrong_verdicts(trace, key) for line in _verdict_lines(wrong)]
                    yield _in_trace_names(family, "Differing", len(lines), lines)
                case "repairs":
                    yield from self._repairs()

    def _panels(self) -> Iterator[Mistakes]:
        key, trace, pairs = self.alignment.key, self.alignment.trace, self.alignment.panels
        yield _in_key_names(
            "panels", "Not in the trace", [name for name in key.panel_sizes if name not in pairs]
        )
        unread = [name for name, pair in pairs.items() if not pair.scored]
        yield _in_key_names("panels", "Only on levels that are called fallbacks", unread)
        if len(pairs) < len(key.panel_sizes):
            others = [name for name in trace.panel_sizes if name not in pairs]
            yield _in_trace_names(
                "panels", "Not in the key", len(others), (_Name(UNNAMED, name) for name in others)
            )

    def _areas(self) -> Iterator[Mistakes]:
        inexact = [
            f"{area.dungeon}/{area.level}/{area.key}: {area.both:,} of {area.key_cells:,} cells, "
            f"{area.trace_cells:,} drawn"
            for area in self.scores.areas.areas
            if area.overlap != 1
        ]
        yield _in_key_names("areas", "Inexact", inexact)
        extra = (
            self._on(level_id, name)
            for level_id, pair in self.alignment.levels.items()
            for name in (pair.trace.area_numbers if pair.trace else ())
            if not (pair.key and name in pair.key.area_numbers)
        )
        yield _in_trace_names("areas", "Extra", len(self.scores.areas.extra), extra)

    def _joins(self) -> Iterator[Mistakes]:
        yield _in_key_names("joins", "Missed", self.scores.joins.missing)
        extra = (
            self._on(level_id, *join)
            for level_id, pair in self.alignment.levels.items()
            for join in sorted(joins_on(pair.trace) - joins_on(pair.key))
        )
        if number := len(self.scores.joins.extra):
            yield _in_trace_names("joins", "Extra", number, extra)

    def _reachability(self) -> Iterator[Mistakes]:
        cut_off: list[tuple[LevelId, str]] = []
        opened: list[tuple[LevelId, str]] = []
        for _, in_key, in_trace in reached_areas_by_dungeon(self.alignment):
            cut_off += sorted(in_key - in_trace)
            opened += sorted(in_trace - in_key)
        for title, areas in (("Reached only in the key", cut_off), ("Reached only in the trace", opened)):
            yield _in_trace_names("reachability", title, len(areas), (self._on(*area) for area in areas))

    def _repairs(self) -> Iterator[Mistakes]:
        wrong = [edge for edge in repaired_edges(self.alignment) if not edge.matches]
        places = [f"{edge.level}/{edge_address(*edge.place)}" for edge in wrong if edge.place]
        yield _in_key_names("repairs", "Not as in the key", places)
        lost = [self._level(edge.level) for edge in wrong if not edge.place]
        yield _in_trace_names("repairs", "On none of the key's panels", len(lost), lost)

    def _level(self, level_id: LevelId) -> _Name:
        return _Name(str(level_id) if level_id in self.alignment.key.levels else UNNAMED, str(level_id))

    def _on(self, level_id: LevelId, *areas: str) -> _Name:
        level, in_key = self._level(level_id), self.alignment.key.levels.get(level_id)
        known = (area if in_key and area in in_key.areas else UNNAMED for area in areas)
        return _Name(f"{level.public}/{'~'.join(known)}", f"{level.own}/{'~'.join(areas)}")

    def _link(self, item: Link) -> _Name:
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


def _verdict_lines(wrong: WrongVerdict) -> Iterator[_Name]:
    subject = f"{wrong.noun} {wrong.name[:40]}"
    if wrong.trace is None:
        yield _Name(f"{subject}: missing", f"{subject}: missing")
        return
    for name in wrong.differing:
        in_key, in_trace = _fact(name, wrong.key[name]).own, _fact(name, wrong.trace[name])
        yield _Name(*(f"{subject}, {name}: key {in_key}; trace {text}" for text in in_trace))


def _fact(name: str, fact: Fact) -> _Name:
    """A long number is not public, since it could carry a message."""
    wording, unset = _FACT_WORDING.get(name, ("{}", ""))
    printed = {True: ", printed", False: ", not printed", None: ""}[fact.printed]
    if fact.value is None:
        return _Name(unset + printed, unset + printed)
    is_long = isinstance(fact.value, int) and abs(fact.value) > 9999
    return _Name(
        *(wording.format(value) + printed for value in (UNNAMED if is_long else fact.value, fact.value))
    )


def _in_key_names(family: str, title: str, places: Sequence[str]) -> Mistakes:
    """Builds a group whose locations contain only the key's names."""
    return Mistakes(family, title, len(places), [_short(place) for place in places[:MOST_LISTED]])


def _in_trace_names(family: str, title: str, number: int, names: Iterable[_Name]) -> Mistakes:
    first = list(islice(names, MOST_LISTED))
    public, own = [_short(name.public) for name in first], [_short(name.own) for name in first]
    return Mistakes(family, title, number, public, None if own == public else own)


def _short(place: str) -> str:
    half = _LONGEST_ITEM // 2
    return place if len(place) <= _LONGEST_ITEM else f"{place[:half]}…{place[-half:]}"

"""The public parts of the pages: the guide, remarks and tables. They use only the counters."""

from collections.abc import Iterator

from scoring.core.blocks import Block, Paragraph, Table
from scoring.core.display import amount, counted, figure
from scoring.core.limits import Limits
from scoring.core.totals import Totals
from scoring.kind import Term
from scoring.traces.metrics.counters import (
    AFTER,
    BEFORE,
    WHOLE,
    Counters,
    Parts,
    family_parts,
    family_tallies,
    figures,
    uncompared,
)
from scoring.traces.metrics.scores import FAMILIES
from scoring.traces.metrics.sides import INVALID, MISSING

_UNREPAIRED = (
    "This trace has no `before_repair`, so there is no first reading to compare it with. It is shown as "
    "uploaded."
)
_DOORS = {"door": "plain", "locked": "locked", "secret": "secret"}


def remarks(totals: Totals) -> list[str]:
    said = [
        f"{counted(count, 'map')} scored nothing, for {why}."
        for verdict, why in ((MISSING, "lack of a trace"), (INVALID, "a trace that cannot be read"))
        if (count := totals.counts.get(verdict))
    ]
    right, total = family_tallies(totals.counters, AFTER)["repairs"]
    if total:
        said.append(f"Its repairs changed {counted(int(total), 'edge')}, and got {amount(right)} right.")
    return said


def show_counts(counters: Counters, view: str) -> list[Block]:
    if AFTER not in counters:
        return []
    whole, repaired = WHOLE if view.endswith(WHOLE) else "", BEFORE in counters
    view = view if repaired else AFTER + whole
    after, before = (dict(_rows(counters, stage + whole)) for stage in (AFTER, BEFORE))
    gains = {
        name: _share(after[name]) - _share(before[name]) for name in (after.keys() & before) - {"repairs"}
    }
    rows = tuple(
        (
            name.capitalize(),
            figure(row.tally.value),
            *([_signed(gains.get(name, 0))] if repaired else []),
            *map(amount, (row.right, row.key - row.right, row.extra)),
        )
        for name, row in _rows(counters, view)
        if name in FAMILIES or any(row) or (repaired and gains.get(name))
    )
    header = ("Family", "Share", *(["Change by repairs"] if repaired else []), "Right", "Missed", "Extra")
    return [
        Table("Figures for each family", header, rows, numeric=tuple(range(1, len(header)))),
        Paragraph(" ".join([*_notes(counters, view), _effect(gains) if repaired else _UNREPAIRED])),
    ]


def _rows(counters: Counters, view: str) -> Iterator[tuple[str, Parts]]:
    """Yields a row for each family, followed by rows for its parts."""
    for family in FAMILIES:
        yield family, family_parts(counters, view, family)
        found = figures(counters, view, family)
        if family == "doors":
            for kind, title in _DOORS.items():
                key, trace, matched = (found[f"{kind}.{name}"] for name in ("key", "trace", "matched"))
                yield f"doors, {title}", Parts(matched, key, trace - matched)
        elif family == "edges" and found["cave.total"]:
            for part in ("straight", "cave"):
                yield f"edges, {part}", Parts(found[f"{part}.right"], found[f"{part}.total"])
        elif family == "verdicts":
            for part in ("regions", "levels"):
                yield f"verdicts, {part}", Parts(found[f"{part}_right"], found[part])


def _notes(counters: Counters, view: str) -> Iterator[str]:
    edges, areas = (figures(counters, view, family) for family in ("edges", "areas"))
    opened, blocked = (int(edges[f"all.{name}"]) for name in ("walls_read_as_open", "open_read_as_blocked"))
    if opened or blocked:
        yield f"It read {counted(opened, 'wall')} as open, and {counted(blocked, 'open edge')} as blocked."
    if areas["exact"] < areas["areas"]:
        exact = f"{amount(areas['exact'])} of {amount(areas['areas'])}"
        yield f"Each area counts by its overlap, and it got {exact} exactly."
    if lost := [family for family in FAMILIES if uncompared(counters, view, family)]:
        yield f"What lies on a panel or level that it left out counts as missed, in: {', '.join(lost)}."
    if records := int(figures(counters, view, "repairs")["records"]):
        yield f"It records {counted(records, 'repair')}, and an edge that one got wrong counts as extra."


def _share(row: Parts) -> float:
    """A family with nothing in it is perfect."""
    return row.right / row.tally.total if any(row) else 1


def _signed(gain: float) -> str:
    return ("+" if gain > 0 else "\N{MINUS SIGN}") + figure(abs(gain)) if gain else ""


def _effect(gains: dict[str, float]) -> str:
    better = ", ".join(family for family in FAMILIES if gains.get(family, 0) > 0)
    worse = ", ".join(family for family in FAMILIES if gains.get(family, 0) < 0)
    return f"The repairs raised {better or 'no family'} and lowered {worse or 'none'}."


VIEWS = (
    Term(AFTER, "as uploaded", "The trace after any repairs. This is what ranks."),
    Term(AFTER + WHOLE, "whole cells", "Without the cells that the key calls partly floor, or their edges."),
    Term(BEFORE, "before repairs", "The first reading, for the traces that include one."),
    Term(BEFORE + WHOLE, "before, whole cells", "The first reading, without the partial cells."),
)
_FILES = (
    (
        "A zip or tar archive with `NAME.json` or `NAME/geometry.json` for each map",
        "By name, in any letter case",
    ),
    ("One JSON file", "By name, or whatever its name if there is only one map"),
)


def guide(limits: Limits) -> list[Block]:
    return [
        Paragraph(
            "Download the questions: a folder for each map, with any pages to trace and a `skeleton.json`. "
            "Write a geometry document for each map, using the skeleton's region, panel and dungeon ids and "
            "its level numbers. Name each area by its printed number."
        ),
        Table("Ways to upload traces", ("You upload", "How traces are matched"), _FILES),
        Paragraph(
            "In a document's `cells`, `.` is floor, `~` water and `#` rock. In its `edges`, `o` is open, `p` "
            "a line that blocks nothing, `w` a wall and `n` a window; `d`, `l` and `s` are plain, locked and "
            "secret doors, and `-` lies in solid rock. The example has a small valid document for every map."
        ),
        Paragraph(
            "What a trace adds counts against it, as what it misses does. Links are entrances, stairs and "
            "passages. Verdicts say what sort of drawing each region is, and whether each level has a map. "
            "Keys are the printed room numbers. Connections are which rooms open onto each other, which can "
            "be reached from the entrance, and how the halves of a split map fit together."
        ),
        Paragraph(
            "A map whose trace is missing or invalid scores nothing, and the others still count. A document "
            f"may have {limits.trace_mb:,} MB and {limits.trace_cells:,} cells."
        ),
    ]

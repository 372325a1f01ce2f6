"""How the site speaks of map tracing."""

from scoring.limits import Limits
from scoring.presentation import Term
from scoring.reports.blocks import Block, Paragraph, Table
from scoring.traces.kind.counters import AFTER, BEFORE, WHOLE

EXACT, MINOR_FAULTS, INEXACT, INVALID, MISSING = "exact", "minor_faults", "inexact", "invalid", "missing"
VERDICTS = (INEXACT, INVALID, MISSING, MINOR_FAULTS, EXACT)

GLOSSARY = (
    Term("floor", "floor", "cells right"),
    Term("edges", "edges", "edges right"),
    Term("doors", "doors", "doors right"),
    Term("areas", "areas", "rooms right"),
    Term("links", "links", "links right"),
    Term("verdicts", "verdicts", "verdicts right"),
    Term(INEXACT, "inexact", "The trace differs from the key in a way that lowers a side."),
    Term(INVALID, "invalid", "The trace cannot be read, so the map scores nothing. Its owner is told why."),
    Term(MISSING, "missing", "No file is named after this map, so it scores nothing."),
    Term(MINOR_FAULTS, "minor faults", "The trace differs from the key only in ways that do not rank."),
    Term(EXACT, "exact", "The trace agrees with the key in all thirteen families."),
)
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
            "passages. Verdicts say what sort of drawing each region is, and whether each level has a map."
        ),
        Paragraph(
            "A map whose trace is missing or invalid scores nothing, and the others still count. A document "
            f"may have {limits.trace_mb:,} MB and {limits.trace_cells:,} cells."
        ),
    ]

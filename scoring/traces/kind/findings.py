"""A judgement's evidence: gathered once by the worker, so that no page has to read a document."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

from scoring.reports.blocks import Block, Listing, Paragraph
from scoring.traces import FAMILIES, ScoreSet
from scoring.traces.kind.counters import AFTER, MASKED, WHOLE
from scoring.traces.kind.faults import UNNAMED, Fault, other_faults, panel_faults
from scoring.traces.kind.laying import lay_panels
from scoring.traces.kind.overlays import Overlay
from scoring.traces.kind.pictures import draw
from scoring.traces.preparation import Comparison

_ORDER = ("panels", *FAMILIES)


def gather(comparison: Comparison, scores: ScoreSet) -> dict[str, Any]:
    """For the trace, or for its `before_repair`."""
    return {
        "overlays": [overlay.to_json() for overlay in lay_panels(comparison)],
        "panels": len(comparison.key.panel_sizes),
        "all_cells": panel_faults(comparison, whole=False),
        "whole_cells": panel_faults(comparison, whole=True),
        "others": other_faults(comparison, scores),
    }


def public(evidence: Mapping[str, Any]) -> dict[str, Any]:
    return {
        stage: found | {"others": [Fault(*row)._replace(own_words=None) for row in found["others"]]}
        for stage, found in evidence.items()
    }


def show(evidence: Mapping[str, Any], view: str) -> list[Block]:
    if not (found := evidence.get(view.removesuffix(WHOLE)) or evidence.get(AFTER)):
        return []
    whole = view.endswith(WHOLE)
    blocks: list[Block] = [
        picture for stored in found["overlays"] for picture in draw(Overlay.from_json(stored), whole)
    ]
    if (drawn := len(found["overlays"])) < found["panels"]:
        blocks.append(Paragraph(f"Only {drawn} of the key's {found['panels']:,} panels are drawn."))
    faults = [Fault(*row) for row in found["whole_cells" if whole else "all_cells"] + found["others"]]
    return [*blocks, *_lists(faults)] if faults else blocks


def _lists(faults: list[Fault]) -> Iterator[Block]:
    withheld = any(UNNAMED in place for fault in faults if not fault.own_words for place in fault.places)
    yield Paragraph(
        "What was wrong. Floor, edges and doors are at `x,y` on a panel, as in the picture. The rest "
        "goes by `dungeon/level`."
        + (f" A `{UNNAMED}` stands for a name that the key does not have." if withheld else "")
    )
    ordered = sorted(faults, key=lambda fault: _ORDER.index(fault.family))
    for family, some in groupby(ordered, lambda fault: fault.family):
        yield Listing(family.capitalize(), "\n".join(map(_line, some)))


def _line(fault: Fault) -> str:
    places = fault.own_words or fault.places
    more = [f"and {left_out:,} more"] if (left_out := fault.number - len(places)) else []
    if fault.family in MASKED:
        by_panel = groupby((place.rpartition("/") for place in places), itemgetter(0))
        places = [f"on {panel}: {'  '.join(map(itemgetter(2), some))}" for panel, some in by_panel]
    return "\n  ".join([f"{fault.what} ({fault.number:,})", *places, *more])

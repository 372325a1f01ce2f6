"""A map's pictures and lists of mistakes. The worker stores them, so no page reads a document."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

from scoring.core.blocks import Block, Listing, Paragraph
from scoring.traces.alignment import Alignment, PreparedDocument, align_documents
from scoring.traces.document import GeometryTruth
from scoring.traces.metrics.counters import AFTER, MASKED, WHOLE
from scoring.traces.metrics.scores import FAMILIES, ScoreSet
from scoring.traces.pages.mistakes import UNNAMED, Mistakes, level_mistakes, panel_mistakes
from scoring.traces.pages.overlays import Overlay, build_overlays
from scoring.traces.pages.pictures import draw

_ORDER = ("panels", *FAMILIES)


def gather_evidence(alignment: Alignment, scores: ScoreSet) -> dict[str, Any]:
    """The pictures and lists for a trace, or for its `before_repair`."""
    return {
        "overlays": [overlay.to_json() for overlay in build_overlays(alignment)],
        "panels": len(alignment.key.panel_sizes),
        "all_cells": panel_mistakes(alignment, whole=False),
        "whole_cells": panel_mistakes(alignment, whole=True),
        "others": level_mistakes(alignment, scores),
    }


def public_evidence(evidence: Mapping[str, Any]) -> dict[str, Any]:
    return {
        stage: found | {"others": [Mistakes(*row)._replace(private_places=None) for row in found["others"]]}
        for stage, found in evidence.items()
    }


def show_evidence(evidence: Mapping[str, Any], view: str) -> list[Block]:
    if not (found := evidence.get(view.removesuffix(WHOLE)) or evidence.get(AFTER)):
        return []
    whole = view.endswith(WHOLE)
    blocks: list[Block] = [
        picture for stored in found["overlays"] for picture in draw(Overlay.from_json(stored), whole)
    ]
    if (drawn := len(found["overlays"])) < found["panels"]:
        blocks.append(Paragraph(f"Only {drawn} of the key's {found['panels']:,} panels are drawn."))
    groups = [Mistakes(*row) for row in found["whole_cells" if whole else "all_cells"] + found["others"]]
    return [*blocks, *_lists(groups)] if groups else blocks


def show_key(key: GeometryTruth) -> list[Block]:
    """The key is drawn as a trace that gets everything right."""
    prepared = PreparedDocument(key)
    overlays = build_overlays(align_documents(prepared, prepared))
    return [picture for overlay in overlays for picture in draw(overlay, whole=False)]


def _lists(groups: list[Mistakes]) -> Iterator[Block]:
    withheld = any(UNNAMED in place for group in groups if not group.private_places for place in group.places)
    yield Paragraph(
        "What was wrong. Floor, edges and doors are at `x,y` on a panel, as in the picture. The rest "
        "is listed by `dungeon/level`."
        + (f" A `{UNNAMED}` stands for a name or number that the key does not have." if withheld else "")
    )
    ordered = sorted(groups, key=lambda group: _ORDER.index(group.family))
    for family, some in groupby(ordered, lambda group: group.family):
        yield Listing(family.capitalize(), "\n".join(map(_line, some)))


def _line(group: Mistakes) -> str:
    places = group.private_places or group.places
    more = [f"and {left_out:,} more"] if (left_out := group.number - len(places)) else []
    if group.family in MASKED:
        by_panel = groupby((place.rpartition("/") for place in places), itemgetter(0))
        places = [f"on {panel}: {'  '.join(map(itemgetter(2), some))}" for panel, some in by_panel]
    return "\n  ".join([f"{group.title} ({group.number:,})", *places, *more])

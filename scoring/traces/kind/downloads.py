"""The files that entrants take away."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from scoring.atlas.cases import Case
from scoring.atlas.pack import Pack
from scoring.traces.document import GeometryTruth
from scoring.traces.kind.files import GEOMETRY, SKELETON

_REGION = {
    "page": 1,
    "image": "page.png",
    "style": "black_white",
    "columns": 2,
    "rows": 1,
    "scale": {"feet": 10, "printed": True},
    "compass": {"north": "top", "printed": True},
    "legend": {"printed": False},
    "verdict": "registered",
    "registration": {"corners": [[[0, 0], [20, 0], [40, 0]], [[0, 20], [20, 20], [40, 20]]]},
}
_ROOM = {"cells": [".."], "edges": {"vertical": ["dow"], "horizontal": ["ww", "ww"]}}


def skeleton_of(key: GeometryTruth) -> dict[str, Any]:
    """What a trace is paired with its key by, and nothing else."""
    return {
        "regions": [{"id": region.id} for region in key.regions],
        "panels": [{"id": panel.id} for panel in key.panels],
        "dungeons": [
            {"id": dungeon.id, "levels": [{"number": level.number} for level in dungeon.levels]}
            for dungeon in key.dungeons
        ],
    }


def questions(atlas: Pack) -> Iterator[tuple[str, bytes]]:
    return _files(atlas, atlas.cases(), but=GEOMETRY)


def export(atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, bytes]]:
    return _files(atlas, cases, but=SKELETON)


def _files(atlas: Pack, cases: Iterable[Case], but: str) -> Iterator[tuple[str, bytes]]:
    for case in cases:
        yield from (
            (f"{case.id}/{name}", atlas.read(case, name)) for name in atlas.sizes(case) if name != but
        )


def example(atlas: Pack) -> bytes:
    """Made from the skeletons alone, which anyone may have."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for case in atlas.cases():
            trace = _one_room_everywhere(json.loads(atlas.read(case, SKELETON)))
            text = json.dumps(trace, indent=1, ensure_ascii=False)
            archive.writestr(zipfile.ZipInfo(f"{case.id}/{GEOMETRY}"), text, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _one_room_everywhere(skeleton: dict[str, Any]) -> dict[str, Any]:
    regions, panels = skeleton["regions"], skeleton["panels"]
    level: dict[str, Any] = {"verdict": "fallback", "reason": "There is no panel to place."}
    entrance = None
    if panels:
        entrance = {"cell": "0,0"}
        level = {
            "verdict": "traced",
            "panels": [{"panel": panels[0]["id"], "origin": [0, 0]}],
            **_ROOM,
            "areas": {"1": {"cells": ["0,0", "1,0"]}},
            "keys": [{"label": "1", "cell": "0,0", "area": "1"}],
        }
    return {
        "schema_version": 1,
        "regions": [region | _REGION for region in regions],
        "panels": [
            panel | {"regions": [{"region": regions[0]["id"], "origin": [0, 0]}], "scale_feet": 10} | _ROOM
            for panel in panels
        ],
        "dungeons": [
            {
                "id": dungeon["id"],
                "name": dungeon["id"],
                "entrance": entrance and {"level": dungeon["levels"][0]["number"]} | entrance,
                "levels": [numbered | level for numbered in dungeon["levels"]],
            }
            for dungeon in skeleton["dungeons"]
        ],
    }

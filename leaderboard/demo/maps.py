"""The demo's map-tracing atlas."""

import json
from collections.abc import Iterator
from pathlib import Path

from leaderboard.demo import DemoAtlas, Entry, tracers
from leaderboard.demo.dungeons import DUNGEONS
from leaderboard.demo.geometry import geometry_document, page_name
from leaderboard.demo.printing import print_page
from scoring.inputs.packing import zip_bytes

_DESCRIPTION = """\
Trace a printed dungeon map: its floor, walls, doors, numbered rooms and stairs.

The four maps are drawn by the demo's own code. The entries do not look at the pages: each starts from the \
answer and makes mistakes that are typical of tracers."""
_TRACERS = {
    "Misses secret doors": tracers.misses_secret_doors,
    "Repairs gaps with plain doors": tracers.repairs_with_plain_doors,
    "Drops corners, walks on water": tracers.drops_corners,
    "Hurries, skips lower levels": tracers.hurries,
}


def _write_atlas(atlas: Path) -> None:
    for name, plans in DUNGEONS.items():
        (folder := atlas / name).mkdir(parents=True)
        key = geometry_document(name, plans)
        (folder / "geometry.json").write_text(json.dumps(key, indent=1), "utf-8")
        for number, plan in enumerate(plans, start=1):
            title = f"{key['dungeons'][0]['name']}, level {number}"
            (folder / page_name(number)).write_text(print_page(title, plan), "utf-8")


def _entries() -> Iterator[Entry]:
    for title, trace in _TRACERS.items():
        files = [
            (f"{name}.json", json.dumps(trace(name, plans)).encode()) for name, plans in DUNGEONS.items()
        ]
        yield Entry(title, "traces.zip", zip_bytes(files))


ATLAS = DemoAtlas("demo-maps", "Dungeon maps", _DESCRIPTION, _write_atlas, _entries)

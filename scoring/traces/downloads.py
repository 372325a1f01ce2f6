"""What entrants download: skeletons, page images and an example submission."""

import json
import mmap
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scoring.atlas.pack import Pack
from scoring.core.cases import Case
from scoring.core.display import counted
from scoring.inputs import listed
from scoring.inputs.packing import zip_bytes
from scoring.traces.document import GeometryTruth, stored_key
from scoring.traces.files import GEOMETRY, SKELETON, InputFile, normalised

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
    """The ids and level numbers by which a trace is paired with its key."""
    return {
        "regions": [{"id": region.id} for region in key.regions],
        "panels": [{"id": panel.id} for panel in key.panels],
        "dungeons": [
            {"id": dungeon.id, "levels": [{"number": level.number} for level in dungeon.levels]}
            for dungeon in key.dungeons
        ],
    }


def questions(atlas: Pack) -> Iterator[tuple[str, bytes]]:
    """Each map's skeleton and page images, and nothing else that is stored with it."""
    for case in atlas.cases():
        beside = [name for name in atlas.sizes(case) if name not in (GEOMETRY, SKELETON)]
        pages = _page_images(stored_key(atlas.read(case, GEOMETRY)), beside) if beside else []
        yield from ((f"{case.id}/{name}", atlas.read(case, name)) for name in (SKELETON, *pages))


def export(atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, bytes]]:
    for case in cases:
        yield from (
            (f"{case.id}/{name}", atlas.read(case, name)) for name in atlas.sizes(case) if name != SKELETON
        )


def _named_images(key: GeometryTruth) -> set[str]:
    images = [region.image for region in key.regions]
    images += (image.file for page in key.pages for image in page.images)
    return set(map(normalised, images))


def _file_name(path: str) -> str:
    return normalised(path.rpartition("/")[2])


def _page_images(key: GeometryTruth, paths: Sequence[str]) -> list[str]:
    """For each image that the key names, one file: the one at that path, or else the only one of that name.

    So `solved/page.png` never passes for the `page.png` that lies beside it.
    """
    by_name = defaultdict(list)
    for path in paths:
        by_name[_file_name(path)].append(path)
    pages = set()
    for image in _named_images(key):
        alike = by_name[_file_name(image)]
        if there := [path for path in alike if f"/{image}".endswith(f"/{normalised(path)}")]:
            pages.add(max(there, key=len))
        elif len(alike) == 1:
            pages.update(alike)
    return sorted(pages)


def example(atlas: Pack) -> bytes:
    """An example submission. It is built from the skeletons, so it reveals no answer."""

    def file(case: Case) -> tuple[str, bytes]:
        trace = _one_room_everywhere(json.loads(atlas.read(case, SKELETON)))
        return f"{case.id}/{GEOMETRY}", json.dumps(trace, indent=1, ensure_ascii=False).encode()

    return zip_bytes(map(file, atlas.cases()))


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


_MOST_NAMED = 200
_DATA_OR_BACKUP = re.compile(r"\.(json\w*|ya?ml|bak|backup|old|orig|tmp|sw[op])(\.|$)|~$", re.IGNORECASE)
_JSON_OPENING = re.compile(r"""[\s\ufeff]*(\{\s*["'}]|\[\s*[\[{"\]\d])""")
_ARCHIVE = re.compile(
    rb"PK\x03\x04|\x1f\x8b|BZh\d|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd|.{257}ustar", re.S
)
_KEY_FIELDS = [
    field.encode(encoding) for field in ('"dungeons"', '"horizontal":') for encoding in ("utf-8", "utf-16-le")
]


@dataclass
class EntrantFiles:
    """Decides which of the files beside each key are stored, and tells the organiser who gets them."""

    pages: list[str] = field(default_factory=list)
    """Files that a key names as its images."""
    others: list[str] = field(default_factory=list)
    """Stored with the map, and as secret as its key."""
    withheld: list[str] = field(default_factory=list)

    def choose(self, key: GeometryTruth, folder: str, files: Iterable[InputFile]) -> dict[str, Path]:
        """Returns the files to store, by their path within the key's folder."""
        named, chosen = set(map(_file_name, _named_images(key))), {}
        for file in files:
            name = file.name.removeprefix(folder).removeprefix("/")
            is_page = _file_name(name) in named
            if file.hidden or _may_hold_answers(file, name) or ("geometry" in name.lower() and not is_page):
                self.withheld.append(file.name)
            else:
                chosen[name] = file
        pages = _page_images(key, list(chosen))
        for name, file in chosen.items():
            (self.pages if name in pages else self.others).append(file.name)
        return {name: file.path for name, file in chosen.items()}

    def note(self) -> str:
        if not (given := self.pages):
            return "Entrants download each map's skeleton, and no other file."
        names = listed(given, _MOST_NAMED)
        return f"Entrants download each map's skeleton and {counted(len(given), 'page image')}: {names}."

    def warnings(self) -> Iterator[str]:
        if self.others:
            names = listed(self.others, _MOST_NAMED)
            yield (
                "No key names these files as its page images, so entrants get them only with the key of an "
                f"open map: {names}."
            )
        if self.withheld:
            yield (
                "These files are not read, and entrants do not get them, because JSON, archives, backups and "
                f"hidden files may hold answers: {listed(self.withheld, _MOST_NAMED)}."
            )


def _may_hold_answers(file: InputFile, name: str) -> bool:
    if _DATA_OR_BACKUP.search(name) or _JSON_OPENING.match(file.opening()):
        return True
    if not file.path.stat().st_size:
        return False
    with file.path.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return bool(_ARCHIVE.match(content[:512])) or any(content.find(field) >= 0 for field in _KEY_FIELDS)

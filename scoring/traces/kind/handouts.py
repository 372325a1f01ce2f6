"""Decides which of the files beside a key go to entrants, and tells the organiser."""

import mmap
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from scoring.display import counted
from scoring.inputs import listed
from scoring.traces.document import GeometryTruth
from scoring.traces.kind.files import File, folded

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
class Handouts:
    pages: list[str] = field(default_factory=list)
    """Files that a key names as its images."""
    others: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)

    def choose(self, key: GeometryTruth, folder: str, files: Iterable[File]) -> dict[str, Path]:
        """Those that entrants get, named from the key's folder."""
        images = [region.image for region in key.regions]
        images += (image.file for page in key.pages for image in page.images)
        named = {folded(image.rpartition("/")[2]) for image in images}
        chosen = {}
        for file in files:
            name = file.name.removeprefix(folder).removeprefix("/")
            is_page = folded(name.rpartition("/")[2]) in named
            if file.hidden or _may_hold_answers(file, name) or ("geometry" in name.lower() and not is_page):
                self.withheld.append(file.name)
            else:
                (self.pages if is_page else self.others).append(file.name)
                chosen[name] = file.path
        return chosen

    def note(self) -> str:
        if not (given := self.pages + self.others):
            return "Entrants download each map's skeleton, and no other file."
        names = listed(given, _MOST_NAMED)
        return f"Entrants download each map's skeleton and {counted(len(given), 'other file')}: {names}."

    def warnings(self) -> Iterator[str]:
        if self.others:
            names = listed(self.others, _MOST_NAMED)
            yield (
                "Anyone can download these files, even while the maps are closed, and no key names them as "
                f"its page images. Make sure that they give no answer away: {names}."
            )
        if self.withheld:
            yield (
                "These files are not read, and entrants do not get them, because JSON, archives, backups and "
                f"hidden files may hold answers: {listed(self.withheld, _MOST_NAMED)}."
            )


def _may_hold_answers(file: File, name: str) -> bool:
    if _DATA_OR_BACKUP.search(name) or _JSON_OPENING.match(file.opening()):
        return True
    if not file.path.stat().st_size:
        return False
    with file.path.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return bool(_ARCHIVE.match(content[:512])) or any(content.find(field) >= 0 for field in _KEY_FIELDS)

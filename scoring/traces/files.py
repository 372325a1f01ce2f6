"""The files of an atlas or a submission: which of them are documents, and which map each is named for.

Every atlas is shown to `holds_keys`, so this module does not import the models of documents, or NumPy.
"""

import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from scoring.core.errors import InputError
from scoring.core.limits import KB, MB, Limits
from scoring.inputs import Tree, preview

GEOMETRY, SKELETON = "geometry.json", "skeleton.json"

_SNIFF_BYTES = 256 * KB
_GZIP = b"\x1f\x8b"
_JSON = re.compile(r"(\.json)+(\.gz)?$", re.IGNORECASE)
_PACKING = re.compile(r"(\.(json|zip|tar|tgz|gz|bz2|xz))+$", re.IGNORECASE)
_LISTS = {"regions", "panels", "dungeons"}
_DOCUMENT_FIELDS = _LISTS | {"levels", "half_pairs", "scale_feet", "registration"}
_SKELETON_FIELDS = _LISTS | {"id", "levels", "number"}


@dataclass(frozen=True)
class InputFile:
    name: str
    tree: Tree
    folder_name: str
    """The name of the file's folder, or of the archive if the file is at the top."""
    hidden: bool
    alone: bool

    @property
    def path(self) -> Path:
        """Looked up on demand, because it makes the tree write an in-memory file to disk."""
        return self.tree.files[self.name]

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def stem(self) -> str:
        return _JSON.sub("", self.name.rpartition("/")[2])

    @property
    def may_be_document(self) -> bool:
        """True for a visible JSON file, or for the only file whatever its name."""
        return self.alone or (bool(_JSON.search(self.name)) and not self.hidden)

    def is_called(self, name: str) -> bool:
        return self.may_be_document and f"{self.stem.lower()}.json" == name

    @property
    def looks_like_document(self) -> bool:
        """True even for an invalid document or a skeleton."""
        return self._content_type != "other"

    @property
    def is_skeleton(self) -> bool:
        return self._content_type == "skeleton"

    @cached_property
    def _content_type(self) -> Literal["document", "skeleton", "other"]:
        fields = self.fields() if self.may_be_document else []
        found = set(fields)
        begins_like_one = bool(found & _LISTS) and fields[0] in _top_fields()
        is_schema = "$defs" in found
        if is_schema or not (begins_like_one or len(found & _DOCUMENT_FIELDS) > 1):
            return "other"
        return "skeleton" if "number" in found and found <= _SKELETON_FIELDS else "document"

    def fields(self) -> list[str]:
        """The names of the fields near its start, in order, even if it is not valid JSON."""
        return re.findall(r"""["']([$\w]{1,40})["']\s*:""", self.opening())

    def opening(self) -> str:
        try:
            start = self._read(_SNIFF_BYTES)
        except InputError:
            return ""
        return preview(start)

    def content(self, limits: Limits) -> bytes:
        """Reads at most one byte past the size limit."""
        return self._read(limits.trace_mb * MB + 1)

    def _read(self, size: int) -> bytes:
        content = self.tree.content(self.name)
        with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
            is_packed = file.read(len(_GZIP)) == _GZIP
            file.seek(0)
            if not is_packed:
                return file.read(size)
            try:
                return gzip.GzipFile(fileobj=file).read(size)
            except (gzip.BadGzipFile, zlib.error, EOFError):
                raise InputError(f"{self.name} is damaged or cut short.") from None


def _top_fields() -> Collection[str]:
    from scoring.traces.document import GeometryTruth

    return GeometryTruth.model_fields


def files_of(tree: Tree) -> list[InputFile]:
    """Sorted by name."""
    wrapper, whole = tree.wrappers()[-1], _PACKING.sub("", tree.name)
    return [
        InputFile(
            name,
            tree,
            folder_name=name.rpartition("/")[0].rpartition("/")[2] or whole,
            hidden=any(part.startswith(".") for part in name.removeprefix(wrapper).split("/")),
            alone=len(tree.files) == 1,
        )
        for name in tree.under("")
    ]


def holds_keys(tree: Tree) -> bool:
    """False if the files are labelled or indexed as verifier cases, even if those cases are keys."""
    files = files_of(tree)
    if any(folder.rpartition("/")[2].lower() in ("valid", "invalid") for folder in tree.folders):
        return False
    if any(file.is_called("index.json") and "cases" in map(str.lower, file.fields()) for file in files):
        return False
    return any(file.is_called(GEOMETRY) or file.looks_like_document for file in files)


def normalised(name: str) -> str:
    """Normalises letter case and accents, so that names can be compared."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold()).strip()

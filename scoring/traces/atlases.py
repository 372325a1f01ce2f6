"""Reads one key, or a folder of them, as an atlas."""

import hashlib
import json
import shutil
import unicodedata
import weakref
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import mkdtemp

from scoring.core.cases import Case, Tally
from scoring.core.display import amount, counted
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs import Tree, decode, listed, outermost, parents, read_json
from scoring.kind import Reading
from scoring.traces.alignment import PreparedDocument, align_documents
from scoring.traces.document import read_geometry
from scoring.traces.downloads import EntrantFiles, skeleton_of
from scoring.traces.files import GEOMETRY, SKELETON, InputFile, files_of, normalised
from scoring.traces.metrics.counters import key_totals
from scoring.traces.metrics.scores import score_sets
from scoring.traces.metrics.sides import least_totals, tallies

LOOKS_LIKE = "a key for each map, as NAME.json or NAME/geometry.json"
MAP = "map"
_MOST_NAMED = 30
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".tif", ".tiff", ".bmp", ".pdf")


class _CaseFiles(dict[str, dict[str, Path]]):
    """Files by case id. They are kept in a temporary folder until this object is collected."""

    def __init__(self) -> None:
        self._folder = Path(mkdtemp(prefix="minrank-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def write(self, case_id: str, name: str, content: bytes) -> None:
        files = self.setdefault(case_id, {})
        files[name] = self._folder / f"{len(self)}-{name}"
        files[name].write_bytes(content)


def read_keys(tree: Tree, limits: Limits) -> Reading:
    keys, beside, unread = _classify(files_of(tree), limits)
    if not keys:
        held = listed(sorted(tree.files))
        raise InputError(f"{tree.name} should hold {LOOKS_LIKE}. It holds: {held}.")
    cases, files, entrant_files = [], _CaseFiles(), EntrantFiles()
    imperfect: list[str] = []
    copies: defaultdict[bytes, list[str]] = defaultdict(list)
    for map_id, file in _by_id(tree, keys).items():
        content = file.content(limits)
        key = read_geometry(content, file.name, limits)
        key = key.model_copy(update={"repairs": (), "before_repair": None})
        prepared = PreparedDocument(key)
        alignment = align_documents(prepared, prepared)
        own, own_whole = score_sets(alignment)
        least = least_totals(own)
        cases.append(Case(map_id, key_totals(own, own_whole), least, {MAP: map_id}))
        imperfect += _imperfect_sides(map_id, tallies(alignment, own, least))
        # Stored as plain UTF-8, so that the digest does not depend on how the file was saved.
        plain = decode(content, file.name).encode()
        copies[hashlib.sha256(plain).digest()].append(map_id)
        files.write(map_id, GEOMETRY, plain)
        files.write(map_id, SKELETON, json.dumps(skeleton_of(key), indent=1, ensure_ascii=False).encode())
        files[map_id] |= entrant_files.choose(key, file.folder, beside.get(file.name, ()))
    notes = [f"{counted(len(cases), 'map')}.", entrant_files.note()]
    if unread:
        notes.append(f"Not read, and not given to entrants: {listed([file.name for file in unread])}.")
    warnings = [*entrant_files.warnings(), *_warnings(imperfect, list(copies.values()), unread)]
    return Reading(cases, files, notes=notes, warnings=warnings)


def _classify(
    files: Sequence[InputFile], limits: Limits
) -> tuple[list[InputFile], dict[str, list[InputFile]], list[InputFile]]:
    """Returns the keys, the other files in each key's folder (by the key's name) and the remaining files."""
    in_folders = {file.folder: file for file in reversed(files) if file.is_called(GEOMETRY)}
    owners = {folder: in_folders[folder] for folder in outermost(set(in_folders))}
    keys, unread = [], []
    beside: defaultdict[str, list[InputFile]] = defaultdict(list)
    for file in files:
        owner = next((owners[folder] for folder in parents(file.name) if folder in owners), None)
        if owner and not (file.is_called(GEOMETRY) and file.folder == owner.folder):
            beside[owner.name].append(file)
        elif owner or file.alone or file.looks_like_document:
            keys.append(file)
        else:
            if file.may_be_document:
                # A key that is cut short or empty must not pass for some other file.
                read_json(file.content(limits), file.name, limits.json_depth)
            unread.append(file)
    return keys, beside, unread


def _by_id(tree: Tree, keys: Sequence[InputFile]) -> dict[str, InputFile]:
    found: dict[str, tuple[str, InputFile]] = {}
    for file in keys:
        name = file.folder_name if file.is_called(GEOMETRY) else file.stem
        # An id becomes the name of a folder in what people download.
        map_id = unicodedata.normalize("NFC", name).lstrip(". ").strip() or MAP
        _, first = found.setdefault(normalised(map_id), (map_id, file))
        if first is not file:
            raise InputError(
                f"{tree.name}: {first.name} and {file.name} would both be the map {map_id!r}. Keep only one."
            )
    return dict(found[name] for name in sorted(found))


def _imperfect_sides(map_id: str, sides: Mapping[str, Tally]) -> Iterator[str]:
    for side, (right, total) in sides.items():
        if right < total:
            yield f"{map_id} on {side} ({amount(right)} of {amount(total)})"


def _warnings(imperfect: list[str], copies: list[list[str]], unread: list[InputFile]) -> Iterator[str]:
    if imperfect:
        yield (
            f"A key scores less than 1 against itself: {listed(imperfect, _MOST_NAMED)}. An area or a link "
            "can only be matched on a cell that a placed panel covers, and a panel that is placed twice on "
            "a level counts only where it is placed first. A room number must lie in its own area."
        )
    if same := [" and ".join(ids) for ids in copies if len(ids) > 1]:
        yield f"These maps have the same key, which counts each time: {listed(same, _MOST_NAMED)}."
    if others := [file.name for file in unread if file.may_be_document]:
        yield f"These JSON files do not look like keys, and are not maps: {listed(others, _MOST_NAMED)}."
    if images := [file.name for file in unread if file.name.lower().endswith(_IMAGES) and not file.hidden]:
        yield (
            f"Entrants do not get these images: {listed(images, _MOST_NAMED)}. To hand one out, put it in "
            f"its map's own folder, beside a key called {GEOMETRY} that names it."
        )

"""cert-atlas's two forms: an `index.json` that lists the cases, and JSON Lines with a case in each row."""

import hashlib
import io
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from scoring.core.cases import Case
from scoring.core.errors import InputError
from scoring.core.limits import MB, Limits
from scoring.inputs import (
    Tree,
    joined,
    listed,
    mentions,
    parents,
    read_json,
    read_json_sequence,
    read_rows,
    validate,
)
from scoring.kind import Reading
from scoring.verifiers.artifacts import (
    ANCHORED,
    ARTIFACT_ONLY,
    REQUIRES_ANCHOR,
    ROW_FIELDS,
    Artifact,
    AtlasFacts,
    suffix_of,
)
from scoring.verifiers.suites.case_fields import NOTES, CaseFields, Index, Name, parse_index, relative
from scoring.verifiers.suites.names import hide_telling_extensions
from scoring.verifiers.suites.records import JSON_LINES


class _Stated(NamedTuple):
    """A case as an index or a row gives it."""

    entry: CaseFields
    suffix: str | None
    """A file's extension. None for a folder."""
    files: Mapping[str, Path | bytes]


def _reading(stated: Sequence[_Stated], digest: str, notes: list[str], warnings: list[str]) -> Reading:
    cases, files, requires_anchor = [], {}, []
    for entry, suffix, content in stated:
        artifact = Artifact(entry.valid, suffix, entry.family, entry.stated_anchor)
        cases.append(_case(entry, artifact))
        files[entry.id] = content if suffix is None else {artifact.name: next(iter(content.values()))}
        if REQUIRES_ANCHOR in map(str.lower, entry.tags or ()):
            requires_anchor.append(entry.id)
    tracks = (ARTIFACT_ONLY, ANCHORED) if any(each.entry.stated_anchor for each in stated) else ("default",)
    facts = AtlasFacts(stated_digest=digest.lower(), requires_anchor=requires_anchor)
    return hide_telling_extensions(Reading(cases, files, tracks, notes, warnings, facts.stored))


def _case(entry: CaseFields, artifact: Artifact) -> Case:
    groups = {
        "defect": entry.defect or (None if entry.valid else entry.id),
        "family": entry.family,
        "severity": entry.severity,
    }
    return Case(
        id=entry.id,
        data=artifact._asdict(),
        sides=artifact.sides,
        groups={facet: group for facet, group in groups.items() if group},
        title=entry.title or "",
        notes={heading: text for key, heading in NOTES.items() if (text := getattr(entry, key))},
        visibility=entry.visibility,
        # Which cases lower the ceiling is not published.
        tags=tuple(dict.fromkeys(tag for tag in entry.tags or () if tag and tag.lower() != REQUIRES_ANCHOR)),
    )


def _unknown_keys(documents: Iterable[BaseModel], where: str) -> Iterator[str]:
    if unknown := sorted({key for document in documents for key in document.model_extra or ()}):
        yield f"These keys in the {where} mean nothing here, and were passed over: {listed(unknown)}."


def read_indexed(chosen: Tree, index_path: str, limits: Limits) -> Reading:
    """A list picks among the cases by their paths, and the index is still checked as a whole."""
    tree = chosen.whole or chosen
    root, _, index_name = index_path.rpartition("/")
    where = index_path if index_path == tree.name else f"{tree.name}: {index_path}"
    index = parse_index(read_json(tree.files[index_path].read_bytes(), where, limits.json_depth), where)
    beside = [name for name in tree.under(root) if name != index_name]

    empty_folders = _empty_folders(tree)
    stated, used = [], set()
    for entry in index.cases:
        spellings = [joined(root, spelling) for spelling in _spellings(entry.path)]
        if path := next((each for each in spellings if each in tree.files and each != index_path), None):
            suffix, content = suffix_of(path), {path: tree.content(path)}
            used.add(path)
        elif path := next((each for each in spellings if each in tree.folders), None):
            suffix, content = None, {name: tree.content(f"{path}/{name}") for name in tree.under(path)}
            used.update(f"{path}/{name}" for name in content)
            # An empty folder may be what makes a case valid or not. It is kept as a name that ends in /.
            content |= {f"{name.removeprefix(f'{path}/')}/": b"" for name in empty_folders.get(path, ())}
        else:
            raise InputError(f"{where}: case {entry.id!r} names {entry.path!r}, which is not in the atlas.")
        if path in chosen.files or path in chosen.folders:
            stated.append(_Stated(entry, suffix, content))

    notes = [f"An indexed atlas, from {index_path}."]
    if index.atlas_version:
        notes.append(f"The index calls itself version {index.atlas_version}.")
    if index.digest:
        if (found := _cert_atlas_digest(tree, root, beside)) != index.digest.lower():
            raise InputError(
                f"{where} states the digest {index.digest}, but the files beside it give {found}. "
                "A file was changed, added or removed; changed line ends count too."
            )
        notes.append("The digest that the index states is right.")
    if left_out := len(index.cases) - len(stated):
        notes.append(f"Cases of the index that the list leaves out: {left_out:,}.")
    if root and (unread := sorted(name for name in chosen.files if not name.startswith(f"{root}/"))):
        notes.append(f"Outside the index's folder, and not read: {listed(unread)}.")
    warnings = list(_index_warnings(index, [name for name in beside if joined(root, name) not in used]))
    return _reading(stated, "" if left_out else index.digest or "", notes, warnings)


def _spellings(path: str) -> list[str]:
    """macOS spells an accent in a file's name as two characters, and an editor as one."""
    return [path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)]


def _empty_folders(tree: Tree) -> dict[str, list[str]]:
    """By folder, those at any depth in it that hold no file."""
    found = defaultdict(list)
    for folder in sorted(tree.folders - {folder for name in tree.files for folder in parents(name)}):
        for parent in parents(folder):
            found[parent].append(folder)
    return found


def _cert_atlas_digest(tree: Tree, root: str, names: Iterable[str]) -> str:
    """cert-atlas's digest. It leaves the index out, and so the labels, which is why we keep our own too."""
    digest = hashlib.sha256()
    for name in sorted(names, key=lambda name: name.split("/")):
        digest.update(name.encode())
        content = tree.content(joined(root, name))
        with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
            while chunk := file.read(MB):
                digest.update(chunk)
    return digest.hexdigest()


def _index_warnings(index: Index, unused: list[str]) -> Iterator[str]:
    if unused:
        yield f"No case uses: {listed(unused)}."
    yield from _unknown_keys((index, *index.cases), "index")
    families = {entry.family for entry in index.cases}
    if differing := families ^ set(index.families or families):
        yield f"The index's list of families and its cases disagree about: {listed(sorted(differing))}."


class _Row(CaseFields, frozen=True):
    artifact_json: Any
    artifact_files: list[str] | None = None
    atlas_version: Name | None = None
    atlas_digest: Name | None = None


def holds_rows(tree: Tree, path: str) -> bool:
    """A file that is alone may have any name."""
    named = len(tree.files) == 1 or path.lower().endswith((*JSON_LINES, ".json"))
    return named and mentions(tree.files[path], ROW_FIELDS)


def read_row_files(tree: Tree, paths: Sequence[str], limits: Limits) -> Reading:
    paths = [path for path in paths if path in tree.files]
    rows: list[_Row] = []
    stated = []
    places: dict[str, str] = {}
    for path in paths:
        name = path if len(tree.files) == 1 and path in tree.name else f"{tree.name}: {path}"
        found = read_rows(tree.files[path], name, ROW_FIELDS, limits)
        for index, item in enumerate(found.items):
            where = f"{name}, {found.place(index)}"
            row = validate(_Row, item, where)
            if row.id in places:
                raise InputError(f"{where}: the id {row.id!r} is also that of {places[row.id]}.")
            places[row.id] = f"{path}, {found.place(index)}"
            contents = _contents(row, where, limits)
            suffix = suffix_of(next(iter(contents))) if len(contents) == 1 else None
            rows.append(row.model_copy(update={"artifact_json": ""}))
            stated.append(_Stated(rows[-1], suffix, contents))

    digests = sorted({row.atlas_digest.lower() for row in rows if row.atlas_digest})
    if len(digests) > 1:
        raise InputError(f"{tree.name} mixes rows that state different atlas digests: {listed(digests)}.")
    notes = [f"Rows, from {listed(paths)}."]
    if versions := sorted({row.atlas_version for row in rows if row.atlas_version}):
        notes.append(f"The rows call themselves version {listed(versions)}.")
    if digests:
        notes.append("The digest that the rows state cannot be checked from rows, and is taken on trust.")
    if unread := sorted(tree.files.keys() - set(paths)):
        notes.append(f"Not files of these rows, and not read: {listed(unread)}.")
    return _reading(stated, "".join(digests), notes, list(_row_warnings(rows, unread)))


def _contents(row: _Row, where: str, limits: Limits) -> dict[str, bytes]:
    texts = row.artifact_json
    if isinstance(texts, str):
        values, _ = read_json_sequence([texts], f"{where}: artifact_json", limits.json_depth)
        texts = values[0] if len(values) == 1 else None
    if not (texts and isinstance(texts, dict) and all(isinstance(text, str) for text in texts.values())):
        raise InputError(f"{where}: artifact_json must map the name of one file or more to its text.")
    if row.artifact_files is not None and sorted(row.artifact_files) != sorted(texts):
        raise InputError(f"{where}: artifact_files and artifact_json name different files.")
    try:
        # Python writes a byte that is not UTF-8 as a lone surrogate.
        contents = {relative(name): text.encode("utf-8", "surrogateescape") for name, text in texts.items()}
    except UnicodeEncodeError:
        raise InputError(f"{where}: artifact_json holds half of a surrogate pair.") from None
    except ValueError as error:
        raise InputError(f"{where}, in artifact_json: {error}.") from None
    folders = {folder for name in contents for folder in parents(name)}
    if len(contents) < len(texts) or not folders.isdisjoint(contents):
        raise InputError(f"{where}: artifact_json uses one path for two things.")
    return dict(sorted(contents.items()))


def _row_warnings(rows: Sequence[_Row], unread: Sequence[str]) -> Iterator[str]:
    if alike := [path for path in unread if path.lower().endswith(JSON_LINES)]:
        yield f"These are JSON Lines too, but were not read: {listed(alike)}."
    yield from _unknown_keys(rows, "rows")

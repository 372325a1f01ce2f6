"""The indexed layout: `index.json` lists the cases."""

import hashlib
import io
import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from scoring.atlas.cases import Case
from scoring.atlas.pack import Pack
from scoring.errors import InputError
from scoring.inputs import Tree, joined, listed, parents, read_json
from scoring.kind import Reading
from scoring.limits import MB, Limits
from scoring.verifiers.artifacts import Artifact, suffix_of
from scoring.verifiers.entries import NOTES, case_of, origin_of, tracks_of, unknown_keys
from scoring.verifiers.index import Index, parse_index
from scoring.verifiers.origins import REQUIRES_ANCHOR, Found, Origin


def read_indexed(chosen: Tree, index_path: str, limits: Limits) -> Found:
    """A list picks among the cases by their paths, and the index is still checked as a whole."""
    tree = chosen.whole or chosen
    root, _, index_name = index_path.rpartition("/")
    where = index_path if index_path == tree.name else f"{tree.name}: {index_path}"
    index = parse_index(read_json(tree.files[index_path].read_bytes(), where, limits.json_depth), where)
    beside = [name for name in tree.under(root) if name != index_name]

    empty_folders = _empty_folders(tree)
    cases, entries, files, used = [], [], {}, set()
    for entry in index.cases:
        spellings = [joined(root, spelling) for spelling in _spellings(entry.path)]
        if path := next((each for each in spellings if each in tree.files and each != index_path), None):
            artifact = Artifact(entry.valid, suffix_of(path), entry.family, entry.either_anchor)
            content = {artifact.name: tree.content(path)}
            used.add(path)
        elif path := next((each for each in spellings if each in tree.folders), None):
            artifact = Artifact(entry.valid, None, entry.family, entry.either_anchor)
            content = {name: tree.content(f"{path}/{name}") for name in tree.under(path)}
            used.update(f"{path}/{name}" for name in content)
            # An empty folder may be what makes a case valid or not. It is kept as a name that ends in /.
            content |= {f"{name.removeprefix(f'{path}/')}/": b"" for name in empty_folders.get(path, ())}
        else:
            raise InputError(f"{where}: case {entry.id!r} names {entry.path!r}, which is not in the atlas.")
        if path in chosen.files or path in chosen.folders:
            cases.append(case_of(entry, artifact))
            entries.append(entry)
            files[entry.id] = content

    notes = [f"An indexed atlas, from {index_path}."]
    if index.atlas_version:
        notes.append(f"The index calls itself version {index.atlas_version}.")
    if index.digest:
        if (found := _stated_form_of_digest(tree, root, beside)) != index.digest.lower():
            raise InputError(
                f"{where} states the digest {index.digest}, but the files beside it give {found}. "
                "A file was changed, added or removed; changed line ends count too."
            )
        notes.append("The digest that the index states is right.")
    if left_out := len(index.cases) - len(entries):
        notes.append(f"Cases of the index that the list leaves out: {left_out:,}.")
    if root and (unread := sorted(name for name in chosen.files if not name.startswith(f"{root}/"))):
        notes.append(f"Outside the index's folder, and not read: {listed(unread)}.")
    warnings = list(_warnings(index, [name for name in beside if joined(root, name) not in used]))
    origin = origin_of(entries, "" if left_out else index.digest or "")
    return Found(Reading(cases, files, tracks_of(entries), notes, warnings), origin)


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


def _stated_form_of_digest(tree: Tree, root: str, names: Iterable[str]) -> str:
    """cert-atlas's digest. It leaves the index out, and so the labels, which is why we keep our own too."""
    digest = hashlib.sha256()
    for name in sorted(names, key=lambda name: name.split("/")):
        digest.update(name.encode())
        content = tree.content(joined(root, name))
        with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
            while chunk := file.read(MB):
                digest.update(chunk)
    return digest.hexdigest()


def _warnings(index: Index, unused: list[str]) -> Iterator[str]:
    if unused:
        yield f"No case uses: {listed(unused)}."
    if unknown := unknown_keys((index, *index.cases)):
        yield f"These keys in the index mean nothing here, and were passed over: {listed(unknown)}."
    families = {entry.family for entry in index.cases}
    if differing := families ^ set(index.families or families):
        yield f"The index's list of families and its cases disagree about: {listed(sorted(differing))}."


def write_indexed(atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, bytes]]:
    entries, tagged = [], set(Origin.of(atlas).requires_anchor)
    for number, case in enumerate(cases, start=1):
        artifact = Artifact.of(case)
        path = f"cases/{number}{artifact.suffix or ''}"
        if artifact.suffix is None:
            yield f"{path}/", b""
        for name in atlas.sizes(case):
            yield f"{path}/{name}" if artifact.suffix is None else path, atlas.read(case, name)
        entry = {"id": case.id, "valid": artifact.valid, "path": path, **case.groups, "title": case.title}
        entry |= {key: case.notes.get(heading) for key, heading in NOTES.items()} | {
            "anchor": artifact.anchor,
            "tags": [REQUIRES_ANCHOR] if case.id in tagged else None,
        }
        entries.append({key: value for key, value in entry.items() if value not in (None, "")})
    yield "index.json", json.dumps({"cases": entries}, indent=1, ensure_ascii=False).encode()

"""The indexed layout: `index.json` lists the cases."""

import hashlib
import json
import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from scoring.cases import Case
from scoring.errors import InputError
from scoring.inputs import Tree, listed, read_json
from scoring.kind import Reading
from scoring.limits import MB, Limits
from scoring.packs import Pack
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
    atlas = Tree(tree.name, {name: path for name, path in tree.under(root).items() if name != index_name})

    empty_folders = Tree(tree.name, {name: Path() for name in tree.folders if not tree.under(name)})
    cases, entries, files, used = [], [], {}, set()
    for entry in index.cases:
        # macOS spells an accent in a file's name as two characters, and an editor as one.
        spellings = [entry.path, *(unicodedata.normalize(form, entry.path) for form in ("NFC", "NFD"))]
        if path := next((name for name in spellings if name in atlas.files), None):
            artifact = Artifact(entry.valid, suffix_of(path), entry.family, entry.either_anchor)
            files[entry.id] = {artifact.name: atlas.files[path]}
            used.add(path)
        elif path := next((name for name in spellings if f"{root}/{name}".lstrip("/") in tree.folders), None):
            artifact = Artifact(entry.valid, None, entry.family, entry.either_anchor)
            files[entry.id] = atlas.under(path)
            used.update(f"{path}/{name}" for name in files[entry.id])
            inside = f"{root}/{path}".lstrip("/")
            # An empty folder may be what makes a case valid or not. It is kept as a name that ends in /.
            files[entry.id] |= {f"{name}/": Path(os.devnull) for name in empty_folders.under(inside)}
        else:
            raise InputError(f"{where}: case {entry.id!r} names {entry.path!r}, which is not in the atlas.")
        if (inside := f"{root}/{path}".lstrip("/")) in chosen.files or inside in chosen.folders:
            cases.append(case_of(entry, artifact))
            entries.append(entry)
        else:
            del files[entry.id]

    notes = [f"An indexed atlas, from {index_path}."]
    if index.atlas_version:
        notes.append(f"The index calls itself version {index.atlas_version}.")
    if index.digest:
        if (found := _stated_form_of_digest(atlas)) != index.digest.lower():
            raise InputError(
                f"{where} states the digest {index.digest}, but the files beside it give {found}. "
                "A file was changed, added or removed; changed line ends count too."
            )
        notes.append("The digest that the index states is right.")
    if left_out := len(index.cases) - len(entries):
        notes.append(f"Cases of the index that the list leaves out: {left_out:,}.")
    if root and (unread := sorted(name for name in chosen.files if not name.startswith(f"{root}/"))):
        notes.append(f"Outside the index's folder, and not read: {listed(unread)}.")
    warnings = list(_warnings(index, sorted(atlas.files.keys() - used)))
    origin = origin_of(entries, "" if left_out else index.digest or "")
    return Found(Reading(cases, files, tracks_of(entries), notes, warnings), origin)


def _stated_form_of_digest(atlas: Tree) -> str:
    """cert-atlas's digest. It leaves the index out, and so the labels, which is why we keep our own too."""
    digest = hashlib.sha256()
    for name in sorted(atlas.files, key=Path):
        digest.update(name.encode())
        with atlas.files[name].open("rb") as file:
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

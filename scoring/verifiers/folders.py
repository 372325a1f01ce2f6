"""The two-folder layout of conformance suites: `valid/` and `invalid/`."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from scoring.cases import Case
from scoring.errors import InputError
from scoring.inputs import Tree, listed
from scoring.kind import Reading
from scoring.packs import Pack
from scoring.verifiers.artifacts import Artifact, suffix_of

LABELS = {"valid": True, "invalid": False}


def read_folders(tree: Tree, folders: Sequence[str]) -> Reading:
    """`folders` are the paths of the label folders, whose own names may be in any letter case."""
    cases, files, hidden = [], {}, []
    origins: dict[str, str] = {}
    for folder in folders:
        label = folder.rpartition("/")[2].lower()
        for name, path in tree.under(folder).items():
            # macOS spells an accent as two characters, and ids must not depend on who packed the atlas.
            origin, name = f"{folder}/{name}", unicodedata.normalize("NFC", name)
            parts = name.split("/")
            if any(part.startswith(".") for part in parts):
                hidden.append(origin)
                continue
            artifact = Artifact(LABELS[label], suffix_of(name))
            case_id = f"{label}/{name}".removesuffix(artifact.suffix or "")
            if origins.setdefault(case_id, origin) != origin:
                raise InputError(
                    f"{tree.name}: {origins[case_id]} and {origin} would both have the id "
                    f"{case_id!r}. Keep one."
                )
            family = parts[0] if len(parts) > 1 else "general"
            groups = {"family": family} if artifact.valid else {"defect": family, "family": family}
            cases.append(Case(case_id, artifact._asdict(), {artifact.side: 1}, groups))
            files[case_id] = {artifact.name: path}
    notes = [f"Two folders: {' and '.join(f'{folder}/' for folder in folders)}."]
    if hidden:
        notes.append(f"Hidden files are not cases: {listed(hidden)}.")
    unread = sorted(tree.files.keys() - {*origins.values(), *hidden})
    if unread:
        notes.append(f"Outside those folders, and not read: {listed(unread)}.")
    return Reading(cases, files, notes=notes, warnings=list(_warnings(list(origins.values()), unread)))


def _warnings(read: Sequence[str], unread: Sequence[str]) -> Iterator[str]:
    for usual, _ in Counter(map(suffix_of, read)).most_common(1):
        if strays := [path for path in read if suffix_of(path) != usual]:
            yield f"These were read as cases, though their extension is not the usual one: {listed(strays)}."
        if alike := [path for path in unread if suffix_of(path) == usual]:
            yield f"These look like cases, but are in neither folder and were not read: {listed(alike)}."


def write_folders(atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, bytes]]:
    for case in cases:
        artifact = Artifact.of(case)
        yield f"{case.id}{artifact.suffix}", atlas.read(case, artifact.name)

"""Layouts in which each file is a case and its path gives the label: two folders, or y_ and n_ prefixes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from scoring.atlas.pack import Pack
from scoring.core.cases import Case
from scoring.core.errors import InputError
from scoring.inputs import Tree, composed, joined, listed
from scoring.kind import Reading
from scoring.verifiers.artifacts import Artifact, LayoutReading, suffix_of
from scoring.verifiers.suites.names import NOT_CASES, housekeeping_files

_NOT_COMPARED = "accept or reject only; output is not compared"
NOT_COMPARED = f"The suite has expected outputs, but here it is {_NOT_COMPARED}."


class CaseFile(NamedTuple):
    """A file that is a case, unless it turns out to be another's expected output."""

    path: str
    name: str
    """Its id and its extension."""
    valid: bool
    family: str

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)

    @property
    def id(self) -> str:
        return self.name.removesuffix(self.suffix)


class Wording(NamedTuple):
    """The phrases for one layout in the import's notes and warnings."""

    layout: str
    unread: str
    """Introduces the list of files outside the layout."""
    misplaced: str
    """Completes "These look like cases, but ..."."""


def _read_case_files(
    tree: Tree, members: Sequence[CaseFile], skipped: Mapping[str, Sequence[str]], words: Wording
) -> Reading:
    """`members` and `skipped` (paths by reason) cover the whole tree, even if a list narrows it."""
    outputs = _expected_outputs(members, {m.suffix for m in members if not m.valid and m.path in tree.files})
    chosen: dict[str, CaseFile] = {}
    for member in members:
        wanted = member.path in tree.files and member.path not in outputs
        if wanted and (other := chosen.setdefault(member.id, member)) is not member:
            raise InputError(
                f"{tree.name}: {other.path} and {member.path} would both have the id {member.id!r}. "
                "Keep one, or give a list of the files to read."
            )
    cases, files = [], {}
    for member in chosen.values():
        artifact, family = Artifact(member.valid, member.suffix), member.family
        groups = {"family": family} if artifact.valid else {"defect": family, "family": family}
        cases.append(Case(member.id, artifact._asdict(), {artifact.side: 1}, groups))
        files[member.id] = {artifact.name: tree.content(member.path)}

    notes = [words.layout]
    if outputs:
        notes.append(f"Expected outputs are not cases, so it is {_NOT_COMPARED}: {listed(sorted(outputs))}.")
    for reason, paths in skipped.items():
        if kept := [path for path in paths if path in tree.files]:
            notes.append(f"{reason}: {listed(kept)}.")
    known = {member.path for member in members}.union(*skipped.values())
    if unread := sorted(tree.files.keys() - known):
        notes.append(f"{words.unread}: {listed(unread)}.")
    warnings = list(_warnings(tree, list(chosen.values()), unread, words))
    caveats = [NOT_COMPARED] if outputs else []
    return Reading(cases, files, notes=notes, warnings=warnings, caveats=caveats)


def _expected_outputs(members: Sequence[CaseFile], of_cases: set[str]) -> set[str]:
    """Files beside a valid case of the same name, with an extension that no invalid case has."""
    ids = {member.id for member in members if member.valid and member.suffix in of_cases}
    return {member.path for member in members if member.id in ids and member.suffix not in of_cases}


def _warnings(tree: Tree, read: Sequence[CaseFile], unread: Sequence[str], words: Wording) -> Iterator[str]:
    lists = [path for path in unread if path.rpartition("/")[2].lower().startswith("files-")]
    if lists and not tree.whole:
        yield (
            f"Every case was read, though the suite has lists that may tell its versions apart: "
            f"{listed(lists)}. To read one version, give its list (--only)."
        )
    by_label = (Counter(each.suffix for each in read if each.valid is valid) for valid in (True, False))
    usual = {suffix for counts in by_label for suffix, _ in counts.most_common(1)}
    if strays := [each.path for each in read if each.suffix not in usual]:
        yield (
            f"These were read as cases, though their extension is not the usual one: {listed(strays)}. "
            "Remove those that are not cases: if an extension has one label only, every case loses its own."
        )
    if alike := [path for path in unread if suffix_of(path) in usual and path not in lists]:
        yield f"These look like cases, but {words.misplaced} and were not read: {listed(alike)}."


def write_suite(atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, bytes]]:
    for case in cases:
        artifact = Artifact.of(case)
        # Without an extension, the end of such an id would be read back as one. This one is hidden again.
        suffix = artifact.suffix or (
            (".valid" if artifact.valid else ".invalid") if suffix_of(case.id) else ""
        )
        yield f"{case.id}{suffix}", atlas.read(case, artifact.name)


LABELS = {"valid": True, "invalid": False}


def read_folders(tree: Tree, folders: Sequence[str]) -> LayoutReading:
    """`folders` are the paths of the label folders, whose own names may be in any letter case."""
    members, hidden = [], []
    for folder in folders:
        label = folder.rpartition("/")[2].lower()
        for name in (tree.whole or tree).under(folder):
            parts = composed(name).split("/")
            if any(part.startswith(".") for part in parts):
                hidden.append(f"{folder}/{name}")
            else:
                family = parts[0] if len(parts) > 1 else "general"
                members.append(CaseFile(f"{folder}/{name}", "/".join([label, *parts]), LABELS[label], family))
    words = Wording(
        layout=f"Two folders: {' and '.join(f'{folder}/' for folder in folders)}.",
        unread="Outside those folders, and not read",
        misplaced="are in neither folder",
    )
    others = housekeeping_files([member.path for member in members])
    members = [member for member in members if member.path not in others]
    skipped = {"Hidden files are not cases": hidden, NOT_CASES: sorted(others)}
    return LayoutReading(_read_case_files(tree, members, skipped, words))


PREFIXES = {"y_": True, "n_": False}
_EITHER = "i_"


def read_prefixed(tree: Tree, folder: str) -> LayoutReading:
    members, either = [], []
    for name in (tree.whole or tree).under(folder):
        path = joined(folder, name)
        if "/" in name:
            continue
        if name[:2] in PREFIXES:
            word = re.match(r"[^\W_]+", composed(name)[2:])
            members.append(CaseFile(path, composed(name), PREFIXES[name[:2]], word[0] if word else "general"))
        elif name.startswith(_EITHER) and path in tree.files:
            either.append(path)
    words = Wording(
        layout=f"Files that start with y_ or n_, in {f'{folder}/' if folder else 'the top folder'}.",
        unread="Not among those, and not read",
        misplaced="are not y_ or n_ files of that folder",
    )
    reason = f"Skipped {len(either):,} that start with {_EITHER}, for which either answer is right"
    return LayoutReading(_read_case_files(tree, members, {reason: either}, words))

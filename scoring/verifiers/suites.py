"""What the layouts of conformance suites share: each file is a case, and its path tells its label."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from scoring.atlas.cases import Case
from scoring.atlas.pack import Pack
from scoring.errors import InputError
from scoring.inputs import Tree, listed
from scoring.kind import Reading
from scoring.verifiers.artifacts import Artifact, suffix_of

_NOT_COMPARED = "accept or reject only; output is not compared"


class Member(NamedTuple):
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


class Words(NamedTuple):
    """How the account of what was read speaks of a layout."""

    layout: str
    unread: str
    """Heads the files that are no part of it."""
    misplaced: str
    """Completes "These look like cases, but ..."."""


def read_suite(
    tree: Tree, members: Sequence[Member], skipped: Mapping[str, Sequence[str]], words: Words
) -> Reading:
    """`members` and `skipped`, which is by reason, are of the whole tree, whatever a list keeps of it."""
    twins = _twins(members, {m.suffix for m in members if not m.valid and m.path in tree.files})
    chosen: dict[str, Member] = {}
    for member in members:
        wanted = member.path in tree.files and member.path not in twins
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
    if twins:
        notes.append(f"Expected outputs are not cases, so it is {_NOT_COMPARED}: {listed(sorted(twins))}.")
    for reason, paths in skipped.items():
        if kept := [path for path in paths if path in tree.files]:
            notes.append(f"{reason}: {listed(kept)}.")
    known = {member.path for member in members}.union(*skipped.values())
    if unread := sorted(tree.files.keys() - known):
        notes.append(f"{words.unread}: {listed(unread)}.")
    warnings = list(_warnings(tree, [member.path for member in chosen.values()], unread, words))
    caveats = [f"The suite has expected outputs, but here it is {_NOT_COMPARED}."] if twins else []
    return Reading(cases, files, notes=notes, warnings=warnings, caveats=caveats)


def _twins(members: Sequence[Member], of_cases: set[str]) -> set[str]:
    """Files beside a valid case of the same name, with an extension that no invalid case has."""
    ids = {member.id for member in members if member.valid and member.suffix in of_cases}
    return {member.path for member in members if member.id in ids and member.suffix not in of_cases}


def _warnings(tree: Tree, read: Sequence[str], unread: Sequence[str], words: Words) -> Iterator[str]:
    lists = [path for path in unread if path.rpartition("/")[2].lower().startswith("files-")]
    if lists and not tree.whole:
        yield (
            f"Every case was read, though the suite has lists that may tell its versions apart: "
            f"{listed(lists)}. To read one version, give its list (--only)."
        )
    for usual, _ in Counter(map(suffix_of, read)).most_common(1):
        if strays := [path for path in read if suffix_of(path) != usual]:
            yield f"These were read as cases, though their extension is not the usual one: {listed(strays)}."
        if alike := [path for path in unread if suffix_of(path) == usual and path not in lists]:
            yield f"These look like cases, but {words.misplaced} and were not read: {listed(alike)}."


def write_suite(atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, bytes]]:
    for case in cases:
        artifact = Artifact.of(case)
        yield f"{case.id}{artifact.suffix}", atlas.read(case, artifact.name)

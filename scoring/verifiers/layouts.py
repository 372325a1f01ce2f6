"""Finds the one atlas in a tree of files, and reads it by its layout."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from scoring.cases import Case
from scoring.errors import InputError
from scoring.inputs import Tree, listed, outermost
from scoring.kind import Reading
from scoring.limits import Limits
from scoring.packs import Pack
from scoring.verifiers.artifacts import Artifact
from scoring.verifiers.folders import LABELS, read_folders, write_folders
from scoring.verifiers.indexed import read_indexed, write_indexed

LOOKS_LIKE = "an index.json, or the two folders valid/ and invalid/"


def find_layouts(tree: Tree) -> list[list[str]]:
    """For each place that looks like an atlas: its index, or else its label folders."""
    labelled = defaultdict(list)
    for path in outermost({path for path in tree.folders if path.rpartition("/")[2].lower() in LABELS}):
        labelled[path.rpartition("/")[0]].append(path)
    indexes = {}
    for path in tree.files:
        root, _, name = path.rpartition("/")
        if name.lower() == "index.json":
            indexes[root] = [path]
    # Whatever lies below an index is that index's to use, and an index in a label folder is a case.
    tops = set(outermost({*indexes, *(path for paths in labelled.values() for path in paths)}))
    found = {root: paths for root, paths in labelled.items() if paths[0] in tops}
    found |= {
        root: paths for root, paths in indexes.items() if root in tops and not _is_labelled(root, found)
    }
    return [found[root] for root in sorted(found)]


def _is_labelled(folder: str, found: Mapping[str, list[str]]) -> bool:
    return folder in found.get(folder.rpartition("/")[0], ())


def read_layout(tree: Tree, limits: Limits) -> Reading:
    layouts = find_layouts(tree)
    if not layouts:
        raise InputError(f"{tree.name} is not a verifier atlas, which has {LOOKS_LIKE}.")
    if len(layouts) > 1:
        raise InputError(
            f"{tree.name} holds more than one atlas: {listed([p[0] for p in layouts])}. Keep one."
        )
    [paths] = layouts
    reading = read_indexed(tree, paths[0], limits) if paths[0] in tree.files else read_folders(tree, paths)
    present = {Artifact.of(case).valid for case in reading.cases}
    if missing := [label for label, valid in LABELS.items() if valid not in present]:
        raise InputError(
            f"{tree.name} has no {' and no '.join(missing)} case. An atlas needs one of each at least."
        )
    valid = sum(Artifact.of(case).valid for case in reading.cases)
    counts = f"{valid:,} valid and {len(reading.cases) - valid:,} invalid cases."
    return replace(reading, notes=[counts, *reading.notes])


def write_layout(atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, bytes]]:
    """The cases in the layout that they came in, so that a verifier is told the same about them."""
    tells_family = Artifact.of(atlas.cases()[0]).family is not None
    return write_indexed(atlas, cases) if tells_family else write_folders(atlas, cases)

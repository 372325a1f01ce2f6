"""Finds the places in a tree of files that look like a verifier atlas."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from scoring.inputs import Tree, mentions, outermost, parents
from scoring.verifiers.folders import LABELS
from scoring.verifiers.prefixed import PREFIXES
from scoring.verifiers.rows import JSON_LINES, holds_rows


class Form(Enum):
    INDEXED = auto()
    FOLDERS = auto()
    PREFIXED = auto()
    ROWS = auto()


class Layout(NamedTuple):
    form: Form
    folder: str
    paths: Sequence[str]
    """Its index, its label folders, its prefixed files or its files of rows."""


def find_layouts(tree: Tree) -> list[Layout]:
    """Those that the tree's root and its list leave to choose from."""
    found = _candidates(tree.whole or tree)
    if tree.whole:
        kept = {"", *tree.files, *tree.folders}
        found = [each for each in found if not kept.isdisjoint(_extent(each))] or found
    if tree.rooted:
        top = (tree.whole or tree).wrappers()
        found = [each for each in found if each.folder in top] or found
    return found


def _extent(layout: Layout) -> Sequence[str]:
    return [layout.folder] if layout.form is Form.INDEXED else layout.paths


def _candidates(tree: Tree) -> list[Layout]:
    labelled = set(outermost({path for path in tree.folders if _name(path).lower() in LABELS}))
    # An index in a label folder is a case.
    indexes = _by_folder(_outside((p for p in tree.files if _name(p).lower() == "index.json"), labelled))
    real = {folder for folder, paths in indexes.items() if mentions(tree.files[paths[0]], ("cases",))}
    others = list(_unindexed(tree, labelled, real))
    # A repository may have an index.json of another sort. One that is alone, or above cases, is a faulty one.
    if not (real or others):
        real = set(indexes)
    real |= {folder for each in others for folder in _above_all(each.paths) if folder in indexes}
    # Whatever lies below an index is that index's to use.
    found = [Layout(Form.INDEXED, folder, indexes[folder]) for folder in outermost(real)]
    found += [each for each in others if _outside(each.paths, real)]
    return sorted(found, key=lambda each: each.folder)


def _unindexed(tree: Tree, labelled: set[str], taken: set[str]) -> Iterator[Layout]:
    for folder, paths in _by_folder(_outside(labelled, taken)).items():
        # A data set may keep its rows in one folder for each label.
        inside = [f"{path}/{name}" for path in paths for name in tree.under(path)]
        rows = [path for path in inside if path.lower().endswith(JSON_LINES) and holds_rows(tree, path)]
        yield Layout(Form.ROWS, folder, rows) if rows else Layout(Form.FOLDERS, folder, paths)
    for folder, paths in _by_folder(_outside(tree.files, taken | labelled)).items():
        prefixed = [path for path in paths if _name(path)[:2] in PREFIXES]
        if {_name(path)[:2] for path in prefixed} == PREFIXES.keys():
            yield Layout(Form.PREFIXED, folder, prefixed)
        elif rows := [path for path in paths if holds_rows(tree, path)]:
            yield Layout(Form.ROWS, folder, rows)


def _by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for path in sorted(paths):
        grouped[path.rpartition("/")[0]].append(path)
    return grouped


def _outside(paths: Iterable[str], folders: set[str]) -> list[str]:
    return [path for path in paths if folders.isdisjoint(parents(path))]


def _above_all(paths: Sequence[str]) -> set[str]:
    return set(parents(min(paths))) & set(parents(max(paths)))


def _name(path: str) -> str:
    return path.rpartition("/")[2]

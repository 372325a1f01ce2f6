"""Finds the one atlas in a tree of files, and reads it with the reader for its layout."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from scoring.atlas.outline import BY_RECIPE
from scoring.atlas.pack import Pack
from scoring.core.cases import Case
from scoring.core.errors import InputError, RecipeChoiceError
from scoring.core.limits import Limits
from scoring.inputs import Tree, decode, listed, mentions, outermost, parents, preview
from scoring.inputs.trees import as_bytes
from scoring.kind import Reading
from scoring.verifiers.artifacts import Artifact, LayoutReading
from scoring.verifiers.ceilings import find_ceilings
from scoring.verifiers.suites.cert_atlas import (
    JSON_LINES,
    holds_rows,
    read_indexed,
    read_row_files,
    write_indexed,
)
from scoring.verifiers.suites.layouts import (
    LABELS,
    PREFIXES,
    read_folders,
    read_prefixed,
    write_suite,
)
from scoring.verifiers.suites.matching import fitting_recipes, locate, locate_recipe
from scoring.verifiers.suites.names import hide_telling_extensions
from scoring.verifiers.suites.reader import RecipeReader, write_with_recipe
from scoring.verifiers.suites.recipe import RECIPE_FILE, parse_recipe


class LayoutType(Enum):
    INDEXED = auto()
    FOLDERS = auto()
    PREFIXED = auto()
    ROWS = auto()


class Layout(NamedTuple):
    type: LayoutType
    folder: str
    paths: Sequence[str]
    """Its index, its label folders, its prefixed files or its files of rows."""


def find_layouts(tree: Tree) -> list[Layout]:
    """The places that look like an atlas, within the chosen root and list of paths."""
    found = _candidates(tree.whole or tree)
    if tree.whole:
        kept = {"", *tree.files, *tree.folders}
        found = [each for each in found if not kept.isdisjoint(_own_paths(each))] or found
    if tree.rooted:
        top = (tree.whole or tree).wrappers()
        found = [each for each in found if each.folder in top] or found
    return found


def _own_paths(layout: Layout) -> Sequence[str]:
    return [layout.folder] if layout.type is LayoutType.INDEXED else layout.paths


def _candidates(tree: Tree) -> list[Layout]:
    labelled = set(outermost({path for path in tree.folders if _name(path).lower() in LABELS}))
    # An index in a label folder is a case.
    indexes = _by_folder(_outside((p for p in tree.files if _name(p).lower() == "index.json"), labelled))
    real = {folder for folder, paths in indexes.items() if mentions(tree.files[paths[0]], ("cases",))}
    others = list(_unindexed(tree, labelled, real))
    # An index.json without cases is unrelated, unless it is alone or above cases. Then it is a faulty index.
    if not (real or others):
        real = set(indexes)
    real |= {folder for each in others for folder in _common_folders(each.paths) if folder in indexes}
    # Files below an index belong to that index.
    found = [Layout(LayoutType.INDEXED, folder, indexes[folder]) for folder in outermost(real)]
    found += [each for each in others if _outside(each.paths, real)]
    return sorted(found, key=lambda each: each.folder)


def _unindexed(tree: Tree, labelled: set[str], taken: set[str]) -> Iterator[Layout]:
    for folder, paths in _by_folder(_outside(labelled, taken)).items():
        # A data set may keep its rows in one folder for each label.
        inside = [f"{path}/{name}" for path in paths for name in tree.under(path)]
        rows = [path for path in inside if path.lower().endswith(JSON_LINES) and holds_rows(tree, path)]
        yield Layout(LayoutType.ROWS, folder, rows) if rows else Layout(LayoutType.FOLDERS, folder, paths)
    for folder, paths in _by_folder(_outside(tree.files, taken | labelled)).items():
        prefixed = [path for path in paths if _name(path)[:2] in PREFIXES]
        if {_name(path)[:2] for path in prefixed} == PREFIXES.keys():
            yield Layout(LayoutType.PREFIXED, folder, prefixed)
        elif rows := [path for path in paths if holds_rows(tree, path)]:
            yield Layout(LayoutType.ROWS, folder, rows)


def _by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for path in sorted(paths):
        grouped[path.rpartition("/")[0]].append(path)
    return grouped


def _outside(paths: Iterable[str], folders: set[str]) -> list[str]:
    return [path for path in paths if folders.isdisjoint(parents(path))]


def _common_folders(paths: Sequence[str]) -> set[str]:
    return set(parents(min(paths))) & set(parents(max(paths)))


def _name(path: str) -> str:
    return path.rpartition("/")[2]


LOOKS_LIKE = (
    "an index.json, or the two folders valid/ and invalid/, or files that start with y_ and n_, "
    "or JSON Lines with artifact_json, or a recipe called atlas.toml"
)


def looks_like_atlas(tree: Tree) -> bool:
    layouts = find_layouts(tree)
    return bool(layouts or _recipe_files(tree, layouts))


def recipes_for(tree: Tree) -> list[str]:
    return _recipe_files(tree, find_layouts(tree)) or fitting_recipes(tree)


def read_by_recipe(tree: Tree, recipe: str, limits: Limits) -> Reading:
    return _completed(tree, LayoutReading(RecipeReader(locate(tree, recipe), limits).read()))


def read_layout(tree: Tree, limits: Limits) -> Reading:
    """By the suite's own recipe, or else the one built-in recipe that fits, or else its one layout."""
    layouts = find_layouts(tree)
    if paths := _recipe_files(tree, layouts):
        return _read_by_own_recipe(tree, paths, limits)
    if len(layouts) > 1:
        layouts = [layout for layout in layouts if not _only_describes_rows(tree, layout, limits)] or layouts
    # An index or rows state every label themselves, whatever suite the cases came from.
    states_labels = [each.type for each in layouts] in ([LayoutType.INDEXED], [LayoutType.ROWS])
    if len(fits := [] if states_labels else fitting_recipes(tree, [each.folder for each in layouts])) == 1:
        return read_by_recipe(tree, fits[0], limits)
    if fits:
        raise RecipeChoiceError(
            f"{tree.name} fits several recipes. Choose one (--recipe): {listed(fits, 20)}.", fits
        )
    if len(layouts) == 1:
        reading, facts = _read(tree, layouts[0], limits)
        return _completed(tree, LayoutReading(hide_telling_extensions(reading), facts))
    if not layouts:
        raise InputError(f"{tree.name} is not a verifier atlas, which has {LOOKS_LIKE}.")
    folders = sorted({layout.folder or "." for layout in layouts})
    remedy = (
        f"Name one as the folder to read (--root): {listed(folders)}."
        if len(folders) > 1
        else "Keep one, or give a list of the files to read (--only)."
    )
    places = listed([layout.paths[0] for layout in layouts])
    raise InputError(f"{tree.name} holds more than one atlas: {places}. {remedy}")


def _recipe_files(tree: Tree, layouts: Sequence[Layout]) -> list[str]:
    """The paths of the suite's own recipes. In a suite that has a layout, an atlas.toml may be anything."""
    whole = tree.whole or tree
    found = {path.rpartition("/")[0]: path for path in whole.files if _name(path).lower() == RECIPE_FILE}
    if layouts:
        around = {folder for each in layouts for folder in (each.folder, *parents(each.folder))}
        found = {folder: path for folder, path in found.items() if folder in around}
    found = {
        folder: path
        for folder, path in found.items()
        if re.search(r"^[ \t]*\"?files\"?[ \t]*=", preview(as_bytes(whole.content(path))), re.MULTILINE)
    }
    return [found[folder] for folder in outermost(set(found))]


def _read_by_own_recipe(tree: Tree, paths: Sequence[str], limits: Limits) -> Reading:
    if len(paths) > 1:
        raise InputError(
            f"{tree.name} holds several recipes: {listed(paths)}. Name the folder to read (--root)."
        )
    name = f"{tree.name}: {paths[0]}"
    recipe = parse_recipe(decode(as_bytes((tree.whole or tree).content(paths[0])), name), name)
    suite = locate_recipe(tree, recipe, name, folder=paths[0].rpartition("/")[0])
    return _completed(tree, LayoutReading(RecipeReader(suite, limits).read()))


def _only_describes_rows(tree: Tree, layout: Layout, limits: Limits) -> bool:
    """A data set's schema.json names the fields of its rows, and holds none."""
    if layout.type is not LayoutType.ROWS or not all(path.lower().endswith(".json") for path in layout.paths):
        return False
    try:
        read_row_files(tree, layout.paths, limits)
    except InputError:
        return True
    return False


def _completed(tree: Tree, found: LayoutReading) -> Reading:
    """Refuses an atlas that lacks a side, and adds what is worked out in the same way for every layout."""
    reading, facts = found
    count = Counter(Artifact.of(case).valid for case in reading.cases)
    if missing := [label for label, valid in LABELS.items() if not count[valid]]:
        problem = f"{tree.name} has no {' and no '.join(missing)} case. An atlas needs one of each at least."
        raise InputError(" ".join([problem, *reading.warnings]))
    either = f", and {count[None]:,} for which either answer is right" if count[None] else ""
    return replace(
        reading,
        notes=[f"{count[True]:,} valid and {count[False]:,} invalid cases{either}.", *reading.notes],
        ceilings=find_ceilings(reading, set(facts.requires_anchor)),
        prepared=facts.model_dump_json().encode(),
    )


def _read(tree: Tree, layout: Layout, limits: Limits) -> LayoutReading:
    match layout.type:
        case LayoutType.INDEXED:
            return read_indexed(tree, layout.paths[0], limits)
        case LayoutType.FOLDERS:
            return read_folders(tree, layout.paths)
        case LayoutType.PREFIXED:
            return read_prefixed(tree, layout.folder)
        case LayoutType.ROWS:
            return read_row_files(tree, layout.paths, limits)


def write_layout(atlas: Pack, cases: Iterable[Case], rules: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
    """Exports cases in a layout that gives a verifier the same facts. Rows are exported with an index."""
    if BY_RECIPE in atlas.outline.features:
        return write_with_recipe(atlas, cases, atlas.outline.rules_in_force(rules))
    tells_family = Artifact.of(atlas.cases()[0]).family is not None
    return write_indexed(atlas, cases) if tells_family else write_suite(atlas, cases)

"""Finds the one atlas in a tree of files, and chooses what reads it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from scoring.atlas.options import ReadOptions
from scoring.core.display import counted
from scoring.core.errors import InputError, RecipeChoiceError
from scoring.core.limits import Limits
from scoring.inputs import Tree, decode, listed, mentions, outermost, parents, preview
from scoring.inputs.trees import as_bytes
from scoring.kind import Reading
from scoring.verifiers.artifacts import OUTPUTS_ONLY
from scoring.verifiers.ceilings import find_ceilings
from scoring.verifiers.rules.outputs import usable_modes
from scoring.verifiers.suites.cert_atlas import holds_rows, read_indexed, read_row_files
from scoring.verifiers.suites.drafts import Drafter
from scoring.verifiers.suites.exercises import (
    FOLDER,
    PACKAGE,
    ExerciseReader,
    find_packages,
    has_inputs_and_answers,
    locate_package,
)
from scoring.verifiers.suites.layouts import Layout, LayoutReader, layouts
from scoring.verifiers.suites.matching import SuiteFiles, fitting_recipes, locate_built_in, locate_recipe
from scoring.verifiers.suites.reader import RecipeReader
from scoring.verifiers.suites.recipe import RECIPE_FILE, Recipe, parse_recipe
from scoring.verifiers.suites.records import JSON_LINES

LOOKS_LIKE = (
    "an index.json, or the two folders valid/ and invalid/, or files that start with y_ and n_, "
    "or JSON Lines with artifact_json, or a recipe called atlas.toml, or a problem package, "
    "or NAME.in beside NAME.ans or NAME.out"
)


class _Place(NamedTuple):
    """A folder that looks like an atlas, whatever suite it is."""

    shape: Layout | Literal["index", "rows"]
    folder: str
    paths: Sequence[str]
    """What has the layout's marks, or its index, or its files of rows."""


def looks_like_atlas(tree: Tree) -> bool:
    return bool(_places(tree) or _own_recipes(tree, []) or _exercise_recipes(tree))


def recipes_for(tree: Tree) -> list[str]:
    return _own_recipes(tree, _places(tree)) or fitting_recipes(tree) or _exercise_recipes(tree)


def _exercise_recipes(tree: Tree) -> list[str]:
    return [PACKAGE] if find_packages(tree) else [FOLDER] if has_inputs_and_answers(tree) else []


def read_suite(tree: Tree, limits: Limits, options: ReadOptions | None = None) -> Reading:
    """Refuses an atlas that could not tell programs apart, and says how many cases it has."""
    reading = _read(tree, _chosen(tree, options) if options else _detect(tree, limits), limits)
    count = Counter(case.data["valid"] for case in reading.cases)
    either = f", and {count[None]:,} for which either answer is right" if count[None] else ""
    if count[True] and not count[False] and usable_modes(reading.features):
        notes = [f"{counted(count[True], 'case')} whose output is compared{either}.", *reading.notes]
        return replace(reading, notes=notes, features=[*reading.features, OUTPUTS_ONLY])
    if missing := [label for label, valid in (("valid", True), ("invalid", False)) if not count[valid]]:
        problem = f"{tree.name} has no {' and no '.join(missing)} case. An atlas needs one of each at least"
        remedy = ", or else expected outputs, which a recipe names." if count[True] else "."
        raise InputError(" ".join([problem + remedy, *reading.warnings]))
    notes = [f"{count[True]:,} valid and {count[False]:,} invalid cases{either}.", *reading.notes]
    return replace(reading, notes=notes, ceilings=find_ceilings(reading))


def _read(tree: Tree, found: SuiteFiles | _Place, limits: Limits) -> Reading:
    if isinstance(found, SuiteFiles):
        if found.recipe.exercise:
            return ExerciseReader(found, limits).read()
        return RecipeReader(found, Drafter(found), limits).read()
    if found.shape == "index":
        return read_indexed(tree, found.paths[0], limits)
    if found.shape == "rows":
        return read_row_files(tree, found.paths, limits)
    return LayoutReader(tree, found.folder, found.shape, found.paths, limits).read()


def _chosen(tree: Tree, options: ReadOptions) -> SuiteFiles:
    if options.recipe_text:
        return locate_recipe(tree, parse_recipe(Recipe, options.recipe_text, "The recipe"), "The recipe")
    if options.recipe == PACKAGE and (packages := find_packages(tree)):
        return locate_package(tree, packages)
    return locate_built_in(tree, options.recipe)


def _detect(tree: Tree, limits: Limits) -> SuiteFiles | _Place:
    """The suite's own recipe, or else the one built-in recipe that fits, or else its one place."""
    places = _places(tree)
    if paths := _own_recipes(tree, places):
        return _locate_own_recipe(tree, paths)
    if packages := find_packages(tree):
        return locate_package(tree, packages)
    if len(places) > 1:
        places = [place for place in places if not _only_describes_rows(tree, place, limits)] or places
    # An index or rows state every label themselves, whatever suite the cases came from.
    if len(places) == 1 and not isinstance(places[0].shape, Layout):
        return places[0]
    if len(fits := fitting_recipes(tree, [place.folder for place in places])) == 1:
        return locate_built_in(tree, fits[0])
    if fits:
        raise RecipeChoiceError(
            f"{tree.name} fits several recipes. Choose one (--recipe): {listed(fits, 20)}.", fits
        )
    if len(places) == 1:
        return places[0]
    if not places and has_inputs_and_answers(tree):
        return locate_built_in(tree, FOLDER)
    if not places:
        raise InputError(f"{tree.name} is not a verifier atlas, which has {LOOKS_LIKE}.")
    folders = sorted({place.folder or "." for place in places})
    remedy = (
        f"Name one as the folder to read (--root): {listed(folders)}."
        if len(folders) > 1
        else "Keep one, or give a list of the files to read (--only)."
    )
    firsts = listed([place.paths[0] for place in places])
    raise InputError(f"{tree.name} holds more than one atlas: {firsts}. {remedy}")


def _own_recipes(tree: Tree, places: Sequence[_Place]) -> list[str]:
    """Their paths. An atlas.toml that is not at or above one of the places, if any, may be anything."""
    whole = tree.whole or tree
    found = {path.rpartition("/")[0]: path for path in whole.files if _name(path).lower() == RECIPE_FILE}
    if places:
        around = {folder for each in places for folder in (each.folder, *parents(each.folder))}
        found = {folder: path for folder, path in found.items() if folder in around}
    found = {
        folder: path
        for folder, path in found.items()
        if re.search(r"^[ \t]*\"?files\"?[ \t]*=", preview(as_bytes(whole.content(path))), re.MULTILINE)
    }
    return [found[folder] for folder in outermost(set(found))]


def _locate_own_recipe(tree: Tree, paths: Sequence[str]) -> SuiteFiles:
    if len(paths) > 1:
        raise InputError(
            f"{tree.name} holds several recipes: {listed(paths)}. Name the folder to read (--root)."
        )
    name = f"{tree.name}: {paths[0]}"
    recipe = parse_recipe(Recipe, decode(as_bytes((tree.whole or tree).content(paths[0])), name), name)
    return locate_recipe(tree, recipe, name, folder=paths[0].rpartition("/")[0])


def _only_describes_rows(tree: Tree, place: _Place, limits: Limits) -> bool:
    """A data set's schema.json names the fields of its rows, and holds none."""
    if place.shape != "rows" or not all(path.lower().endswith(".json") for path in place.paths):
        return False
    try:
        read_row_files(tree, place.paths, limits)
    except InputError:
        return True
    return False


def _places(tree: Tree) -> list[_Place]:
    """Those within the chosen root and list of paths."""
    found = _all_places(tree.whole or tree)
    if tree.whole:
        kept = {"", *tree.files, *tree.folders}
        found = [
            each
            for each in found
            if not kept.isdisjoint([each.folder] if each.shape == "index" else each.paths)
        ] or found
    if tree.rooted:
        top = (tree.whole or tree).wrappers()
        found = [each for each in found if each.folder in top] or found
    return found


def _all_places(tree: Tree) -> list[_Place]:
    laid_out = list(_laid_out(tree))
    # Whatever is in a folder that a layout marks is a case, even an index or another such folder.
    marked = {path for place in laid_out for path in place.paths}
    indexes = _by_folder(_outside((p for p in tree.files if _name(p).lower() == "index.json"), marked))
    real = {folder for folder, paths in indexes.items() if mentions(tree.files[paths[0]], ("cases",))}
    taken = real | marked
    others = [_as_rows(tree, place) or place for place in laid_out if _outside(place.paths[:1], taken)]
    for folder, paths in _by_folder(tree.files).items():
        is_free = _outside(paths[:1], taken) and marked.isdisjoint(paths)
        if is_free and (rows := [path for path in paths if holds_rows(tree, path)]):
            others.append(_Place("rows", folder, rows))
    # An index.json without cases is unrelated, unless it is alone or above cases. Then it is a faulty index.
    if not (real or others):
        real = set(indexes)
    real |= {folder for each in others for folder in _common_folders(each.paths) if folder in indexes}
    # Files below an index belong to that index.
    found = [_Place("index", folder, indexes[folder]) for folder in outermost(real)]
    found += [each for each in others if _outside(each.paths[:1], real)]
    return sorted(found, key=lambda each: each.folder)


def _laid_out(tree: Tree) -> Iterator[_Place]:
    """Each folder that has all the marks of a layout."""
    names = {path: _name(path) for path in tree.files} | {path: f"{_name(path)}/" for path in tree.folders}
    for layout in layouts():
        marked = [[path for path, name in names.items() if mark.fullmatch(name)] for mark in layout.marks]
        by_mark = [_by_folder(paths) for paths in marked]
        for folder in by_mark[0]:
            if all(folder in each for each in by_mark):
                yield _Place(layout, folder, sorted(path for each in by_mark for path in each[folder]))


def _as_rows(tree: Tree, place: _Place) -> _Place | None:
    """A data set may keep its rows in one folder for each label."""
    inside = [f"{path}/{name}" for path in place.paths if path in tree.folders for name in tree.under(path)]
    rows = [path for path in inside if path.lower().endswith(JSON_LINES) and holds_rows(tree, path)]
    return _Place("rows", place.folder, rows) if rows else None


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

"""Applies a recipe to a tree of files: finds the suite's top folder, its variant and the files that match."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from scoring.core.display import natural
from scoring.core.errors import InputError, RecipeChoiceError
from scoring.inputs import Tree, composed, decode, joined, listed, mentions, parents, split_name
from scoring.inputs.trees import as_bytes, size_of
from scoring.verifiers.artifacts import suffix_of
from scoring.verifiers.suites.patterns import Pattern, first_match
from scoring.verifiers.suites.recipe import PLACEHOLDER, Recipe, built_in_recipes

_SHORTEST_COPY, _FILES_TRIED = 16, 8


class Match(NamedTuple):
    path: str
    suffix: str
    pattern: str
    values: Mapping[str, str]
    """What the pattern's placeholders matched."""


class SuiteFiles:
    """The files below one folder of a tree, as a recipe sees them. Paths start from that folder."""

    def __init__(self, tree: Tree, top: str, recipe: Recipe, name: str, built_in: str = "") -> None:
        """`name` is what messages call the recipe, and `built_in` is its own name if it is built in."""
        self.tree, self.top, self.recipe, self.name, self.built_in = tree, top, recipe, name, built_in
        self.whole = tree.whole or tree
        self.paths = {composed(path): joined(top, path) for path in self.whole.under(top)}
        """The tree's own name for each path, even if a list (--only) leaves it out."""
        self.candidates: Iterable[str] = self.paths
        """The paths that the recipe's `files` may match."""

    def where(self, path: str) -> str:
        return f"{self.tree.name}: {self.paths.get(path) or joined(self.top, path)}"

    def content(self, path: str) -> Path | bytes:
        return self.whole.content(self.paths[path])

    def read(self, path: str) -> bytes:
        return as_bytes(self.content(path))

    def is_kept(self, match: Match) -> bool:
        """Whether a list (--only), if there is one, has this file."""
        return not self.tree.whole or self.paths[match.path] in self.tree.files

    @cached_property
    def size(self) -> int:
        return sum(size_of(self.content(path)) for path in self.paths)

    def with_variant(self, variant: str) -> "SuiteFiles":
        recipe = self.recipe.model_copy(update={"variant": variant})
        return SuiteFiles(self.tree, self.top, recipe, self.name, self.built_in)

    @property
    def choice(self) -> str:
        """What --recipe takes to read the suite so. Empty unless the recipe is built in."""
        variant = self.recipe.variant
        return f"{self.built_in}:{variant}" if self.built_in and variant else self.built_in

    @cached_property
    def variants(self) -> list[str]:
        matches = Pattern(self.recipe.variants).matches(self.paths) if self.recipe.variants else ()
        return sorted({values["variant"] for values in matches}, key=natural)

    def patterns(self, texts: Iterable[str], *, any_label: bool = False) -> list[Pattern]:
        """`{label}` matches only the recipe's words. The longest goes first, so invalid is never valid."""
        fixed = {"variant": self.recipe.variant} if self.recipe.variant else {}
        words = sorted(filter(None, self.recipe.labels), key=len, reverse=True)
        return [
            Pattern(text, fixed | label)
            for text in texts
            for label in (
                [{"label": word} for word in words] if "{label}" in text and not any_label else [{}]
            )
        ]

    @cached_property
    def skipped(self) -> set[str]:
        patterns = self.patterns(self.recipe.skip)
        return {path for path in self.paths if first_match(patterns, path)} if patterns else set()

    @cached_property
    def matches(self) -> list[Match]:
        patterns = self.patterns(self.recipe.files)
        found = ((path, first_match(patterns, path)) for path in self.candidates if path not in self.skipped)
        return [Match(path, suffix_of(path), match[0].text, match[1]) for path, match in found if match]

    def relative(self, path: str, key: str) -> str:
        """A path that the recipe's `key` gave, in the spelling of `paths`."""
        try:
            return composed("/".join(split_name(path.lstrip("/"))))
        except InputError as error:
            raise InputError(f"{self.name}: {key} gives the path {path[:200]!r}, which {error}.") from None

    def listed_paths(self) -> tuple[str, set[str]]:
        """The path of the recipe's `list`, and the paths in it."""
        path = self.relative(self.recipe.list_file.replace("{variant}", self.recipe.variant), "list")
        if path not in self.paths:
            raise InputError(f"{self.where(path)} is missing. It is the list that {self.name} names.")
        lines = map(str.strip, decode(self.read(path), self.where(path)).split("\n"))
        return path, {self.relative(line, "list") for line in lines if line and not line.startswith("#")}

    def tags_by_path(self) -> dict[str, dict[str, str]]:
        """For each path that a tag's folder repeats, the files that repeat it, each with its tag."""
        found = defaultdict[str, dict[str, str]](dict)
        if text := self.recipe.tag_folders:
            patterns, depth = self.patterns([text]), text.count("/") + 1
            for path in self.paths:
                *folders, rest = path.split("/", depth)
                if match := first_match(patterns, "/".join(folders)):
                    found[rest][path] = match[1]["tag"]
        return found

    def fixtures(self, secret: set[str]) -> dict[str, Path | bytes]:
        """The shared files, by their path in the shared folder. None may be a `secret` file, or copy one."""
        if not self.recipe.fixtures:
            return {}
        folder = self.relative(self.recipe.fixtures.replace("{variant}", self.recipe.variant), "fixtures")
        shared = [path for path in self.paths if folder in parents(path)]
        # A link has the same stored file as its target.
        stored = {self.whole.files[self.paths[path]]: path for path in shared}
        copies = {self._copy_key(path): path for path in shared}
        for path in sorted(secret) if shared else ():
            if copy := stored.get(self.whole.files[self.paths[path]]) or copies.get(self._copy_key(path)):
                raise InputError(
                    f"{self.name}: fixtures cannot hold cases or answers, since every program can read it. "
                    f"It holds {copy}{'' if copy == path else f', a copy of {path}'}."
                )
        return {path.removeprefix(f"{folder}/"): self.content(path) for path in shared}

    def _copy_key(self, path: str) -> tuple[bytes, str]:
        """Equal for copies. Short files, such as {}, can be equal by chance, so their names count too."""
        content = self.read(path)
        return content, path.rpartition("/")[2] if len(content) < _SHORTEST_COPY else ""


def locate_built_in(tree: Tree, given: str) -> SuiteFiles:
    """`given` is the recipe's name, with any variant after a colon."""
    name, _, variant = (part.strip() for part in given.partition(":"))
    if not (recipe := built_in_recipes(name := name.lower()).get(name)):
        raise RecipeChoiceError(
            f"{given.strip()[:200]!r} is neither a recipe file nor a built-in recipe. "
            f"The built-in ones are: {', '.join(built_in_recipes())}.",
            fitting_recipes(tree),
        )
    return locate_recipe(tree, recipe.model_copy(update={"variant": variant}), f"The recipe {name}", name)


def locate_recipe(
    tree: Tree, recipe: Recipe, name: str, built_in: str = "", folder: str | None = None
) -> SuiteFiles:
    """`folder` holds the recipe's file. Without one, folders that only wrap the suite are stepped into."""
    wrappers = list(reversed((tree.whole or tree).wrappers())) if folder is None else [folder]
    # The suite may have been given from the recipe's root downward.
    tops = [joined(each, recipe.root) for each in wrappers]
    tops += [*wrappers, *_known_tops(tree, recipe)] if folder is None else []
    if recipe.variant and not recipe.variants and built_in:
        raise InputError(f"{name} has no variants, so leave out the colon and what follows it.")
    for top in dict.fromkeys(tops):
        suite = SuiteFiles(tree, top, recipe, name, built_in)
        if suite.variants:
            suite = suite.with_variant(_choose_variant(suite))
        if (suite.recipe.variant or not recipe.variants) and suite.matches:
            return suite
    key, patterns = ("files", recipe.files)
    if recipe.variants and not any(SuiteFiles(tree, top, recipe, name).variants for top in tops):
        key, patterns = "variants", [recipe.variants]
    words = f", where {{label}} is {listed(list(recipe.labels), 8)}" if "{label}" in "".join(patterns) else ""
    fits = fitting_recipes(tree)
    raise RecipeChoiceError(
        f"{name}: no file matches {key}, {listed([joined(recipe.root, each) for each in patterns])}{words}. "
        f"{tree.name} holds: {listed(sorted(tree.files))}."
        + (f" These recipes fit: {', '.join(fits)}." if fits else ""),
        fits,
    )


def _choose_variant(suite: SuiteFiles) -> str:
    """A variant may be given without its leading letters, as 7 for draft7."""
    wanted, variants = suite.recipe.variant.lower(), suite.variants
    found = [each for each in variants if not wanted or each.lower() == wanted]
    found = found or [each for each in variants if re.sub(r"^[a-z]+-?", "", each.lower()) == wanted]
    if len(found) == 1:
        return found[0]
    problem = f"has no variant {wanted!r}" if wanted else "has several variants"
    if not suite.built_in:
        raise InputError(
            f"{suite.tree.name} {problem}. Set the recipe's variant to one of: {listed(variants, 20)}."
        )
    names = [f"{suite.built_in}:{each}" for each in variants]
    raise RecipeChoiceError(
        f"{suite.tree.name} {problem}. Choose a recipe (--recipe): {listed(names, 20)}.", names
    )


def fitting_recipes(tree: Tree, layouts: Sequence[str] = ()) -> list[str]:
    """The built-in recipes whose files the tree has, once for each variant.

    `layouts` are the folders that could be read without a recipe. Anyone's cases may match a recipe's
    patterns, so beside a layout it fits only the suite that has its `known_by` file.
    """
    found, wrappers = [], list(reversed((tree.whole or tree).wrappers()))
    for name, recipe in built_in_recipes().items():
        if recipe.exercise:
            continue  # Its patterns fit any file called .in, so exercises are found by their answers.
        usual, known = [joined(each, recipe.root) for each in wrappers], _known_tops(tree, recipe)
        near = {*wrappers, *(layouts if len(layouts) == 1 else usual)}
        for top in [*(() if layouts else usual), *(each for each in known if each in near)]:
            suite = SuiteFiles(tree, top, recipe, name, name)
            if (suite.variants or not recipe.variants) and any(
                _fits(suite, each) for each in suite.matches[:_FILES_TRIED]
            ):
                choices = [suite.with_variant(variant) for variant in suite.variants] or [suite]
                found += [each.choice for each in list(filter(_is_chosen_by_list, choices)) or choices]
                break
    return found


def _known_tops(tree: Tree, recipe: Recipe) -> list[str]:
    """The folders, at any depth, that have the file by which the suite is known."""
    if not recipe.known_by:
        return []
    matches = Pattern(f"**/{recipe.known_by}").matches((tree.whole or tree).files)
    return sorted({values["subfolder"] for values in matches})


def _is_chosen_by_list(suite: SuiteFiles) -> bool:
    """Whether a list (--only) keeps just the files of this variant's own list."""
    if not (suite.tree.whole and suite.recipe.list_file):
        return False
    kept = {path for path, name in suite.paths.items() if name in suite.tree.files}
    return kept == suite.listed_paths()[1] & suite.paths.keys()


def _fits(suite: SuiteFiles, match: Match) -> bool:
    """Whether the file's first records have the fields that the recipe needs."""
    recipe, file = suite.recipe, suite.whole.files[suite.paths[match.path]]
    needed = [*(recipe.fields or recipe.input_fields), *recipe.output_names[:1]]
    needed += {*PLACEHOLDER.findall(recipe.id)} - {*match.values, "number"} if needed else ()
    return all(mentions(file, [each]) for each in needed)

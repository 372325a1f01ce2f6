"""Narrows a tree to the part that is meant: one folder of it, and the paths that a list names."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from scoring.core.errors import InputError
from scoring.inputs.text import decode, listed
from scoring.inputs.trees import Tree, composed, joined, parents, split_name


class Selection(NamedTuple):
    tree: Tree
    notes: list[str]
    warnings: list[str]


def select(tree: Tree, root: str, only: str, only_file: tuple[str, str] | None) -> Selection:
    """`root` and `only` are paths in the tree, which may leave out the folders that lead to them.

    `only_file` takes the place of `only`, and is the name and the text of a list from outside the tree.
    """
    root, only = root.strip(), only.strip()
    notes: list[str] = []
    warnings: list[str] = []
    folder = _locate(tree, root, {"", *tree.folders}, "folder", "") if root else ""
    narrowed = tree.within(folder) if root else tree
    if not narrowed.files:
        raise InputError(f"{tree.name}: {folder} holds no files.")
    if outside := len(tree.files) - len(narrowed.files):
        notes.append(f"Only {folder}/ was read. Files outside it: {outside:,}.")
    if only or only_file:
        if only_file:
            name, text = only_file
            likely = [folder, *tree.wrappers()]
        else:
            name = _locate(tree, only, tree.files, "list file", folder)
            text, likely = decode(tree.files[name].read_bytes(), name), [name.rpartition("/")[0], folder]
        paths = _read_list(text, name)
        base = _base(tree, folder, paths, name, likely)
        wanted = {_join(base, path) for path in paths}
        if missing := sorted(wanted - {composed(path) for path in (*tree.files, *tree.folders)}):
            warnings.append(f"{name} lists paths that are not in the atlas: {listed(missing)}.")

        def is_wanted(path: str) -> bool:
            whole = _join(folder, path)
            return whole in wanted or not wanted.isdisjoint(parents(whole))

        before, narrowed = len(narrowed.files), narrowed.keeping(is_wanted)
        notes.append(f"The list {name} keeps {len(narrowed.files):,} of {before:,} files.")
    return Selection(narrowed, notes, warnings)


def _locate(tree: Tree, given: str, names: Collection[str], what: str, near: str) -> str:
    try:
        path = composed("/".join(split_name(given)))
    except InputError as error:
        raise InputError(f"{given[:200]!r} cannot be a {what} in {tree.name}: that path {error}.") from None
    spellings = {composed(name): name for name in names}
    for start in (near, *tree.wrappers()):
        if _join(start, path) in spellings:
            return spellings[_join(start, path)]
    found = sorted(name for plain, name in spellings.items() if plain.endswith(f"/{path}"))
    if not found:
        raise InputError(f"{tree.name} has no {what} called {given[:200]!r}.")
    if len(found) > 1:
        raise InputError(f"{tree.name} has more than one {what} called {path}: {listed(found)}. Say which.")
    return found[0]


def _read_list(text: str, name: str) -> set[str]:
    paths = set()
    for number, line in enumerate(text.split("\n"), start=1):
        if (line := line.strip()) and not line.startswith("#"):
            try:
                paths.add(composed("/".join(split_name(line))))
            except InputError as error:
                raise InputError(f"{name}, line {number}, is a path that {error}.") from None
    if not (paths := paths - {""}):
        raise InputError(f"{name} lists no paths.")
    return paths


def _base(tree: Tree, folder: str, paths: set[str], name: str, likely: list[str]) -> str:
    """The folder from which the list's paths start: the one from which most of them are found."""
    found: defaultdict[str, int] = defaultdict(int)
    for whole in (*tree.files, *tree.folders):
        if not folder or whole.startswith(f"{folder}/"):
            parts = composed(whole).split("/")
            for cut in range(len(parts)):
                if "/".join(parts[cut:]) in paths:
                    found["/".join(parts[:cut])] += 1
    if not found:
        where = f"{tree.name}: {folder}" if folder else tree.name
        raise InputError(f"{where} has none of the paths that {name} lists, such as {min(paths)[:200]!r}.")
    most = max(found.values())
    best = sorted(base for base, count in found.items() if count == most)
    best = [base for base in map(composed, likely) if base in best][:1] or best
    if len(best) > 1:
        raise InputError(
            f"{tree.name} has the paths that {name} lists in more than one folder: {listed(best)}. "
            "Give one of them as the root."
        )
    return best[0]


def _join(folder: str, path: str) -> str:
    return composed(joined(folder, path))

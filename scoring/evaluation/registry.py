"""Finds kinds: the built-in ones, and those that packages register under the entry point `minrank.kinds`."""

import hashlib
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import EntryPoint, entry_points, version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from scoring.core.display import an_atlas
from scoring.core.errors import InputError, ServerError
from scoring.inputs import Tree, listed
from scoring.inputs.text import check_is_text
from scoring.kind import COMMON_FIELDS, Kind, ReadsByRecipe


class _BuiltIn(NamedTuple):
    """A kind is slow to import, so it is imported only for an atlas that may be its own."""

    kind: str
    sign: str
    """A function that answers as its `recognises` does, in a module that is quick to import."""
    recipes: str = ""
    """The same for its `fitting_recipes`, if it takes recipes."""


_BUILT_IN = {
    "verifiers": _BuiltIn(
        "scoring.verifiers.kind:Verifiers",
        "scoring.verifiers.suites.signs:looks_like_atlas",
        "scoring.verifiers.suites.signs:fitting_recipes",
    ),
    "paths": _BuiltIn("scoring.paths.kind:Paths", "scoring.paths.question_fields:holds_questions"),
    "traces": _BuiltIn("scoring.traces.kind:Traces", "scoring.traces.files:holds_keys"),
    "answers": _BuiltIn("scoring.answers.kind:Answers", "scoring.answers.names:holds_key"),
}
_LAST_RESORT = "answers"
"""Almost any table could be an answer key."""


@cache
def _plugins() -> dict[str, EntryPoint]:
    """None can take the place of a built-in kind."""
    points = {point.name: point for point in entry_points(group="minrank.kinds")}
    return {name: points[name] for name in sorted(points.keys() - _BUILT_IN.keys())}


def all_kinds() -> list[Kind[Any]]:
    """A plug-in that cannot be loaded is left out, so that it costs only its own atlases."""
    return _load([*_BUILT_IN, *_plugins()])[0]


def _load(names: Iterable[str]) -> tuple[list[Kind[Any]], list[str]]:
    kinds, faults = [], []
    for name in names:
        try:
            kinds.append(get_kind(name))
        except ServerError as error:
            faults.append(str(error))
    return kinds, faults


def built_in_kinds() -> list[Kind[Any]]:
    return [get_kind(name) for name in _BUILT_IN]


@cache
def get_kind(name: str) -> Kind[Any]:
    if name in _BUILT_IN:
        kind: Kind[Any] = resolve_name(_BUILT_IN[name].kind)()
        return kind
    if name not in _plugins():
        names = ", ".join([*_BUILT_IN, *_plugins()])
        raise InputError(f"There is no kind called {name!r}. The kinds are: {names}.")
    point = _plugins()[name]
    try:
        return _checked(point.load()(), name)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".rstrip(".")
        raise ServerError(
            f"The plug-in kind {name!r}, at {point.value}, cannot be loaded ({cause})."
        ) from error


def _checked(kind: object, name: str) -> Kind[Any]:
    if not isinstance(kind, Kind):
        raise TypeError("it is not a subclass of Kind")
    for attribute in ("name", "title", "looks_like"):
        if not getattr(kind, attribute, ""):
            raise TypeError(f"it has no {attribute}")
    if kind.name != name:
        raise TypeError(f"it calls itself {kind.name!r}")
    for option in kind.options:
        if option.name in COMMON_FIELDS or not option.name.isidentifier():
            raise TypeError(f"it cannot have an option called {option.name!r}")
    return kind


def scorer_version(kind: str) -> str:
    """minrank's, and that of the package that adds the kind."""
    point = _plugins().get(kind)
    added = f", {point.dist.name} {point.dist.version}" if point and point.dist else ""
    return _own_version() + added


@cache
def _own_version() -> str:
    return f"minrank {version('minrank')}"


def revision_of(name: str) -> str:
    """Scores can be compared only within a revision. A plug-in's is a fingerprint of its code on disk."""
    number = str(get_kind(name).revision)
    if name in _BUILT_IN:
        return number
    digests = sorted(
        hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        for path in _source_files(_plugins()[name])
    )
    return hashlib.sha256(" ".join([number, *digests]).encode()).hexdigest()[:12]


def _source_files(point: EntryPoint) -> set[Path]:
    """The Python files of the entry point's top-level package, and any others that its distribution has."""
    top = sys.modules[point.module.partition(".")[0]]
    files = [path for folder in getattr(top, "__path__", ()) for path in Path(folder).rglob("*.py")]
    files += [Path(top.__file__)] if top.__file__ else []
    for file in (point.dist and point.dist.files) or ():
        # The others are scripts and the hooks of an editable install, which hold this machine's paths.
        if file.suffix == ".py" and not file.parts[0].startswith(("..", "__editable__", "_editable")):
            files.append(Path(file.locate()))
    return {path.resolve() for path in files if path.is_file()}


def installed_revisions() -> dict[str, str]:
    """The revision of each kind that this process can load."""
    return {kind.name: revision_of(kind.name) for kind in all_kinds()}


def _has_sign(name: str, tree: Tree) -> bool:
    return bool(resolve_name(_BUILT_IN[name].sign)(tree))


def detect_kind(tree: Tree, recipe: str = "") -> str:
    """Its name. A plug-in goes first, since the built-in kinds claim much."""
    plugins = _load(_plugins())[0]
    readers = {name: resolve_name(each.recipes) for name, each in _BUILT_IN.items() if each.recipes}
    own_readers = {kind.name: kind.fitting_recipes for kind in plugins if isinstance(kind, ReadsByRecipe)}
    if recipe:
        found = list(own_readers or readers)
    else:
        found = [kind.name for kind in plugins if kind.recognises(tree)]
        found = found or [name for name in _BUILT_IN if name != _LAST_RESORT and _has_sign(name, tree)]
    if len(found) != 1:
        found = [name for name, fitting in (readers | own_readers).items() if fitting(tree)] or found
    if not found and _has_sign(_LAST_RESORT, tree):
        return _LAST_RESORT
    if len(found) > 1:
        names = " or ".join(found)
        raise InputError(f"{tree.name} could be an atlas of the kind {names}. Say which.")
    if not found:
        for name, path in tree.files.items() if len(tree.files) == 1 else ():
            check_is_text(path, name)
        kinds, faults = _load([*_BUILT_IN, *_plugins()])
        expected = " ".join(
            [*(f"{an_atlas(kind.name, capital=True)} has {kind.looks_like}." for kind in kinds), *faults]
        )
        raise InputError(
            f"{tree.name} does not look like an atlas. {expected} It holds: {listed(sorted(tree.files))}."
        )
    return found[0]

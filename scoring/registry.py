"""Finds kinds: the built-in ones, and those that packages register under the entry point `minrank.kinds`."""

from functools import cache
from importlib.metadata import entry_points, version
from pkgutil import resolve_name
from typing import Any

from scoring.errors import InputError
from scoring.inputs import Tree, listed
from scoring.kind import Kind

_BUILT_IN = {
    "verifiers": "scoring.verifiers.kind:Verifiers",
    "paths": "scoring.paths.kind:Paths",
    "traces": "scoring.traces.kind:Traces",
}


@cache
def _locations() -> dict[str, str]:
    added = {point.name: point.value for point in entry_points(group="minrank.kinds")}
    return _BUILT_IN | {name: added[name] for name in sorted(added.keys() - _BUILT_IN.keys())}


def all_kinds() -> list[Kind[Any]]:
    return [get_kind(name) for name in _locations()]


def built_in_kinds() -> list[Kind[Any]]:
    return [get_kind(name) for name in _BUILT_IN]


@cache
def get_kind(name: str) -> Kind[Any]:
    location = _BUILT_IN.get(name) or _locations().get(name)
    if location is None:
        raise InputError(f"There is no kind called {name!r}. The kinds are: {', '.join(_locations())}.")
    kind: Kind[Any] = resolve_name(location)()
    return kind


@cache
def scorer_version(kind: str) -> str:
    """minrank's, and that of the package that adds the kind."""
    points = () if kind in _BUILT_IN else entry_points(group="minrank.kinds", name=kind)
    added = [f"{point.dist.name} {point.dist.version}" for point in points if point.dist]
    return ", ".join([f"minrank {version('minrank')}", *added])


def detect_kind(tree: Tree) -> Kind[Any]:
    found = [kind for kind in all_kinds() if kind.recognises(tree)]
    if len(found) > 1:
        names = " or ".join(kind.name for kind in found)
        raise InputError(f"{tree.name} could be an atlas of the kind {names}. Say which.")
    if not found:
        expected = " ".join(f"A {kind.name} atlas has {kind.looks_like}." for kind in all_kinds())
        raise InputError(
            f"{tree.name} does not look like an atlas. {expected} It holds: {listed(sorted(tree.files))}."
        )
    return found[0]

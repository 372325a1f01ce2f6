"""The question and the gold in one row, under the names that each source has for them."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from scoring.errors import InputError
from scoring.inputs import look_up
from scoring.paths.ppnl import from_english, from_world
from scoring.paths.questions import Cell, Question
from scoring.paths.reading import says_unreachable
from scoring.paths.values import as_cell, as_cells, as_number

# Ours first, then those of GeoBenchLLM's run files and data set, then PPNL's.
_SIDE = ("n", "matrix_size")
_GOALS = ("goals", "goal", "end", "ends")
_OBSTACLES = ("obstacles", "obs", "obstacles_coords")
_GOLD = ("gold", "gold_path", "path", "solution_coordinates")
_ENGLISH = ("nl_description", "world_description", "english")

TELLING_FIELDS = frozenset({"goals", "world", *_OBSTACLES, *_ENGLISH})
"""A row with one of these states a question. Others, such as `start` and `n`, may mean something else."""
FIELDS = ("id", "n", "start", "goals", *sorted(TELLING_FIELDS - {"goals"}), *_SIDE[1:], *_GOALS[1:], *_GOLD)
PART_NAMES = {
    "n": "side",
    "start": "start",
    "goals": "goals",
    "obstacles": "obstacles",
    "visit_first": "visiting order",
}


def stated(row: Mapping[str, Any]) -> dict[str, Any]:
    """Those fields of a `Question` that the row gives. Where it gives one twice, the two must agree."""
    parts: dict[str, Any] = {}
    if (side := _given(row, _SIDE)) is not None:
        parts["n"] = as_number(side, "side")
    if (start := _given(row, ("start",))) is not None:
        parts["start"] = as_cell(start, "start")
    if (goals := _given(row, _GOALS)) is not None:
        parts["goals"] = tuple(as_cells(goals, "goals"))
    for part, names in (("obstacles", _OBSTACLES), ("visit_first", ("visit_first",))):
        if not row.keys().isdisjoint(names):
            cells = _given(row, names)
            parts[part] = () if cells is None else tuple(sorted(set(as_cells(cells, part))))
    if isinstance(english := _given(row, _ENGLISH), str):
        _merge(parts, from_english(english), "description")
    if "obstacles_coords" not in row and (world := _given(row, ("world",))) is not None:
        _merge(parts, from_world(world), "world")
    if "start" not in parts and (gold := gold_of(row)):
        parts["start"] = gold[0]
    return parts


def plain_fields(names: Collection[str]) -> list[str]:
    """The fields of the side, start, goals and obstacles, if a row with these names can state no more."""
    found = [[name for name in part if name in names] for part in (_SIDE, ("start",), _GOALS, _OBSTACLES)]
    more = any(name in names for name in ("visit_first", "world", *_ENGLISH))
    return [] if more or not all(found) else [first for first, *_ in found]


def question_of(row: Mapping[str, Any]) -> Question:
    parts = stated(row)
    for part in ("n", "goals", "obstacles"):
        if part not in parts:
            raise InputError(f"it has no {part!r}" + (", which may be empty" if part == "obstacles" else ""))
    if "start" not in parts and gold_of(row) is None:
        raise InputError("it has no 'start'")
    parts.setdefault("start", None)
    return Question(**parts)


def gold_of(row: Mapping[str, Any]) -> list[Cell] | None:
    """Empty when the row says that there is no route, and None when it does not say."""
    if (gold := _given(row, _GOLD)) is None:
        return None
    return [] if isinstance(gold, str) and says_unreachable(gold) else as_cells(gold, "gold")


def first_difference(parts: Mapping[str, Any], others: Mapping[str, Any]) -> str | None:
    """The name of the first part that both give, and give differently. Goals may be in any order."""
    for part, value in parts.items():
        other = others.get(part)
        if other not in (None, value) and not (part == "goals" and sorted(value) == sorted(other or ())):
            return PART_NAMES[part]
    return None


def _merge(parts: dict[str, Any], more: Mapping[str, Any], source: str) -> None:
    if difference := first_difference(parts, more):
        raise InputError(f"its {source} and its other fields disagree about the {difference}")
    parts.update({part: value for part, value in more.items() if part not in parts})


def _given(row: Mapping[str, Any], names: Iterable[str]) -> Any:
    """The first of these fields that is neither null nor an empty cell, or None."""
    for name in names:
        if name in row:
            value = look_up(row, name)
            if value is not None and not (isinstance(value, str) and not value.strip()):
                return value
    return None

"""Reads and writes one question as a row, in our format, GeoBenchLLM's or PPNL's."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from scoring.core.errors import InputError
from scoring.inputs.fields import as_number, look_up
from scoring.paths.answers import says_unreachable
from scoring.paths.question_fields import ENGLISH, GOALS, OBSTACLES, REFERENCE, SIZE
from scoring.paths.questions import Cell, Question, as_cell, as_cells, format_cells

_PART_NAMES = {"n": "grid size", "visit_first": "visiting order"}


def stated_parts(row: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a `Question` that the row gives. Where it gives one twice, the two must agree."""
    parts: dict[str, Any] = {}
    if (size := _given(row, SIZE)) is not None:
        parts["n"] = as_number(size, "grid size")
    if (start := _given(row, ("start",))) is not None:
        parts["start"] = as_cell(start, "start")
    if (goals := _given(row, GOALS)) is not None:
        parts["goals"] = tuple(as_cells(goals, "goals"))
    for part, names in (("obstacles", OBSTACLES), ("visit_first", ("visit_first",))):
        if not row.keys().isdisjoint(names):
            cells = _given(row, names)
            parts[part] = () if cells is None else tuple(sorted(set(as_cells(cells, part))))
    if isinstance(english := _given(row, ENGLISH), str):
        _merge(parts, from_english(english), "description")
    if "obstacles_coords" not in row and (world := _given(row, ("world",))) is not None:
        _merge(parts, from_world(world), "world")
    if "start" not in parts and (gold := reference_route(row)):
        parts["start"] = gold[0]
    return parts


def plain_fields(names: Collection[str]) -> list[str]:
    """The size, start, goals and obstacles fields, if they are all that such a row says of its question."""
    found = [[name for name in part if name in names] for part in (SIZE, ("start",), GOALS, OBSTACLES)]
    more = any(name in names for name in ("visit_first", "world", *ENGLISH))
    return [] if more or not all(found) else [first for first, *_ in found]


def question_of(row: Mapping[str, Any]) -> Question:
    parts = stated_parts(row)
    for part in ("n", "goals", "obstacles"):
        if part not in parts:
            raise InputError(f"it has no {part!r}" + (", which may be empty" if part == "obstacles" else ""))
    if "start" not in parts and reference_route(row) is None:
        raise InputError("it has no 'start'")
    parts.setdefault("start", None)
    return Question(**parts)


def reference_route(row: Mapping[str, Any]) -> list[Cell] | None:
    """Empty when the row says that there is no route, and None when it does not say."""
    if (gold := _given(row, REFERENCE)) is None:
        return None
    return [] if isinstance(gold, str) and says_unreachable(gold) else as_cells(gold, "gold")


def first_difference(parts: Mapping[str, Any], others: Mapping[str, Any]) -> str | None:
    """The name of the first part that both give, and give differently. Goals may be in any order."""
    for part, value in parts.items():
        other = others.get(part)
        if other not in (None, value) and not (part == "goals" and sorted(value) == sorted(other or ())):
            return _PART_NAMES.get(part, part)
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


def question_fields(case_id: str, question: Question) -> dict[str, Any]:
    row = {"id": case_id} | question._asdict()
    return {name: value for name, value in row.items() if value or name != "visit_first"}


def prompt(question: Question) -> str:
    n, goals = question.n, format_cells(question.goals)
    sentences = [
        f"You are on a grid of {n} rows and {n} columns. A cell is written (row, column), and (0, 0) is the "
        "top left. A move goes one cell up, down, left or right. It cannot leave the grid or enter an "
        "obstacle.",
        f"The obstacles are: {format_cells(question.obstacles)}."
        if question.obstacles
        else "There are no obstacles.",
        f"You start at {format_cells([question.start])}." if question.start else "The start is not given.",
    ]
    if len(question.goals) == 1:
        sentences.append(f"Find a shortest route that ends at {goals}.")
    else:
        sentences.append(f"Find a shortest route that visits all of these goals, and ends anywhere: {goals}.")
    if later := question.visit_later:
        sentences.append(
            f"Visit {format_cells(question.visit_first)} before {format_cells(later)}. "
            "You may cross a goal before its turn, but that does not count as a visit."
        )
    sentences.append(
        "Answer with only the list of the route's cells, from the start on, written as [(row, column), ...]. "
        "If there is no such route, answer []."
    )
    return " ".join(sentences)


_FREE, _OBSTACLE, _START, _GOAL = range(4)
_CELL = r"\(\s*+[0-9]{1,9}\s*+,\s*+[0-9]{1,9}\s*+\)"
_GRID_SIZE_SENTENCE = re.compile(r"You are in an? ([0-9]{1,9}) by \1 world")
_OBSTACLE_SENTENCE = re.compile(r"avoid at:?([^.]*)")
_START_AND_GOAL = re.compile(rf"Go from ({_CELL}) to ({_CELL})")
_POSITION = re.compile(rf"You are at ({_CELL})")
_NAMED_GOAL = re.compile(rf"\b(p[0-9]{{1,9}}) is located at ({_CELL})")
_NAME = re.compile(r"\bp[0-9]{1,9}\b")


def from_world(world: Any) -> dict[str, Any]:
    """The parts of a question in PPNL's matrix of cell codes."""
    if isinstance(world, str):
        with suppress(ValueError, RecursionError):
            world = json.loads(world)
    if not (
        isinstance(world, list) and all(isinstance(row, list) and len(row) == len(world) for row in world)
    ):
        raise InputError("its world is not a square matrix")
    cells: dict[int, list[Cell]] = {_OBSTACLE: [], _START: [], _GOAL: []}
    for r, row in enumerate(world):
        for c, code in enumerate(row):
            if code not in range(4):
                raise InputError(f"its world has a code other than 0, 1, 2 and 3 at ({r}, {c})")
            if code != _FREE:
                cells[code].append((r, c))
    if len(cells[_START]) != 1:
        raise InputError(f"its world has {len(cells[_START])} starts")
    return {
        "n": len(world),
        "start": cells[_START][0],
        "goals": tuple(cells[_GOAL]),
        "obstacles": tuple(cells[_OBSTACLE]),
    }


def from_english(text: str) -> dict[str, Any]:
    """The parts of a question in PPNL's description. If it holds several questions, the last counts."""
    if not (openings := list(_GRID_SIZE_SENTENCE.finditer(text))):
        return {}
    text = text[openings[-1].start() :]
    found: dict[str, Any] = {"n": int(openings[-1][1])}
    if obstacles := _OBSTACLE_SENTENCE.search(text):
        found["obstacles"] = tuple(sorted(set(as_cells(re.findall(_CELL, obstacles[1]), "obstacles"))))
    if both := _START_AND_GOAL.search(text):
        return found | {"start": as_cell(both[1], "start"), "goals": (as_cell(both[2], "goal"),)}
    if position := _POSITION.search(text):
        found["start"] = as_cell(position[1], "start")
    if goals := {name: as_cell(cell, "goal") for name, cell in _NAMED_GOAL.findall(text)}:
        found |= {"goals": tuple(goals.values()), "visit_first": _first_group(text, goals)}
    return found


def _first_group(text: str, goals: dict[str, Cell]) -> tuple[Cell, ...]:
    first, before, _ = text.rpartition(" before ")
    names = _NAME.findall(first.rpartition(".")[2]) if before else []
    if strays := [name for name in names if name not in goals]:
        raise InputError(f"its order names {strays[0]}, whose place it does not give")
    return tuple(sorted({goals[name] for name in names}))

"""PPNL states a question twice: as a matrix of codes, and in English."""

import json
import re
from contextlib import suppress
from typing import Any

from scoring.errors import InputError
from scoring.paths.questions import Cell
from scoring.paths.values import as_cell, as_cells

_FREE, _OBSTACLE, _START, _GOAL = range(4)
_CELL = r"\(\s*+[0-9]{1,9}\s*+,\s*+[0-9]{1,9}\s*+\)"
_SIDE = re.compile(r"You are in an? ([0-9]{1,9}) by \1 world")
_OBSTACLES = re.compile(r"avoid at:?([^.]*)")
_JOURNEY = re.compile(rf"Go from ({_CELL}) to ({_CELL})")
_POSITION = re.compile(rf"You are at ({_CELL})")
_NAMED_GOAL = re.compile(rf"\b(p[0-9]{{1,9}}) is located at ({_CELL})")
_NAME = re.compile(r"\bp[0-9]{1,9}\b")


def from_world(world: Any) -> dict[str, Any]:
    """The fields of a question that the matrix gives."""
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
    """The fields of a question that the text gives. Of several questions, the last counts."""
    if not (openings := list(_SIDE.finditer(text))):
        return {}
    text = text[openings[-1].start() :]
    found: dict[str, Any] = {"n": int(openings[-1][1])}
    if obstacles := _OBSTACLES.search(text):
        found["obstacles"] = tuple(sorted(set(as_cells(re.findall(_CELL, obstacles[1]), "obstacles"))))
    if journey := _JOURNEY.search(text):
        return found | {"start": as_cell(journey[1], "start"), "goals": (as_cell(journey[2], "goal"),)}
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

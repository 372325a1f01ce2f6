"""Turns a dungeon's plans into a geometry document."""

from collections.abc import Sequence
from typing import Any

from leaderboard.demo.dungeons import ROCK, WATER, Plan
from scoring.traces import Panel, convert_five_foot
from scoring.traces.coordinates import Cell, Direction, cell_address, edge_address, neighbour

Json = dict[str, Any]
SQUARE_PIXELS, MARGIN_PIXELS = 32, 48


def page_name(number: int) -> str:
    return f"page-{number}.svg"


def letter_between(plan: Plan, cell: Cell, side: Direction) -> str:
    """For the east or south side of a square."""
    both = {plan.at(cell), plan.at(neighbour(cell, side))}
    if ROCK in both:
        return "-" if both == {ROCK} else "w"
    return plan.edges.get(edge_address(cell, side), "o" if len(both) == 1 or WATER in both else "w")


def middle(cells: Sequence[Cell]) -> Cell:
    x, y = (sum(along) / len(cells) for along in zip(*cells, strict=True))
    return min(cells, key=lambda cell: (cell[0] - x) ** 2 + (cell[1] - y) ** 2)


def geometry_document(name: str, plans: Sequence[Plan], levels_traced: int | None = None) -> Json:
    """The levels after the first `levels_traced` are given up."""
    numbered = list(enumerate(plans, start=1))
    panels = [_panel(number, plan) for number, plan in numbered[:levels_traced]]
    levels = [_level(number, plans, panel) for number, panel in enumerate(panels, start=1)]
    levels += (
        {"number": number, "verdict": "fallback", "reason": "Not traced."}
        for number, _ in numbered[len(panels) :]
    )
    entrance = {"level": 1, "cell": _address(plans[0], plans[0].entrance or (0, 0))}
    return {
        "schema_version": 1,
        "pages": [{"number": number, "images": [{"file": page_name(number)}]} for number, _ in numbered],
        "regions": [_region(number, plan) for number, plan in numbered],
        "panels": panels,
        "dungeons": [
            {"id": name, "name": name.replace("-", " ").title(), "entrance": entrance, "levels": levels}
        ],
    }


def _region(number: int, plan: Plan) -> Json:
    columns, rows = plan.size
    corners = [
        [[MARGIN_PIXELS + SQUARE_PIXELS * along for along in (x, y)] for x in range(columns + 1)]
        for y in range(rows + 1)
    ]
    return {
        "id": f"page-{number}",
        "page": number,
        "image": page_name(number),
        "style": "tsr_blue",
        "columns": columns,
        "rows": rows,
        "scale": {"feet": plan.feet, "printed": plan.feet_printed},
        "compass": {"north": "top", "printed": True},
        "legend": {"printed": True},
        "verdict": "registered",
        "registration": {"corners": corners},
    }


def _panel(number: int, plan: Plan) -> Json:
    def letters(side: Direction, columns: range, rows: range) -> list[str]:
        return ["".join(letter_between(plan, (x, y), side) for x in columns) for y in rows]

    width, height = plan.size
    return {
        "id": f"page-{number}",
        "regions": [{"region": f"page-{number}", "origin": [0, 0]}],
        "scale_feet": plan.feet,
        "cells": ["".join(letter if letter in (ROCK, WATER) else "." for letter in row) for row in plan.rows],
        "edges": {
            "vertical": letters("east", range(-1, width), range(height)),
            "horizontal": letters("south", range(width), range(-1, height)),
        },
        "partial": [cell_address(cell) for cell in plan.partial],
    }


def _level(number: int, plans: Sequence[Plan], panel: Json) -> Json:
    plan = plans[number - 1]
    if plan.feet == 5:
        panel = convert_five_foot(Panel.model_validate(panel)).panel.model_dump()
    rooms = plan.rooms()
    stairs = []
    if plan.up:
        stairs.append(("stairs_up", plan.up, number - 1, plans[number - 2].down))
    if plan.down:
        stairs.append(("stairs_down", plan.down, number + 1, plans[number].up))
    return {
        "number": number,
        "verdict": "traced",
        "panels": [{"panel": panel["id"], "origin": [0, 0]}],
        "cells": panel["cells"],
        "edges": panel["edges"],
        "areas": {
            name: {"cells": list(dict.fromkeys(_address(plan, cell) for cell in cells))}
            for name, cells in rooms.items()
        },
        "keys": [
            {"label": name, "cell": _address(plan, middle(cells)), "area": name}
            for name, cells in rooms.items()
        ],
        "transitions": [
            {
                "cell": _address(plan, here),
                "kind": kind,
                "to_level": to,
                "to_cell": _address(plans[to - 1], there),
            }
            for kind, here, to, there in stairs
            if there
        ],
    }


def _address(plan: Plan, square: Cell) -> str:
    return cell_address(plan.on_level(square))

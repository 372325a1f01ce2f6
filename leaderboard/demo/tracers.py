"""Tracers for the demo. Each starts from the true plans, and misreads them in its own way."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from leaderboard.demo.dungeons import ROCK, WATER, Plan
from leaderboard.demo.geometry import Json, geometry_document
from scoring.traces.coordinates import Cell, edge_address, parse_edge


def misses_secret_doors(name: str, plans: Sequence[Plan]) -> Json:
    return geometry_document(name, [_reading(plan, {"s": "w"}) for plan in plans])


def repairs_with_plain_doors(name: str, plans: Sequence[Plan]) -> Json:
    """Takes locked doors and the first plain one for walls, and then puts a plain door in each place."""
    first, mended, repairs = [], [], []
    for number, plan in enumerate(plans, start=1):
        plain = [edge for edge, letter in plan.edges.items() if letter == "d"]
        lost = [edge for edge, letter in plan.edges.items() if letter == "l"] + plain[:1]
        first.append(replace(plan, edges={**plan.edges, **dict.fromkeys(lost, "w")}))
        mended.append(replace(plan, edges={**plan.edges, **dict.fromkeys(lost, "d")}))
        for square, side in map(parse_edge, lost):
            change = {"edge": edge_address(plan.on_level(square), side), "before": "w", "after": "d"}
            repairs.append(
                {"dungeon": name, "level": number, "fault": "floor_cut_off", "edges": [change], "cost": 1}
            )
    return geometry_document(name, mended) | {
        "repairs": repairs,
        "before_repair": geometry_document(name, first),
    }


def drops_corners(name: str, plans: Sequence[Plan]) -> Json:
    """Takes partial cells for rock and water for floor, and overlooks a scale of 5 feet being printed."""
    read = []
    for plan in plans:
        changes = dict.fromkeys(plan.partial, ROCK)
        for (x, y), letter in plan.squares():
            if letter == WATER:
                changes[x, y] = plan.rows[y][:x].rstrip(WATER)[-1]
        read.append(replace(_redrawn(plan, changes), partial=(), feet_printed=plan.feet == 10))
    return geometry_document(name, read)


def hurries(name: str, plans: Sequence[Plan]) -> Json:
    """Stops at the first level, leaves locked doors open, reads a 3 as an 8 and misplaces the stairs."""
    plan = replace(_reading(plans[0], {"l": "o", "s": "d"}), labels={"3": "8"})
    if plan.down:
        plan = replace(plan, down=(plan.down[0] - 2, plan.down[1]))
    return geometry_document(name, [plan, *plans[1:]], levels_traced=1)


def _reading(plan: Plan, mistakes: Mapping[str, str]) -> Plan:
    return replace(plan, edges={edge: mistakes.get(letter, letter) for edge, letter in plan.edges.items()})


def _redrawn(plan: Plan, changes: Mapping[Cell, str]) -> Plan:
    rows = ("".join(changes.get((x, y), was) for x, was in enumerate(row)) for y, row in enumerate(plan.rows))
    return replace(plan, rows=tuple(rows))

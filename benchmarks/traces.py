"""How fast traces are read, converted and scored, and how that grows with the size of a map.

    .venv/bin/python -m benchmarks.traces

Each time is the best of several runs. Memory is the peak that tracemalloc sees, in a run of its own.
"""

import json
import math
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

from benchmarks.measuring import megabytes, milliseconds
from scoring.core.limits import Limits
from scoring.traces import GeometryTruth, convert_five_foot, score_trace
from scoring.traces.alignment import PanelPair, PreparedPanel
from scoring.traces.alignment.panels import best_offset
from scoring.traces.document import read_geometry
from scoring.traces.metrics.panels import score_doors, score_edges, score_floor
from tests.scoring.traces import documents, plain

WIDTH = 200
LARGE_WIDTH = round(WIDTH * math.sqrt(10))
ROOM = 7
"""Odd, so that on a 5-foot panel every other wall has to move."""

Json = dict[str, Any]


def generated_map(width: int, seed: int, shift: int) -> Json:
    """Square rooms with doors and scattered rock, on one panel and one level."""
    rng = Random(seed)
    rows = ["#" * shift + "".join(rng.choices(".#", (30, 1), k=width - shift)) for _ in range(width)]
    grid = documents.drawn(rows)
    for axis, lines in grid["edges"].items():
        for y, line in enumerate(lines):
            lines[y] = "".join(
                rng.choices("wdls", (40, 4, 1, 1))[0]
                if letter == "o" and (x - shift if axis == "vertical" else y) % ROOM == 0
                else letter
                for x, letter in enumerate(line)
            )
    rooms: dict[str, list[str]] = {}
    for x, y in sorted(plain.floor_cells(grid)):
        rooms.setdefault(f"{(x - shift) // ROOM}-{y // ROOM}", []).append(f"{x},{y}")
    keys = [{"label": name, "cell": cells[0], "area": name} for name, cells in rooms.items()]
    areas = {name: {"cells": cells} for name, cells in rooms.items()}
    document: Json = documents.one_level(grid, keys[0]["cell"], areas=areas, keys=keys)
    document["panels"][0] |= {"partial": [key["cell"] for key in keys], "cave": rooms["0-0"]}
    return document


def read(content: bytes) -> GeometryTruth:
    return read_geometry(content, "map.json", Limits())


def against_plain_loops() -> None:
    trace, key = generated_map(WIDTH, 1, 2), generated_map(WIDTH, 1, 0)
    panels = [documents.load(document).panels[0] for document in (trace, key)]

    def with_arrays() -> Json:
        ours, theirs = map(PreparedPanel.of, panels)
        pairs = [PanelPair(ours, theirs, best_offset(ours.grid.floor, theirs.grid.floor), scored=True)]
        return {
            "floor": score_floor(pairs, whole=True).model_dump(),
            "edges": score_edges(pairs, whole=True).model_dump(),
            "doors": score_doors(pairs, whole=True).model_dump(),
        }

    def with_loops() -> Any:
        ours, theirs = trace["panels"][0], key["panels"][0]
        return plain.panel_families([(ours, theirs, plain.align(ours, theirs))], whole=True)

    if with_arrays() != with_loops():
        raise SystemExit("The arrays and the plain loops disagree.")
    fast, slow = milliseconds(with_arrays, 20), milliseconds(with_loops, 3)
    print(f"Alignment, floor, edges and doors, {WIDTH} by {WIDTH}")
    print(f"  arrays {fast:.1f} ms, plain loops {slow:.0f} ms: {slow / fast:.0f} times as fast\n")


def workloads(width: int) -> dict[str, Callable[[], object]]:
    trace, key = generated_map(width, 1, 2), generated_map(width, 1, 0)
    five_foot = documents.load(documents.changed(key, {"panels[0].scale_feet": 5})).panels[0]
    rng = Random(0)
    maze = documents.drawn(["." * width] * width, lambda *_: rng.choice("ow"))
    five_foot_maze = documents.load(documents.one_panel(maze, scale_feet=5)).panels[0]
    return {
        "load": partial(read, json.dumps(trace).encode()),
        "score_trace": partial(score_trace, documents.load(trace), documents.load(key)),
        "convert rooms": partial(convert_five_foot, five_foot),
        "convert a maze": partial(convert_five_foot, five_foot_maze),
    }


def growth() -> None:
    print(f"From {WIDTH} by {WIDTH} to {LARGE_WIDTH} by {LARGE_WIDTH}, which is ten times the cells")
    small, large = workloads(WIDTH), workloads(LARGE_WIDTH)
    for name in small:
        quick, slow = (milliseconds(work[name], 3) for work in (small, large))
        light, heavy = (megabytes(work[name]) for work in (small, large))
        print(
            f"  {name:<15}{quick:6.1f} to {slow:6.0f} ms ({slow / quick:4.1f} times)"
            f"{light:8.1f} to {heavy:5.1f} MB ({heavy / light:4.1f} times)"
        )


if __name__ == "__main__":
    against_plain_loops()
    growth()

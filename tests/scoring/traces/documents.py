"""Builds documents as JSON values, for tests to change and then load."""

import json
import re

from scoring.core.limits import Limits
from scoring.traces import score_trace
from scoring.traces.alignment import PreparedDocument, align_documents
from scoring.traces.document import read_geometry
from scoring.traces.metrics.scores import score_sets
from scoring.traces.metrics.sides import least_totals, tallies

L1, L2 = "dungeons[0].levels[0]", "dungeons[0].levels[1]"
GONE = object()


def load(document, **limits):
    return read_geometry(json.dumps(document).encode(), "map.json", Limits(**limits))


def score(trace, key):
    return score_trace(load(trace), load(key))


def sides(trace, key):
    """The trace's tally on each side."""
    alignment = align_documents(PreparedDocument(load(trace)), PreparedDocument(load(key)))
    return tallies(alignment, score_sets(alignment)[0], least_totals(score(key, key).after))


def as_files(files):
    """Writes the documents among them as JSON."""
    return {name: json.dumps(each) if isinstance(each, dict) else each for name, each in files.items()}


def copied(value):
    return json.loads(json.dumps(value))


def steps(path):
    return [int(index) if index else name for index, name in re.findall(r"\[(\d+)\]|([^.\[]+)", path)]


def at(document, path):
    for step in steps(path) if isinstance(path, str) else path:
        document = document[step]
    return document


def changed(document, changes):
    """A copy with a new value at each path. `GONE` removes one, and the index after the last appends."""
    document = copied(document)
    for path, value in changes.items():
        *above, last = steps(path) if isinstance(path, str) else path
        holder = at(document, above)
        if value is GONE:
            del holder[last]
        elif isinstance(holder, list) and last == len(holder):
            holder.append(copied(value))
        else:
            holder[last] = copied(value)
    return document


def grids(cells, vertical, horizontal):
    """Rows are separated by spaces."""
    return {"cells": cells.split(), "edges": {"vertical": vertical.split(), "horizontal": horizontal.split()}}


def drawn(cells, between=lambda one, other: "o" if "#" not in (one, other) else "w"):
    """Grids for some cells. `between` gives the letter for an edge, from those of the cells beside it."""
    rows = cells.split() if isinstance(cells, str) else cells
    framed = ["#" * len(rows[0]), *rows, "#" * len(rows[0])]

    def line(ones, others):
        return "".join("-" if a == b == "#" else between(a, b) for a, b in zip(ones, others, strict=True))

    vertical = [line(f"#{row}", f"{row}#") for row in rows]
    horizontal = [line(framed[y], framed[y + 1]) for y in range(len(rows) + 1)]
    return {"cells": list(rows), "edges": {"vertical": vertical, "horizontal": horizontal}}


def set_edge(holder, address, letter):
    x, y, side = re.split("[,:]", address)
    x, y = int(x) + (side == "east"), int(y) + (side == "south")
    rows = holder["edges"]["vertical" if side in ("west", "east") else "horizontal"]
    rows[y] = rows[y][:x] + letter + rows[y][x + 1 :]


def region(name, columns=1, rows=1, north="top", **more):
    return {
        "id": name,
        "page": 1,
        "image": f"{name}.png",
        "style": "tsr_blue",
        "columns": columns,
        "rows": rows,
        "scale": {"feet": 10, "printed": True},
        "compass": {"north": north, "printed": True},
        "legend": {"printed": True},
        "verdict": "registered",
        "registration": {
            "corners": [[[20 * i, 20 * j] for i in range(columns + 1)] for j in range(rows + 1)]
        },
    } | more


def panel(name, region_id, grid, **more):
    return {"id": name, "regions": [{"region": region_id, "origin": [0, 0]}], "scale_feet": 10} | grid | more


def placed(name, x=0, y=0, **more):
    return {"panel": name, "origin": [x, y]} | more


def traced(number, panels, grid, **more):
    return {"number": number, "verdict": "traced", "panels": panels} | grid | more


def fallback(number):
    return {"number": number, "verdict": "fallback", "reason": "No map."}


def areas(cells_by_name):
    return {name: {"cells": cells.split()} for name, cells in cells_by_name.items()}


def dungeon(name, levels, entrance=None):
    """The entrance is a cell of the first level."""
    way_in = {"entrance": {"level": levels[0]["number"], "cell": entrance}} if entrance else {}
    return {"id": name, "name": name.title(), "levels": levels} | way_in


def one_panel(grid, **more):
    """A document whose only geometry is a panel that no level places."""
    return {
        "regions": [region("r")],
        "panels": [panel("p", "r", grid, **more)],
        "dungeons": [dungeon("demo", [fallback(1)])],
    }


def one_level(grid, entrance, **more):
    """A document whose level is its panel."""
    level = traced(1, [placed("p")], copied(grid), **more)
    return one_panel(grid) | {"dungeons": [dungeon("demo", [level], entrance)]}


def base():
    """Two rooms off a corridor, a third through a passage, and a fourth down the stairs."""
    first = grids(
        "###### #....# #....# .....# ######",
        "------- -wolow- -wowow- ooooow- -------",
        "------ -wwww- -oooo- wsdwd- wwwww- ------",
    )
    upper = traced(
        1,
        [placed("p1"), placed("p1b", 8, 0)],
        grids(
            "########### #....####.# #....###### .....###### ###########",
            "------------ -wolow---ww- -wowow------ ooooow------ ------------",
            "----------- -wwww----w- -oooo----w- wsdwd------ wwwww------ -----------",
        ),
        areas=areas({"1": "1,1 2,1 1,2 2,2", "2": "3,1 4,1 3,2 4,2", "4": "9,1"}),
        keys=[
            {"label": n, "cell": cell, "area": n} for n, cell in (("1", "1,1"), ("2", "4,2"), ("4", "9,1"))
        ],
        transitions=[{"cell": "2,1", "kind": "stairs_down", "to_level": 2, "to_cell": "1,1"}],
        passages=[
            {"cell": "4,1", "side": "east", "to_level": 1, "to_cell": "9,1"},
            {"cell": "9,1", "side": "west", "to_level": 1, "to_cell": "4,1"},
        ],
    )
    lower = traced(
        2,
        [placed("p2")],
        drawn("### #.# ###"),
        areas=areas({"3": "1,1"}),
        keys=[{"label": "3", "cell": "1,1", "area": "3"}],
        transitions=[{"cell": "1,1", "kind": "stairs_up", "to_level": 1, "to_cell": "2,1"}],
    )
    return {
        "regions": [
            region("r1", 6, 5, cut_off=["right"]),
            region("r1b", 3, 3, page=2, cut_off=["left"]),
            region("r2", 3, 3, page=2),
        ],
        "half_pairs": [{"regions": ["r1", "r1b"], "joined": False, "rows": 0}],
        "panels": [
            panel("p1", "r1", first, partial=["3,3"], cave=["4,3"]),
            panel("p1b", "r1b", drawn("### #.# ###")),
            panel("p2", "r2", drawn("### #.# ###")),
        ],
        "dungeons": [dungeon("demo", [upper, lower], "0,3")],
    }


def base_with(changes):
    return changed(base(), changes)


def repair(edge, after, **more):
    edges = [{"edge": edge, "before": "w", "after": after}]
    return {"dungeon": "demo", "level": 1, "fault": "area_unreachable", "edges": edges, "cost": 1} | more


def full():
    """The base document with something in every field."""
    outline = {"dungeon": "demo", "level": 1, "rects": [[0, 0, 6, 5]], "seeds": ["1,1"]}
    return base_with(
        {
            "schema_version": 1,
            "pages": [
                {"number": 1, "images": [{"file": "a", "hidden": True}], "blanked": True, "spread_with": 2}
            ],
            "regions[0].compass.angle": 12.5,
            "regions[0].scale.text": "1 square = 10 feet",
            "regions[0].legend": {"printed": False, "from_page": 2, "symbols": ["stairs"]},
            "panels[0].marks": [{"text": "L", "cell": "2,1", "edge": "2,1:east", "leader_to": "3,1"}],
            "panels[0].outlines": [outline | {"open_ground": [[0, 3, 2, 1]]}],
            "panels[0].symbols": [
                {"kind": "stairs", "cells": ["2,1"], "direction": "down"},
                {"kind": "cave_mouth", "edge": "0,3:west"},
            ],
            f"{L1}.locked_doors": ["2,2:south"],
            f"{L1}.flags": ["checked"],
            f"{L1}.panels[0].rotation": 0,
            f"{L1}.areas.1.synthesized": True,
            f"{L1}.keys[0].moved": True,
            f"{L1}.passages[0].to_dungeon": "demo",
            f"{L2}.transitions[0].to_dungeon": "demo",
            "repairs": [repair("4,2:south", "d", cells=["4,2"])],
            "before_repair": base(),
        }
    )

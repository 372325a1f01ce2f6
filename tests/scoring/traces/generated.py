"""Valid documents drawn at random, from few enough names and cells that any two have much in common."""

from tests.scoring.traces.documents import drawn, dungeon, fallback, panel, placed, region, repair, traced
from tests.scoring.traces.plain import SIDES, edge_at

ROTATIONS = {"top": 0, "left": 90, "bottom": 180, "right": 270}


def random_grids(rng, width, height):
    cells = rng.choice([".", ".........#", "....#", "...~#", "..#", ".~##"])
    edges = rng.choice(["oooooooow", "ooow", "ow", "oooooopwwndls", "opwndls"])
    rows = ["".join(rng.choices(cells, k=width)) for _ in range(height)]
    walled = rng.random() < 0.6
    return drawn(rows, lambda a, b: "w" if walled and "#" in (a, b) else rng.choice(edges))


def cells_of(grid, letters=".~#"):
    return [
        f"{x},{y}" for y, row in enumerate(grid["cells"]) for x, cell in enumerate(row) if cell in letters
    ]


def some(rng, items, most):
    return rng.choices(items, k=rng.randint(0, most)) if items else []


def random_panel(rng, name, feet, most=6):
    grid = random_grids(rng, rng.randint(1, most), rng.randint(1, most))
    cells = cells_of(grid)
    return panel(name, name, grid, scale_feet=feet, partial=some(rng, cells, 3), cave=some(rng, cells, 3))


def random_document(rng):
    norths = {name: rng.choice(list(ROTATIONS)) for name in rng.sample("abc", rng.choice([2, 3, 3]))}
    document = {
        "regions": [region(name, north=north) for name, north in norths.items()],
        "panels": [random_panel(rng, name, rng.choice([5, 10, 10])) for name in norths],
        "dungeons": [_dungeon(rng, name, norths) for name in rng.sample("xy", rng.choice([1, 2, 2]))],
    }
    levels = [(one["id"], level) for one in document["dungeons"] for level in one["levels"]]
    levels = [(name, level) for name, level in levels if "cells" in level]
    for home, level in levels:
        _link(rng, home, level, levels)
    return document | {"repairs": [_repair(rng) for _ in range(rng.randint(0, 6))]}


def retraced(rng, key):
    """The key's levels over other panels, which are moved a little: much matches, and much does not."""
    trace = random_document(rng)
    panels = [one if rng.random() < 0.7 else random_panel(rng, one["id"], 10) for one in key["panels"]]
    dungeons = [one | {"levels": [_nudged(rng, level) for level in one["levels"]]} for one in key["dungeons"]]
    return key | {"panels": panels, "dungeons": dungeons, "repairs": trace["repairs"]}


def _nudged(rng, level):
    if "cells" not in level:
        return level
    panels = [one | {"origin": [1, 0]} if rng.random() < 0.2 else one for one in level["panels"]]
    kept = {name: [one for one in level[name] if rng.random() < 0.8] for name in ("transitions", "passages")}
    return level | kept | {"panels": rng.sample(panels, len(panels))}


def _dungeon(rng, name, norths):
    numbers = rng.sample([1, 2, 10], rng.randint(1, 3))
    levels = [fallback(n) if rng.random() < 0.15 else _level(rng, n, norths) for n in numbers]
    ways_in = [
        {"level": one["number"], "cell": c} for one in levels if "cells" in one for c in cells_of(one, ".")
    ]
    return dungeon(name, levels) | {"entrance": rng.choice(ways_in) if ways_in else None}


def _level(rng, number, norths):
    while not cells_of(grid := random_grids(rng, rng.randint(1, 4), rng.randint(1, 4)), "."):
        pass
    cells, names = cells_of(grid, ".~"), rng.sample(["1", "2", "10", "a"], rng.randint(0, 4))
    return traced(
        number,
        [
            placed(name, rng.randint(-1, 1), rng.randint(-1, 1), rotation=ROTATIONS[norths[name]])
            for name in rng.choices(list(norths), k=rng.randint(1, 4))
        ],
        grid,
        areas={name: {"cells": rng.choices(cells, k=rng.randint(1, 6))} for name in names},
        keys=[
            {"label": rng.choice("AB"), "cell": rng.choice(cells), "area": name}
            for name in some(rng, names, 4)
        ],
    )


def _link(rng, home, level, levels):
    def ending():
        name, target = rng.choice(levels)
        return {
            "to_dungeon": None if name == home and rng.random() < 0.7 else name,
            "to_level": target["number"],
            "to_cell": rng.choice(cells_of(target, ".~")),
        }

    cells = cells_of(level, ".~")
    walls = [(c, s) for c in cells for s in SIDES if edge_at(level, tuple(map(int, c.split(","))), s) == "w"]
    kinds = ["stairs_up", "chute"]
    level["transitions"] = [{"cell": c, "kind": rng.choice(kinds)} | ending() for c in some(rng, cells, 3)]
    level["passages"] = [{"cell": cell, "side": side} | ending() for cell, side in some(rng, walls, 3)]


def _repair(rng):
    edge = f"{rng.randint(0, 4)},{rng.randint(0, 4)}:{rng.choice(SIDES)}"
    return repair(edge, rng.choice("oow-"), dungeon=rng.choice("xy"), level=rng.choice([1, 2, 10]))

"""Scoring in plain loops over JSON values, for the array code to be checked and timed against.

It shares no code with the library, and takes panels of 10-foot cells.
"""

from collections import Counter
from itertools import product

SIDES = ["north", "east", "south", "west"]
STEPS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}


def xy(address):
    return tuple(map(int, address.split(",")))


def step(cell, side):
    return cell[0] + STEPS[side][0], cell[1] + STEPS[side][1]


def letter(rows, x, y, outside):
    return rows[y][x] if 0 <= y < len(rows) and 0 <= x < len(rows[0]) else outside


def edge_at(grid, cell, side):
    rows = grid["edges"]["vertical" if side in ("west", "east") else "horizontal"]
    return letter(rows, cell[0] + (side == "east"), cell[1] + (side == "south"), "-")


def floor_cells(grid):
    return {(x, y) for y, row in enumerate(grid["cells"]) for x, cell in enumerate(row) if cell == "."}


def all_edges(grid, offset=(0, 0)):
    """Each edge that has a reading, by the two cells that it touches."""
    found = {}
    for axis, (back_x, back_y) in (("vertical", (1, 0)), ("horizontal", (0, 1))):
        for y, row in enumerate(grid["edges"][axis], offset[1]):
            for x, reading in enumerate(row, offset[0]):
                if reading != "-":
                    found[(x - back_x, y - back_y), (x, y)] = reading
    return found


def align(trace, key):
    ours, theirs = floor_cells(trace), floor_cells(key)
    ranked = [
        (-sum((x + dx, y + dy) in theirs for x, y in ours), abs(dx) + abs(dy), dy, dx)
        for dx, dy in product(range(-3, 4), repeat=2)
    ]
    *_, dy, dx = min(ranked)
    return dx, dy


def panel_families(pairs, whole):
    """`floor`, `edges` and `doors`, from triples of a trace's panel, the key's and the offset."""
    floor = dict.fromkeys(["key_cells", "trace_cells", "both"], 0)
    fields = ["total", "right", "walls_read_as_open", "open_read_as_blocked"]
    edges = {group: dict.fromkeys(fields, 0) for group in ("all", "straight", "cave")}
    doors = {kind: dict.fromkeys(["key", "trace", "matched"], 0) for kind in ("door", "locked", "secret")}
    kinds = dict(zip("dls", doors.values(), strict=True))
    for trace, key, (dx, dy) in pairs:
        masked, cave = set(map(xy, key["partial"] if whole else [])), set(map(xy, key["cave"]))
        ours, theirs = {(x + dx, y + dy) for x, y in floor_cells(trace)} - masked, floor_cells(key) - masked
        floor["key_cells"] += len(theirs)
        floor["trace_cells"] += len(ours)
        floor["both"] += len(ours & theirs)

        readings = all_edges(trace, (dx, dy))
        for edge, reading in readings.items():
            if reading in kinds and masked.isdisjoint(edge):
                kinds[reading]["trace"] += 1
        for edge, truth in all_edges(key).items():
            if not masked.isdisjoint(edge):
                continue
            reading = readings.get(edge, "-")
            outcome = "walls_read_as_open" if reading in "op" else "open_read_as_blocked"
            for group in ("all", "straight" if cave.isdisjoint(edge) else "cave"):
                edges[group]["total"] += 1
                edges[group]["right" if (reading in "op") == (truth in "op") else outcome] += 1
            if truth in kinds:
                kinds[truth]["key"] += 1
                kinds[truth]["matched"] += reading == truth
    return {"floor": floor, "edges": edges, "doors": doors}


class Scorer:
    """Takes documents with every default filled in."""

    def __init__(self, trace, key):
        self.documents = trace, key
        self.panels = [{panel["id"]: panel for panel in document["panels"]} for document in self.documents]
        self.ours, self.theirs = (
            {(one["id"], level["number"]): level for one in document["dungeons"] for level in one["levels"]}
            for document in self.documents
        )
        self.every_level = [*self.theirs.items(), *self.ours.items()]
        self.excluded = {name for name, level in self.every_level if level["verdict"] == "fallback"}
        self.compared = [name for name in dict(self.every_level) if name not in self.excluded]
        ours, theirs = self.panels
        self.offsets = {name: align(ours[name], theirs[name]) for name in ours if name in theirs}

    def families(self, whole):
        pairs = [(self.panels[0][p], self.panels[1][p], by) for p, by in self.offsets.items() if self.read(p)]
        return panel_families(pairs, whole) | {
            "areas": self.areas(),
            "keys": self.keys(),
            "joins": self.joins(),
            "reachability": self.reachability(),
            "repairs": self.repairs(),
            **{family: self.placements(family) for family in ("entrance", "transitions", "passages")},
        }

    def read(self, panel):
        placing = [
            name for name, level in self.every_level if any(p["panel"] == panel for p in level["panels"])
        ]
        return not placing or not self.excluded.issuperset(placing)

    def map(self, name, cell, side="north"):
        """The key's cell and side, or two Nones."""
        for entry in self.ours[name]["panels"] if name in self.ours and name in self.theirs else []:
            rows = self.panels[0][entry["panel"]]["cells"]
            w, h, u, v = len(rows[0]), len(rows), cell[0] - entry["origin"][0], cell[1] - entry["origin"][1]
            inverses = {0: (u, v), 90: (v, h - 1 - u), 180: (w - 1 - u, h - 1 - v), 270: (w - 1 - v, u)}
            x, y = inverses[entry["rotation"]]
            if not (0 <= x < w and 0 <= y < h):
                continue
            targets = [one for one in self.theirs[name]["panels"] if one["panel"] == entry["panel"]]
            if not targets:
                break
            target, rows, (dx, dy) = (
                targets[0],
                self.panels[1][entry["panel"]]["cells"],
                self.offsets[entry["panel"]],
            )
            w, h, x, y = len(rows[0]), len(rows), x + dx, y + dy
            turns = {0: (x, y), 90: (h - 1 - y, x), 180: (w - 1 - x, h - 1 - y), 270: (y, w - 1 - x)}
            u, v = turns[target["rotation"]]
            side = SIDES[(SIDES.index(side) + (target["rotation"] - entry["rotation"]) // 90) % 4]
            return (u + target["origin"][0], v + target["origin"][1]), side
        return None, None

    def areas(self):
        found, extra = [], []
        for name in self.compared:
            ours, theirs = area_cells(self.ours.get(name)), area_cells(self.theirs.get(name))
            extra += [f"{name[0]}/{name[1]}/{area}" for area in ours if area not in theirs]
            for area, cells in theirs.items():
                landed = {self.map(name, cell)[0] for cell in ours.get(area, [])}
                counts = {
                    "key_cells": len(cells),
                    "trace_cells": len(ours.get(area, [])),
                    "both": len(cells & landed),
                }
                found.append({"dungeon": name[0], "level": name[1], "key": area} | counts)
        return {"areas": found, "extra": extra}

    def keys(self):
        total, wrong = 0, []
        for name in self.compared:
            ours, theirs = area_cells(self.ours.get(name)), area_cells(self.theirs.get(name))
            for key in self.theirs[name]["keys"] if name in self.theirs else []:
                total += 1
                covered = any(
                    self.map(name, cell)[0] == xy(key["cell"]) for cell in ours.get(key["area"], [])
                )
                if not covered or not any(
                    (one["label"], one["area"]) == (key["label"], key["area"])
                    and self.map(name, xy(one["cell"]))[0] in theirs[key["area"]]
                    for one in self.ours[name]["keys"]
                ):
                    wrong.append(f"{name[0]}/{name[1]}/{key['label']}")
        return {"total": total, "right": total - len(wrong), "wrong": wrong}

    def joins(self):
        found = {"key_joins": 0, "matched": 0, "missing": [], "extra": []}
        for name in self.compared:
            ours, theirs = joins_on(self.ours.get(name)), joins_on(self.theirs.get(name))
            found["key_joins"] += len(theirs)
            found["matched"] += len(ours & theirs)
            found["missing"] += [f"{name[0]}/{name[1]}/{a}~{b}" for a, b in sorted(theirs - ours)]
            found["extra"] += [f"{name[0]}/{name[1]}/{a}~{b}" for a, b in sorted(ours - theirs)]
        return found

    def reachability(self):
        dungeons = dict.fromkeys(name[0] for name in self.theirs if name not in self.excluded)
        wrong = []
        for dungeon in dungeons:
            ours = self.walk(self.documents[0], self.ours, dungeon)
            theirs = self.walk(self.documents[1], self.theirs, dungeon)
            parts = [
                word + ", ".join(f"{number}/{area}" for number, area in sorted(areas))
                for word, areas in (("missing ", theirs - ours), ("extra ", ours - theirs))
                if areas
            ]
            wrong += [f"{dungeon}: " + "; ".join(parts)] if parts else []
        return {"total": len(dungeons), "right": len(dungeons) - len(wrong), "wrong": wrong}

    def walk(self, document, levels, dungeon):
        ways_in = [
            one["entrance"] for one in document["dungeons"] if one["id"] == dungeon and one["entrance"]
        ]
        seen, pending = set(), [((dungeon, way["level"]), xy(way["cell"])) for way in ways_in]
        while pending:
            name, cell = pending.pop()
            if (name, cell) in seen or name[0] != dungeon or name in self.excluded or name not in levels:
                continue
            level = levels[name]
            if letter(level["cells"], *cell, "#") == ".":
                seen.add((name, cell))
                pending += [
                    (name, step(cell, side)) for side in SIDES if edge_at(level, cell, side) in "opdls"
                ]
                for link in level["transitions"] + level["passages"]:
                    if xy(link["cell"]) == cell:
                        pending.append(
                            ((link["to_dungeon"] or dungeon, link["to_level"]), xy(link["to_cell"]))
                        )
        return {
            (name[1], area)
            for name, cell in seen
            for area, cells in area_cells(levels[name]).items()
            if cell in cells
        }

    def placements(self, family):
        ours = self.identities(self.documents[0], self.ours, family, self.map)
        theirs = self.identities(
            self.documents[1], self.theirs, family, lambda _, cell, side=None: (cell, side)
        )
        wrong = [
            f"{name[0]}/{name[1]}/{c[0]},{c[1]}" for name, c, *rest in theirs if (name, c, *rest) not in ours
        ]
        extra = sum(item not in theirs for item in ours)
        return {"total": len(theirs), "right": len(theirs) - len(wrong), "extra": extra, "wrong": wrong}

    def identities(self, document, levels, family, carry):
        found = []
        for name in filter(levels.__contains__, self.compared):
            if family == "entrance":
                way = next(one["entrance"] for one in document["dungeons"] if one["id"] == name[0])
                found += [(name, carry(name, xy(way["cell"]))[0])] if way["level"] == name[1] else []
                continue
            for link in levels[name][family]:
                cell, side = carry(name, xy(link["cell"]), link.get("side", "north"))
                target = (link["to_dungeon"] or name[0], link["to_level"])
                to_cell = "any" if target in self.excluded else carry(target, xy(link["to_cell"]))[0]
                found.append((name, cell, link.get("kind", side), target, to_cell))
        return found

    def repairs(self):
        per_level, edges, matching = Counter(), 0, 0
        for repair in self.documents[0]["repairs"]:
            name = (repair["dungeon"], repair["level"])
            if name in self.excluded:
                continue
            per_level[f"{name[0]}/{name[1]}"] += 1
            for damaged in repair["edges"]:
                address, side = damaged["edge"].split(":")
                cell, turned = self.map(name, xy(address), side)
                if cell is None:
                    cell, turned = self.map(name, step(xy(address), side), SIDES[SIDES.index(side) - 2])
                edges += 1
                matching += cell is not None and edge_at(self.theirs[name], cell, turned) == damaged["after"]
        return {"per_level": per_level, "edges": edges, "edges_matching": matching}


def area_cells(level):
    return {name: set(map(xy, area["cells"])) for name, area in level["areas"].items()} if level else {}


def joins_on(level):
    owners = {}
    for name, cells in area_cells(level).items():
        owners = dict.fromkeys(cells, name) | owners
    return {
        tuple(sorted((name, owners[step(cell, side)])))
        for (cell, name), side in product(owners.items(), SIDES)
        if owners.get(step(cell, side), name) != name and edge_at(level, cell, side) in "opdls"
    }

"""The 5-foot conversion in plain loops that recount everything, for the array code to be checked against.

A segment is the pair of squares beside it, the west or north one first.
"""

from collections import Counter
from itertools import groupby, product

from tests.scoring.traces.plain import SIDES, all_edges, floor_cells, letter, step, xy


def segment(axis, line, position):
    return (
        ((line - 1, position), (line, position))
        if axis == "vertical"
        else ((position, line - 1), (position, line))
    )


class Converter:
    def __init__(self, panel):
        self.panel, self.floor, self.letters = panel, floor_cells(panel), all_edges(panel)
        self.width, self.height = len(panel["cells"][0]), len(panel["cells"])
        lines = [
            [
                high[i] % 2
                for (low, high), reading in self.letters.items()
                if low[i] != high[i] and reading in "wndls"
            ]
            for i in (0, 1)
        ]
        self.phase = tuple(int(parities.count(1) > parities.count(0)) for parities in lines)
        self.find_rooms()
        self.find_links()
        self.moves = [self.move(*run) for run in self.runs()]

    def cell(self, square):
        return (square[0] + self.phase[0]) // 2, (square[1] + self.phase[1]) // 2

    def passable(self, one, other):
        return self.letters.get((min(one, other), max(one, other)), "-") in "op"

    def ways(self, square):
        return [step(square, side) for side in SIDES if self.passable(square, step(square, side))]

    def find_rooms(self):
        self.labels = {}
        for number, first in enumerate(sorted(self.floor, key=lambda square: square[::-1])):
            pending = [first]
            while pending:
                if (square := pending.pop()) in self.floor and square not in self.labels:
                    self.labels[square] = number
                    pending += self.ways(square)
        leaking = {
            label for square, label in self.labels.items() if not self.floor.issuperset(self.ways(square))
        }
        self.rooms = set(self.labels.values()) - leaking
        for outline in self.panel.get("outlines", []):
            for x, y, w, h in outline["open_ground"]:
                inside = [label for (i, j), label in self.labels.items() if x <= i < x + w and y <= j < y + h]
                self.rooms.discard(max(sorted(inside), key=inside.count, default=None))

    def find_links(self):
        thin = {square for square in self.floor if len(self.floor.intersection(self.ways(square))) <= 2}
        for x, y in self.floor:
            ring = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)]
            if (
                self.floor.issuperset(ring)
                and sum(self.passable(ring[i - 1], ring[i]) for i in range(4)) >= 3
            ):
                thin -= set(ring)
        self.links = {
            pair for pair, reading in self.letters.items() if reading == "o" and thin.issuperset(pair)
        }

    def belonging(self, labels):
        held = Counter((self.cell(square), label) for square, label in labels.items() if label in self.rooms)
        return {pair for pair, squares in held.items() if squares >= 2}

    def runs(self):
        found, reach = [], max(self.width, self.height)
        for axis, parity in zip(("vertical", "horizontal"), self.phase, strict=True):
            for line in range(1 - parity, reach, 2):
                pairs = [segment(axis, line, position) for position in range(reach)]
                walled = [self.floor.issuperset(pair) and self.letters[pair] in "wndls" for pair in pairs]
                for is_wall, group in groupby(range(reach), walled.__getitem__):
                    start, end = (positions := list(group))[0], positions[-1] + 1
                    middle = ((start + end) / 2, line) if axis == "vertical" else (line, (start + end) / 2)
                    found += [(middle, axis, line, start, end)] if is_wall else []
        return [run[1:] for run in sorted(found)]

    def move(self, axis, line, start, end):
        pairs = [segment(axis, line, position) for position in range(start, end)]
        outcomes = {
            line - 1: self.labels | {low: self.labels[high] for low, high in pairs},
            line + 1: self.labels | {high: self.labels[low] for low, high in pairs},
        }
        housed = {room for _, room in self.belonging(self.labels)}

        def demerits(to):
            passed = {self.labels[pair[to > line]] for pair in pairs}
            return (
                bool(housed - {room for _, room in self.belonging(outcomes[to])}),
                any(segment(axis, to, position) in self.links for position in range(start, end)),
                -sum(label in passed for label in self.labels.values()),
                -to,
            )

        to = min(outcomes, key=demerits)
        self.labels = outcomes[to]
        for position, pair in enumerate(pairs, start):
            self.letters[segment(axis, to, position)], self.letters[pair] = self.letters[pair], "o"
        return {"axis": axis, "line": line, "moved_to": to, "start": start, "end": end}

    def grids(self):
        (ox, oy), narrow = self.phase, {self.cell(square) for link in self.links for square in link}
        columns, rows = range((self.width + ox + 1) // 2), range((self.height + oy + 1) // 2)
        cells, partial, cave = ["" for _ in rows], [], []
        for y, x in product(rows, columns):
            squares = list(product((2 * x - ox, 2 * x - ox + 1), (2 * y - oy, 2 * y - oy + 1)))
            four = [letter(self.panel["cells"], *square, "#") for square in squares]
            cells[y] += (
                "." if (x, y) in narrow or four.count(".") >= 2 else "~" if four.count("~") >= 2 else "#"
            )
            if len(set(four)) > 1 or any(xy(one) in squares for one in self.panel["partial"]):
                partial.append(f"{x},{y}")
            if any(xy(one) in squares for one in self.panel["cave"]):
                cave.append(f"{x},{y}")
        vertical = [
            "".join(self.edge(cells, "vertical", 2 * x - ox, 2 * y - oy) for x in range(len(columns) + 1))
            for y in rows
        ]
        horizontal = [
            "".join(self.edge(cells, "horizontal", 2 * y - oy, 2 * x - ox) for x in columns)
            for y in range(len(rows) + 1)
        ]
        edges = {"vertical": vertical, "horizontal": horizontal}
        return {"cells": cells, "edges": edges, "partial": partial, "cave": cave}

    def edge(self, cells, axis, line, position):
        pairs = [segment(axis, line, position), segment(axis, line, position + 1)]
        beside = [self.cell(square) for square in pairs[0]]
        if all(letter(cells, *cell, "#") == "#" for cell in beside):
            return "-"
        two = [self.letters.get(pair, "-") for pair in pairs]
        reading = next((one for one in "lsdnwpo" if one in two), "w")
        for i in (0, 1):
            if two[i] in "op" and self.floor.issuperset(pairs[i]) and two[1 - i] in "wn":
                reading = two[i]
        if reading not in "op" and self.links.intersection(pairs):
            reading = "o"
        belonging = self.belonging(self.labels)
        low, high = ({room for held, room in belonging if held == cell} for cell in beside)
        return "w" if reading in "op" and low and high and not low & high else reading

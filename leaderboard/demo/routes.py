"""The demo's path-planning atlas."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from leaderboard.demo import DemoAtlas, Entry
from leaderboard.demo.planners import (
    Grid,
    breadth_first,
    depth_first,
    greedy,
    in_actions,
    in_cells,
    plan,
    straight,
)
from scoring.core.limits import Limits
from scoring.paths.generator import GeneratorOptions, generate

_DESCRIPTION = """\
Find a shortest route across a small grid, or say that there is none.

There are up to three goals, and some must be visited before others. The questions are generated, and the \
entries are simple planners, not language models."""
_PLANNERS: dict[str, Callable[[Grid], str]] = {
    "Breadth-first, nearest goal next": lambda grid: in_cells(plan(grid, breadth_first)),
    "Depth-first, ignores the order": lambda grid: in_actions(plan(grid, depth_first, keeps_order=False)),
    "Greedy, gives up when stuck": lambda grid: in_cells(plan(grid, greedy)),
    "Straight through obstacles": lambda grid: in_cells(plan(grid, straight)),
}


@cache
def _questions() -> bytes:
    return b"".join(generate(GeneratorOptions(seed=1, count=400, max_size=9, max_goals=3), Limits()))


def _write_atlas(folder: Path) -> None:
    folder.mkdir()
    (folder / "questions.jsonl").write_bytes(_questions())


def _entries() -> Iterator[Entry]:
    rows = [json.loads(line) for line in _questions().splitlines()]
    for name, answer in _PLANNERS.items():
        yield Entry(name, "answers.json", json.dumps({row["id"]: answer(Grid(row)) for row in rows}).encode())


ATLAS = DemoAtlas("demo-routes", "Routes on a grid", _DESCRIPTION, _write_atlas, _entries)

"""The demo's answer key."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations_with_replacement
from pathlib import Path
from random import Random

from leaderboard.demo import DemoAtlas, Entry

_DESCRIPTION = """\
Given three lengths, say whether they make an *acute*, *right* or *obtuse* triangle, or are *impossible*.

Right triangles are rare, so an entry that never finds one is still accurate, and scores 0. The key is \
generated, and the entries are rules of thumb."""


def _shape(a: int, b: int, c: int, slack: float = 0) -> str:
    """`c` is the longest. With `slack`, an angle that is nearly right is called right."""
    if a + b <= c:
        return "impossible"
    excess = c * c - a * a - b * b
    return "right" if abs(excess) <= slack * c * c else "obtuse" if excess > 0 else "acute"


_GUESSERS: dict[str, Callable[[int, int, int], str]] = {
    "Pythagoras, to within 3%": lambda a, b, c: _shape(a, b, c, 0.03),
    "Pythagoras, to within 15%": lambda a, b, c: _shape(a, b, c, 0.15),
    "Knows only 3, 4, 5": lambda a, b, c: (
        "acute" if _shape(a, b, c) == "right" and 4 * a != 3 * b else _shape(a, b, c)
    ),
    "Never says right": lambda a, b, c: _shape(a, b, c).replace("right", "acute"),
}


def _lengths() -> list[tuple[int, int, int]]:
    every, random = list(combinations_with_replacement(range(1, 76), 3)), Random(1)
    right = [each for each in every if _shape(*each) == "right"]
    chosen = sorted({*right, *random.sample(every, 400)})
    return random.sample(chosen, len(chosen))


def _table(columns: str, rows: Iterable[str]) -> bytes:
    return "".join([f"id,{columns}\n", *(f"{number},{row}\n" for number, row in enumerate(rows, 1))]).encode()


def _write_atlas(folder: Path) -> None:
    folder.mkdir()
    rows = (f"{a} by {b} by {c},{_shape(a, b, c)}" for a, b, c in _lengths())
    (folder / "key.csv").write_bytes(_table("question,label", rows))


def _entries() -> Iterator[Entry]:
    lengths = _lengths()
    for name, guess in _GUESSERS.items():
        yield Entry(name, "predictions.csv", _table("label", (guess(*each) for each in lengths)))


ATLAS = DemoAtlas("demo-triangles", "Name the triangle", _DESCRIPTION, _write_atlas, _entries)

"""A panel of the key with the trace laid on it, in a form that is small to keep and quick to draw."""

import base64
import zlib
from dataclasses import dataclass, fields, replace
from enum import IntFlag
from typing import Any, Self

import numpy as np

from scoring.traces.compass import Cell, Size
from scoring.traces.grids import DOORS, PASSABLE, Grid, Letters, Mask, among


class Note(IntFlag):
    """What else is known of a cell."""

    PARTIAL = 1
    AREA_MISSED = 2
    AREA_EXTRA = 4
    AREA_ENDS_WEST = 8
    AREA_ENDS_NORTH = 16


@dataclass(frozen=True, eq=False)
class Overlay:
    """It holds no text but the key's, so anyone who may see the key may see it."""

    panel: str
    size: Size
    """Of the key's panel."""
    offset: Cell | None
    """None if the panel was not compared."""
    corner: Cell
    """The cell of the key's panel that is at the top left here."""
    cut: bool
    """Whether anything of either panel lies outside."""
    key: Grid
    trace: Grid
    notes: Letters
    names: list[tuple[int, int, str]]
    """The key's areas. Like `links`, they are placed by the cells of its panel."""
    links: list[tuple[int, int, str, str]]
    """Each with its kind, and whether it is `right`, `missed` or `extra`."""
    thinned: bool = False
    """Whether some names or links were left out."""

    def noted(self, note: Note) -> Mask:
        return np.asarray(self.notes & note.value != 0)

    def trouble(self) -> Mask:
        """The cells at which the two differ."""
        found: Mask = (self.key.floor != self.trace.floor) | self.noted(Note.AREA_MISSED | Note.AREA_EXTRA)
        for key, trace, cells in (
            (self.key, self.trace, found),
            (self.key.transposed, self.trace.transposed, found.T),
        ):
            differing = among(key.vertical, PASSABLE) != among(trace.vertical, PASSABLE)
            for door in DOORS:
                differing |= among(key.vertical, door) != among(trace.vertical, door)
            cells |= differing[:, :-1] | differing[:, 1:]
        for x, y, _, state in self.links:
            found[y - self.corner[1], x - self.corner[0]] |= state != "right"
        return found

    def around_trouble(self, side: int) -> Self:
        """At most `side` cells each way, where the most is wrong."""
        width, height = (min(side, length) for length in self.key.size)
        if (width, height) == self.key.size:
            return self
        left, top = _busiest(self.trouble(), width, height)
        x0, y0 = self.corner[0] + left, self.corner[1] + top

        def part(letters: Letters, wider: int = 0, higher: int = 0) -> Letters:
            return letters[top : top + height + higher, left : left + width + wider]

        def inside(placed: tuple[Any, ...]) -> bool:
            return bool(0 <= placed[0] - x0 < width and 0 <= placed[1] - y0 < height)

        key, trace = (
            Grid(part(grid.cells), part(grid.vertical, 1, 0), part(grid.horizontal, 0, 1))
            for grid in (self.key, self.trace)
        )
        return replace(
            self,
            corner=(x0, y0),
            cut=True,
            key=key,
            trace=trace,
            notes=part(self.notes),
            names=list(filter(inside, self.names)),
            links=list(filter(inside, self.links)),
        )

    def to_json(self) -> dict[str, Any]:
        arrays = (self.key.cells, *self.key.edges, self.trace.cells, *self.trace.edges, self.notes)
        packed = zlib.compress(b"".join(array.tobytes() for array in arrays))
        plain = {
            f.name: getattr(self, f.name) for f in fields(self) if f.name not in ("key", "trace", "notes")
        }
        return plain | {"shape": self.notes.shape, "letters": base64.b64encode(packed).decode()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        plain = dict(stored)
        height, width = plain.pop("shape")
        letters = np.frombuffer(zlib.decompress(base64.b64decode(plain.pop("letters"))), np.uint8)
        shapes = [(height, width), (height, width + 1), (height + 1, width)] * 2 + [(height, width)]
        pieces = np.split(letters, np.cumsum([rows * columns for rows, columns in shapes[:-1]]))
        arrays = [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
        return cls(key=Grid(*arrays[:3]), trace=Grid(*arrays[3:6]), notes=arrays[6], **plain)


def _busiest(cells: Mask, width: int, height: int) -> Cell:
    """The corner of a window of that size that holds the most cells, with them near its middle."""
    sums = np.pad(cells, ((1, 0), (1, 0))).cumsum(0, np.int32).cumsum(1, np.int32)
    held = sums[height:, width:] - sums[:-height, width:] - sums[height:, :-width] + sums[:-height, :-width]
    top, left = divmod(int(held.argmax()), held.shape[1])
    y, x = np.nonzero(cells[top : top + height, left : left + width])
    if len(x):
        left += (int(x.min() + x.max()) + 1 - width) // 2
        top += (int(y.min() + y.max()) + 1 - height) // 2
    return min(max(left, 0), held.shape[1] - 1), min(max(top, 0), held.shape[0] - 1)

"""Many routes as arrays, end to end."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from scoring.paths.grids import Bools, Grids, Ints, runs
from scoring.paths.questions import Cell
from scoring.paths.reading import Form, Gist

_DIGITS_ONLY = bytes(byte if chr(byte) in "-0123456789" else ord(" ") for byte in range(256))
# Each word has one of these letters, and no other word has it.
_STEPS = {"u": (-1, 0), "d": (1, 0), "l": (0, -1), "r": (0, 1), "s": (0, 0)}
_OTHER_BYTES = bytes(byte for byte in range(256) if chr(byte) not in _STEPS)
_STEP_OF_BYTE = np.array([_STEPS.get(chr(byte), (0, 0)) for byte in range(256)])


@dataclass(frozen=True)
class Routes:
    """One for each question. Where there is none, it has no cells."""

    bounds: Ints
    """Where each route begins, and where the last ends."""
    which: Ints
    """For each cell, its question."""
    rows: Ints
    columns: Ints
    marks: Bools
    """Whether a goal on the cell is marked."""

    @classmethod
    def read(cls, gists: Sequence[Gist], form: Form, grids: Grids) -> Self:
        texts = [gist if isinstance(gist, str) else "" for gist in gists]
        return cls._of_lists(texts) if form is Form.CELLS else cls._of_moves(texts, grids)

    @classmethod
    def of_cells(cls, routes: Sequence[Sequence[Cell]]) -> Self:
        numbers = np.fromiter(chain.from_iterable(chain.from_iterable(routes)), np.int64)
        return cls._collapsed(np.array([len(route) for route in routes], np.int64), numbers.reshape(-1, 2))

    @classmethod
    def _of_lists(cls, texts: list[str]) -> Self:
        # A list has a comma in each cell and one between cells, and perhaps one at its end.
        lengths = (np.array([text.count(",") for text in texts], np.int64) + 1) // 2
        digits = "".join(texts).encode().translate(_DIGITS_ONLY)
        return cls._collapsed(lengths, np.fromstring(digits, np.int64, sep=" ").reshape(-1, 2))

    @classmethod
    def _of_moves(cls, texts: list[str], grids: Grids) -> Self:
        # A route begins with a step that goes nowhere and marks nothing.
        words = [b"." + text.encode().translate(None, _OTHER_BYTES) if text else b"" for text in texts]
        lengths = np.array([len(letters) for letters in words], np.int64)
        letters = np.frombuffer(b"".join(words), np.uint8)
        bounds, which = runs(lengths)
        travelled = np.cumsum(_STEP_OF_BYTE[letters], axis=0)
        starts = np.stack(np.divmod(grids.start, grids.n), axis=1)
        return cls._collapsed(
            lengths, travelled - travelled[bounds[which]] + starts[which], letters == ord("s")
        )

    @classmethod
    def _collapsed(cls, lengths: Ints, cells: Ints, marks: Bools | None = None) -> Self:
        """Makes one of a cell that is given several times in a row."""
        _, which = runs(lengths)
        rows, columns = cells.T
        new = np.ones(len(which), bool)
        new[1:] = (which[1:] != which[:-1]) | (rows[1:] != rows[:-1]) | (columns[1:] != columns[:-1])
        kept = np.flatnonzero(new)
        marks = np.ones(len(kept), bool) if marks is None else np.logical_or.reduceat(marks, kept)
        bounds = np.concatenate(([0], np.cumsum(np.bincount(which[kept], minlength=len(lengths)))))
        return cls(bounds, which[kept], rows[kept], columns[kept], marks)

    @property
    def moves(self) -> Ints:
        """-1, which is NONE, where there is no route."""
        return np.diff(self.bounds) - 1

    def begin_at_the_start(self, grids: Grids) -> Bools:
        given = np.flatnonzero(self.moves >= 0)
        row, column = np.divmod(grids.start[given], grids.n[given])
        found = np.zeros(len(grids), bool)
        found[given] = (self.rows[self.bounds[given]] == row) & (self.columns[self.bounds[given]] == column)
        return found

"""The counts that step 4 decides by, kept up to date square by square so that nothing is counted twice."""

from collections.abc import Sequence

import numpy as np

from scoring.traces.conversion.spaces import Spaces


class Ledger:
    """A square is named by its place in row order on the padded grid."""

    def __init__(self, spaces: Spaces) -> None:
        self.spaces = Spaces(spaces.labels.copy(), spaces.is_room)
        self.width: int = spaces.labels.shape[1]
        labels, slots = self.spaces.labels.reshape(-1), len(spaces.is_room)
        # A memoryview gives plain ints, several times as fast as indexing the array does.
        self._labels = labels.data
        self._is_room = spaces.is_room.data
        self._squares = np.bincount(labels, minlength=slots).data
        self._cells = np.bincount(np.ravel(spaces.rooms_of_cells()), minlength=slots).data

    def labels(self, squares: Sequence[int]) -> list[int]:
        return [self._labels[square] for square in squares]

    def weight(self, labels: Sequence[int]) -> int:
        """How many squares in the whole panel carry one of the labels."""
        return sum(self._squares[label] for label in set(labels))

    def would_lose_a_room(self, squares: Sequence[int], labels: Sequence[int]) -> bool:
        """Whether giving the squares these labels would take a room's last cell."""
        before = self.labels(squares)
        at_risk = [
            room for room in set(before) if self._is_room[room] and 0 < self._cells[room] <= len(before)
        ]
        if not at_risk:
            return False
        self.relabel(squares, labels)
        lost = not all(self._cells[room] for room in at_risk)
        self.relabel(squares, before)
        return lost

    def relabel(self, squares: Sequence[int], labels: Sequence[int]) -> None:
        current, width = self._labels, self.width
        for square, new in zip(squares, labels, strict=True):
            old = current[square]
            if old == new:
                continue
            other_row = square - width if square // width % 2 else square + width
            cellmates = (current[square ^ 1], current[other_row], current[other_row ^ 1])
            self._cells[old] -= cellmates.count(old) == 1
            self._cells[new] += cellmates.count(new) == 1
            self._squares[old] -= 1
            self._squares[new] += 1
            current[square] = new

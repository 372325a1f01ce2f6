"""Finds the first of many rectangles that contains each of many cells."""

import numpy as np

from scoring.traces.grids import Numbers

_FEW_BOXES = 4
_FEW_PAIRS = 1 << 14


def first_containing(boxes: Numbers, cells: Numbers) -> Numbers:
    """For each `(x, y)`, the index of the first `(left, top, right, bottom)` that holds it, or -1.

    Trying every box on every cell would take quadratic time on a level that places many panels. So the cells
    are halved again and again, on each axis in turn, and each half keeps only the boxes that matter to it.
    """
    if object in (boxes.dtype, cells.dtype):
        boxes, cells = _ranked(boxes, cells)
    found = np.full(len(cells), -1, np.intp)
    pending = [(np.arange(len(cells)), np.arange(len(boxes)), 0)] if len(cells) else []
    while pending:
        chosen, candidates, axis = pending.pop()
        points = cells[chosen]
        candidates = candidates[_relevant(boxes[candidates], points)]
        if len(candidates) > _FEW_BOXES and len(candidates) * len(chosen) > _FEW_PAIRS:
            middle = len(chosen) // 2
            halves = np.split(chosen[np.argpartition(points[:, axis], middle)], [middle])
            pending += [(half, candidates, 1 - axis) for half in halves]
        elif len(candidates):
            left, top, right, bottom = boxes[candidates].T
            x, y = points[:, :1], points[:, 1:]
            inside = (left <= x) & (x < right) & (top <= y) & (y < bottom)
            found[chosen] = np.where(inside.any(axis=1), candidates[inside.argmax(axis=1)], -1)
    return found


def _relevant(boxes: Numbers, points: Numbers) -> Numbers:
    """The indices of the boxes that reach the points' bounds, up to the first that holds all the points."""
    (left, top, right, bottom), (x, y) = boxes.T, points.T
    west, east, north, south = x.min(), x.max(), y.min(), y.max()
    reaching = (left <= east) & (west < right) & (top <= south) & (north < bottom)
    holding = (left <= west) & (east < right) & (top <= north) & (south < bottom)
    if holding.any():
        reaching[holding.argmax() + 1 :] = False
    return np.flatnonzero(reaching)


def _ranked(boxes: Numbers, cells: Numbers) -> tuple[Numbers, Numbers]:
    """Small integers in the same order as ones that may not fit in 64 bits."""
    _, ranks = np.unique(np.concatenate([boxes.ravel(), cells.ravel()]), return_inverse=True)
    return ranks[: boxes.size].reshape(-1, 4), ranks[boxes.size :].reshape(-1, 2)

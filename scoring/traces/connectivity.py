"""Groups of connected cells."""

import numpy as np

from scoring.traces.grids import Grid, Numbers, among


def floor_groups(grid: Grid, through: str) -> Numbers:
    """Labels the floor cells that are connected through the given edge letters. Other cells get 0.

    Groups are numbered from 1, by their first cell in row order.
    """
    floor = grid.floor
    starts = floor.copy()
    starts[:, 1:] &= ~(floor[:, :-1] & among(grid.vertical[:, 1:-1], through))
    stretches = np.cumsum(starts, dtype=np.int32).reshape(floor.shape) * floor

    joined = floor[:-1] & floor[1:] & among(grid.horizontal[1:-1], through)
    roots = _lowest_connected(int(stretches.max()) + 1, stretches[:-1][joined], stretches[1:][joined])
    numbers = np.cumsum(roots == np.arange(len(roots)), dtype=np.int32) - 1
    labels: Numbers = numbers[roots][stretches]
    return labels


def _lowest_connected(nodes: int, ones: Numbers, others: Numbers) -> Numbers:
    """For each node of a graph, the lowest node that it is connected to.

    Every tree merges with another within two rounds, so even a maze takes few of them.
    """
    parents = np.arange(nodes, dtype=np.int32)
    while len(ones):
        np.minimum.at(parents, np.maximum(ones, others), np.minimum(ones, others))
        while not np.array_equal(grandparents := parents[parents], parents):
            parents = grandparents
        ones, others = parents[ones], parents[others]
        apart = ones != others
        ones, others = ones[apart], others[apart]
    return parents
